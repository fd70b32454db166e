"""Where a book's sources are, and how to tell that a file or a library has changed."""

import hashlib
import json
import os
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PACKAGE = Path(__file__).parents[1]
# A wheel carries a copy of the book's sources. A checkout has them at its top.
ROOT = PACKAGE / "_book" if (PACKAGE / "_book").is_dir() else PACKAGE.parents[1]


def digest(*values: Any) -> str:
    """Return a short name for some values that JSON can hold."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


def checksum(path: Path) -> str:
    """Return the SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums(folder: Path) -> dict[str, str]:
    """Return the checksum of each file under a folder, by its relative path."""
    paths: list[Path] = []
    for place, folders, files in os.walk(folder):
        folders[:] = set(folders) - {"__pycache__", "_book"}
        paths += (Path(place, name) for name in files)
    return {p.relative_to(folder).as_posix(): checksum(p) for p in sorted(paths) if p.is_file()}


def library_versions() -> dict[str, str]:
    """Return the versions of Python, Reroll and all that Reroll needs, however indirectly."""
    versions, waiting = {}, ["reroll"]
    while waiting:
        name = canonicalize_name(waiting.pop())
        found = None if name in versions else next(iter(metadata.distributions(name=name)), None)
        if found:
            versions[name] = found.version
            needs = (Requirement(line) for line in found.requires or () if "extra ==" not in line)
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate()]
    return {"python": platform.python_version(), **dict(sorted(versions.items()))}
