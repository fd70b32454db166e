"""The advice as an object, in words, and as plain data for JSON."""

import json
import math
import textwrap
from dataclasses import dataclass
from typing import Any

from reroll.advice.decision import LEAST_RUNS, Reason
from reroll.advice.ranking import FIXED, LEVELS, NO_RESTARTS, Option
from reroll.advice.tails import TailDiagnosis
from reroll.advice.validation import Validation
from reroll.advice.wording import cutoff_text, factor, in_ascii, speedup_text, with_unit
from reroll.restarts import Fixed, Interval, Never, OptimalCutoff, Schedule
from reroll.words import counted, number

FORMAT_VERSION = 1
WIDTH = 88


@dataclass(frozen=True, repr=False)
class Advice:
    """What `advise` returns. Print it for a summary; `to_dict` gives every figure.

    Attributes
    ----------
    reason
        ``"gain"`` if restarts are recommended. `Decision` lists the other reasons.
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
    def strategy(self) -> str:
        """The advice as text for ``--strategy``."""
        cutoff = self.recommended_cutoff
        return "none" if cutoff is None else f"fixed:{cutoff_text(cutoff)}"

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

    def headline(self, unit: str = "") -> str:
        """Return the answer in one sentence."""
        if self.recommended_cutoff is not None:
            cutoff = with_unit(cutoff_text(self.recommended_cutoff), unit)
            return f"Restart any run that has not finished after {cutoff}."
        if self.reason == "none finished":
            return "No run finished, so these runs cannot tell whether restarts pay."
        if self.reason == "too few runs":
            return "Too few runs to tell whether restarts pay."
        if self.plugin.mean_is_bound:
            return "These runs show no gain from restarts, but cannot tell what the cap hides."
        return "Do not restart."

    def grounds(self, unit: str = "") -> str:
        """Return the evidence for the headline."""
        mean = with_unit(number(self.mean), unit if self.mean < math.inf else "")
        at_least = "at least " if self.plugin.mean_is_bound else ""
        text = f"Without restarts the expected time is {at_least}{mean}."
        if self.runs:
            text = f"{counted(self.runs, 'run')}, {self.censored:,} unfinished. {text}"
        if self.candidate and self.reason == "gain":
            return f"{text} {self._gain(self.candidate, unit)}"
        return f"{text} {self._lack_of_gain(unit)}"

    def _gain(self, candidate: Validation, unit: str) -> str:
        text = f"With restarts it is {with_unit(number(candidate.time.estimate), unit)}"
        if self.mean == math.inf:
            return f"{text}."
        if not self.runs:
            return f"{text}, a speed-up of {factor(self.speedup.estimate)}."
        bound = self.plugin.mean_is_bound
        text += f" on held-out runs, a speed-up of {speedup_text(self.speedup, bound)}."
        if self.speedup_may_be_larger and not bound:
            text += " Runs longer than any seen here would make the gain larger still."
        return text

    def _lack_of_gain(self, unit: str) -> str:
        text = {
            "none finished": "Raise the cap or ease the target, and collect new runs.",
            "too few runs": f"Collect at least {LEAST_RUNS} runs, and 100 if you can.",
            "no evidence": f"Chance explains any gain from a cutoff (p = {self.p_value or 0:.2f}).",
            "no gain": f"No cutoff is seen to gain 2%{' on held-out runs' if self.runs else ''}.",
        }[self.reason]
        if self.candidate and self.candidate.speedup.estimate and not self.plugin.mean_is_bound:
            text += (
                f" The most promising, {with_unit(cutoff_text(self.candidate.cutoff), unit)}, "
                f"gives a held-out speed-up of {speedup_text(self.candidate.speedup)}."
            )
        return text

    def table(self) -> list[list[str]]:
        """Return the schedules as rows of text: a header, the advice, then the fastest first."""
        advised = FIXED if self.reason == "gain" else NO_RESTARTS
        options = sorted(self.schedules, key=lambda option: option.name != advised)
        quantiles = [f"{level:.0%} within" for level in LEVELS]
        header = ["Schedule", "Mean", *quantiles, f"Done by {number(self.deadline, 4)}"]
        return [header, *(option.row() for option in options)]

    def table_note(self) -> str:
        """Return what a reader of the table should know."""
        options = {option.name: option for option in self.schedules}
        never, notes = options[NO_RESTARTS], []
        if "Luby" in options:
            start = cutoff_text(options["Luby"].first_cutoff)
            notes.append(f"Luby and Walsh are growing cutoffs, which start at {start}.")
        advised = options[FIXED] if self.reason == "gain" else never
        if self.runs and self.schedules[0].time < 0.9999 * advised.time:
            notes.append("A lead over the first row may well be chance.")
        if worse := [p for p in LEVELS if advised.quantiles[p] > 1.05 * never.quantiles[p]]:
            notes.append(f"Restarts lower the mean here but raise the {worse[-1]:.0%} quantile.")
        if advised.deadline_chance < never.deadline_chance - 0.01:
            notes.append("For this deadline, not restarting is the safer choice.")
        if self.runs and self.plugin.restarts:
            if FIXED in options:
                notes.append("The fixed cutoff is scored on held-out runs.")
            notes.append(
                f"The plug-in method scores its cutoff of {cutoff_text(self.plugin.cutoff)} on "
                f"the runs that chose it, and claims {factor(self.plugin.speedup)}."
            )
        return " ".join(notes)

    def summary(self, unit: str = "") -> str:
        """Return the whole advice as plain text, which any console can print."""
        rows = [list(map(in_ascii, row)) for row in self.table()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows]
        pasteable = self.reason == "gain" and unit in ("", "s", "sec", "seconds", "epochs")
        flag = f" Use --strategy {self.strategy}" if pasteable else ""
        above = _wrapped(self.headline(unit) + flag, self.grounds(unit))
        below = _wrapped(self.table_note(), str(self.tail or ""), *self.notes)
        return "\n\n".join([*above, "\n".join(map("  ".join, lines)), *below])

    def __str__(self) -> str:
        return self.summary()

    def _repr_markdown_(self) -> str:
        return f"**{self.headline()}** {self.grounds()}"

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
            "strategy": self.strategy,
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
            "tail": tail and tail.to_dict(),
            "deadline": self.deadline,
            "schedules": [option.to_dict() for option in self.schedules],
            "notes": self.notes,
        }  # fmt: skip
        return json.loads(json.dumps(figures), parse_constant=lambda _: None)


def _wrapped(*paragraphs: str) -> list[str]:
    texts = filter(None, map(in_ascii, paragraphs))
    return [textwrap.fill(text, WIDTH, break_on_hyphens=False) for text in texts]
