"""What the benchmarks share: a stopwatch and a table."""

import time
from collections.abc import Callable
from pathlib import Path


def seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """Return the shortest of several timings of ``function()``."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(title: str, rows: list[dict[str, object]]) -> None:
    """Print rows that share their keys as a Markdown table."""
    print(f"\n### {title}\n")
    for cells in rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def python_of(checkout):
    """Return the Python of a checkout's own ``.venv``: another's libraries could slow it down."""
    python = Path(checkout, ".venv", "bin", "python").absolute()
    if not python.exists():
        raise SystemExit(f"Run `make .venv/.installed` in {checkout} first.")
    return python
