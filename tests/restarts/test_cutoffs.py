import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from reroll.errors import InputError
from reroll.restarts import (
    Fixed,
    Never,
    RunTimes,
    expected_time,
    fixed_cutoff_time,
    mean_residual_time,
    optimal_cutoff,
)

samples = st.lists(st.integers(1, 80), min_size=1, max_size=30).map(np.array)


def papers_formula(times, t):
    q = [(times <= s).mean() for s in range(t + 1)]
    return (t - sum(q[:t])) / q[t]


@given(samples)
def test_the_optimum_is_the_least_value_of_the_papers_formula(times):
    cutoffs = range(times.min(), times.max() + 1)
    expected = [papers_formula(times, t) for t in cutoffs]
    assert fixed_cutoff_time(times, cutoffs) == pytest.approx(expected)
    assert optimal_cutoff(times).time == pytest.approx(min(expected))


@given(samples, st.integers(1, 79))
def test_theorem_1(times, tau):
    if not times.min() <= tau < times.max():
        assert np.isnan(mean_residual_time(times, tau)) == (tau >= times.max())
        return
    residual = mean_residual_time(times, tau)
    assert residual == pytest.approx((times[times > tau] - tau).mean())
    chain = [fixed_cutoff_time(times, tau, restarts=k) for k in (0, 1, 2, 3, None)]
    assert chain[0] == pytest.approx(times.mean())
    assert chain[2] == pytest.approx(expected_time(times, [tau, tau, math.inf]))
    if not math.isclose(residual, times.mean()):
        assert (np.sign(np.diff(chain)) == np.sign(times.mean() - residual)).all()


@given(samples, st.sampled_from([1e-9, 1e-3, 1e13]))
def test_the_optimum_is_unit_free(times, unit):
    assert optimal_cutoff(times * unit).speedup == pytest.approx(optimal_cutoff(times).speedup)


@pytest.mark.parametrize(
    "source",
    [[7], [5, 5, 5], [0, 0], stats.expon(), stats.weibull_min(2), stats.uniform(), stats.geom(0.1)],
)
def test_never_restart(source):
    best = optimal_cutoff(source)
    assert (best.cutoff, best.speedup, best.schedule) == (math.inf, 1, Never())


def test_the_optimum_of_a_lognormal_against_its_closed_form():
    def cost(t):
        z = math.log(t) / 2
        return (math.exp(2) * stats.norm.cdf(z - 2) + t * stats.norm.sf(z)) / stats.norm.cdf(z)

    reference = optimize.minimize_scalar(cost, bounds=(1e-4, 1), options={"xatol": 1e-10})
    best = optimal_cutoff(stats.lognorm(2))
    assert best.time == pytest.approx(reference.fun)
    assert best.cutoff == pytest.approx(reference.x, rel=1e-3)


def test_unfinished_runs_never_count_as_successes():
    sample = RunTimes([10, 100, 100, 100], cap=100)
    np.testing.assert_equal(fixed_cutoff_time(sample, [9, 100, 101]), [math.inf, 310, math.nan])
    assert fixed_cutoff_time(sample.as_if_finished(), 100) == 77.5
    best = optimal_cutoff(sample)
    assert (best.schedule, best.time, best.mean_is_bound) == (Fixed(10), 40, True)
    assert np.isnan(mean_residual_time(sample, 100))


def test_no_finished_run_supports_no_cutoff():
    best = optimal_cutoff(RunTimes([9, 9], cap=9))
    assert (best.restarts, best.success, best.mean_is_bound) == (False, 0, True)


def test_zeros_count_but_are_no_cutoff():
    best = optimal_cutoff([0, 0, 1, 99])
    assert (best.cutoff, best.success) == (1, 0.75)


@pytest.mark.parametrize("cutoff", [-1, math.nan, "soon"])
def test_bad_cutoffs(cutoff):
    with pytest.raises(InputError, match="a cutoff must be"):
        fixed_cutoff_time([1, 2], cutoff)
