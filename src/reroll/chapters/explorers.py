"""Figures that the reader steers with the browser's own controls. They need no kernel."""

import html
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from reroll.chapters.page import show, to_image
from reroll.plots import GREY, finish
from reroll.restarts import Fixed, Luby, RunTimes, Walsh, expected_time
from reroll.words import number

MOST_PLAYED = 5000  # Runs that a page holds. The means come from all of them.

# Without scripts the slider stays hidden, and the first picture is a still figure.
# The data-lm attribute keeps JupyterLab from taking the arrow keys for itself.
SLIDER = """<div class="explorer" role="group" aria-label="{alt}">{frames}
<div hidden><label style="width: 100%">{label}
<input type="range" data-lm-suppress-shortcuts="true"
 min="0" max="{last}" value="{start}" style="width: 100%; min-height: 2rem"
 oninput="this.closest('.explorer').querySelectorAll('img').forEach((frame, i) => {{
  frame.style.display = i == this.value ? '' : 'none';
  if (i == this.value) this.setAttribute('aria-valuetext', frame.alt); }})"></label></div>
<script>document.querySelectorAll('.explorer:not([data-jobs]) > div[hidden]').forEach(box => {{
  box.hidden = false; box.querySelector('input').oninput(); }})</script></div>"""

JOBS = """<div class="explorer" role="group" aria-label="Jobs under a schedule" data-jobs="{data}">
<img alt="{alt}" style="max-width: 100%" width="680" src="data:image/webp;base64,{still}">
<div hidden style="text-align: left"><label>Schedule
<select data-lm-suppress-shortcuts="true">{options}</select></label>
<button type="button">Draw new jobs</button>
<label style="width: 100%">First cutoff
<input type="range" data-lm-suppress-shortcuts="true"
 min="0" max="{last}" style="width: 100%; min-height: 2rem"></label>
<output></output> Without restarts: {mean}.
<ol style="list-style: none; padding: 0; font-size: 0.85rem"></ol></div>
<script>{script}</script></div>"""


def slider(
    draw: Callable[[Any], Figure],
    values: Sequence,
    *,
    label: str,
    caption: str,
    alt: str,
    start: int,
) -> None:
    """Show ``draw(value)`` with a slider over the values, which opens at ``values[start]``.

    The title of each figure's first axes should state its result: screen readers read it out.
    """
    still, frames = draw(values[start]), []
    still.draw_without_rendering()
    for position, value in enumerate(values):
        figure = draw(value)
        if len(figure.axes) == len(still.axes):  # With the still's layout, the axes do not jump.
            figure.set_layout_engine("none")
            for axes, model in zip(figure.axes, still.axes, strict=True):
                axes.set_position(model.get_position())
        style = "max-width: 100%" + "; display: none" * (position != start)
        frames.append(
            f'<img alt="{html.escape(figure.axes[0].get_title())}" style="{style}" '
            f'width="{figure.get_figwidth() * 100:.0f}" '
            f'src="data:image/webp;base64,{to_image(figure, "webp", dpi=120)}">'
        )
    fields = {"label": html.escape(label), "alt": html.escape(alt), "frames": "".join(frames)}
    controls = SLIDER.format(**fields, last=len(values) - 1, start=start)
    show(still, caption=caption, alt=alt, html=controls)


def jobs_explorer(sample: RunTimes) -> None:
    """Let the reader set a schedule, and watch jobs that are drawn from the sample."""
    units = np.unique(np.ceil(np.median(sample.times) * 2.0 ** np.arange(-4, 4.1, 0.5)))
    kinds: dict[str, Callable] = {"Fixed cutoff": Fixed, "Luby": Luby}
    kinds["Walsh, γ = 2"] = lambda unit: Walsh(2, unit)
    means = {
        name: [expected_time(sample, kind(unit), past_cap="restart") for unit in units]
        for name, kind in kinds.items()
    }
    schedules = {
        name: {"cutoffs": kind(1).capped(10**9).first(2047), "means": [*map(number, means[name])]}
        for name, kind in kinds.items()
    }
    played = sample[:MOST_PLAYED]
    data = {"times": played.times.tolist(), "finished": played.finished.tolist()}
    data |= {"cap": min(sample.cap, 1e18), "span": 4 * sample.mean, "units": units.tolist()}

    axes = pd.DataFrame(means, units).plot(style=["-", "--", "-."])
    axes.axhline(sample.mean, color=GREY, lw=1, label="No restarts")
    axes.set(xlabel="First cutoff (epochs)", ylabel="Mean epochs of a job")
    axes.set(
        xlim=(units[0] / 1.2, units[-1] * 1.2), ylim=(sample.times.min() / 2, 30 * sample.mean)
    )
    figure = finish(axes, log="xy")
    alt = "The mean time of a job against the first cutoff, for three kinds of schedule."
    controls = JOBS.format(
        data=html.escape(json.dumps(data | {"schedules": schedules})),
        alt=alt,
        still=to_image(figure, "webp"),
        options="".join(f"<option>{name}</option>" for name in kinds),
        last=len(units) - 1,
        mean="at least " * bool(sample.censored) + number(sample.mean),
        script=Path(__file__).with_name("jobs.js").read_text("utf-8"),
    )
    caption = """Three kinds of schedule, each scaled to a first cutoff. In a browser, each bar is
    one job: failed attempts are orange, and the success is blue. Long jobs run off the edge."""
    show(figure, caption=caption, alt=alt, html=controls)
