"""What the two scikit-learn estimators share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from reroll.entropy.arrays import Array
from reroll.entropy.box import Box
from reroll.entropy.problem import parameter_box
from reroll.errors import InputError


class EntropyEstimator(BaseEstimator):
    """A model of x · coefficients + intercept whose settings can be left to the data."""

    randomization: str
    bounds: Any
    noise: Any
    weight: Any
    fit_intercept: bool
    random_state: Any

    def _start(self, X: Array) -> np.random.Generator:
        """Check the settings, measure the inputs, and return the fit's random generator."""
        if self.randomization not in ("hard", "soft"):
            raise InputError(f"randomization must be 'hard' or 'soft', not {self.randomization!r}")
        self.__dict__.pop("multipliers_", None)  # An earlier, hard fit may have left them.
        self.input_centre_ = X.mean(axis=0) if self.fit_intercept else np.zeros(X.shape[1])
        scale = np.sqrt(((X - self.input_centre_) ** 2).mean(axis=0))
        # A column that does not vary says nothing, and automatic bounds fix its coefficient at 0.
        self._input_scale = np.where(scale > 1e-12 * np.abs(self.input_centre_), scale, np.inf)
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _design(self, X: Array) -> Array:
        """Centre the inputs and put a column of ones last, if there is an intercept."""
        if not self.fit_intercept:
            return X
        design = np.ones((len(X), X.shape[1] + 1))
        np.subtract(X, self.input_centre_, out=design[:, :-1])
        return design

    def _coefficient_box(self, standard_half_width: float) -> Box:
        """Return the given bounds, or else this half-width for standardised inputs."""
        if not is_auto(self.bounds):
            return parameter_box(self.bounds, len(self._input_scale))
        half = standard_half_width / self._input_scale
        return Box(-half, half)

    def _with_intercept(self, box: Box, centre: float, half: float) -> tuple[Array, Array]:
        if not self.fit_intercept:
            return box.low, box.high
        return np.r_[box.low, centre - half], np.r_[box.high, centre + half]


def is_auto(setting: object) -> bool:
    """Whether a setting is left to the data."""
    return isinstance(setting, str) and setting == "auto"
