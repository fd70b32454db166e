import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reroll.errors import InputError
from reroll.restarts import RunTimes, hill, hill_plot


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), min_size=2, max_size=25))
def test_hill_against_its_definition(runs):
    sample = RunTimes(*zip(*runs, strict=True))
    ranked = sorted(runs, key=lambda run: (-run[0], run[1]))
    for r, alpha in enumerate(hill_plot(sample).alpha, start=1):
        threshold, events = ranked[r][0], sum(finished for _, finished in ranked[:r])
        excess = threshold and sum(math.log(time / threshold) for time, _ in ranked[:r])
        expected = events / excess if events and excess else math.nan
        assert [alpha, hill(sample, r).alpha] == pytest.approx([expected] * 2, nan_ok=True)


def test_counting_capped_runs_as_finished_makes_the_tail_look_light():
    sample = RunTimes(1 + np.random.default_rng(0).pareto(0.8, 50_000), cap=50)
    assert hill(sample).alpha == pytest.approx(0.8, rel=0.05)
    assert hill(sample.as_if_finished()).alpha > 1.3


def test_the_interval_covers_a_pareto_exponent():
    samples = 1 + np.random.default_rng(0).pareto(1.5, (1000, 500))
    low, high = np.transpose([hill(RunTimes(times, cap=15)).interval() for times in samples])
    assert np.mean((low < 1.5) & (high > 1.5)) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("times", [[5], [1, 2, 3], [4] * 50, [0] * 49 + [1]])
def test_no_estimate_where_the_data_give_none(times):
    assert math.isnan(hill(times).alpha)


@pytest.mark.parametrize("tail", [0, 3, 1.5])
def test_bad_tail_sizes(tail):
    with pytest.raises(InputError, match="tail size"):
        hill([1, 2, 3], tail)
