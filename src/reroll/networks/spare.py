"""The cores that other processes leave, for the chapters of a build, which run side by side.

Two threads with half the networks each leave more lanes empty than one thread with them all.
That is a fair price for an idle core, and a waste on a busy one.
"""

import time

import psutil

SHORTEST_LOOK = 0.15  # Seconds. The system's clocks are too coarse for less.


class SpareCores:
    """Counts the cores that this process has lately used, and those that were idle."""

    def __init__(self) -> None:
        self._last, self._count = _clocks(), 1

    def count(self) -> int:
        (then, before), (now, after) = self._last, (clocks := _clocks())
        if now - then > SHORTEST_LOOK:
            self._last, self._count = clocks, max(1, round((after - before) / (now - then)))
        return self._count


def _clocks() -> tuple[float, float]:
    return time.monotonic(), time.process_time() + psutil.cpu_times().idle
