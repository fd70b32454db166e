"""The ridge fit from which the regressor takes its automatic settings."""

from typing import NamedTuple

import numpy as np

from reroll.entropy.arrays import Array, principal_axes

PENALTIES = np.logspace(-4, 4, 17)


class Ridge(NamedTuple):
    """A fitted ridge regression, with scikit-learn's names. ``alpha`` is the penalty."""

    alpha: float
    coef_: Array
    intercept_: float

    def predict(self, inputs: Array) -> Array:
        return inputs @ self.coef_ + self.intercept_


def pilot_ridge(standard: Array, y: Array, fit_intercept: bool = True) -> tuple[Ridge, float]:
    """Fit ridge regression to standardised inputs. Return it with its typical held-out error.

    The penalty is chosen by leave-one-out error. On a dozen rows that alone often picks a fit
    through every point, so a lognormal prior leans towards a penalty equal to the number of
    inputs. More rows, or clean data, soon outweigh it. One decomposition serves every penalty.
    """
    (n, d), centre, level = standard.shape, standard.mean(axis=0), y.mean() * fit_intercept
    x, y = standard - centre * fit_intercept, y - level
    sizes, axes = principal_axes(x)
    turned, shrinkage = x @ axes.T, 1 / (sizes[:, None] ** 2 + PENALTIES)
    weights = (y @ turned)[:, None] * shrinkage
    errors = y[:, None] - turned @ weights
    leverage = fit_intercept / n + turned**2 @ shrinkage
    held_out = ((errors / (1 - leverage)) ** 2).mean(axis=0)
    k = np.argmin(n / 2 * np.log(held_out + 1e-300) + np.log(PENALTIES / d) ** 2 / 8)
    coefficients = weights[:, k] @ axes
    intercept = level - centre @ coefficients * fit_intercept
    return Ridge(PENALTIES[k], coefficients, intercept), float(held_out[k] ** 0.5)
