"""Set an executed notebook as a page.

Computed prose becomes real prose, and figures become numbered figures, so that both are searched,
cited and typeset like the rest. Solutions are folded. Print leaves out code that the web folds.
"""

import base64
import copy
import hashlib
import html
import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from reroll.chapters.page import ALT_KEY, CAPTION_KEY, PLOTLY
from reroll.publish.sources import Chapter, tags

PLOTLY_SCRIPT = "_static/plotly.min.js"
# A solution's own heading would repeat the fold's.
SOLUTION_HEADING = re.compile(r"\A(#+ *Solution\b[^\n]*|\*\*Solution\b[^*\n]*\*\*[.:]?)\s*")


def write_page(name: str, notebook: NotebookNode, folder: Path, *, paper: bool) -> None:
    """Write the page of an executed notebook, and its figures, into ``folder``."""
    cells: list[NotebookNode] = []
    for is_solution, group in itertools.groupby(notebook.cells, lambda c: "solution" in tags(c)):
        shown = [new for cell in group for new in _set_cell(cell, folder, paper)]
        cells += _folded(shown, paper) if is_solution and shown else shown
    _write(folder / f"{name}.ipynb", cells)


def write_placeholder(chapter: Chapter, folder: Path) -> None:
    """Write the page of a chapter that was not run, in place of numbers that may be stale."""
    note = "This chapter was not run with these parameters. Build without `--only` to see it."
    _write(folder / f"{chapter.name}.ipynb", [new_markdown_cell(f"# {chapter.title}\n\n{note}")])


def figure(output: NotebookNode, folder: Path) -> str:
    """Save the image of a `reroll.chapters.page.show` output and return its Markdown."""
    image = base64.b64decode(output.data["image/png"])
    path = folder / "figures" / f"{hashlib.sha256(image).hexdigest()[:16]}.png"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(image)
    return (
        f"````{{figure}} figures/{path.name}\n"
        f":alt: {json.dumps(_alt(output), ensure_ascii=False)}\n"
        f":width: {output.metadata['image/png']['width']}px\n\n"
        f"{output.metadata[CAPTION_KEY]}\n````"
    )


def _set_cell(cell: NotebookNode, folder: Path, paper: bool) -> Iterator[NotebookNode]:
    if "remove-cell" in tags(cell) or not cell.source.strip():
        return
    if cell.cell_type != "code":
        yield copy.deepcopy(cell)
        return
    folds = {"hide-input", "hide-cell"} & set(tags(cell))
    if "remove-input" in tags(cell) or (paper and folds):
        code = None
    else:
        code = new_code_cell(
            cell.source, metadata={"tags": sorted(folds), "mystnb": _prompts(cell)}
        )
        yield code
    for output in [] if "remove-output" in tags(cell) else cell.outputs:
        text = _as_prose(output, folder, paper)
        if text:
            code = None
            yield new_markdown_cell(text)
        elif text is None:  # What was printed stays under its code, as in Jupyter.
            if code is None:
                code = new_code_cell(metadata={"tags": ["remove-input"]})
                yield code
            code.outputs.append(output)


def _prompts(cell: NotebookNode) -> dict[str, str]:
    """Say on a fold what is in it."""
    content = "imports" if cell.source.startswith(("import ", "from ")) else "code"
    content = "parameters" if "parameters" in tags(cell) else content
    return {"code_prompt_show": f"Show the {content}", "code_prompt_hide": f"Hide the {content}"}


def _as_prose(output: NotebookNode, folder: Path, paper: bool) -> str | None:
    data, metadata = output.get("data", {}), output.get("metadata", {})
    if PLOTLY in data and ALT_KEY in metadata:
        return _explorer(output, paper)
    if ALT_KEY in metadata:
        return figure(output, folder)
    if CAPTION_KEY in metadata:  # For Jupyter only: on a page, the figure carries its caption.
        return ""
    return data.get("text/markdown")


def _explorer(output: NotebookNode, paper: bool) -> str:
    caption = output.metadata[CAPTION_KEY]
    if paper:
        return f"````{{admonition}} An explorer in the web edition\n{caption}\n````"

    import plotly.io

    plot = json.loads(json.dumps(output.data[PLOTLY]))
    plot["layout"].pop("width", None)  # It takes the page's width, on a phone too.
    division = plotly.io.to_html(
        plot,
        config={"displayModeBar": False, "responsive": True, "typesetMath": False},
        auto_play=False,
        include_plotlyjs=PLOTLY_SCRIPT,
        full_html=False,
        default_height=plot["layout"].get("height", 460),
        validate=False,
        div_id="explorer-" + hashlib.sha256(caption.encode()).hexdigest()[:8],
    )
    label = html.escape(_alt(output))
    return (
        f'````{{raw}} html\n<div class="explorer" role="group" aria-label="{label}">'
        f"{division}</div>\n````\n\n````{{container}} explorer-caption\n{caption}\n````"
    )


def _alt(output: NotebookNode) -> str:
    """The description as bare text, without the backslashes that Markdown needed."""
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", output.metadata[ALT_KEY])


def _folded(cells: list[NotebookNode], paper: bool) -> list[NotebookNode]:
    if cells[0].cell_type == "markdown":
        cells[0].source = SOLUTION_HEADING.sub("", cells[0].source)
    if paper:
        kind, start, end = "latex", r"\begin{solution}", r"\end{solution}"
    else:
        kind, start, end = (
            "html",
            '<details class="solution"><summary>Solution</summary>',
            "</details>",
        )
    before, after = (new_markdown_cell(f"```{{raw}} {kind}\n{raw}\n```") for raw in (start, end))
    return [before, *cells, after]


def _write(path: Path, cells: list[NotebookNode]) -> None:
    language = {"name": "python", "pygments_lexer": "ipython3"}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"language_info": language}), path
    )
