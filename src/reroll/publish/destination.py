"""Put a finished book in the user's folder, touching only files that a build wrote there."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from reroll.errors import InputError
from reroll.publish.fingerprints import checksum
from reroll.storage import cache_folder, check_writable, write_whole

LEDGER = ".reroll-files.json"  # Each file that a build wrote, with its checksums.
INCOMING = ".reroll-incoming"
FORMAT = 1


def check_destination(out: Path, names: list[str]) -> None:
    """Refuse a folder in which writing the named files would overwrite someone else's."""
    ours = _read_ledger(out)
    for name in names:
        check_writable(out / name)
        if name not in ours and os.path.lexists(out / name):
            raise InputError(
                f"{out / name} was not written by reroll build, and would be overwritten: "
                "move it, or choose another folder with --out"
            )


def install(book: Path, out: Path) -> None:
    """Move the files under ``book`` into ``out``, and remove what is left of the previous book."""
    new = {p.relative_to(book).as_posix(): [checksum(p)] for p in book.rglob("*") if p.is_file()}
    lock = cache_folder() / "chapters" / hashlib.sha256(bytes(out.resolve())).hexdigest()[:32]
    lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock.with_suffix(".lock")):
        check_destination(out, list(new))
        old = _read_ledger(out)
        try:
            # All that can fill a disk comes first. After it there are only renames.
            shutil.copytree(book, out / INCOMING, dirs_exist_ok=True)
            _write_ledger(out, {name: old.get(name, []) + new.get(name, []) for name in old | new})
            for name in new:
                (out / name).parent.mkdir(parents=True, exist_ok=True)
            for name in new:
                shutil.move(out / INCOMING / name, out / name)
        except shutil.Error as error:
            raise OSError(f"cannot write the book in {out}: {error.args[0][0][2]}") from None
        finally:
            shutil.rmtree(out / INCOMING, ignore_errors=True)
        for name in old.keys() - new.keys():
            path = out / name
            if path.is_file() and checksum(path) in old[name]:  # If changed, it is the user's now.
                path.unlink()
        _write_ledger(out, new)


def _read_ledger(out: Path) -> dict[str, list[str]]:
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return dict(json.loads((out / LEDGER).read_bytes())["files"])
    return {}


def _write_ledger(out: Path, files: dict[str, list[str]]) -> None:
    write_whole(out / LEDGER, json.dumps({"format": FORMAT, "files": files}, indent=0))
