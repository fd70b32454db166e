"""What a notebook puts on its page: computed prose, figures, tables and results.

Each output reads well in Jupyter as it is. Its metadata tells the build what it is, so that the
book can set it as a paragraph or as a numbered figure.
"""

import base64
import dataclasses
import io
import json
import re
import textwrap
from typing import TYPE_CHECKING, Any

from IPython.display import display

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

RESULTS_KEY, ALT_KEY, CAPTION_KEY = "reroll_results", "reroll_alt", "reroll_caption"
PLOTLY = "application/vnd.plotly.v1+json"
DOTS_PER_INCH = 200  # Twice what a page shows, for fine screens and for print.


def say(text: str) -> None:
    """Show a computed piece of Markdown prose."""
    display({"text/markdown": textwrap.dedent(text).strip()}, raw=True)


def plain(text: object) -> str:
    r"""Escape a user's text, such as a column name, so that Markdown shows it as it is.

    Examples
    --------
    >>> print(plain("cost_in_$"))
    cost\_in\_\$
    """
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def show(figure: "Figure", *, caption: str, alt: str) -> None:
    """Show a figure with a caption that states its finding and a description of its look."""
    import matplotlib.pyplot as plt

    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=DOTS_PER_INCH, metadata={"Software": None})
    plt.close(figure)
    size = {"image/png": {"width": round(figure.get_figwidth() * DOTS_PER_INCH / 2)}}
    _captioned({"image/png": base64.b64encode(image.getvalue()).decode()}, size, caption, alt)


def explorer(figure: Any, *, caption: str, alt: str) -> None:
    """Show a Plotly figure whose sliders work in the static page."""
    _captioned({PLOTLY: json.loads(figure.to_json())}, {}, caption, alt)


def table(frame: "pd.DataFrame") -> None:
    """Show a table whose cells are already formatted as Markdown. The index is left out."""
    say(markdown_table(list(frame.columns), list(frame.itertuples(index=False))))


def markdown_table(header: list, rows: list) -> str:
    """Return a Markdown table. A bar or a line break in a cell stays within the cell."""

    def line(cells: list) -> str:
        texts = (re.sub(r"(?<!\\)\|", r"\\|", " ".join(str(cell).split())) for cell in cells)
        return "| " + " | ".join(texts) + " |"

    return "\n".join(map(line, [header, ["---"] * len(header), *rows]))


def record(**results: Any) -> None:
    """Hand headline results to the build, for ``results.json`` and the summary pages.

    ``finding`` is one sentence for the front page. A number that is not finite becomes null.
    """
    text = json.dumps(results, default=_to_json)
    results = json.loads(text, parse_constant=lambda _: None)
    display({"text/markdown": ""}, metadata={RESULTS_KEY: results}, raw=True)


def _to_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return value.tolist()


def _captioned(data: dict, metadata: dict, caption: str, alt: str) -> None:
    caption, alt = " ".join(caption.split()), " ".join(alt.split())
    display(data, metadata=metadata | {ALT_KEY: alt, CAPTION_KEY: caption}, raw=True)
    display({"text/markdown": caption}, metadata={CAPTION_KEY: caption}, raw=True)
