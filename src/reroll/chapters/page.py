"""What a notebook puts on its page: computed prose, figures, tables and results.

Each output reads well in Jupyter as it is. Its metadata tells the build what it is, so that the
book can set it as a paragraph or as a numbered figure.
"""

import base64
import dataclasses
import io
import json
import textwrap
from collections.abc import Callable, Collection
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from IPython.display import display

from reroll import words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESULTS_KEY, ALT_KEY, CAPTION_KEY = "reroll_results", "reroll_alt", "reroll_caption"
DOTS_PER_INCH = 200  # Twice what a page shows, for fine screens and for print.


def say(text: str) -> None:
    """Show a computed piece of Markdown prose."""
    display({"text/markdown": textwrap.dedent(text).strip()}, raw=True)


def show(figure: "Figure", *, caption: str, alt: str, html: str | None = None) -> None:
    """Show a figure with a caption and a description of its look.

    ``html`` is an interactive version, which a browser shows in place of the picture.
    """
    size = {"image/png": {"width": round(figure.get_figwidth() * DOTS_PER_INCH / 2)}}
    data = {"image/png": to_image(figure)} | ({"text/html": html} if html else {})
    _captioned(data, size, caption, alt)


def to_image(figure: "Figure", kind: str = "png", dpi: int = DOTS_PER_INCH) -> str:
    """Close a figure, and return its picture in base 64."""
    import matplotlib.pyplot as plt
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    image, figure.dpi, canvas = io.BytesIO(), dpi, FigureCanvasAgg(figure)
    canvas.draw()  # `savefig` would draw it twice.
    Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(image, kind, method=2)
    plt.close(figure)
    return base64.b64encode(image.getvalue()).decode()


def table(rows: Any, *, percent: Collection[str] = ()) -> None:
    """Show a DataFrame, or a list of dictionaries, with its numbers and intervals rounded.

    The columns named in ``percent`` hold shares. The index is shown if it has a name. Text is
    Markdown, so pass a user's text through `reroll.words.plain`.
    """
    import pandas as pd

    frame = pd.DataFrame(rows)
    frame = frame.reset_index() if any(frame.index.names) else frame
    writers = [words.percent if name in percent else words.number for name in frame.columns]
    cells = (map(_cell, row, writers) for row in frame.itertuples(index=False))
    say(words.markdown_table(frame.columns, cells))


def _cell(value: Any, write: Callable[..., str]) -> str:
    if hasattr(value, "estimate"):
        return words.with_limits(value, write)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return write(float(value)) if isinstance(value, Real) else "–" if value is None else str(value)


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
