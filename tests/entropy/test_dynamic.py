import numpy as np
import pytest

from reroll.entropy import DynamicRegression, Linear, fit_hard, forecast
from reroll.errors import InputError

TRUE = np.array([0.5, 0.6, -0.3, 2.0])


@pytest.fixture
def table():
    drivers, y = np.random.default_rng(0).normal(size=60), [1.0, 2.0]
    for x in drivers[2:]:
        y.append(TRUE @ [1, y[-1], y[-2], x])
    return np.c_[y, drivers]


def test_a_noiseless_system_is_recovered(table):
    fit = fit_hard(DynamicRegression(2), table, table[:, 0], bounds=(-3, 3))
    assert fit.parameters.mean == pytest.approx(TRUE)
    assert fit.predict(table) == pytest.approx(table[2:, 0])


def test_trajectories_feed_their_outputs_back(table):
    fit = fit_hard(DynamicRegression(2), table, table[:, 0], bounds=(TRUE, TRUE), noise=0.3)
    paths = forecast(fit, table[:50, 0], 10, 3, drivers=table[50:, 1], noise=False)
    assert paths == pytest.approx(np.tile(table[50:, 0], (3, 1)))
    noisy = forecast(fit, table[:50, 0], 2, 20_000, drivers=table[50:52, 1], rng=0)
    assert noisy.var(axis=0) == pytest.approx(0.3**2 / 3 * np.array([1, 1 + 0.6**2]), rel=0.03)


def test_bad_forecasts_name_their_cause(table):
    fit = fit_hard(DynamicRegression(2), table, table[:, 0], bounds=(-3, 3), noise=1)
    with pytest.raises(InputError, match="drivers of shape"):
        forecast(fit, table[:, 0], 5)
    with pytest.raises(InputError, match="at least 2 values"):
        forecast(fit, [1], 5)
    with pytest.raises(InputError, match="in training"):
        fit.predict(table[:, 0])
    with pytest.raises(InputError, match="DynamicRegression"):
        forecast(fit_hard(Linear(), [1], [0], bounds=(-1, 1)), [1], 5)
