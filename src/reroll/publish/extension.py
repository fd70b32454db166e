"""A Sphinx extension for what Jupyter Book's printed edition lacks: parts, and tables that fit."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.texescape import escape

WIDEST = 45  # Characters in a column. Longer cells wrap.


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", _open_part)
    app.connect("doctree-read", _fit_tables)
    return {"parallel_read_safe": True}


def _open_part(app: Sphinx, page: nodes.document) -> None:
    """Start a part where the table of contents does. Only numbered parts number their chapters."""
    for part in app.config.external_site_map.root.subtrees:
        if app.builder.format == "latex" and part.items[0] == app.env.docname:
            latex = rf"\setcounter{{secnumdepth}}{{{1 if part.numbered else -2}}}"
            if part.caption:
                latex += rf"\part{{{escape(part.caption.rpartition(': ')[2])}}}"
            page.insert(0, nodes.raw("", latex, format="latex"))


def _fit_tables(app: Sphinx, page: nodes.document) -> None:
    """Share the width of the paper among a table's columns, by how much each has to hold."""
    for table in page.findall(nodes.table) if app.builder.format == "latex" else ():
        columns = zip(*(row.children for row in table.findall(nodes.row)), strict=True)
        for spec, (head, *cells) in zip(table.findall(nodes.colspec), columns, strict=True):
            texts = [cell.astext() for cell in cells] + head.astext().split()
            longest_word = max((len(word) for text in texts for word in text.split()), default=1)
            spec["colwidth"] = 3 + max(
                longest_word * 1.4, min(WIDEST, max(map(len, texts), default=1))
            )
            spec["colwidth"] = round(spec["colwidth"])
        table["classes"] = ["colwidths-given"]
