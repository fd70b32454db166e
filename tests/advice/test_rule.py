import numpy as np
import pytest
from scipy import stats

from reroll.advice import cross_validate_cutoff, memoryless_p_value
from reroll.advice.validation import Z
from reroll.restarts import RunTimes, distribution, fixed_cutoff_time


@pytest.mark.parametrize("cap", [np.inf, 2])
def test_p_values_are_uniform_on_memoryless_runs(cap):
    samples = np.random.default_rng(0).exponential(size=(1500, 50))
    values = np.array([memoryless_p_value(RunTimes(times, cap=cap)) for times in samples])
    assert np.mean(values <= 0.04) == pytest.approx(0.04, abs=0.012)
    assert np.mean(values <= 0.5) == pytest.approx(0.5, abs=0.04)


def test_a_clock_that_rounds_down_raises_no_alarm():
    assert memoryless_p_value(np.floor(np.random.default_rng(0).exponential(5, 2000))) > 0.1


def test_a_cutoff_is_never_scored_on_the_runs_that_chose_it():
    times = np.append(np.full(99, 10.0), 0.001)
    held_out = cross_validate_cutoff(times, lambda runs: runs.times.min())
    assert held_out.time.estimate > 9  # In-sample it would be 0.1.


def test_the_errors_match_the_delta_method_for_a_ratio():
    times = np.random.default_rng(0).lognormal(size=2000)
    work, successes = np.minimum(times, 1), times <= 1
    error = np.std(work / work.mean() - successes / successes.mean()) / np.sqrt(len(times))
    estimate, _, high = cross_validate_cutoff(times, lambda runs: 1).time
    assert estimate == pytest.approx(work.sum() / successes.sum())
    assert np.log(high / estimate) == pytest.approx(Z * error, rel=1e-3)


def test_intervals_cover_under_per_run_censoring():
    rng, law, covered = np.random.default_rng(0), distribution(stats.lognorm(2)), []
    for _ in range(40):
        needed, stops = law.draw(3000, rng), rng.exponential(5, 3000)
        held_out = cross_validate_cutoff(RunTimes(np.minimum(needed, stops), needed <= stops))
        true = fixed_cutoff_time(law, held_out.cutoff)
        covered.append(held_out.time.low <= true <= held_out.time.high)
    assert np.mean(covered) >= 0.85
