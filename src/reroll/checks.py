"""Checks of the arguments that recur throughout the library."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reroll.errors import InputError

Rng = np.random.Generator | int | None
"""A generator, or a seed for one."""


def check_positive(name: str, value: Any, *, finite: bool = True) -> None:
    """Refuse anything but a number above zero."""
    if not isinstance(value, Real) or not float(value) > 0 or (finite and value == math.inf):
        raise InputError(f"{name} must be a {'finite ' * finite}number above 0, not {value!r}")


def check_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse anything but a whole number from ``least`` up."""
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}")


def check_share(name: str, value: Any) -> None:
    """Refuse anything but a number strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie between 0 and 1, not {value!r}")


def as_range(name: str, values: ArrayLike, high: float = math.inf) -> NDArray:
    """Return numbers from 0 to ``high`` as an array of floats."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number or an array of numbers") from None
    if not (array.min(initial=0) >= 0 and (high == math.inf or array.max(initial=0) <= high)):
        wrong = ~((array >= 0) & (array <= high))
        allowed = "0 or more" if high == math.inf else f"from 0 to {high:g}"
        raise InputError(f"{name} must be {allowed}, not {array[wrong].flat[0]:g}")
    return array
