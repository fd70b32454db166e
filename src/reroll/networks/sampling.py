"""Samples of training times: the experiments that the book is built on."""

import logging
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

from reroll.data.datasets import Dataset
from reroll.errors import InputError
from reroll.networks.cache import open_journal
from reroll.networks.kernel import DIVERGED, FINISHED
from reroll.networks.recipe import Recipe
from reroll.networks.trainer import VERSION, Trainer
from reroll.networks.workers import Workers
from reroll.parameters import PARAMETERS
from reroll.restarts.runtimes import RunTimes

RECORD = np.dtype(
    [
        ("run", "<i8"),
        ("time", "<i8"),
        ("finished", "?"),
        ("training_accuracy", "<f8"),
        ("held_out_accuracy", "<f8"),
    ]
)
BLOCK_RUNS, BLOCK_BYTES = 4096, 16_000_000  # The most networks that are in flight, per worker.
DAY = 86_400

log = logging.getLogger("reroll")


@dataclass(frozen=True)
class Runs:
    """Training times, and each network's accuracy when its run ended."""

    times: RunTimes
    training_accuracy: NDArray
    held_out_accuracy: NDArray

    @classmethod
    def from_records(cls, records: NDArray) -> "Runs":
        times = RunTimes(records["time"].copy(), records["finished"].copy())
        return cls(times, records["training_accuracy"], records["held_out_accuracy"])


def sample_runs(
    dataset: Dataset,
    recipe: Recipe,
    runs: int = PARAMETERS["runs"].default,
    *,
    seed: int = PARAMETERS["seed"].default,
    workers: Workers | None = None,
) -> RunTimes:
    """Train ``runs`` networks from random weights and return the epochs that each needed.

    Run i depends on the data, the recipe, ``seed`` and i alone, and is cached. A run that meets
    the cap or diverges is unfinished, with the cap as its time. Fold 0 is held out.

    Examples
    --------
    >>> from reroll.data import thyroid
    >>> sample = sample_runs(thyroid(), Recipe(max_epochs=3), runs=4)
    >>> sample.times.tolist(), sample.finished.tolist()
    ([3, 3, 3, 3], [False, False, False, False])
    """
    return train_runs(dataset, recipe, runs, seed=seed, workers=workers).times


def train_runs(
    dataset: Dataset,
    recipe: Recipe,
    runs: int = PARAMETERS["runs"].default,
    *,
    seed: int = PARAMETERS["seed"].default,
    workers: Workers | None = None,
) -> Runs:
    """Return the runs of `sample_runs` together with their accuracies."""
    return _train_plainly(Trainer(dataset, recipe, workers), runs, seed)


def cross_validate(
    dataset: Dataset,
    recipe: Recipe,
    repeats: int = 10,
    *,
    seed: int = PARAMETERS["seed"].default,
    workers: Workers | None = None,
) -> Runs:
    """Hold out each of the recipe's folds in turn, ``repeats`` times with new initial weights.

    Run i holds out fold ``i % recipe.folds``. The folds are the same in every repeat.

    Examples
    --------
    >>> from reroll.data import thyroid
    >>> runs = cross_validate(thyroid(), Recipe(target=0.9), repeats=2)
    >>> runs.held_out_accuracy.shape
    (20,)
    """
    if repeats < 1:
        raise InputError(f"repeats must be at least 1, not {repeats}")
    trainer = Trainer(dataset, recipe, workers, rotate_folds=True)
    return _train_plainly(trainer, repeats * recipe.folds, seed)


def _train_plainly(trainer: Trainer, runs: int, seed: int) -> Runs:
    seed, cap = PARAMETERS["seed"].check(seed), trainer.recipe.max_epochs

    def train(indices: NDArray) -> Iterator[NDArray]:
        networks = trainer.start(indices, seed=seed)
        for positions in trainer.rounds(networks):
            stopped = networks[positions]
            time = np.where(stopped["status"] == FINISHED, stopped["epochs"], cap)
            yield to_records(trainer, stopped, time)
        if diverged := np.count_nonzero(networks["status"] == DIVERGED):
            log.warning(
                f"The weights diverged in {diverged:,} of {len(networks):,} runs, which count as "
                "unfinished at the cap. Try a lower learning_rate."
            )

    identity = "no restarts", seed, trainer.rotating_folds
    return Runs.from_records(collect(trainer, runs, train, identity, most_epochs=cap))


def to_records(trainer: Trainer, networks: NDArray, time: ArrayLike) -> NDArray:
    """Describe runs that ended with these networks, after ``time`` epochs in all."""
    measures, records = trainer.measure(networks), np.zeros(len(networks), RECORD)
    records["run"], records["time"] = networks["run"], time
    records["finished"] = networks["status"] == FINISHED
    records["training_accuracy"] = measures.training_accuracy
    records["held_out_accuracy"] = measures.held_out_accuracy
    return records


def collect(
    trainer: Trainer,
    runs: int,
    produce: Callable[[NDArray], Iterator[NDArray]],
    identity: tuple,
    *,
    most_epochs: int,
    dtype: np.dtype = RECORD,
) -> NDArray:
    """Return the records of runs 0 to ``runs - 1``, training only those not in the cache.

    ``produce`` takes run indices and yields their records, in any order and grouping; each
    group is saved at once. ``identity`` is whatever, beside the trainer, decides the records.
    ``most_epochs`` is the most that one run can cost.
    """
    runs = PARAMETERS["runs"].check(runs)
    records, missing = np.zeros(runs, dtype), np.ones(runs, dtype=bool)

    def keep(batch: NDArray) -> None:
        batch = batch[batch["run"] < runs]
        records[batch["run"]], missing[batch["run"]] = batch, False

    key = VERSION, trainer.recipe, *trainer.patterns, trainer.rule.sizes, *identity
    with open_journal(dtype, *key) as journal:
        for batch in journal.read():
            keep(batch)
        todo = np.flatnonzero(missing)
        if not len(todo):
            return records
        if warning := duration_warning(trainer, len(todo), most_epochs):
            log.warning(warning)
        block = trainer.workers.count * min(BLOCK_RUNS, 32 + BLOCK_BYTES // 4 // trainer.state_size)
        with _progress_bar(runs, runs - len(todo)) as progress:
            for indices in np.array_split(todo, -(-len(todo) // block)):
                for batch in produce(indices):
                    if len(batch):
                        journal.append(batch)
                        keep(batch)
                    progress.update(len(batch))
    return records


def _progress_bar(runs: int, done: int) -> tqdm:
    """A bar for terminals and notebooks, but not for log files."""
    hide = not sys.stderr.isatty() and "ipykernel" not in sys.modules
    return tqdm(
        total=runs, initial=done, unit="run", delay=1, leave=False, smoothing=0, disable=hide
    )


def duration_warning(trainer: Trainer, runs: int, most_epochs: int) -> str | None:
    """Return a warning if the runs could take more than a day."""
    # A handful of networks take as long as a full set of lanes.
    each_core = max(runs / trainer.workers.count, 16)
    days = each_core * most_epochs * trainer.epoch_seconds / DAY
    if days < 1:
        return None
    return (
        f"If every run used its {most_epochs:,} epochs, these {runs:,} runs would take about "
        f"{days:,.1f} days. You can stop at any time: finished runs are kept."
    )
