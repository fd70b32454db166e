"""Where Reroll keeps files, and how it writes them without losing what was there."""

import os
import uuid
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Return the cache's folder: ``$REROLL_CACHE`` if set, else the user's cache folder."""
    return Path(os.environ.get("REROLL_CACHE") or platformdirs.user_cache_path("reroll")).absolute()


def write_whole(path: str | Path, text: str) -> None:
    """Write a text file so that a crash or a full disk leaves the old file, never half of one."""
    path = Path(path)
    if path.exists() and not path.is_file():  # A pipe or a device cannot be swapped for a file.
        path.write_text(text, encoding="utf-8")
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
