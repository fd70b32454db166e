"""The outputs of chapters, kept on disk for as long as nothing could have changed them.

An entry is named after a chapter's code cells, its parameters, the contents of the user's files
and the libraries' versions. Inside, it lists the files of Reroll that the chapter used, with
their checksums. Prose is in neither, so editing it runs nothing.
"""

import hashlib
import json
import logging
import re
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import nbformat
from filelock import FileLock
from nbformat import NotebookNode

from reroll.publish.fingerprints import package_checksums
from reroll.publish.kernels import Kernels
from reroll.publish.sources import Chapter, code_cells
from reroll.storage import cache_folder, write_whole

FORMAT = 1
# What another process reads cannot be seen, so a chapter that starts one depends on every file.
STARTS_A_PROCESS = re.compile(r"^\s*(\w+ = )?!|subprocess|multiprocessing|n_jobs", re.MULTILINE)
log = logging.getLogger("reroll")


class Outputs:
    """Gives each chapter its outputs for one set of parameters.

    Parameters
    ----------
    values
        Every parameter's value.
    files
        The checksum of the file that each file parameter names.
    versions
        The libraries' versions.
    """

    def __init__(
        self, values: Mapping[str, Any], files: Mapping[str, str], versions: Mapping[str, str]
    ) -> None:
        self.values, self.files, self.versions = values, files, versions
        self._package = package_checksums()

    def kept(self, chapter: Chapter) -> NotebookNode | None:
        """Return the executed chapter if the cache holds it, sound and up to date."""
        path = self._path(chapter)
        try:
            digest, _, body = path.read_bytes().partition(b"\n")
        except FileNotFoundError:
            return None
        if digest != _digest(path.name.encode() + body).encode():
            return None
        entry = json.loads(body)
        if not entry["used"].items() <= self._package.items():
            return None
        return self._fill(chapter, entry["outputs"])

    def run(
        self, chapters: list[Chapter], kernels: Kernels, at_once: int
    ) -> dict[str, NotebookNode]:
        """Run chapters side by side and keep their outputs. The first failure stops them all."""
        with ThreadPoolExecutor(at_once) as pool:
            names = {pool.submit(self._run_one, c, kernels): c.name for c in chapters}
            try:
                return {names[future]: future.result() for future in as_completed(names)}
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                kernels.stop()
                raise

    def _run_one(self, chapter: Chapter, kernels: Kernels) -> NotebookNode:
        path, started = self._path(chapter), time.monotonic()
        path.parent.mkdir(parents=True, exist_ok=True)
        # Another build may be running this very chapter: wait for it, and take its outputs.
        with FileLock(path.with_suffix(".lock")).acquire(cancel_check=kernels.stopped.is_set):
            if notebook := self.kept(chapter):
                return notebook
            log.info(f"Running {chapter.name}")
            outputs, names = kernels.run(chapter, self._values(chapter))
            if any(STARTS_A_PROCESS.search(cell.source) for cell in code_cells(chapter.notebook)):
                names = list(self._package)
            used = {name: self._package[name] for name in names if name in self._package}
            if used.items() <= package_checksums().items():  # Nothing was edited meanwhile.
                body = json.dumps({"used": used, "outputs": outputs})
                write_whole(path, _digest((path.name + body).encode()) + "\n" + body)
        log.info(f"Finished {chapter.name} in {time.monotonic() - started:,.0f} s")
        return self._fill(chapter, outputs)

    def _values(self, chapter: Chapter) -> dict[str, Any]:
        return {name: self.values.get(name, value) for name, value in chapter.defaults.items()}

    def _path(self, chapter: Chapter) -> Path:
        values = self._values(chapter)
        code = [cell.source for cell in code_cells(chapter.notebook)]
        files = [self.files.get(name) for name in values]
        key = json.dumps([FORMAT, code, values, files, self.versions])
        return cache_folder() / "chapters" / f"{chapter.name}-{_digest(key.encode())[:32]}.json"

    def _fill(self, chapter: Chapter, outputs: list[list]) -> NotebookNode:
        notebook = chapter.with_values(self._values(chapter))
        for cell, cell_outputs in zip(code_cells(notebook), outputs, strict=True):
            cell.outputs = nbformat.from_dict(cell_outputs)
        return notebook


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
