"""A Sphinx extension that suits the pages to print, and tidies the API reference."""

import inspect
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.texescape import escape
from sphinx_proof.nodes import proof_node

LINE, WIDEST_COLUMN = 85, 55  # In characters. A longer cell wraps.
MOST_LINES = 16  # A longer table may break across pages.
PIXELS_PER_PERCENT = 8  # Of the width of a line.


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", _open_part)
    app.connect("doctree-read", _fit_tables)
    app.connect("doctree-read", _suit_paper)
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-process-docstring", _tidy_docstring, priority=900)
    app.connect("autodoc-skip-member", _skip_foreign)
    return {"parallel_read_safe": True}


def _open_part(app: Sphinx, page: nodes.document) -> None:
    """Start a part where the table of contents does. Only numbered parts number their chapters."""
    for part in app.config.external_site_map.root.subtrees:
        if app.builder.format == "latex" and part.items[0] == app.env.docname:
            latex = rf"\setcounter{{secnumdepth}}{{{0 if part.numbered else -2}}}"
            if part.caption:
                latex += rf"\part{{{escape(part.caption.rpartition(': ')[2])}}}"
            page.insert(0, nodes.raw("", latex, format="latex"))


def _suit_paper(app: Sphinx, page: nodes.document) -> None:
    """Shrink figures until their labels match the text, and take proofs out of their boxes."""
    if app.builder.format == "latex":
        for image in page.findall(nodes.image):
            if image.get("width", "").endswith("px"):
                image["width"] = f"{min(100, int(image['width'][:-2]) // PIXELS_PER_PERCENT)}%"
        for proof in list(page.findall(proof_node)):
            proof.replace_self(nodes.container("", *proof[0].children))


def _fit_tables(app: Sphinx, page: nodes.document) -> None:
    """Share the width of the paper among a table's columns, by how much each has to hold."""
    for table in list(page.findall(nodes.table)) if app.builder.format == "latex" else ():
        columns = zip(*(row.children for row in table.findall(nodes.row)), strict=True)
        needs = [_width([cell.astext() for cell in column]) for column in columns]
        least, most = (sum(widths) for widths in zip(*needs, strict=True))
        share = min(1, max(0, LINE - least) / max(1, most - least))
        widths = [round(low + share * (high - low)) for low, high in needs]
        total = max(LINE, sum(widths))
        spec = "".join(rf">{{\raggedright\arraybackslash}}\X{{{w}}}{{{total}}}" for w in widths)
        table.parent.insert(table.parent.index(table), addnodes.tabular_col_spec(spec=spec))
        may_break = len(list(table.findall(nodes.row))) + len(table.astext()) / LINE > MOST_LINES
        table["classes"] = ["colwidths-given", *["longtable"] * may_break]


def _width(texts: list[str]) -> tuple[float, float]:
    """The width at which a column's words fit, and that at which its cells need not wrap."""
    words = (word for text in texts for word in text.split())
    least = 3 + 1.15 * min(16, max(map(len, words), default=1))
    return least, max(least, 3 + min(WIDEST_COLUMN, max(map(len, texts))))


def _skip_foreign(_: Any, kind: str, name: str, member: Any, skip: bool, options: Any) -> bool:
    """Leave out what a class inherits from other libraries."""
    function = getattr(member, "fget", None) or getattr(member, "func", member)
    return skip or not str(getattr(function, "__module__", "")).startswith("reroll.")


def _tidy_docstring(_: Any, kind: str, name: str, thing: Any, options: Any, lines: list) -> None:
    if kind == "property":  # Napoleon takes whatever precedes a colon for the property's type.
        lines[:] = [*(inspect.getdoc(thing) or "").splitlines(), ""]
    lines[:] = [line.replace(" -- ", " – ") for line in lines]
