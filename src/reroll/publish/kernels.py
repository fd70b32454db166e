"""Run notebooks with papermill, each in a fresh kernel of this Python."""

import json
import logging
import os
import queue
import re
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
from jupyter_client import AsyncKernelClient, AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import DeadKernelError

from reroll.errors import InputError
from reroll.publish.children import child, kill
from reroll.publish.server import FORKS
from reroll.publish.sources import Chapter, code_cells, tags
from reroll.storage import cache_folder

SERVER = "import reroll.publish.server as _server; _server."
PATIENT_AND_QUIET = {"start_timeout": 300, "progress_bar": False}
POLL_SECONDS = 0.1
log = logging.getLogger("reroll")
logging.getLogger("papermill").addHandler(logging.NullHandler())  # Its errors are raised too.


class Kernels:
    """Runs chapters in one working folder, from several threads. Closing it ends every kernel."""

    def __init__(self, folder: Path, jobs: int, scheduler: str | None) -> None:
        self.folder, self.stopped = folder, threading.Event()
        self.variables = {
            "REROLL_CACHE": str(cache_folder()),
            "REROLL_JOBS": str(jobs),
            "REROLL_SIDE_BY_SIDE": str(folder),
            "REROLL_SCHEDULER": scheduler or "",
            # Chapters already run side by side, and sums must not depend on the number of cores.
            **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
            # The user's own start-up files and plotting settings stay out of the book.
            "IPYTHONDIR": str(folder / ".ipython"),
            "PYTHONSTARTUP": "",
            "MATPLOTLIBRC": str(folder / ".matplotlibrc"),
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        }
        (folder / ".matplotlibrc").touch()
        (folder / ".ipython" / "profile_default").mkdir(parents=True)
        self._lock, self._asking, self._servers = threading.Lock(), threading.Lock(), ExitStack()
        self._server = self._start_server() if FORKS else None

    def _start_server(self) -> Any:
        command = [sys.executable, "-P", "-c", SERVER + "serve()", str(os.getpid())]
        errors = self._servers.enter_context((self.folder / ".errors").open("ab"))
        stdin = subprocess.PIPE if FORKS else subprocess.DEVNULL
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": errors, "bufsize": 0}
        return self._servers.enter_context(child(command, self.folder, self.variables, **pipes))

    def _start_kernel(self) -> bytes:
        """Return a new kernel's address, or nothing if it failed to start."""
        with self._lock:
            if self.stopped.is_set():
                raise InterruptedError
            server = self._server or self._start_server()
        with self._asking if self._server else nullcontext():
            if self._server:
                with suppress(BrokenPipeError):
                    server.stdin.write(b"\n")
            return server.stdout.readline().strip()

    def close(self) -> None:
        with self._lock:
            self.stopped.set()
            self._servers.close()

    def run(self, chapter: Chapter, values: Mapping[str, Any]) -> tuple[list[list], list[str]]:
        """Return the outputs of each code cell, and the files of the modules that were used."""
        notebook = chapter.with_values(chapter.defaults)
        notebook.cells.append(nbformat.v4.new_code_cell(SERVER + "print_modules()"))
        if not (address := self._start_kernel()):
            cause = (self.folder / ".errors").read_text("utf-8", "replace")
            raise InputError(f"{chapter.name}: its kernel did not start.\n{cause}")
        log.info(f"Running {chapter.name}")
        manager = _Manager(*json.loads(address))
        try:
            executed = papermill.execute_notebook(
                notebook, None, dict(values), kernel_name="python3", km=manager, **PATIENT_AND_QUIET
            )
        except papermill.PapermillExecutionError as error:
            raise InputError(_describe(chapter, error)) from None
        except DeadKernelError:
            raise InputError(f"{chapter.name}: its kernel died. Was memory short?") from None
        finally:
            manager.end()
        *cells, last = (c for c in code_cells(executed) if "injected-parameters" not in tags(c))
        for line in dict.fromkeys(_printed(cells, "stderr").split("\n")):
            if line.strip() and "\r" not in line:  # Warnings go to the terminal; bars go nowhere.
                log.warning(f"{chapter.name}: {line}")
        outputs = [[out for out in cell.outputs if out.get("name") != "stderr"] for cell in cells]
        return outputs, json.loads(_printed([last], "stdout"))


class _Client(AsyncKernelClient):
    async def wait_for_ready(self, timeout: float = 0) -> None:  # type: ignore[override]
        """Return once the kernel's output arrives. Jupyter's own then waits for a silence."""
        for _ in range(round(timeout / POLL_SECONDS)):
            self.kernel_info()
            with suppress(queue.Empty):
                await self.get_iopub_msg(timeout=POLL_SECONDS)
                return
            if not await self.is_alive():
                break
        raise DeadKernelError


class _Manager(AsyncKernelManager):
    """Hands papermill a kernel that is already running."""

    has_kernel, client_factory = True, _Client

    def __init__(self, pid: int, connection_file: str) -> None:
        super().__init__()
        self.load_connection_file(connection_file)
        self._process, self._client = psutil.Process(pid), super().client()

    def client(self, **_: Any) -> Any:
        return self._client

    async def _async_is_alive(self) -> bool:
        try:
            return self._process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    is_alive = _async_is_alive

    def end(self) -> None:
        self._client.stop_channels()
        ensure_event_loop().close()  # The one that papermill used in this thread.
        if self._process.is_running():
            kill(self._process.pid)


def _printed(cells: list, stream: str) -> str:
    return "".join(out.text for cell in cells for out in cell.outputs if out.get("name") == stream)


def _describe(chapter: Chapter, error: papermill.PapermillExecutionError) -> str:
    sources = [cell.source for cell in chapter.notebook.cells]
    cell = f", cell {sources.index(error.source) + 1}" if error.source in sources else ""
    place = f"notebooks/{chapter.name}.ipynb{cell}"
    if error.ename == InputError.__name__:
        return f"{error.evalue} (in {place})"
    traceback = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(error.traceback))
    return f"{place} failed with {error.ename}: {error.evalue}\n{traceback}"
