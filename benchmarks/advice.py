"""Speed of the advice: the tail against tailestim, Kaplan–Meier against lifelines, big files."""

import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table, seconds
from reroll.advice.tails import automatic_hill
from reroll.restarts import RunTimes, hill, hill_plot


def compare(work, runs, ours, peer, repeats=3):
    ours, peer = seconds(ours), seconds(peer, repeats)
    return {
        "Work": work,
        "Runs": f"{runs:,}",
        "Ours (ms)": f"{1000 * ours:,.2f}",
        "Peer (ms)": f"{1000 * peer:,.2f}",
        "Peer / ours": f"{peer / ours:,.1f}",
    }


def hill_rows(runs, rng):
    from tailestim import HillEstimator  # Late, to stay out of the commands' peak memory.

    times = 1 + rng.pareto(1.5, runs)

    def peer_plot():
        return HillEstimator(bootstrap=False).fit(times)

    yield compare("Hill estimate at n/10", runs, lambda: hill(times), peer_plot)
    yield compare("Hill plot alone", runs, lambda: hill_plot(times), peer_plot)
    if runs <= 100_000:
        yield compare(
            "Hill plot and automatic tail size",
            runs,
            lambda: (hill_plot(times), automatic_hill(RunTimes(times))),
            lambda: HillEstimator(base_seed=0).fit(times),
            repeats=1,
        )


def survival_row(runs, rng):
    from lifelines import KaplanMeierFitter

    needed, stops = rng.lognormal(size=runs), rng.exponential(5, runs)
    times, finished = np.minimum(needed, stops), needed <= stops

    def ours():
        return RunTimes(times, finished).distribution.sf(1.0)

    def peer():
        return KaplanMeierFitter().fit(times, finished).predict(1.0)

    np.testing.assert_allclose(ours(), peer(), rtol=1e-6)
    return compare("Kaplan–Meier, per-run censoring", runs, ours, peer, repeats=2)


def write_runs(path, runs, interrupted, rng):
    with path.open("w") as file:
        file.write("run,time,finished\n")
        for start in range(0, runs, 100_000):  # In pieces: a child inherits our peak memory.
            count = min(100_000, runs - start)
            needed = rng.lognormal(5, 2, count)
            stops = rng.exponential(20_000, count) if interrupted else 20_000
            times, finished = np.minimum(needed, stops).tolist(), (needed <= stops).tolist()
            rows = enumerate(zip(times, finished, strict=True), start)
            file.writelines(f"{run},{time:.6f},{done:d}\n" for run, (time, done) in rows)


def command_row(runs, interrupted, folder, rng):
    """Time the whole command in a new process, and read that process's peak memory."""
    write_runs(path := Path(folder) / "runs.csv", runs, interrupted, rng)
    start = time.perf_counter()
    command = [sys.executable, "-m", "reroll", "analyze", path, "--json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return {
        "Runs": f"{runs:,}",
        "Censoring": "per run" if interrupted else "one cap",
        "Seconds": f"{time.perf_counter() - start:.2f}",
        "Peak memory (MB)": f"{usage.ru_maxrss / (1e6 if sys.platform == 'darwin' else 1e3):,.0f}",
    }


def main():
    logging.disable(logging.WARNING)
    rng, sizes = np.random.default_rng(1), (1000, 100_000, 1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        cases = [(runs, per_run) for runs in (1000, 10**6, 10**7) for per_run in (False, True)]
        rows = [command_row(*case, folder, rng) for case in cases]
    print_table("reroll analyze, from a cold process", rows)
    print_table("Against tailestim", [row for runs in sizes for row in hill_rows(runs, rng)])
    print_table("Against lifelines", [survival_row(runs, rng) for runs in sizes])


if __name__ == "__main__":
    main()
