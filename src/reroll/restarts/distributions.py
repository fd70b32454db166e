"""The distribution of a run time, reduced to what restart strategies need to know of it."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reroll.checks import as_range


class Distribution(ABC):
    """The distribution of a run time T. Get one from `distribution`.

    Methods take a number or an array. Where runs were stopped unfinished, their probability
    lies at infinity, so values past ``cap`` are those of the worst case.

    Attributes
    ----------
    cap
        The time beyond which nothing is known. Infinite if all is known.
    mean
        E[min(T, cap)]: the mean, or a lower bound on it if the cap is finite.
    unfinished
        P(T > cap).

    Examples
    --------
    >>> from reroll.restarts import RunTimes, distribution
    >>> law = distribution(RunTimes([1, 2, 3, 10], cap=10))
    >>> print(law.cdf(2), law.truncated_mean(2), law.mean, law.unfinished)
    0.5 1.75 4.0 0.25
    """

    cap: float = math.inf
    unfinished: float = 0.0
    mean: float

    @abstractmethod
    def cdf(self, t: ArrayLike) -> Any:
        """Return q(t) = P(T ≤ t)."""

    @abstractmethod
    def sf(self, t: ArrayLike) -> Any:
        """Return P(T > t)."""

    @abstractmethod
    def quantile(self, p: ArrayLike) -> Any:
        """Return the least t with q(t) ≥ p, or infinity if it lies past the cap."""

    @abstractmethod
    def truncated_mean(self, t: ArrayLike) -> Any:
        """Return E[min(T, t)], the mean length of one attempt with cutoff t."""

    @abstractmethod
    def fastest_of(self, workers: int) -> "Distribution":
        """Return the distribution of the shortest of several independent runs."""

    @abstractmethod
    def atoms(self) -> tuple[NDArray, NDArray]:
        """Return times and weights such that E[f(T)] is ``weights @ f(times)``."""

    @abstractmethod
    def candidate_cutoffs(self) -> NDArray:
        """Return rising cutoffs among which the best fixed one is found."""

    def draw(self, size: int | tuple[int, ...], rng: np.random.Generator) -> NDArray:
        """Return random run times. A run that would pass the cap is infinite."""
        return self.quantile(1 - rng.random(size))

    def finishing_at(self, time: float) -> "Distribution":
        """Return the distribution if every run that outlasts the cap finishes at ``time``."""
        return self

    def log_sf(self, t: ArrayLike) -> Any:
        """Return log P(T > t), accurate also where success is very unlikely."""
        q = self.cdf(t)
        with np.errstate(divide="ignore"):
            return np.where(q < 0.5, np.log1p(-q), np.log(self.sf(t)))[()]


class Steps(Distribution):
    """A distribution on finitely many times, such as that of a sample.

    ``survival[i]`` is P(T > ``times[i]``). What is left after the last time lies past ``cap``.
    """

    def __init__(self, times: NDArray, survival: NDArray, cap: float) -> None:
        # A first step at 0, which may be empty, spares every method a special case.
        self._knots = np.concatenate([[0.0], times])
        self._survival = np.concatenate([[1.0], survival])
        self.unfinished = float(self._survival[-1])
        self.cap = float(cap) if self.unfinished else math.inf
        self._areas = np.zeros(len(self._knots))
        np.cumsum(np.diff(self._knots) * self._survival[:-1], out=self._areas[1:])
        self.mean = float(self.truncated_mean(self.cap))

    def _step(self, t: NDArray) -> NDArray:
        return self._knots.searchsorted(t, side="right") - 1

    def sf(self, t: ArrayLike) -> Any:
        return self._survival[self._step(as_range("a time", t))]

    def cdf(self, t: ArrayLike) -> Any:
        return 1 - self.sf(t)

    def log_sf(self, t: ArrayLike) -> Any:
        with np.errstate(divide="ignore"):
            return np.log(self.sf(t))

    @cached_property
    def _inverse(self) -> tuple[NDArray, NDArray]:
        # The slack keeps rounding from pushing the 0.9 quantile of ten runs to the tenth.
        return 1 - self._survival[1:] + 1e-13, np.append(self._knots[1:], math.inf)

    def quantile(self, p: ArrayLike) -> Any:
        levels, times = self._inverse
        return times[np.searchsorted(levels, as_range("a probability", p, 1))]

    def truncated_mean(self, t: ArrayLike) -> Any:
        t = as_range("a time", t)
        if not self.unfinished:
            t = np.minimum(t, self._knots[-1])
        step = self._step(t)
        return self._areas[step] + (t - self._knots[step]) * self._survival[step]

    def fastest_of(self, workers: int) -> "Steps":
        return Steps(self._knots[1:], self._survival[1:] ** workers, self.cap)

    def finishing_at(self, time: float) -> "Steps":
        if not self.unfinished:
            return self
        times, survival = np.append(self._knots[1:], time), np.append(self._survival[1:], 0)
        return Steps(times, survival, self.cap)

    def atoms(self) -> tuple[NDArray, NDArray]:
        return np.append(self._knots[1:], math.inf), -np.diff(self._survival, append=0)

    def candidate_cutoffs(self) -> NDArray:
        # Between two run times a longer cutoff only wastes time.
        return self._knots[self._step(np.zeros(())) + 1 :]
