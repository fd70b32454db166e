"""The advice in words. The terminal, the HTML page and the book all show these sentences."""

import math
import textwrap
from decimal import ROUND_CEILING, Context

from reroll.advice.ranking import FIXED, LEVELS, NO_RESTARTS, Option
from reroll.advice.result import Advice
from reroll.advice.tails import TailDiagnosis
from reroll.restarts import Hill, Interval

WIDTH = 88


def summary(advice: Advice) -> str:
    """Return the whole advice as plain text."""
    rows = schedule_rows(advice)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
    above = [headline(advice), grounds(advice)]
    below = [table_note(advice), tail_text(advice), *advice.notes]
    return "\n\n".join([*_filled(above), table, *_filled(below)])


def number(value: float) -> str:
    """Write a time to four significant digits, or as a whole number if it has more."""
    if value == math.inf:
        return "infinite"
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.4g}"


def cutoff_text(cutoff: float) -> str:
    """Write a cutoff rounded up: rounding down could put it below the runs that it is to keep."""
    digits = max(4, len(str(int(cutoff)))) if cutoff < 1e9 else 4
    return number(float(Context(digits, ROUND_CEILING).create_decimal(f"{cutoff:.12g}")))


def factor(value: float) -> str:
    """Write a speed-up."""
    return f"{value:.2f}×" if value < 10 else f"{value:,.0f}×" if value < 1e9 else f"{value:.2g}×"


def headline(advice: Advice) -> str:
    """Return the answer in one sentence."""
    if advice.recommended_cutoff is not None:
        return (
            f"Restart any run that has not finished after {cutoff_text(advice.recommended_cutoff)}."
        )
    if advice.reason == "none finished":
        return "No run finished, so these runs cannot tell whether restarts help."
    if advice.reason == "too few runs":
        return "Too few runs to tell whether restarts help."
    if advice.plugin.mean_is_bound:
        return "These runs give no ground to restart, but cannot tell what happens past the cap."
    return "Do not restart."


def grounds(advice: Advice) -> str:
    """Return the evidence for the headline."""
    if advice.runs is None:
        return _exact_grounds(advice)
    mean = "at least " * advice.plugin.mean_is_bound + number(advice.mean)
    unfinished = f"{advice.censored:,}" if advice.censored else "none"
    runs = f"{advice.runs:,} run{'s' * (advice.runs > 1)}, {unfinished} unfinished"
    text = f"{runs}. Without restarts a job takes {mean} on average. "
    candidate = advice.candidate
    if advice.reason == "none finished":
        return text + "Raise the cap or ease the target, and collect new runs."
    if advice.reason == "too few runs":
        return text + "Collect at least 10 runs, and better 100."
    if advice.reason == "gain" and candidate:
        text += (
            f"With restarts it takes {number(candidate.time.estimate)} on held-out runs, a "
            f"speed-up of {_with_interval(candidate.speedup)}. "
        )
        if advice.speedup_may_be_larger:
            text += "Runs longer than any seen here would make the gain larger still. "
    else:
        if advice.reason == "no evidence":
            text += f"No cutoff gains more than chance would explain (p = {advice.p_value:.2f}). "
        else:
            text += "No cutoff shows a gain worth having on held-out runs. "
        if candidate and candidate.speedup.estimate and not advice.plugin.mean_is_bound:
            text += (
                f"The most promising, {cutoff_text(candidate.cutoff)}, gives a held-out speed-up "
                f"of {_with_interval(candidate.speedup)}. "
            )
    if advice.plugin.restarts:
        text += (
            f"The plug-in method, scored on the runs that chose its cutoff of "
            f"{cutoff_text(advice.plugin.cutoff)}, claims {factor(advice.plugin.speedup)}."
        )
    return text.strip()


def schedule_rows(advice: Advice) -> list[list[str]]:
    """Return the ranking as rows of text, the header first."""
    quantiles = [f"{level:.0%} within" for level in LEVELS]
    header = ["Schedule", "Mean", *quantiles, f"Done by {number(advice.deadline)}"]
    return [header, *(_option_row(option, advice) for option in advice.schedules)]


def table_note(advice: Advice) -> str:
    """Return what a reader of the ranking should know."""
    options = {option.name: option for option in advice.schedules}
    notes = []
    if "Luby" in options:
        notes.append(f"Luby and Walsh start at {cutoff_text(options['Luby'].first_cutoff)}.")
    if FIXED in options and advice.runs:
        notes.append("The fixed cutoff's row allows for having been chosen on these runs.")
    if advice.reason == "gain":
        fixed, never = options[FIXED], options[NO_RESTARTS]
        worse = [p for p in LEVELS if fixed.quantiles[p] > 1.05 * never.quantiles[p]]
        if advice.runs and advice.schedules[0] is not fixed:
            notes.append("Another schedule's lead over it may well be chance.")
        if worse:
            notes.append(f"Restarts lower the mean here but raise the {worse[-1]:.0%} quantile.")
        if fixed.deadline_chance < never.deadline_chance - 0.01:
            notes.append("For this deadline, not restarting is the safer choice.")
    elif advice.runs and advice.schedules[0].time < 0.9999 * advice.mean:
        notes.append("A lead over no restarts in this table may well be chance.")
    return " ".join(notes)


def tail_text(advice: Advice) -> str:
    """Return the diagnosis of the tail, or nothing for a known distribution."""
    tail = advice.tail
    if tail is None:
        return ""
    if tail.automatic is None:
        return (
            "Tail: there are too few different finished runs among the long ones to tell its shape."
        )
    verdict = {
        "heavy": "heavy as far as these runs reach",
        "light": "not heavy as far as these runs reach",
        "unclear": "these runs cannot tell whether it is heavy (α below 2)",
    }[tail.verdict]
    if tail.automatic.interval()[0] > 10:  # The estimate of so steep a fall means nothing.
        return f"Tail: {verdict}; it falls too fast for an exponent to describe. {_fit_text(tail)}"
    tenth = f"{_hill_text(tail.tenth)} from" if tail.tenth else "no estimate from"
    return (
        f"Tail: {verdict}. Hill's α is {_hill_text(tail.automatic)} from the "
        f"{tail.automatic.tail:,} longest runs, and {tenth} the longest tenth. {_fit_text(tail)}"
    ).strip()


def _fit_text(tail: TailDiagnosis) -> str:
    if not tail.fits:
        return ""
    best, *rivals = (name.replace("power law", "power-law") for name in tail.plausible)
    if not rivals:
        return f"Of the four families tried, a {best} tail fits clearly best."
    others = " or ".join(filter(None, [", ".join(rivals[:-1]), rivals[-1]]))
    return f"A {best} tail fits best, but the runs cannot tell it from a {others} one."


def _hill_text(hill: Hill) -> str:
    low, high = hill.interval()
    return f"{hill.alpha:.2f} ({low:.2f} to {high:.2f})"


def _with_interval(speedup: Interval) -> str:
    limits = f"{factor(speedup.low)} to {factor(speedup.high)}"
    return f"{factor(speedup.estimate)} (95% interval {limits})"


def _exact_grounds(advice: Advice) -> str:
    text = f"Without restarts the expected time is {number(advice.mean)}. "
    if advice.candidate is None:
        return text + "No cutoff gains enough to be worth having."
    gain = f", a speed-up of {factor(advice.validated_speedup)}" * (advice.mean < math.inf)
    return text + f"With restarts it is {number(advice.candidate.time.estimate)}{gain}."


def _option_row(option: Option, advice: Advice) -> list[str]:
    name = option.name + (f" {cutoff_text(option.first_cutoff)}" if option.name == FIXED else "")
    quantiles = ["past cap" if t == math.inf else number(t) for t in option.quantiles.values()]
    chance = "≥ " * option.chance_is_bound + f"{option.deadline_chance:.1%}"
    return [name, "≥ " * option.time_is_bound + number(option.time), *quantiles, chance]


def _filled(paragraphs: list[str]) -> list[str]:
    return [textwrap.fill(text, WIDTH, break_on_hyphens=False) for text in paragraphs if text]
