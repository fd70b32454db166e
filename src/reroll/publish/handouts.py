"""Notebooks to take away."""

from pathlib import Path

from nbformat import NotebookNode


def for_jupyter(notebook: NotebookNode, root: Path) -> NotebookNode:
    return notebook
