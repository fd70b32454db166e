"""Where training runs: threads on this machine, or the workers of a Dask cluster."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Self

import joblib
import numpy as np
from numpy.typing import NDArray

from reroll.errors import InputError
from reroll.networks.cluster import Cluster, cluster_threads
from reroll.networks.spare import SpareCores

POLL_SECONDS = 0.2  # Ctrl-C cannot end a wait on Windows, so no wait is longer than this.
GRACE_SECONDS = 1  # How long stopped tasks have to hand in what they have done.

_thread = threading.local()
_spare = SpareCores() if os.environ.get("REROLL_SIDE_BY_SIDE") else None  # A build sets this.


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
            cluster_threads(self.scheduler)  # Refuses a cluster that cannot train.

    @property
    def count(self) -> int:
        """How many tasks can run at once now. A cluster may grow or shrink."""
        if not self.scheduler:
            return self._local
        threads = cluster_threads(self.scheduler)
        return min(threads, self.jobs) if self.jobs > 0 else threads

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple]) -> list:
        """Return ``function(*task)`` for each task, computed side by side."""
        results, waiting = dict[int, Any](), list(enumerate(tasks))
        with Pool(self) as pool:
            while waiting or pool.running:
                for _ in range(min(pool.free, len(waiting))):
                    index, task = waiting.pop()
                    pool.submit(index, function, *task)
                results.update(pool.results())
        return [results[index] for index in range(len(tasks))]


class OneCore(Workers):
    """The calling thread, whatever the environment names."""

    def __init__(self) -> None:
        self.scheduler, self.jobs, self._local = None, 1, 1

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple]) -> list:
        return [function(*task) for task in tasks]


class Pool:
    """Tasks in progress. Leaving the ``with`` block asks them to stop.

    Each task has a thread. On this machine the thread trains, in compiled code that releases
    the interpreter's lock. On a cluster it waits for a worker. Either way, the calling thread
    stays free to answer Ctrl-C.
    """

    def __init__(self, workers: Workers) -> None:
        self.running: dict[Future, Any] = {}
        self._workers, self._stop = workers, np.zeros(1, np.uint8)
        self._done: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self._cluster = Cluster(workers.scheduler, self._stop) if workers.scheduler else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop[0] = 1

    @property
    def free(self) -> int:
        """How many more tasks could run now."""
        count = self._workers.count
        if _spare and not self._cluster:
            count = min(count, _spare.count())
        return max(0, count - len(self.running))

    def submit(self, name: Any, function: Callable[..., Any], *arguments: Any) -> None:
        """Start a task. Its result will come with this name."""
        future: Future = Future()
        future.add_done_callback(self._done.put)
        call = partial(self._cluster.call, function) if self._cluster else function

        def run() -> None:
            _thread.stop = self._stop
            try:
                future.set_result(call(*arguments))
            except BaseException as error:
                future.set_exception(error)

        # Python must not exit under compiled code, nor wait for a cluster that may never answer.
        threading.Thread(target=run, name="reroll", daemon=bool(self._cluster)).start()
        self.running[future] = name

    def results(self) -> Iterator[tuple[Any, Any]]:
        """Yield the name and result of each task that has ended, after a short wait for one."""
        try:
            ended = [self._done.get(timeout=POLL_SECONDS)]
        except queue.Empty:
            return
        ended += [self._done.get() for _ in range(self._done.qsize())]
        for future in ended:
            yield self.running[future], future.result()
            del self.running[future]

    def stop(self) -> list[tuple[Any, Any]]:
        """Ask the tasks to stop, and return the results that they hand in promptly."""
        self._stop[0], deadline = 1, time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and not all(future.done() for future in self.running):
            time.sleep(0.01)
        ended = [future for future in self.running if future.done() and not future.exception()]
        return [(self.running.pop(future), future.result()) for future in ended]


def stop_flag() -> NDArray:
    """Return one byte that is set when the task on this thread is asked to stop."""
    return getattr(_thread, "stop", np.zeros(1, np.uint8))
