"""How heavy is the tail, and can the sample tell?"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from reroll.advice.fits import LEAST_DISTINCT, Fit, fit_tails
from reroll.restarts import Hill, RunTimes, hill, hill_plot
from reroll.restarts.runtimes import as_sample

LEAST_FINISHED = 10
LEAST_TENTH = 5  # Fewer runs than this can give any exponent at all.
DRIFT = 3  # Standard errors by which two tail sizes may disagree.
SHORTENING = 5
CLOSE_AIC = 6


@dataclass(frozen=True)
class TailDiagnosis:
    """What a sample says of its tail.

    Attributes
    ----------
    automatic
        Hill's estimate at the tail size that the sample supports, or None if there is none.
    tenth
        Hill's estimate from the longest tenth of the runs, as in the paper, or None.
    fits
        A power law and its alternatives, best first. Empty if the sample is too small.
    """

    automatic: Hill | None
    tenth: Hill | None
    fits: tuple[Fit, ...]

    @property
    def verdict(self) -> Literal["heavy", "light", "unclear"]:
        """Heavy or light if the interval for α lies below or above 2, where variance ends."""
        low, high = self.automatic.interval() if self.automatic else (0, math.inf)
        return "heavy" if high < 2 else "light" if low > 2 else "unclear"

    @property
    def plausible(self) -> tuple[str, ...]:
        """The families that fit about as well as the best one, itself included."""
        return tuple(fit.family for fit in self.fits if fit.excess_aic < CLOSE_AIC)


def diagnose_tail(sample: RunTimes | ArrayLike) -> TailDiagnosis:
    """Estimate the tail's exponent α, and compare a power law with its usual rivals.

    Examples
    --------
    >>> tail = diagnose_tail(1 + np.random.default_rng(0).pareto(1.2, 5000))
    >>> low, high = tail.automatic.interval()
    >>> tail.verdict, bool(low < 1.2 < high), "power law" in tail.plausible
    ('heavy', True, True)
    >>> diagnose_tail([5, 6, 9]).verdict
    'unclear'
    """
    sample = as_sample(sample)
    tenth = hill(sample)
    usable = tenth.tail >= LEAST_TENTH and math.isfinite(tenth.alpha)
    automatic = automatic_hill(sample)
    fits = fit_tails(sample) if automatic else ()
    return TailDiagnosis(automatic, tenth if usable else None, fits)


def automatic_hill(sample: RunTimes) -> Hill | None:
    """Return Hill's estimate from a fifth of the longest tail over which it stays level.

    A tail is level if its estimate agrees, within chance, with that of every shorter tail
    (Lepski's principle). Drift shows only once it is as large as the noise, so the tail is
    then shortened, which keeps the bias small beside the interval.
    """
    finished = len(sample) - sample.censored
    if finished < 2 * LEAST_FINISHED:
        return None
    plot = hill_plot(sample, len(sample) - finished // 2)
    # Tail sizes are counted in finished runs, since only those carry information on α.
    counts = np.unique(np.geomspace(LEAST_FINISHED, plot.finished[-1], 60).round())
    sizes = np.searchsorted(plot.finished, counts)
    # If most runs were stopped, the longest finished ones belong to the body, not the tail.
    known = np.isfinite(plot.alpha[sizes]) & (sizes <= len(sample) / 2)
    counts, sizes = counts[known], sizes[known]
    if not len(sizes):
        return None
    logs = np.log(plot.alpha[sizes])
    noise = np.sqrt(np.abs(1 / counts - 1 / counts[:, None]))
    # Tails of nearly one size differ by a few runs, too few for a normal approximation.
    drifts = (np.abs(logs - logs[:, None]) > DRIFT * noise) & (counts <= counts[:, None] / 2)
    level = counts[np.logical_and.accumulate(~drifts.any(axis=1))][-1]
    at = sizes[np.searchsorted(counts, max(level / SHORTENING, min(level, 2 * LEAST_FINISHED)))]
    if np.count_nonzero(np.diff(plot.threshold[: at + 1])) + 2 < LEAST_DISTINCT:
        return None  # A few tied values say nothing of a tail.
    return Hill(
        float(plot.alpha[at]), int(at + 1), float(plot.threshold[at]), int(plot.finished[at])
    )
