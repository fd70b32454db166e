"""Where training runs: threads on this machine, or the workers of a Dask cluster."""

import atexit
import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import joblib
import numpy as np
import psutil

from reroll.errors import InputError

PATIENCE_SECONDS = 5  # How long to wait for a scheduler to answer, or to have a worker.


class Workers:
    """The cores that train. They change how soon a result comes, never the result.

    Parameters
    ----------
    jobs
        Cores to use. By default ``$REROLL_JOBS``, or else all of them.
    scheduler
        The address of a Dask scheduler. By default ``$REROLL_SCHEDULER``, or else none.
    """

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        self.scheduler = scheduler or os.environ.get("REROLL_SCHEDULER") or None
        given = (os.environ.get("REROLL_JOBS") or -1) if jobs is None else jobs
        if not str(given).removeprefix("-").isdecimal() or int(given) == 0:
            raise InputError(f"jobs must be a number of cores, or -1 for all, not {given!r}")
        self.jobs = int(given)
        self._local = min(joblib.effective_n_jobs(self.jobs), joblib.cpu_count())
        if self.scheduler:
            check_scheduler(self.scheduler)

    @property
    def count(self) -> int:
        """How many tasks can run at once now. A cluster may grow or shrink."""
        if not self.scheduler:
            return self._local
        threads = _cluster_threads(self.scheduler)
        return min(threads, self.jobs) if self.jobs > 0 else threads

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple]) -> list:
        """Return ``function(*task)`` for each task, computed side by side."""
        if len(tasks) == 1 and not self.scheduler:
            return [function(*tasks[0])]
        # Compiled code releases the interpreter's lock, so threads use every core.
        backend = {"backend": "threading"}
        if self.scheduler:
            backend = {"backend": "dask", "client": _connect(self.scheduler)}
        with joblib.parallel_config(**backend) as config:
            # Left to count for itself, joblib stays on this machine if a cluster has one thread.
            config["backend"].effective_n_jobs = lambda n_jobs: n_jobs
            parallel = joblib.Parallel(n_jobs=max(2, len(tasks)), batch_size=1)
            return parallel(joblib.delayed(function)(*task) for task in tasks)

    def check_memory(self, bytes_each: int) -> None:
        """Refuse work that needs more memory than this machine has free."""
        needed, free = bytes_each * self.count, psutil.virtual_memory().available
        if needed > free:
            raise InputError(
                f"networks of this size need about {needed / 1e9:,.1f} GB of memory and "
                f"{free / 1e9:,.1f} GB is free: use fewer hidden units or fewer jobs"
            )


class OneCore(Workers):
    """One core of this machine, whatever the environment names."""

    def __init__(self) -> None:
        self.scheduler, self.jobs, self._local = None, 1, 1


def writable(fields: Any) -> Any:
    """Return a named tuple whose arrays can be written to, unlike some that came over a network."""
    return fields._make(
        np.require(field, requirements="W") if isinstance(field, np.ndarray) else field
        for field in fields
    )


def check_scheduler(address: str) -> None:
    """Fail within seconds, and say why, unless a Dask scheduler with workers is at ``address``."""
    _cluster_threads(address)


def _cluster_threads(address: str) -> int:
    client = _connect(address)
    try:
        client.wait_for_workers(1, timeout=2 * PATIENCE_SECONDS)
    except TimeoutError:
        raise InputError(
            f"the Dask scheduler at {address} has no workers: start one with "
            f"`dask worker {address}`"
        ) from None
    return max(1, sum(client.nthreads().values()))


@functools.cache
def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask: install it with pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    atexit.register(client.close)
    return client
