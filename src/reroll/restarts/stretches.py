"""A schedule cut into stretches of attempts, so that a billion attempts take thirty steps.

Three numbers say all that matters about a stretch: how long it lasts if every attempt fails,
the time that it takes on average, and the chance that every attempt fails.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reroll.errors import InputError
from reroll.restarts.distributions import Distribution
from reroll.restarts.schedules import Doubling, Luby, Schedule, Walsh

MAX_ATTEMPTS = 1_000_000  # For schedules with no structure to exploit.


class Stretch(NamedTuple):
    """Successive attempts. ``parts`` holds the stretches that it joins, if any.

    Without parts, it is the one ``cutoff`` tried until ``length`` is used up.
    """

    length: float
    cost: float
    log_failure: float
    cutoff: float = math.nan
    parts: tuple["Stretch", ...] = ()


def stretches(law: Distribution, schedule: Schedule) -> Iterator[Stretch]:
    """Yield the stretches of a schedule that involves no chance. An endless one is the last."""
    if isinstance(schedule, Luby):
        yield from _luby(law, schedule)
    elif schedule.steady_from < math.inf:
        yield from _levelling(law, schedule.cutoffs(np.arange(schedule.steady_from + 1)), 1)
    else:
        yield from _one_by_one(law, schedule)


def _repeated(law: Distribution, cutoffs: NDArray, repeats: float | NDArray) -> Iterator[Stretch]:
    """Yield a stretch for each cutoff, tried ``repeats`` times."""
    log_failure = law.log_sf(cutoffs)
    with np.errstate(all="ignore"):
        log_all_fail = np.where(log_failure < 0, repeats * log_failure, 0)
        attempts = np.where(
            log_failure < 0, np.expm1(log_all_fail) / np.expm1(log_failure), repeats
        )
        columns = repeats * cutoffs, attempts * law.truncated_mean(cutoffs), log_all_fail, cutoffs
    return map(Stretch, *(column.tolist() for column in columns))


def _levelling(law: Distribution, cutoffs: NDArray, repeats: float) -> Iterator[Stretch]:
    """As `_repeated`, but the last cutoff is tried without end."""
    counts = np.full(len(cutoffs), float(repeats))
    counts[-1] = math.inf
    return _repeated(law, cutoffs, counts)


def _luby(law: Distribution, schedule: Luby) -> Iterator[Stretch]:
    """After each block comes the same block again, and one new cutoff."""
    block = None
    for level in itertools.count(step=32):
        with np.errstate(over="ignore"):
            cutoffs = schedule.limit(schedule.unit * 2.0 ** np.arange(level, level + 32))
        for new in _repeated(law, cutoffs, 1):
            parts = (new,) if block is None else (block, new)
            yield from parts
            block = new if block is None else _join(block, *parts)


def _one_by_one(law: Distribution, schedule: Schedule) -> Iterator[Stretch]:
    repeats = schedule.repeats if isinstance(schedule, Doubling) else 1
    start = 0
    while start < MAX_ATTEMPTS:
        # Small first batches keep a user's fast-growing function from overflowing needlessly.
        stop = start + 16 + start // 4
        cutoffs = schedule.cutoffs(np.arange(start, stop) * repeats)
        if isinstance(schedule, Doubling | Walsh) and cutoffs[-1] == schedule.cap:
            yield from _levelling(law, cutoffs[: cutoffs.argmax() + 1], repeats)
            return
        yield from _repeated(law, cutoffs, repeats)
        start = stop
    raise InputError(
        f"this schedule may still be failing after {MAX_ATTEMPTS:,} attempts: its cutoffs grow "
        "too slowly for these run times"
    )


def _join(*parts: Stretch) -> Stretch:
    cost = log_failure = 0.0
    for part in parts:
        if log_failure > -math.inf:
            cost += math.exp(log_failure) * part.cost
        log_failure += part.log_failure
    return Stretch(sum(part.length for part in parts), cost, log_failure, parts=parts)
