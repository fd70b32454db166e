"""Notebooks to take away and edit.

The chapters are written in MyST, whose citations and theorem boxes Jupyter does not know. A
handout says the same in plain Markdown. Its code is unchanged.
"""

import copy
import itertools
import os
import re
from pathlib import Path

import nbformat
import pybtex.database
from nbformat import NotebookNode

from reroll.publish.sources import ROOT, read_chapters, tags
from reroll.storage import check_writable, write_whole

DIRECTIVE = re.compile(
    r"^(?P<fence>`{3,}|:{3,})\{(?:prf:)?(?P<kind>[\w-]+)\}[ ]*(?P<title>[^\n]*)\n"
    r"(?P<options>(?::[\w-]+:[^\n]*\n)*)(?P<body>.*?)^(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)
ROLE = re.compile(r"\{(?P<kind>[a-z:]+)\}`(?P<text>[^`]+)`")
TARGET = re.compile(r"^\([\w-]+\)=\n", re.MULTILINE)
LINK_TO_PAGE = re.compile(r"\[([^\]]+)\]\([\w-]+\.md(?:#[\w-]+)?\)")


def write_notebooks(folder: Path, *, student: bool = False, root: Path = ROOT) -> dict[str, bool]:
    """Write each chapter's notebook, unless a file has its name. Say which now match the book."""
    matches = {}
    for chapter in read_chapters(root):
        path = folder / f"{chapter.name}.ipynb"
        notebook = without_solutions(chapter.notebook) if student else chapter.notebook
        text = nbformat.writes(for_jupyter(notebook, root)) + "\n"
        if not os.path.lexists(path):
            check_writable(path)
            write_whole(path, text)
        matches[path.name] = path.is_file() and path.read_bytes() == text.encode()
    return matches


def without_solutions(notebook: NotebookNode) -> NotebookNode:
    """Return a copy with one empty cell in place of each solution."""
    cells = []
    for is_solution, group in itertools.groupby(notebook.cells, lambda c: "solution" in tags(c)):
        first, *rest = group
        blank = nbformat.v4.new_code_cell("# Your answer")
        blank.id = first.get("id", blank.id)
        cells += [blank] if is_solution else [first, *rest]
    return nbformat.from_dict({**notebook, "cells": cells})


def for_jupyter(notebook: NotebookNode, root: Path = ROOT) -> NotebookNode:
    """Return a copy whose prose is plain Markdown."""
    notebook = copy.deepcopy(notebook)
    prose = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    works = pybtex.database.parse_file(root / "book" / "references.bib").entries
    names = {
        label[1]: f"the {box['kind']}" + f" “{box['title']}”" * bool(box["title"])
        for cell in prose
        for box in DIRECTIVE.finditer(cell.source)
        if (label := re.search(r":label: *(\S+)", box["options"]))
    }

    def role(match: re.Match) -> str:
        kind, text = match["kind"], match["text"]
        if kind.startswith("cite"):
            cited = [_cite(works.get(key.strip()), key, kind) for key in text.split(",")]
            return "; ".join(cited) if kind.startswith("cite:t") else f"({'; '.join(cited)})"
        return f"({text})" if kind == "eq" else names.get(text) or re.sub(r"\s*<.*>$", "", text)

    for cell in prose:
        text = DIRECTIVE.sub(_quote, TARGET.sub("", cell.source))
        cell.source = LINK_TO_PAGE.sub(r"\1", ROLE.sub(role, text))
    return notebook


def _quote(box: re.Match) -> str:
    """Set a theorem or a note as a block under a bold heading."""
    body = DIRECTIVE.sub(_quote, box["body"]).strip()
    if box["kind"] == "math":
        return f"$$\n{body}\n$$"
    heading = box["kind"].capitalize() + f": {box['title']}" * bool(box["title"])
    if box["kind"] in ("admonition", "dropdown"):
        heading = box["title"]
    # Not a block quote: Jupyter would read its marks as part of a displayed formula.
    return f"---\n\n**{heading}**\n\n{body}\n\n---"


def _cite(work: pybtex.database.Entry | None, key: str, kind: str) -> str:
    if work is None:
        return key
    names = [" ".join(p.prelast_names + p.last_names) for p in work.persons["author"]]
    authors = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
    year = work.fields.get("year", "n.d.")
    return f"{authors} ({year})" if kind.startswith("cite:t") else f"{authors}, {year}"
