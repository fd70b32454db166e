"""The advice as an object, and as plain data for JSON."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from reroll.advice.ranking import Option
from reroll.advice.tails import TailDiagnosis
from reroll.advice.validation import Validation
from reroll.restarts import Fixed, Hill, Interval, Never, OptimalCutoff, Schedule

FORMAT_VERSION = 1

Reason = Literal["gain", "no evidence", "no gain", "too few runs", "none finished"]


@dataclass(frozen=True, repr=False)
class Advice:
    """What `advise` returns. Print it for a summary; `to_dict` gives every figure.

    Attributes
    ----------
    reason
        ``"gain"`` if restarts are recommended. Otherwise ``"no evidence"`` (chance explains the
        apparent gain), ``"no gain"`` (it is too small, or failed on held-out runs),
        ``"too few runs"`` or ``"none finished"``.
    runs, censored
        The number of runs, and of unfinished ones. None for a distribution.
    plugin
        The paper's method: the best cutoff, scored on the runs that chose it.
    candidate
        The cutoff that was considered, recommended or not, with its held-out figures.
    p_value
        The chance that runs which gain nothing from restarts would look this promising.
    deadline, schedules
        The deadline, and what to expect of each schedule, fastest on average first.
    tail
        The diagnosis of the tail. None for a distribution.
    notes
        Cautions that apply to this sample.
    """

    reason: Reason
    runs: int | None
    censored: int | None
    plugin: OptimalCutoff
    candidate: Validation | None
    p_value: float | None
    deadline: float
    schedules: tuple[Option, ...]
    tail: TailDiagnosis | None
    notes: tuple[str, ...]

    @property
    def mean(self) -> float:
        """E[T] without restarts; a lower bound if runs outlasted the cap."""
        return self.plugin.mean

    @property
    def recommended_cutoff(self) -> float | None:
        """The time after which to restart, or None for no restarts."""
        return self.candidate.cutoff if self.candidate and self.reason == "gain" else None

    @property
    def schedule(self) -> Schedule:
        """The advice as a schedule, ready for `reroll.restarts.restart`."""
        return Never() if self.recommended_cutoff is None else Fixed(self.recommended_cutoff)

    @property
    def speedup(self) -> Interval:
        """The held-out speed-up of following the advice, with its 95% interval."""
        if self.candidate and self.reason == "gain":
            return self.candidate.speedup
        return Interval(1.0, 1.0, 1.0)

    @property
    def validated_speedup(self) -> float:
        """The held-out speed-up of following the advice: 1 if that is not to restart."""
        return self.speedup.estimate

    @property
    def speedup_may_be_larger(self) -> bool:
        """Whether E[T] may lie far above the sample's mean: past the cap, or in a heavy tail."""
        hill = self.tail.automatic if self.tail else None
        return self.plugin.mean_is_bound or bool(hill and hill.interval()[0] < 1.5)

    def __str__(self) -> str:
        from reroll.advice.wording import summary  # That module describes this class.

        return summary(self)

    def __repr__(self) -> str:
        return f"<Advice: {self.schedule!r}, speed-up {self.validated_speedup:.3g}>"

    def to_dict(self) -> dict[str, Any]:
        """Return every figure as JSON data. What is unknown or infinite is None."""
        tail, candidate = self.tail, self.candidate
        figures = {
            "format_version": FORMAT_VERSION,
            "runs": self.runs,
            "censored": self.censored,
            "mean": self.mean,
            "mean_is_lower_bound": self.plugin.mean_is_bound,
            "recommended_cutoff": self.recommended_cutoff,
            "reason": self.reason,
            "validated_speedup": self.validated_speedup,
            "validated_speedup_interval": self.speedup[1:],
            "speedup_may_be_larger": self.speedup_may_be_larger,
            "p_value": self.p_value,
            "candidate": candidate and {
                "cutoff": candidate.cutoff,
                "time": candidate.time.estimate,
                "time_interval": candidate.time[1:],
                "speedup": candidate.speedup.estimate,
                "speedup_interval": candidate.speedup[1:],
            },
            "plugin_cutoff": self.plugin.cutoff,
            "plugin_time": self.plugin.time if self.reason != "none finished" else None,
            "plugin_speedup": self.plugin.speedup,
            "hill_alpha": tail.tenth.alpha if tail and tail.tenth else None,
            "tail": tail and _tail_data(tail),
            "deadline": self.deadline,
            "schedules": [_option_data(option) for option in self.schedules],
            "notes": self.notes,
        }  # fmt: skip
        return _plain(figures)


def _option_data(option: Option) -> dict[str, Any]:
    return {
        "name": option.name,
        "first_cutoff": option.first_cutoff,
        "time": option.time,
        "time_is_lower_bound": option.time_is_bound,
        "quantiles": {str(level): time for level, time in option.quantiles.items()},
        "deadline_chance": option.deadline_chance,
        "deadline_chance_is_lower_bound": option.chance_is_bound,
    }


def _tail_data(tail: TailDiagnosis) -> dict[str, Any]:
    return {
        "verdict": tail.verdict,
        "automatic": tail.automatic and _hill_data(tail.automatic),
        "tenth": tail.tenth and _hill_data(tail.tenth),
        "plausible": tail.plausible,
        "fits": [
            {
                "family": fit.family,
                "threshold": fit.threshold,
                fit.parameter: fit.value,
                "excess_aic": fit.excess_aic,
            }
            for fit in tail.fits
        ],
    }


def _hill_data(hill: Hill) -> dict[str, Any]:
    return {"alpha": hill.alpha, "interval": hill.interval(), "runs": hill.tail}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
