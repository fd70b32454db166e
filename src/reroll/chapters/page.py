"""What a notebook puts on its page: computed prose, figures, tables and results."""

import base64
import io
import re
import textwrap
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Markdown, display
from matplotlib.figure import Figure

RESULTS_KEY = "reroll_results"
ALT_KEY = "reroll_alt"


def say(text: str) -> None:
    """Show a computed piece of Markdown prose."""
    display(Markdown(textwrap.dedent(text).strip()))


def plain(text: object) -> str:
    """Escape a user's text, such as a column name, so that Markdown shows it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def show(figure: Figure, *, caption: str, alt: str) -> None:
    """Show a figure with a caption that states its finding and a description of its look."""
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=170, metadata={"Software": None})
    plt.close(figure)
    encoded = base64.b64encode(image.getvalue()).decode()
    display({"image/png": encoded}, metadata={ALT_KEY: alt}, raw=True)
    say(caption)


def table(frame: pd.DataFrame) -> None:
    """Show a table whose cells are already formatted as Markdown. The index is left out."""
    rows = [frame.columns, ["---"] * frame.shape[1], *frame.itertuples(index=False)]
    say("\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows))


def explorer(figure: Any, *, caption: str, alt: str) -> None:
    """Show a Plotly figure whose sliders work in the static page."""
    figure.show()
    say(caption)


def record(**results: Any) -> None:
    """Hand headline results to the build, for ``results.json`` and the summary pages."""
    display({"text/markdown": ""}, metadata={RESULTS_KEY: results}, raw=True)
