"""The ridge fit from which the regressor takes its automatic settings."""

from typing import NamedTuple

import numpy as np

from reroll.entropy.arrays import Array, principal_axes

PENALTIES = np.logspace(-4, 4, 17)


class Pilot(NamedTuple):
    """A ridge fit, with its largest error on the rows and its typical error on a row left out."""

    penalty: float
    coefficients: Array
    largest_error: float
    typical_error: float


def pilot_ridge(standard: Array, y: Array, fit_intercept: bool = True) -> Pilot:
    """Fit ridge regression to standardised inputs, for every penalty from one decomposition.

    The penalty is chosen by leave-one-out error. On a dozen rows that alone often picks a fit
    through every point, so a lognormal prior leans towards a penalty equal to the number of
    inputs. More rows, or clean data, soon outweigh it.
    """
    (n, d), y = standard.shape, y - y.mean() * fit_intercept
    x = standard - standard.mean(axis=0) * fit_intercept
    sizes, axes = principal_axes(x)
    turned, shrinkage = x @ axes.T, 1 / (sizes[:, None] ** 2 + PENALTIES)
    weights = (y @ turned)[:, None] * shrinkage
    errors = y[:, None] - turned @ weights
    leverage = fit_intercept / n + turned**2 @ shrinkage
    held_out = ((errors / (1 - leverage)) ** 2).mean(axis=0)
    k = np.argmin(n / 2 * np.log(held_out + 1e-300) + np.log(PENALTIES / d) ** 2 / 8)
    return Pilot(PENALTIES[k], weights[:, k] @ axes, np.abs(errors[:, k]).max(), held_out[k] ** 0.5)
