"""Deal the missing runs of many experiments to every core, and lose no work when stopped."""

import copy
import logging
import sys
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from reroll.networks.cache import Journal
from reroll.networks.experiments import Experiment, data_checksum, do_task
from reroll.networks.trainer import Trainer
from reroll.networks.workers import Pool, Workers
from reroll.parameters.training import RUNS

TASK_RUNS, TASK_BYTES = 4096, 16_000_000  # The most that one task takes on.
# Recipes join a batch until it has this many runs, or this much data prepared for them.
BATCH_RUNS, BATCH_BYTES = 512, 64_000_000
OPEN_JOURNALS = 128  # Each holds a file open, and some systems allow only 256.
DAY = 86_400

Kind = TypeVar("Kind", bound=Experiment)

log = logging.getLogger("reroll")


def collect(wanted: Mapping[Kind, int], workers: Workers | None) -> list[NDArray]:
    """Return the records of so many runs of each experiment, training only what is missing.

    The experiments are of one kind and on one data set.
    """
    data = data_checksum(next(iter(wanted)).dataset)
    journals = [Journal(e, RUNS.check(runs), e.key(data)) for e, runs in wanted.items()]
    if waiting := sorted((j for j in journals if j.to_do), key=_lane_group):
        workers = workers or Workers()
        with Pool(workers) as pool, ExitStack() as closing:
            for journal in waiting:
                closing.callback(journal.close)
            try:
                _train(deque(waiting), pool, workers)
            finally:
                for (batch, share), results in pool.stop():
                    batch.accept(share, results)
    return [journal.records for journal in journals]


def _train(waiting: deque[Journal], pool: Pool, workers: Workers) -> None:
    """Keep every worker busy. Runs that have begun go first."""
    shares: deque[tuple[Batch, NDArray]] = deque()
    with _progress_bar(sum(journal.to_do for journal in waiting)) as bar:
        while waiting or shares or pool.running:
            free = pool.free
            while len(shares) < free and (journals := _take(waiting, workers)):
                batch = Batch(journals, workers)
                shares.extend((batch, share) for share in batch.shares())
            if 0 < len(shares) < free:
                ways = -(-free // len(shares))
                shares = deque((b, part) for b, share in shares for part in b.split(share, ways))
            for _ in range(min(free, len(shares))):
                batch, share = shares.popleft()
                pool.submit((batch, share), batch.task, batch.work(share))
            for (batch, share), results in pool.results():
                left = batch.accept(share, results)
                bar.update(len(share) - len(left))
                if shares and shares[0][0] is batch and len(left) + len(shares[0][1]) <= batch.size:
                    left = np.r_[left, shares.popleft()[1]]  # They were split for more cores.
                if len(ready := batch.gather(left)):
                    shares.appendleft((batch, ready))


def _take(waiting: deque[Journal], workers: Workers) -> list[Journal]:
    """Lock the next few experiments that can share lanes, passing over those in other hands."""
    taken, runs, size, most = list[Journal](), 0, 0, OPEN_JOURNALS // workers.count
    for _ in range(len(waiting)):
        full = len(taken) >= most or runs >= BATCH_RUNS or size >= BATCH_BYTES
        if taken and (full or _lane_group(waiting[0]) != _lane_group(taken[0])):
            break
        if not (journal := waiting.popleft()).acquire():
            waiting.append(journal)
        elif not journal.to_do:
            journal.close()
        else:
            taken.append(journal)
            runs += journal.to_do
            size += journal.experiment.dataset.inputs.nbytes
    return taken


def _lane_group(journal: Journal) -> str:
    return repr(journal.experiment.recipe.lane_group)


class Batch:
    """Experiments whose networks can share lanes. A share is an array of (experiment, run)."""

    def __init__(self, journals: list[Journal], workers: Workers) -> None:
        self.journals, self._gathered = journals, np.zeros((0, 2), dtype=np.int64)
        # These copies prepare their data, and take it with them when the batch ends.
        experiments = [copy.copy(journal.experiment) for journal in journals]
        self.task, self._trainer = partial(do_task, experiments), experiments[0].trainer
        for journal, experiment in zip(journals, experiments, strict=True):
            journal.resume(layout := experiment.begin(np.arange(0)).dtype)
        self.size = min(TASK_RUNS, 2 * self._trainer.free_lanes + TASK_BYTES // layout.itemsize)
        self._trainer.check_memory(workers)
        runs = sum(journal.to_do for journal in journals)
        most_epochs = max(experiment.most_epochs for experiment in experiments)
        if warning := duration_warning(self._trainer, runs, most_epochs, workers):
            log.warning(warning)

    def shares(self) -> list[NDArray]:
        """Return the missing runs, in shares that are small enough for one task."""
        missing = [np.flatnonzero(journal.missing) for journal in self.journals]
        todo = np.vstack([np.c_[np.full_like(runs, k), runs] for k, runs in enumerate(missing)])
        return np.array_split(todo, -(-len(todo) // self.size))

    def split(self, share: NDArray, ways: int) -> list[NDArray]:
        """Deal a share to more workers, as long as each has lanes to fill."""
        ways = min(ways, -(-len(share) // self._trainer.free_lanes))
        return [share[k::ways] for k in range(ways)]

    def gather(self, left: NDArray) -> NDArray:
        """Return the runs to go on with. The last few wait for each other, to share one core."""
        ready, to_do = np.r_[self._gathered, left], sum(j.to_do for j in self.journals)
        wait = len(ready) < to_do <= self._trainer.free_lanes
        self._gathered = ready if wait else ready[:0]
        return ready[:0] if wait else ready[np.lexsort(ready.T[::-1])]

    def work(self, share: NDArray) -> list[tuple[NDArray, NDArray]]:
        """Return what `do_task` needs."""
        runs = [share[share[:, 0] == k, 1] for k in range(len(self.journals))]
        return [(own, journal.rows(own)) for own, journal in zip(runs, self.journals, strict=True)]

    def accept(self, share: NDArray, results: list[tuple[NDArray, NDArray]]) -> NDArray:
        """Keep what `do_task` returned. Return the part of its share that has not ended."""
        left = np.zeros(len(share), dtype=bool)
        for k, (journal, result) in enumerate(zip(self.journals, results, strict=True)):
            if (own := share[:, 0] == k).any() and journal.to_do:
                journal.add(*result)
                left[own] = journal.missing[share[own, 1]]
                if not journal.to_do:
                    journal.close()
        return share[left]


def duration_warning(
    trainer: Trainer, runs: int, most_epochs: int, workers: Workers | None = None
) -> str | None:
    """Return a warning if the runs could take more than a day."""
    each_core = max(runs / (workers or trainer.workers).count, trainer.free_lanes)
    days = each_core * most_epochs * trainer.epoch_seconds / DAY
    if days < 1:
        return None
    return (
        f"If every run used its {most_epochs:,} epochs, these {runs:,} runs would take about "
        f"{days:,.1f} days. You can stop at any time and go on later."
    )


def _progress_bar(runs: int) -> tqdm:
    """A bar for terminals and live notebooks, but not for log files or built pages."""
    shell = sys.modules["IPython"].get_ipython() if "ipykernel" in sys.modules else None
    file: Any = sys.stderr
    shown = file and file.isatty()
    if shell and hasattr(shell, "get_parent"):  # Only a live notebook can ask for input.
        file, shown = _CellOutput(), shell.get_parent().get("content", {}).get("allow_stdin")
    look = {"unit": "run", "delay": 1, "leave": False, "smoothing": 0, "miniters": 0}
    return tqdm(total=runs, file=file, disable=not shown, **look)


class _CellOutput:
    """One line under a notebook's cell, which each write replaces. Stderr would be a red box."""

    encoding, handle = "utf-8", None

    def write(self, text: str) -> None:
        from IPython.display import display

        line = {"text/plain": text.strip()}
        if self.handle:
            self.handle.update(line, raw=True)
        elif text.strip():
            self.handle = display(line, raw=True, display_id=True)
