"""How long a user waits for each command, from a new process.

``--against FOLDER`` also times another checkout, in its own ``.venv``.
``--full`` adds the default book.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.timing import print_table, python_of

# In order: later commands use the cache and the files that earlier ones leave.
COMMANDS = [
    ("--help", ""),
    ("sample --runs 1", ""),
    ("sample --runs 200 --out runs.csv", ""),
    ("sample --runs 200 --out runs.csv", "all runs cached"),
    ("sweep --vary hidden=3,4,6 --vary init_scale=1,2 --runs 32", ""),
    ("analyze runs.csv", ""),
    ("analyze runs.csv --html advice.html", ""),
    ("notebooks notebooks", ""),
    ("build --quick", "just installed"),
    ("build --quick", "empty cache"),
    ("build --quick", "nothing changed"),
    ("build --quick -p gammas=2,3", "one parameter changed"),
]


def memory(process):
    """The megabytes of a process and its children. A page that they share counts once."""
    try:
        sizes = [p.memory_full_info() for p in [process, *process.children(recursive=True)]]
    except psutil.Error:
        return 0
    return sum(getattr(size, "pss", size.uss) for size in sizes) / 1e6


def measure(python, checkout, commands):
    """Yield each command's seconds and peak megabytes, or None if this checkout lacks it."""
    with tempfile.TemporaryDirectory() as folder:
        cache = folder
        for number, (command, when) in enumerate([("sample --runs 40", ""), *commands]):
            fresh = when in ("just installed", "empty cache") or number == 1
            cache = f"{folder}/{number}" if fresh else cache
            variables = {"REROLL_CACHE": cache, "PYTHONPATH": str(checkout / "src")}
            if when == "just installed":  # Hide any compiled code that the checkout has kept.
                variables["NUMBA_CACHE_DIR"] = cache
            start, peak = time.perf_counter(), 0
            process = psutil.Popen(
                [python, "-m", "reroll", *command.split()],
                cwd=folder,
                env=os.environ | variables,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            while process.poll() is None:
                if (elapsed := time.perf_counter() - start) % 0.5 < 0.01:
                    peak = max(peak, memory(process))
                time.sleep(0.01)
            if number:  # The first command only warms up.
                yield None if process.returncode else (elapsed, peak)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    python = arguments.against and python_of(arguments.against)
    commands = COMMANDS + [("build", "empty cache")] * arguments.full
    ours = list(measure(sys.executable, Path(__file__).parents[1], commands))
    rows = [
        {"Command": f"`reroll {command}`", "When": when, "Seconds": f"{seconds:.2f}"}
        | {"Peak MB": f"{peak:,.0f}" if seconds > 2 else ""}
        for (command, when), (seconds, peak) in zip(commands, ours, strict=True)
    ]
    if arguments.against:
        theirs = measure(python, arguments.against.absolute(), commands)
        for row, (seconds, _), other in zip(rows, ours, theirs, strict=True):
            row["Other checkout over ours"] = f"{other[0] / seconds:.2f}" if other else ""
    print_table("Commands", rows)


if __name__ == "__main__":
    main()
