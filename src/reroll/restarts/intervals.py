"""Confidence intervals: for a mean, and by the bootstrap for any statistic of a sample of runs."""

from collections.abc import Callable
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reroll.checks import Rng, check_count, check_share
from reroll.restarts.runtimes import RunTimes, as_sample
from reroll.words import with_limits


class Interval(NamedTuple):
    """An estimate and its confidence limits: numbers, or arrays of one shape."""

    estimate: Any
    low: Any
    high: Any

    def _repr_markdown_(self) -> str | None:
        return None if np.ndim(self.estimate) else with_limits(self)


def bootstrap(
    statistic: Callable[[RunTimes], ArrayLike],
    sample: RunTimes | ArrayLike,
    *,
    resamples: int = 1000,
    confidence: float = 0.95,
    rng: Rng = None,
) -> Interval:
    """Return a statistic with its percentile interval. Runs are resampled with their flags.

    The statistic may return an array, and may be infinite. A resample on which it is NaN counts
    against both limits, so a limit that too many such resamples could move is NaN.

    Examples
    --------
    >>> mean = bootstrap(lambda runs: runs.mean, range(101), rng=0)
    >>> [round(value) for value in mean]
    [50, 44, 56]
    """
    check_count("resamples", resamples)
    check_share("confidence", confidence)
    sample, rng = as_sample(sample), np.random.default_rng(rng)
    picks = (rng.integers(len(sample), size=len(sample)) for _ in range(resamples))
    values = np.array([statistic(sample[pick]) for pick in picks], dtype=float)
    # Order statistics, unlike interpolated quantiles, survive infinities. NaN sorts last.
    rank = resamples - 1 - int(resamples * (1 - confidence) / 2)
    low, high = 0 - np.sort(-values, axis=0)[rank], np.sort(values, axis=0)[rank]
    return Interval(np.asarray(statistic(sample), dtype=float)[()], low, high)


def mean_interval(values: ArrayLike, confidence: float = 0.95) -> Interval:
    """Return the mean of independent values, with Student's limits.

    The limits are NaN if there is only one value, or if one is infinite.

    Examples
    --------
    >>> [round(value) for value in mean_interval(range(101))]
    [50, 44, 56]
    """
    from scipy.special import stdtrit  # `reroll run` should not wait for SciPy.

    check_share("confidence", confidence)
    values = np.asarray(values, dtype=float)
    spread = values.std(ddof=1) if len(values) > 1 and np.isfinite(values).all() else np.nan
    margin = float(stdtrit(len(values) - 1, (1 + confidence) / 2) * spread / len(values) ** 0.5)
    mean = 0.0 if abs(values.mean()) < 1e-12 * spread else float(values.mean())  # They cancel.
    return Interval(mean, mean - margin, mean + margin)


def mean_time(times: ArrayLike, write: Callable[[float], str], unit: str) -> str:
    """Write a mean of run times, with its 95% interval from ten runs up.

    Run times are skewed and positive, so the interval is a normal one on a log scale.

    Examples
    --------
    >>> mean_time(range(101), "{:.0f}".format, "s")
    '50 s (95% interval 45 to 56)'
    """
    times = np.asarray(times, dtype=float)
    mean = times.mean()
    if len(times) < 10:
        return f"{write(mean)} {unit}"
    factor = np.exp(z_score(0.95) * times.std(ddof=1) / len(times) ** 0.5 / mean)
    return f"{write(mean)} {unit} (95% interval {write(mean / factor)} to {write(mean * factor)})"


def z_score(confidence: float) -> float:
    """Return the standard errors on each side of a normal interval."""
    check_share("confidence", confidence)
    return NormalDist().inv_cdf((1 + confidence) / 2)
