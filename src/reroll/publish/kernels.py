"""Run notebooks with papermill, each in a fresh kernel of this Python."""

import json
import logging
import os
import re
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from reroll.errors import InputError
from reroll.publish.sources import Chapter, code_cells, tags

log = logging.getLogger("reroll")
logging.getLogger("papermill").addHandler(logging.NullHandler())  # Its errors are raised too.


class Kernels:
    """Runs chapters in one working folder. Several threads may use it at once."""

    def __init__(self, folder: Path, jobs: int, scheduler: str | None) -> None:
        self.folder = folder
        self.environment = os.environ | {
            "REROLL_JOBS": str(jobs),
            "REROLL_SCHEDULER": scheduler or "",
            # Chapters already run side by side, and sums must not depend on the number of cores.
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "MKL_NUM_THREADS": "1",
            # The user's own start-up files and plotting settings stay out of the book.
            "IPYTHONDIR": str(folder / ".ipython"),
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        }
        (folder / ".ipython" / "profile_default").mkdir(parents=True)
        self._processes: list[psutil.Process] = []
        self._warned: set[str] = set()
        self.stopped = threading.Event()

    def run(self, chapter: Chapter, values: Mapping[str, Any]) -> tuple[list[list], list[str]]:
        """Return the outputs of each code cell, and the package's files that were used."""
        notebook = chapter.with_values(chapter.defaults)
        notebook.cells = [_probe("start"), *notebook.cells, _probe("report")]
        try:
            executed = papermill.execute_notebook(
                notebook,
                None,
                dict(values),
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                stderr_file=_Warnings(chapter.name, self._warned),
                start_timeout=300,
                kernel_manager_class=self._manager_class(),
                resources={"metadata": {"path": str(self.folder)}},
            )
        except papermill.PapermillExecutionError as error:
            raise InputError(_describe(chapter, error)) from None
        except DeadKernelError:
            raise InputError(f"{chapter.name}: its kernel died. Was memory short?") from None
        _, *cells, last = (c for c in code_cells(executed) if "injected-parameters" not in tags(c))
        printed = "".join(out.text for out in last.outputs if out.get("name") == "stdout")
        outputs = [[out for out in cell.outputs if out.get("name") != "stderr"] for cell in cells]
        return outputs, json.loads(printed)

    def stop(self) -> None:
        """End the kernels that are running, and start no more."""
        self.stopped.set()
        for process in self._processes:
            if process.is_running():
                process.kill()

    def _manager_class(self) -> type:
        kernels = self

        class Manager(AsyncKernelManager):
            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                # With no folders to search, "python3" is this Python and never another one.
                self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                options["extra_arguments"] = ["--HistoryManager.enabled=False"]
                await super().start_kernel(**options, **quiet, env=kernels.environment)
                kernels._processes.append(psutil.Process(self.provisioner.pid))  # type: ignore[union-attr]
                if kernels.stopped.is_set():
                    kernels.stop()

        return Manager


class _Warnings:
    """Takes a chapter's standard error, and passes on to the terminal all but progress bars."""

    def __init__(self, chapter: str, seen: set[str]) -> None:
        self.chapter, self.seen = chapter, seen

    def write(self, text: str) -> None:
        for line in text.split("\n"):
            if line.strip() and "\r" not in line and line not in self.seen:
                self.seen.add(line)
                log.warning(f"{self.chapter}: {line}")

    def flush(self) -> None:
        pass


def _probe(function: str) -> NotebookNode:
    code = f"import reroll.publish.probe as _probe; _probe.{function}()"
    return nbformat.v4.new_code_cell(code)


def _describe(chapter: Chapter, error: papermill.PapermillExecutionError) -> str:
    sources = [cell.source for cell in chapter.notebook.cells]
    cell = f", cell {sources.index(error.source) + 1}" if error.source in sources else ""
    place = f"notebooks/{chapter.name}.ipynb{cell}"
    if error.ename == InputError.__name__:
        return f"{error.evalue} (in {place})"
    traceback = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(error.traceback))
    return f"{place} failed with {error.ename}: {error.evalue}\n{traceback}"
