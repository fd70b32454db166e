"""The standard plots of a sample of run times, and the look that all figures share.

Each plot draws on ``ax``, or on a new figure, and returns the figure. ``unit`` labels the axes.
"""

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator
from numpy.typing import NDArray

from reroll import restarts
from reroll.restarts import RunTimes, TotalTime
from reroll.words import number, percent

# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#595959"
LINES = [(BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (PURPLE, ":"), (RED, (0, (5, 1, 1, 1, 1, 1)))]
POINTS = 300
MOST_BANDED = 20_000  # Past this many runs a band is thin, and slow to compute.


def use_style() -> None:
    """Apply the book's style to every later Matplotlib figure."""
    import seaborn

    seaborn.set_theme(
        style="ticks",
        palette=[BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY],
        rc={
            "figure.figsize": (6.8, 3.8),
            "figure.constrained_layout.use": True,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "image.cmap": "viridis",
        },
    )


def cutoffs(
    sample: RunTimes, *, held_out: Any = None, unit: str = "", ax: Axes | None = None
) -> Figure:
    """Draw the expected time against the cutoff, with its 95% band and the best cutoff.

    ``held_out`` adds the interval of a cross-validated cutoff, such as ``decide(...).candidate``.
    """
    ax = _axes(ax, "Cutoff t", "Expected time in all", unit, unit)
    best, t = restarts.optimal_cutoff(sample), _grid(sample)
    t = np.union1d(t, [best.cutoff] * best.restarts)
    band(ax, t, lambda runs: restarts.fixed_cutoff_time(runs, t), sample, "Restart at t")
    mean = "at least " * best.mean_is_bound + number(best.mean)
    ax.axhline(best.mean, color=GREY, ls="--", lw=1.2, label=f"No restarts: {mean}")
    if best.restarts:
        label = f"Best on these runs: t* = {number(best.cutoff)}"
        ax.plot(best.cutoff, best.time, "v", color=ORANGE, label=label, zorder=4)
    if held_out and np.isfinite(held_out.time.high):
        time, low, high = held_out.time
        errors = [[time - low], [high - time]]
        ax.errorbar(held_out.cutoff, time, errors, fmt="o", color=RED, capsize=4, label="Held out")
    at_longest = restarts.fixed_cutoff_time(sample, t[-1]) if sample.finished.any() else 0
    if best.speedup > 10:
        ax.set_ylim(best.time / 2, 2 * np.fmax(best.mean, at_longest))
    else:
        ax.set_ylim(0, 2.2 * np.fmax(best.mean, at_longest) or 1)
    return finish(ax, log="xy" if best.speedup > 10 else "x")


def deadlines(
    sample: RunTimes,
    schedules: Mapping[str, Any],
    *,
    deadline: float | None = None,
    unit: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Draw the chance of missing each deadline, for named schedules or `total_time` results.

    The curves end at the sample's cap, past which nothing is known. A line marks ``deadline``.
    """
    ax = _axes(ax, "Deadline", "Chance of missing it", unit)
    shortest, longest = _grid(sample)[[0, -1]]
    end = min(2 * max(longest, deadline or 0), sample.cap)
    t = np.geomspace(min(shortest, deadline or shortest) / 1.5, end, POINTS).clip(max=end)
    for (name, total), (colour, dashes) in zip(schedules.items(), cycle(LINES)):
        if not isinstance(total, TotalTime):
            total = restarts.total_time(sample, total, past_cap="stuck")
        ax.plot(t, total.sf(t), color=colour, ls=dashes, label=name)
    if deadline:
        ax.axvline(deadline, color=GREY, lw=0.8)
    ax.set_ylim(0.003, 1.3)
    figure = finish(ax, log="xy")
    ax.yaxis.set_major_formatter(lambda chance, _: percent(chance))
    return figure


def survival(
    sample: RunTimes,
    curves: Mapping[str, Callable[[NDArray], NDArray]] | None = None,
    *,
    unit: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Draw P(T > t) with its 95% band on logarithmic axes, beside other named functions of t."""
    ax = _axes(ax, "Time t", "Share still running, P(T > t)", unit)
    shortest, longest = _grid(sample)[[0, -1]]
    t = np.geomspace(shortest / 2, longest, POINTS)
    band(ax, t, lambda runs: runs.distribution.sf(t), sample, "The runs")
    for (name, curve), (colour, dashes) in zip((curves or {}).items(), cycle(LINES[1:])):
        ax.plot(t, curve(t), color=colour, ls=dashes, label=name)
    ax.set_ylim(max(sample.distribution.unfinished / 5, 0.5 / len(sample)), 1.3)
    return finish(ax, log="xy")


def hill(
    sample: RunTimes,
    marks: Mapping[str, restarts.Hill | None] | None = None,
    *,
    as_if_finished: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """Draw Hill's α with its 95% band against the number of runs used, up to half of them.

    ``marks`` names estimates to point out. ``as_if_finished`` adds the paper's biased curve.
    """
    ax = _axes(ax, "Longest runs used, r", "Estimate of α")
    estimates = restarts.hill_plot(sample)
    shown = np.unique(np.geomspace(1, max(len(sample) // 2, 1), POINTS).round().astype(int)) - 1
    shown = shown[shown < len(sample) - 1]
    r, alpha, (low, high) = estimates.tail[shown], estimates.alpha[shown], estimates.interval()
    _curve(ax, r, (alpha, low[shown], high[shown]), "Hill's estimate", "No estimate")
    if as_if_finished and sample.censored:
        biased = restarts.hill_plot(sample.as_if_finished()).alpha[shown]
        ax.plot(r, biased, "--", color=ORANGE, label="Capped runs counted as finished")
    ax.axhline(2, color=GREY, lw=1, label="α = 2")
    for (name, mark), symbol in zip((marks or {}).items(), cycle("ov")):
        if mark and np.isfinite(mark.alpha):
            ax.plot(mark.tail, mark.alpha, symbol, color=RED, label=name)
    known = alpha[np.isfinite(alpha)]
    ax.set_ylim(0, max(3, 2 * np.median(known)) if len(known) else 3)
    return finish(ax, log="x")


def band(ax: Axes, x: NDArray, statistic: Callable, sample: RunTimes, label: str) -> None:
    """Draw ``statistic(sample)`` against x, with a 95% bootstrap band."""
    if len(sample) > MOST_BANDED:
        _curve(ax, x, [statistic(sample)] * 3, label)
    else:
        _curve(ax, x, restarts.bootstrap(statistic, sample, resamples=400, rng=0), label)


def finish(ax: Axes, log: str = "") -> Figure:
    """Make the axes named in ``log`` logarithmic, with plain ticks, and put the legend above."""
    for name in log:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        low, high = sorted(axis.get_view_interval())
        steps = (1, 2, 5) if high < 150 * low else (1,)
        axis.set_major_locator(
            MaxNLocator(4) if high < 6 * low else LogLocator(10, steps, numticks=7)
        )
        axis.set_major_formatter(lambda value, _: number(value, 4))
        axis.set_minor_formatter("")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    figure = ax.get_figure()
    assert figure is not None
    return figure.figure  # type: ignore[return-value]  # The root, also for a subfigure's axes.


def _axes(ax: Axes | None, x: str, y: str, x_unit: str = "", y_unit: str = "") -> Axes:
    ax = ax or plt.subplots(layout="constrained")[1]
    ax.set_xlabel(f"{x} ({x_unit})" if x_unit else x, parse_math=False)
    ax.set_ylabel(f"{y} ({y_unit})" if y_unit else y, parse_math=False)
    return ax


def _grid(sample: RunTimes) -> NDArray:
    """Return times from the shortest run above 0 to the longest, evenly spaced in their logs."""
    longest = float(sample.times.max()) or 1.0
    shortest = sample.times[sample.times > 0].min().item() if sample.times.any() else longest
    return np.geomspace(shortest if shortest < longest else longest / 2, longest, POINTS)


def _curve(ax: Axes, x: NDArray, interval: Any, label: str, empty: str = "No run finished") -> None:
    y, low, high = np.where(np.isfinite(interval), interval, np.nan)
    ax.plot(x, y, color=BLUE, label=label)
    ax.fill_between(x, low, high, color=BLUE, alpha=0.2, lw=0)
    # The axes need a range even if there is nothing to draw.
    ax.update_datalim([(x.min(), 1), (x.max(), 1)] if len(x) else [(1, 1), (2, 1)], updatey=False)
    if np.isnan(y).all():
        ax.text(0.5, 0.25, empty, transform=ax.transAxes, ha="center", color=GREY)
