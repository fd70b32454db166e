"""Programs that the build starts, and that must not outlive it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil


@contextmanager
def child(command: list, folder: Path, variables: dict, **pipes: Any) -> Iterator[subprocess.Popen]:
    """Start a program in a folder. On leaving the block, end it and all that it started."""
    environment = os.environ | {"PYTHONUTF8": "1"} | variables
    # In a session of its own it does not hear Ctrl-C, which is the build's to answer.
    pipes = {"stdin": subprocess.DEVNULL, "start_new_session": True} | pipes
    with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill(process.pid)


def kill(pid: int) -> None:
    """End a process and its descendants."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.suspend()  # Or it could start another while we look.
        for descendant in process.children():
            kill(descendant.pid)
        process.kill()
