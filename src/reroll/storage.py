"""Where Reroll keeps files, and how it writes them without losing what was there."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from reroll.errors import InputError


def cache_folder() -> Path:
    """Return the cache's folder: ``$REROLL_CACHE`` if set, else the user's cache folder."""
    return Path(os.environ.get("REROLL_CACHE") or platformdirs.user_cache_path("reroll")).absolute()


def write_whole(path: str | Path, text: str | Iterable[str]) -> None:
    """Write a text file so that a crash or a full disk leaves the old file, never half of one."""
    path = Path(path)
    if path.exists() and not path.is_file():  # A pipe or a device cannot be swapped for a file.
        _write(path, text)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        _write(draft, text)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str | Path) -> None:
    """Refuse, before any long work, a place where a file cannot be written."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder: give the name of a file")
    place = next(p for p in (Path(path), *Path(path).absolute().parents) if p.exists())
    if not os.access(place, os.W_OK) or (place != Path(path) and not place.is_dir()):
        raise InputError(f"cannot write {path}: {place} is not a writable folder or file")


def _write(path: Path, text: str | Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines([text] if isinstance(text, str) else text)
