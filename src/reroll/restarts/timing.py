"""Time many runs of a program, in a way that an interruption cannot bias."""

import time
from collections import Counter
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

import numpy as np
from tqdm import tqdm

from reroll.checks import check_count, check_positive
from reroll.errors import InputError
from reroll.restarts.intervals import mean_time
from reroll.restarts.procedure import restart
from reroll.restarts.programs import Program, Stopped, ending
from reroll.restarts.schedules import Schedule
from reroll.words import counted, listed

MOST_RUNS = 100_000


class Timing(NamedTuple):
    """The seconds that a run took, and how it ended."""

    time: float
    end: Literal["finished", "reached the cap", "failed", "interrupted"]


def time_program(
    program: Program, runs: int, cap: float, jobs: int, schedule: Schedule | None, seed: int | None
) -> Generator[Timing, None, None]:
    """Yield the runs in the order in which they started. With a schedule, a run is a whole job.

    When the program is stopped, the runs under way are yielded too, as unfinished. They are the
    long ones more often than not, so leaving them out would make the program look fast.
    """
    check_count("--runs", runs)
    check_count("--jobs", jobs)
    check_positive("--cap", cap, finite=False)
    if runs > MOST_RUNS:
        raise InputError(f"--runs must be at most {MOST_RUNS:,}, not {runs:,}")
    root, errors = np.random.SeedSequence(seed).entropy, []

    def measure(run: int) -> Timing | None:
        if program.stopped:
            return None
        rng = np.random.default_rng(np.random.SeedSequence(root, spawn_key=[run]))
        start = time.perf_counter()
        try:
            last = (
                restart(program, schedule, budget=cap, rng=rng) if schedule else program(cap, rng)
            )
        except Stopped:
            return Timing(min(time.perf_counter() - start, cap), "interrupted")
        except InputError as error:  # It is raised below, once the other runs are safe.
            errors.append(error)
            program.stopped = program.stopped or 1
            return None
        bar.update()
        if last.finished:
            return Timing(last.time, "finished")
        if schedule or last.value is None:
            return Timing(cap, "reached the cap")
        return Timing(min(last.time, cap), "failed")

    with (
        tqdm(total=runs, unit="run", disable=None, leave=False) as bar,
        ThreadPoolExecutor(jobs) as pool,
    ):
        try:
            yield from filter(None, pool.map(measure, range(runs)))
        except BaseException:
            program.stopped = program.stopped or 1
            raise
    if errors:
        raise errors[0]


def summary(timings: Sequence[Timing], program: Program) -> str:
    """Say how the runs ended, and how long they took."""
    ends = Counter(timing.end for timing in timings)
    text = f"{counted(len(timings), 'run')}: "
    text += listed(f"{count:,} {end}" for end, count in ends.most_common()) + "."
    if ends["finished"] == len(timings):
        mean = mean_time([timing.time for timing in timings], "{:.3g}".format, "s")
        text += f" The mean is {mean}."
    if program.failures:
        causes = listed(
            f"{count:,} with {ending(status)}" for status, count in program.failures.items()
        )
        text += f"\nAttempts that failed count as unfinished: {causes}. {program.last_failure}"
    return text
