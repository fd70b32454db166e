"""Runs inside a chapter's kernel, and notes which of Reroll's own files the chapter uses."""

import json
import os
import sys
from pathlib import Path

_opened: set[str] = set()


def start() -> None:
    """Note every file that is opened from now on."""

    def note(event: str, arguments: tuple) -> None:
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            _opened.add(os.fsdecode(arguments[0]))

    sys.addaudithook(note)


def report() -> None:
    """Print the modules that were imported and the data files that were opened, as JSON."""
    package = Path(__file__).parents[1]
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] == "reroll"]
    paths = map(Path, _opened | {str(module.__file__) for module in modules})
    print(json.dumps([p.relative_to(package).as_posix() for p in paths if package in p.parents]))
