"""What a build depends on beside its notebooks: library versions and the contents of files."""

import hashlib
import platform
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from reroll.publish.sources import PACKAGE


def checksum(path: Path) -> str:
    """Return the SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def package_checksums() -> dict[str, str]:
    """Return the checksum of each module and data file of Reroll itself."""
    return {
        path.relative_to(PACKAGE).as_posix(): checksum(path)
        for path in sorted(PACKAGE.rglob("*"))
        if path.is_file() and {"__pycache__", "_book"}.isdisjoint(path.relative_to(PACKAGE).parts)
    }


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
