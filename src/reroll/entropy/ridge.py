"""The ridge fit from which the regressor takes its automatic settings."""

import numpy as np
from sklearn.linear_model import Ridge, RidgeCV

from reroll.entropy.arrays import Array

PENALTIES = np.logspace(-4, 4, 17)


def pilot_ridge(standard: Array, y: Array, fit_intercept: bool = True) -> tuple[Ridge, float]:
    """Fit ridge regression to standardised inputs. Return it with its typical held-out error.

    The penalty is chosen by leave-one-out error. On a dozen rows that alone often picks a fit
    through every point, so a lognormal prior leans towards a penalty equal to the number of
    inputs. More rows, or clean data, soon outweigh it.
    """
    n, d = standard.shape
    trials = RidgeCV(PENALTIES, fit_intercept=fit_intercept, store_cv_results=True)
    squares = trials.fit(standard, y).cv_results_.mean(axis=0)
    best = np.argmin(n / 2 * np.log(squares + 1e-300) + np.log(PENALTIES / d) ** 2 / 8)
    ridge = Ridge(PENALTIES[best], fit_intercept=fit_intercept).fit(standard, y)
    return ridge, float(np.sqrt(squares[best]))
