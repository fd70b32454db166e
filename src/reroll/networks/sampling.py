"""Samples of training times: the experiments that the book is built on."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reroll.checks import check_count
from reroll.data.datasets import Dataset
from reroll.networks.experiments import Experiment
from reroll.networks.kernel import DIVERGED, FINISHED, TRAINING
from reroll.networks.recipe import Recipe
from reroll.networks.scheduling import collect
from reroll.networks.trainer import Trainer
from reroll.networks.workers import Workers
from reroll.parameters.training import RUNS, SEED
from reroll.restarts.runtimes import RunTimes

RECORD = np.dtype(
    [
        ("run", "<i8"),
        ("time", "<i8"),
        ("status", "i1"),
        ("training_accuracy", "<f8"),
        ("held_out_accuracy", "<f8"),
    ]
)
CAPPED_BYTES = 16_000_000  # Networks that met the cap are kept up to this size, for a higher cap.

log = logging.getLogger("reroll")


@dataclass(frozen=True, eq=False)
class Runs:
    """How each run ended, as arrays with one value for each run.

    Attributes
    ----------
    epochs
        The epochs until the target was met, or else the cap or the budget.
    finished, diverged
        Whether the run met the target, and whether its weights diverged.
    training_accuracy, held_out_accuracy
        The accuracies of the run's last network.
    """

    epochs: NDArray
    finished: NDArray
    diverged: NDArray
    training_accuracy: NDArray
    held_out_accuracy: NDArray

    @classmethod
    def from_records(cls, records: NDArray, limit: int) -> "Runs":
        finished, diverged = records["status"] == FINISHED, records["status"] == DIVERGED
        accuracies = records["training_accuracy"], records["held_out_accuracy"]
        return cls(np.where(finished, records["time"], limit), finished, diverged, *accuracies)

    @cached_property
    def times(self) -> RunTimes:
        """The sample of run times, for the statistics."""
        return RunTimes(self.epochs, self.finished)


def sample_runs(
    dataset: Dataset,
    recipe: Recipe,
    runs: int = RUNS.default,
    *,
    seed: int = SEED.default,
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
    return _train_plainly(PlainRuns(dataset, recipe, seed, times_only=True), runs, workers).times


def train_runs(
    dataset: Dataset,
    recipe: Recipe,
    runs: int = RUNS.default,
    *,
    seed: int = SEED.default,
    workers: Workers | None = None,
) -> Runs:
    """Return the runs of `sample_runs` together with their accuracies."""
    return _train_plainly(PlainRuns(dataset, recipe, seed), runs, workers)


def cross_validate(
    dataset: Dataset,
    recipe: Recipe,
    repeats: int = 10,
    *,
    seed: int = SEED.default,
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
    check_count("repeats", repeats)
    experiment = PlainRuns(dataset, recipe, seed, rotate_folds=True)
    return _train_plainly(experiment, repeats * recipe.folds, workers)


class PlainRuns(Experiment):
    """Runs without restarts. The cap only says where to stop, so all caps share one cache entry."""

    dtype = RECORD

    def __init__(
        self,
        dataset: Dataset,
        recipe: Recipe,
        seed: int,
        *,
        attempt: int = 0,
        rotate_folds: bool = False,
        times_only: bool = False,
    ) -> None:
        super().__init__(dataset, recipe, seed)
        self.attempt, self.rotate_folds, self.times_only = attempt, rotate_folds, times_only
        self.identity = "no restarts", self.seed, attempt, rotate_folds

    def begin(self, runs: NDArray) -> NDArray:
        return self.trainer.start(runs, seed=self.seed, attempt=self.attempt)

    def until(self, rows: NDArray) -> NDArray:
        return np.full(len(rows), self.most_epochs)

    def settle(self, rows: NDArray, before: NDArray) -> tuple[NDArray, NDArray]:
        stopped, capped = rows["status"] != TRAINING, rows["epochs"] >= self.most_epochs
        ended, spare = rows[stopped | capped], rows["run"] >= CAPPED_BYTES // rows.itemsize
        return rows[~stopped & ~(capped & spare)], to_records(self.trainer, ended, ended["epochs"])

    def usable(self, records: NDArray) -> NDArray:
        time, cap = records["time"], self.most_epochs
        if self.times_only:  # A run that went past this cap tells all but its accuracies there.
            records = records.copy()
            records[["time", "status"]][time > cap] = cap, TRAINING
            time = records["time"]
        return records[np.where(records["status"] == TRAINING, time == cap, time <= cap)]


def to_records(trainer: Trainer, networks: NDArray, time: ArrayLike) -> NDArray:
    """Describe runs that ended with these networks, after ``time`` epochs in all."""
    records = np.zeros(len(networks), RECORD)
    records["run"], records["time"], records["status"] = networks["run"], time, networks["status"]
    if len(networks):
        measures = trainer.measure(networks)
        records["training_accuracy"] = measures.training_accuracy
        records["held_out_accuracy"] = measures.held_out_accuracy
    return records


def _train_plainly(experiment: PlainRuns, runs: int, workers: Workers | None) -> Runs:
    (records,) = collect({experiment: runs}, workers)
    result = Runs.from_records(records, experiment.most_epochs)
    if diverged := np.count_nonzero(result.diverged):
        log.warning(
            f"The weights diverged in {diverged:,} of {len(records):,} runs, which count as "
            "unfinished at the cap. Try a lower learning_rate."
        )
    return result
