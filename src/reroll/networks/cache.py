"""Finished runs on disk, so that no run is trained twice.

One experiment is one file that only grows. Each batch of runs is a frame: its length, a
checksum, and the records. A frame that a crash cut short or that was damaged fails its checksum,
and the file is cut back to the frames before it.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from reroll.storage import cache_folder

HEADER = struct.Struct("<QI")


class Journal:
    """The records of one experiment."""

    def __init__(self, path: Path, dtype: np.dtype) -> None:
        self.path, self.dtype = path, dtype
        self._salt = zlib.crc32(path.name.encode())  # Another experiment's frames do not pass.

    def read(self) -> Iterator[NDArray]:
        """Yield every sound batch of records, and drop whatever follows them."""
        with self.path.open("a+b") as file:
            size, sound = file.tell(), file.seek(0)
            while size - sound >= HEADER.size:
                length, checksum = HEADER.unpack(file.read(HEADER.size))
                body = file.read(min(length, size))
                if len(body) != length or zlib.crc32(body, self._salt) != checksum:
                    break
                sound = file.tell()
                yield np.frombuffer(body, self.dtype)
            if sound < size:
                file.truncate(sound)

    def append(self, records: NDArray) -> None:
        """Add a batch of records."""
        body = records.tobytes()
        try:
            with self.path.open("ab") as file:
                file.write(HEADER.pack(len(body), zlib.crc32(body, self._salt)) + body)
        except OSError as error:
            raise OSError(
                f"cannot save runs in {self.path.parent}: {error.strerror}. The runs saved so far "
                "are kept; make room and run the same command again."
            ) from None


@contextmanager
def open_journal(dtype: np.dtype, *identity: object) -> Iterator[Journal]:
    """Open the experiment that ``identity`` (arrays, and values with a stable repr) describes.

    A second process that wants the same experiment waits here, and then finds the work done.
    """
    digest = hashlib.sha256()
    for part in dtype, *identity:
        if isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
            part = part.shape, part.dtype
        digest.update(repr(part).encode())
    path = cache_folder() / "runs" / f"{digest.hexdigest()[:32]}.runs"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        yield Journal(path, dtype)
