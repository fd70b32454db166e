"""Two questions that the plug-in cutoff never asks: is the gain real, and is this cutoff safe?"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reroll.restarts import RunTimes, fixed_cutoff_time
from reroll.restarts.runtimes import as_sample

CAUTION = 0.5  # Standard errors by which a cutoff's count of successes is marked down.
NULL_SAMPLES = 9999


def memoryless_p_value(sample: RunTimes | ArrayLike) -> float:
    """Return the chance that runs which gain nothing from restarts would look this promising.

    The borderline case is the exponential distribution, under which every cutoff costs the
    same. Its runs finish at a constant rate per unit of work, so the first k of d successes use
    about k/d of all the work, whatever the censoring. Each k gives a likelihood ratio for
    "early work succeeds more often". Their average, evenly over log k, is compared with that of
    simulated exponential samples, which pays for having tried every cutoff.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> memoryless_p_value(rng.exponential(size=200)) > 0.1
    True
    >>> memoryless_p_value(rng.lognormal(sigma=2, size=200))
    0.0001
    """
    sample = as_sample(sample)
    done = np.sort(sample.times[sample.finished])
    # Work done after the last success is one more wait, cut short.
    waits = len(done) + int(len(done) > 0 and sample.times.max() > done[-1])
    if waits < 2 or not sample.times.any():
        return 1.0
    work = (sample.as_if_finished() if sample.censored else sample).distribution
    tick = _tick(sample)
    shares = (work.truncated_mean(done[_test_ranks(waits) - 1]) + tick) / (work.mean + tick)
    as_strong = np.sum(_null_evidence(waits) >= _evidence(shares, waits))
    return float((1 + as_strong) / (1 + NULL_SAMPLES))


def cautious_cutoff(sample: RunTimes | ArrayLike) -> float:
    """Return the cutoff that is best once each is marked down for resting on few successes.

    The expected time of a cutoff that k runs beat has a relative error of about 1/√k, so the
    short cutoffs look best by luck most often. The result is infinite if no run finished.

    Examples
    --------
    >>> from reroll.restarts import optimal_cutoff
    >>> times = [0.5] + [10] * 14 + [1000] * 5
    >>> optimal_cutoff(times).cutoff, cautious_cutoff(times)
    (0.5, 10.0)
    """
    sample = as_sample(sample)
    done = np.sort(sample.times[sample.finished])
    if not len(done) or not sample.times.any():
        return math.inf
    tick = _tick(sample)
    cutoffs = np.maximum(done[_ranks(len(done), 1000) - 1], tick)
    successes = np.searchsorted(done, cutoffs, side="right")
    times = fixed_cutoff_time(sample, cutoffs) + tick / sample.distribution.cdf(cutoffs)
    # Wilson and Hilferty's approximation of a lower confidence limit on a count. Half a success
    # comes off first, since each cutoff was placed just so as to catch its last one.
    counts = successes - 0.5
    lower = counts * (1 - 1 / (9 * counts) - CAUTION / (3 * np.sqrt(counts))) ** 3
    return float(cutoffs[np.argmin(times * successes / lower)])


def _tick(sample: RunTimes) -> float:
    """Return what to add to each attempt so that none is free: a 0 is a time rounded down."""
    return 0.0 if sample.times.all() else float(sample.times[sample.times > 0].min())


@lru_cache(maxsize=256)
def _ranks(count: int, points: int) -> NDArray:
    """Return ranks from 1 to ``count``: every one near either end, and fewer in between."""
    rising = np.geomspace(1, (count + 1) / 2, points).round().astype(int)
    return np.unique(np.concatenate([rising, count + 1 - rising]))


def _test_ranks(waits: int) -> NDArray:
    return _ranks(waits - 1, 60)


def _evidence(shares: NDArray, waits: int) -> NDArray:
    """Average the likelihood ratios of the shares of work, which run along the last axis."""
    ranks = _test_ranks(waits)
    fair = ranks / waits
    shares = np.clip(shares, 1e-300, fair)  # Successes that come late are no evidence.
    log_ratios = waits * (fair * np.log(fair / shares) + (1 - fair) * np.log1p(-fair))
    log_ratios -= waits * (1 - fair) * np.log1p(-shares)
    return np.expm1(np.clip(log_ratios, 0, 500)) @ np.diff(np.log(ranks), prepend=math.log(0.5))


@lru_cache(maxsize=256)
def _null_evidence(waits: int) -> NDArray:
    """Simulate exponential samples: the work between two ranks is a gamma variable."""
    gaps = np.diff(_test_ranks(waits), prepend=0, append=waits)
    work = np.random.default_rng(0).gamma(gaps, size=(NULL_SAMPLES, len(gaps))).cumsum(axis=1)
    return _evidence(work[:, :-1] / work[:, -1:], waits)
