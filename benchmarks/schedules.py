"""Restart statistics against the paper's own methods, and on ten million runs.

No library computes these quantities, so the peers are the paper's procedures in plain Python.
"""

import random
import tracemalloc

import numpy as np

from benchmarks.timing import print_table, seconds
from reroll import restarts
from reroll.restarts import Doubling, Fixed, Luby, RunTimes, Walsh

TRIALS = 1000  # The paper's.
LARGE = 10_000_000


def looped_simulation(times: list[int], cutoffs: list[float]) -> float:
    """The paper's Figures 5 to 7, with their errata corrected and the cutoffs worked out before."""
    total = 0.0
    for _ in range(TRIALS):
        for cutoff in cutoffs:
            time = random.choice(times)
            total += min(time, cutoff)
            if time <= cutoff:
                break
    return total / TRIALS


def scanned_optimum(times: np.ndarray) -> float:
    """The paper's search of every whole cutoff, with NumPy's running sums."""
    q = np.bincount(times).cumsum() / len(times)
    t = np.arange(times.min(), times.max() + 1)
    return ((t - q.cumsum()[t - 1]) / q[t]).min()


def milliseconds(time: float) -> str:
    return f"{1000 * time:,.2f}"


def schedule_row(times: np.ndarray, schedule: restarts.Schedule) -> dict[str, object]:
    listed, cutoffs = times.tolist(), schedule.cutoffs(np.arange(2**17)).tolist()
    loop = seconds(lambda: looped_simulation(listed, cutoffs))
    simulated = seconds(lambda: restarts.simulate(times, schedule, TRIALS, rng=0))
    exact = seconds(lambda: restarts.expected_time(times, schedule))
    return {
        "Schedule": repr(schedule),
        "Loop (ms)": milliseconds(loop),
        "simulate (ms)": milliseconds(simulated),
        "Loop / simulate": f"{loop / simulated:.1f}",
        "expected_time (ms)": milliseconds(exact),
        "Loop / exact": f"{loop / exact:.1f}",
    }


def optimum_row(times: np.ndarray) -> dict[str, object]:
    assert np.isclose(restarts.optimal_cutoff(times).time, scanned_optimum(times))
    scan = seconds(lambda: scanned_optimum(times))
    ours = seconds(lambda: restarts.optimal_cutoff(times))
    return {
        "Longest run": f"{times.max():,}",
        "Scan (ms)": milliseconds(scan),
        "optimal_cutoff (ms)": milliseconds(ours),
        "Ratio": f"{scan / ours:.1f}",
    }


def large_row(name: str, times: np.ndarray, finished: np.ndarray) -> dict[str, object]:
    def analyse() -> None:
        sample = RunTimes(times, finished)
        best = restarts.optimal_cutoff(sample)
        restarts.hill(sample)
        restarts.expected_time(sample, Luby(), past_cap="restart")
        restarts.total_time(sample, best.schedule, past_cap="restart").quantile(0.99)

    tracemalloc.start()
    analyse()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "Censoring": name,
        "Seconds": f"{seconds(analyse, 1):.1f}",
        "Peak MB": f"{peak / 1e6:,.0f}",
    }


def main() -> None:
    rng = np.random.default_rng(0)
    tail = np.minimum(100 + 150 * rng.pareto(1, 1000), 10_000)
    schedules = Fixed(400), Doubling(0.1), Luby(), Walsh(2)
    print_table(
        f"One schedule's expected time: 1,000 runs, {TRIALS:,} simulated jobs",
        [schedule_row(tail.astype(int), schedule) for schedule in schedules],
    )
    print_table(
        "The optimal cutoff of 1,000 runs",
        [optimum_row((tail * scale).astype(int)) for scale in (1, 1000)],
    )
    times, stops = rng.lognormal(20, 2, (2, LARGE))
    print_table(
        f"Optimum, Hill, Luby and a quantile for {LARGE:,} distinct times",
        [
            large_row("one cap", np.minimum(times, 1e11), times < 1e11),
            large_row("per run", np.minimum(times, 30 * stops), times < 30 * stops),
        ],
    )


if __name__ == "__main__":
    main()
