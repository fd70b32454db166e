import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from reroll.errors import InputError
from reroll.restarts import RunTimes, bootstrap, distribution

censored_samples = st.lists(st.tuples(st.integers(0, 12), st.booleans()), min_size=1, max_size=25)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([],), "no run times"),
        (([1, -2],), "index 1 is -2"),
        (([1, math.nan],), "index 1 is nan"),
        (([math.inf],), "finite"),
        ((["1", "2"],), "list of numbers"),
        (([[1, 2], [3, 4]],), "flat"),
        (([[1, 2], [3]],), "flat"),
        (([1, 2], [True]), "one flag for each"),
        (([1, 2], [1, 2]), "true and false"),
        (([1, 2], ["no", "yes"]), "true and false"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        RunTimes(*arguments)


def test_a_cap_stops_runs_and_keeps_integers():
    sample = RunTimes([3, 10, 12], cap=10.0)
    assert sample.times.dtype == np.int64
    assert (sample.times.tolist(), sample.finished.tolist()) == ([3, 10, 10], [True, False, False])
    assert (sample.cap, sample.censored) == (10, 2)
    assert sample.as_if_finished().cap == math.inf
    with pytest.raises(InputError, match="not both"):
        RunTimes([3], [True], cap=10)


def test_the_sample_does_not_share_the_callers_array():
    times = np.array([1.0, 3.0])
    sample = RunTimes(times)
    times[0] = 99
    assert sample.mean == 2


def test_a_run_may_finish_in_the_epoch_that_stops_another():
    law = RunTimes([10, 10], [True, False]).distribution
    assert (law.cdf(10), law.cap, law.mean) == (0.5, 10, 10)


@given(censored_samples)
def test_survival_is_the_product_limit(runs):
    times, finished = map(np.array, zip(*runs, strict=True))
    law, survival, area = distribution(RunTimes(times, finished)), 1.0, 0.0
    for t in range(times.max() + 1):
        survival *= 1 - (finished & (times == t)).sum() / (times >= t).sum()
        assert (law.sf(t), law.truncated_mean(t)) == pytest.approx((survival, area))
        area += survival
    assert law.unfinished == pytest.approx(survival)


def test_per_run_censoring_recovers_the_mean():
    times, stops = np.random.default_rng(0).exponential([[1], [2]], (2, 50_000))
    sample = RunTimes(np.minimum(times, stops), times <= stops)
    assert sample.mean == pytest.approx(1, rel=0.03)
    assert sample.as_if_finished().mean == pytest.approx(2 / 3, rel=0.03)


def test_large_integers_do_not_overflow():
    assert RunTimes(np.full(100_000, 10**15)).mean == 1e15


@given(st.lists(st.floats(0, 1e15), min_size=1, max_size=30), st.sampled_from([0.1, 0.5, 0.75, 1]))
def test_quantiles_and_mean_match_numpy(times, p):
    assert distribution(times).quantile(p) == np.quantile(times, p, method="inverted_cdf")
    assert distribution(times).mean == pytest.approx(np.mean(times))


@pytest.mark.parametrize(
    "frozen",
    [
        stats.expon(scale=1e-9),
        stats.lognorm(3, scale=1e9),
        stats.pareto(1.1),
        stats.lomax(2.5),
        stats.weibull_min(0.4),
        stats.gamma(30, loc=1000),
        stats.uniform(2, 5),
        stats.geom(0.001),
        stats.poisson(4),
    ],
    ids=lambda frozen: frozen.dist.name,
)
def test_scipy_distributions_keep_their_mean(frozen):
    assert distribution(frozen).mean == pytest.approx(frozen.mean(), rel=1e-6, abs=0)


def test_truncated_mean_is_the_area_under_the_survival_curve():
    frozen = stats.lognorm(2)
    areas = [integrate.quad(frozen.sf, 0, t)[0] for t in (0.01, 1, 50)]
    assert distribution(frozen).truncated_mean([0.01, 1, 50]) == pytest.approx(areas)


@pytest.mark.parametrize("alpha", [0.3, 1])
def test_a_tail_with_no_mean(alpha):
    assert distribution(stats.pareto(alpha)).mean == math.inf


@pytest.mark.parametrize(
    ("frozen", "cause"),
    [(stats.norm(5), "negative"), (stats.lognorm, "freeze"), (stats.lognorm(-1), "range")],
)
def test_unusable_distributions(frozen, cause):
    with pytest.raises(InputError, match=cause):
        distribution(frozen)


def test_one_cap_needs_no_scipy():
    code = (
        "import sys; from reroll.restarts import *; "
        "optimal_cutoff(RunTimes([1, 9], cap=9)); assert 'scipy' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_bootstrap_matches_scipy():
    times = np.random.default_rng(0).exponential(size=200)
    ours = bootstrap(lambda runs: runs.mean, times, resamples=2000, rng=0)
    theirs = stats.bootstrap((times,), np.mean, method="percentile", rng=0).confidence_interval
    assert (ours.low, ours.high) == pytest.approx(theirs, rel=0.02)


def test_bootstrap_keeps_flags_with_their_times():
    sample = RunTimes([1, 2, 9, 9], cap=9)
    mismatches = bootstrap(lambda runs: np.sum((runs.times < 9) != runs.finished), sample, rng=0)
    assert mismatches == (0, 0, 0)


def test_bootstrap_with_infinite_and_undefined_values():
    def statistic(runs):
        return [math.inf if runs.times.min() > 1 else 1, math.nan if runs.times.min() > 1 else 1]

    _, low, high = bootstrap(statistic, [1, 2, 3], resamples=200, rng=0)
    np.testing.assert_equal([low, high], [[1, math.nan], [math.inf, math.nan]])


@pytest.mark.parametrize("runs", [slice(1, 3), [2, 1], [False, True, True], 1])
def test_chosen_runs_keep_their_flags_and_cannot_be_changed(runs):
    times, flags = np.array([5, 9, 7]), np.array([True, False, True])
    chosen = RunTimes(times, flags)[runs]
    np.testing.assert_array_equal(chosen.times, np.atleast_1d(times[runs]), strict=True)
    np.testing.assert_array_equal(chosen.finished, np.atleast_1d(flags[runs]), strict=True)
    with pytest.raises(ValueError, match="read-only"):
        chosen.times[0] = 0


@pytest.mark.parametrize(("runs", "cause"), [(slice(0), "no run times"), ([[0], [1]], "flat list")])
def test_a_choice_of_no_runs_or_of_a_table_is_refused(runs, cause):
    with pytest.raises(InputError, match=cause):
        RunTimes([5, 9, 7])[runs]
