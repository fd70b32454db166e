"""The quick numerical routines, against SciPy's and scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from sklearn.linear_model import Ridge, RidgeCV

from reroll.entropy.particles import normal_cdf
from reroll.entropy.ridge import PENALTIES, pilot_ridge


def test_the_normal_distribution_function_is_as_exact_as_it_claims():
    u = np.r_[-np.inf, np.linspace(-12, 12, 100_001), np.inf].astype(np.float32)
    ours = normal_cdf(u)
    np.testing.assert_allclose(ours, ndtr(u.astype(float)), atol=2e-7, rtol=0)
    assert (ours.dtype, ours[0], ours[-1]) == (np.float32, 0, 1)


@given(st.integers(3, 40), st.integers(1, 60), st.booleans(), st.booleans(), st.integers(0, 99))
def test_the_pilot_is_the_ridge_fit_that_leaving_one_out_chooses(n, d, intercept, twins, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, d))
    x[:, -1] = x[:, 0 if twins else -1]
    y = 3 + x[:, 0] + rng.normal(size=n)
    trials = RidgeCV(PENALTIES, fit_intercept=intercept, store_cv_results=True).fit(x, y)
    squares = trials.cv_results_.mean(axis=0)
    best = np.argmin(n / 2 * np.log(squares) + np.log(PENALTIES / d) ** 2 / 8)
    ridge = Ridge(PENALTIES[best], fit_intercept=intercept).fit(x, y)

    ours, typical_error = pilot_ridge(x, y, intercept)
    assert ours.alpha == ridge.alpha
    assert ours.coef_ == pytest.approx(ridge.coef_, abs=1e-6)
    assert ours.predict(x + 1) == pytest.approx(ridge.predict(x + 1), abs=1e-6)
    assert typical_error == pytest.approx(squares[best] ** 0.5, rel=1e-5)
