"""A sample of run times that knows which runs were stopped before they finished."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reroll.checks import check_positive
from reroll.errors import InputError
from reroll.restarts.analytic import from_scipy, is_scipy
from reroll.restarts.distributions import Distribution, Steps
from reroll.words import card, number

Source = Any
"""Run times as `RunTimes`, as plain numbers (all finished) or as a scipy distribution."""


@dataclass(frozen=True, init=False, eq=False, repr=False)
class RunTimes:
    """Run times, each with a flag that says whether the run finished.

    All that is known of an unfinished (censored) run is that it needs more than its time.

    Parameters
    ----------
    times
        Numbers from 0 up, in any unit. Integers stay integers. Masked runs are left out.
    finished
        One flag for each run. By default every run finished.
    cap
        In place of ``finished``: runs that took this long or longer were stopped here.

    Examples
    --------
    >>> sample = RunTimes([120, 95, 1000, 305], cap=1000)
    >>> sample
    <RunTimes: 4 runs, 1 unfinished>
    >>> sample.mean  # A lower bound, because one run is unfinished.
    380.0
    >>> sample[sample.finished].times
    array([120,  95, 305])
    """

    times: NDArray
    finished: NDArray[np.bool_]

    def __init__(
        self, times: ArrayLike, finished: ArrayLike | None = None, *, cap: float | None = None
    ) -> None:
        times, finished = _unmasked(times, finished)
        times = _checked_times(times)
        if cap is None:
            flags = _checked_flags(finished, len(times))
        elif finished is None:
            check_positive("cap", cap, finite=False)
            flags = times < cap
            if not flags.all():
                times = np.minimum(times, int(cap) if cap == int(cap) else cap)
        else:
            raise InputError("give either finished or cap, not both")
        self._keep(times, flags)

    def _keep(self, times: NDArray, flags: NDArray) -> None:
        for name, array in ("times", times), ("finished", flags):
            array.flags.writeable = False  # The distribution is computed once and kept.
            object.__setattr__(self, name, array)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, runs: Any) -> "RunTimes":
        """Select runs by a slice, a mask or indices. Each keeps its flag."""
        times, flags = np.array(self.times[runs], ndmin=1), np.array(self.finished[runs], ndmin=1)
        if times.ndim > 1 or not len(times):
            return RunTimes(times, flags)  # Which refuses them.
        chosen = object.__new__(RunTimes)  # A bootstrap comes here often, and these need no check.
        chosen._keep(times, flags)
        return chosen

    def __repr__(self) -> str:
        return f"<RunTimes: {len(self):,} runs, {self.censored:,} unfinished>"

    def _repr_markdown_(self) -> str:
        def time(share: float) -> str:
            found = self.distribution.quantile(share)
            return number(found) if found <= self.cap else f"over {number(self.cap)}"

        mean = "at least " * bool(self.distribution.unfinished) + number(self.mean)
        counts = {"Runs": number(len(self)), "Unfinished": number(self.censored)}
        return card(
            counts | {"Shortest": time(0), "Median": time(0.5), "Mean": mean, "Longest": time(1)}
        )

    @property
    def censored(self) -> int:
        """The number of unfinished runs."""
        return len(self) - int(np.count_nonzero(self.finished))

    @property
    def cap(self) -> float:
        """The time beyond which nothing is known. Infinite if the longest run finished."""
        return self.distribution.cap

    @property
    def mean(self) -> float:
        """The estimate of E[T]. It is only a lower bound if `cap` is finite."""
        return self.distribution.mean

    def as_if_finished(self) -> "RunTimes":
        """Count every stopped run as finished: Cebrián and Cantador's biased convention."""
        return RunTimes(self.times) if self.censored else self

    def csv_lines(self) -> Iterator[str]:
        """Yield the lines of a ``run,time,finished`` file, which ``reroll analyze`` reads."""
        return csv_lines(zip(self.times, self.finished, strict=True))

    @cached_property
    def distribution(self) -> Distribution:
        """The empirical distribution; Kaplan and Meier's if runs were stopped at several times."""
        done, stopped = self.times[self.finished], self.times[~self.finished]
        if len(done) and len(stopped) and stopped.min() < done.max():
            # Importing scipy.stats takes longer than analysing most samples.
            from scipy import stats

            curve = stats.ecdf(stats.CensoredData(uncensored=done, right=stopped)).sf
            drops = np.diff(curve.probabilities, prepend=1) < 0
            times, survival = curve.quantiles[drops], curve.probabilities[drops]
        else:
            times, counts = np.unique(done, return_counts=True)
            survival = (len(self) - np.cumsum(counts)) / len(self)
        return Steps(times, survival, cap=self.times.max())


def distribution(source: Source) -> Distribution:
    """Return the distribution of a sample, of plain numbers or of a scipy distribution.

    Every function that takes a ``source`` calls this. Call it yourself to convert only once.

    Examples
    --------
    >>> from scipy import stats
    >>> round(distribution(stats.expon(scale=5)).mean, 9)
    5.0
    >>> print(distribution([3, 1, 2, 10]).quantile(0.5))
    2.0
    """
    if isinstance(source, Distribution):
        return source
    if is_scipy(source):
        return from_scipy(source)
    return as_sample(source).distribution


def as_sample(sample: RunTimes | ArrayLike) -> RunTimes:
    """Take plain numbers as runs that all finished."""
    return sample if isinstance(sample, RunTimes) else RunTimes(sample)


def csv_lines(runs: Iterable[tuple[Any, bool]]) -> Iterator[str]:
    """Yield the header, then a line for each pair of a time and a flag, as the pairs arrive."""
    yield "run,time,finished\n"
    for run, (time, finished) in enumerate(runs):
        yield f"{run},{time},{int(finished)}\n"


def _unmasked(times: Any, finished: Any) -> tuple[Any, Any]:
    """Leave out each run whose time or flag is masked."""
    masks = [np.ma.getmaskarray(x) for x in (times, finished) if isinstance(x, np.ma.MaskedArray)]
    if not masks or np.ndim(times) != 1 or np.shape(finished) not in ((), np.shape(times)):
        return times, finished  # The checks that follow refuse a wrong shape.
    kept = ~np.any(masks, axis=0)
    return np.asarray(times)[kept], np.asarray(finished)[kept] if np.ndim(finished) else finished


def _checked_times(values: ArrayLike) -> NDArray:
    try:
        times = np.asarray(values)
    except ValueError:
        raise InputError("run times must be one flat list of numbers") from None
    if times.dtype.kind not in "iuf" or times.ndim != 1:
        raise InputError(
            f"run times must be one flat list of numbers, not {times.dtype.name} values "
            f"of shape {times.shape}"
        )
    if not len(times):
        raise InputError("there are no run times")
    times = times.astype(float if times.dtype.kind == "f" else np.int64)
    valid = np.isfinite(times) & (times >= 0)
    if not valid.all():
        index = valid.argmin()
        raise InputError(
            f"run times must be finite and 0 or more, but the one at index {index} is "
            f"{times[index]}"
        )
    return times


def _checked_flags(values: ArrayLike | None, runs: int) -> NDArray:
    if values is None:
        return np.ones(runs, dtype=bool)
    flags = np.asarray(values)
    if flags.shape != (runs,):
        raise InputError(f"finished must hold one flag for each of the {runs:,} runs")
    if flags.dtype != bool and not np.isin(flags, [0, 1]).all():
        raise InputError("finished must hold only true and false, or 1 and 0")
    return flags.astype(bool)
