"""The two ways in which a fit can fail."""

import math

from reroll.errors import InputError


class InfeasibleError(InputError):
    """No density within the bounds can meet the balances.

    Attributes
    ----------
    smallest_noise
        Any half-width above this, given to every observation, makes them feasible.
    """

    smallest_noise: float

    def __init__(self, message: str, smallest_noise: float = math.nan) -> None:
        super().__init__(message)
        self.smallest_noise = smallest_noise


class ConvergenceError(RuntimeError):
    """The balances may be feasible, but no fit that meets them was found.

    Attributes
    ----------
    residual
        The largest imbalance at the last independent check, if there was one.
    """

    residual: float

    def __init__(self, message: str, residual: float = math.nan) -> None:
        super().__init__(message)
        self.residual = residual
