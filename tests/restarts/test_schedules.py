import itertools
import math

import numpy as np
import pytest
from scipy import stats

from reroll.errors import InputError
from reroll.restarts import (
    Attempt,
    Custom,
    Doubling,
    Fixed,
    Luby,
    Never,
    Poisson,
    Walsh,
    expected_time,
    parse_schedule,
    restart,
)


def luby_by_definition(i):
    k = i.bit_length()
    return 2 ** (k - 1) if i == 2**k - 1 else luby_by_definition(i - 2 ** (k - 1) + 1)


def test_luby_follows_its_definition():
    assert Luby().first(2000) == [luby_by_definition(i) for i in range(1, 2001)]
    assert Luby(3).cutoffs(10**12) == 3 * luby_by_definition(10**12 + 1)


def test_every_success_chance_above_a_half_gives_walsh_with_gamma_2():
    assert Doubling(0.574).first(20) == Doubling(1).first(20) == Walsh(2).first(20)
    assert Doubling(0.1).first(11) == [1] * 10 + [2]


def test_rounding_up_ignores_floating_point_dust():
    assert Walsh(1.1, 100).rounded().first(3) == [100, 110, 121]


@pytest.mark.parametrize(
    ("text", "schedule"),
    [
        ("none", Never()),
        ("fixed:418", Fixed(418)),
        (" Luby ", Luby()),
        ("luby:32", Luby(32)),
        ("WALSH: 1.5", Walsh(1.5)),
        ("poisson:1e3", Poisson(1000)),
    ],
)
def test_parsing(text, schedule):
    assert parse_schedule(text) == schedule


@pytest.mark.parametrize(
    "text", ["", "lubby", "fixed", "fixed:0", "fixed:x", "fixed:nan", "walsh:1", "none:3", "luby:"]
)
def test_bad_names_are_quoted_back(text):
    with pytest.raises(InputError, match=repr(text)):
        parse_schedule(text)


@pytest.mark.parametrize("terms", [[], [1, -1], ["3"], 5, itertools.count(1), lambda i: 0])
def test_bad_custom_schedules(terms):
    with pytest.raises(InputError):
        Custom(terms).first(1)


def sometimes_stuck(cutoff, rng):
    needed = rng.choice([3, 12, 400])
    return Attempt(min(needed, cutoff), needed <= cutoff, needed)


@pytest.mark.parametrize("schedule", ["fixed:12", "luby:2", "walsh:3", "poisson:20", [5, 20]])
def test_live_restarts_agree_with_the_exact_time(schedule):
    rng = np.random.default_rng(0)
    totals = [restart(sometimes_stuck, schedule, rng=rng).time for _ in range(1000)]
    assert abs(np.mean(totals) - expected_time([3, 12, 400], schedule)) < 4 * stats.sem(totals)


def test_the_successful_attempt_is_charged_what_it_used():
    outcome = restart(lambda cutoff, rng: (min(cutoff, 5), cutoff >= 5, "done"), Walsh(4))
    assert (outcome.cutoffs, outcome.times) == ((1, 4, 16), (1, 4, 5))
    assert (outcome.finished, outcome.time, outcome.value) == (True, 10, "done")


@pytest.mark.parametrize(("schedule", "cutoffs"), [("fixed:4", (4, 4, 2)), ("none", (10,))])
def test_the_budget_ends_a_hopeless_job(schedule, cutoffs):
    outcome = restart(lambda cutoff, rng: (len(range(cutoff)), False), schedule, budget=10)
    assert (outcome.finished, outcome.time, outcome.cutoffs) == (False, 10, cutoffs)


@pytest.mark.parametrize("result", [None, (1,), (0, False), (True, 5), (math.nan, True)])
def test_a_malformed_attempt_is_refused(result):
    with pytest.raises(InputError, match="attempt"):
        restart(lambda cutoff, rng: result, "luby", budget=9)
