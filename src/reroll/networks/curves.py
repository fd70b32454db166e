"""Record the learning curves of networks, and learn a restart policy from them."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reroll.data.datasets import Dataset
from reroll.errors import InputError
from reroll.networks.experiments import Experiment, data_checksum
from reroll.networks.kernel import FINISHED, TRAINING
from reroll.networks.recipe import Recipe
from reroll.networks.sampling import PlainRuns, Runs
from reroll.networks.scheduling import collect
from reroll.networks.signals import Observer
from reroll.networks.trainer import Trainer
from reroll.networks.workers import Workers
from reroll.parameters.training import HORIZON, RUNS, SEED
from reroll.policies import Curves, Policy, learn_policy
from reroll.restarts import fixed_cutoff_time

# Recorded and pilot runs draw their weights as attempts that no real run reaches. A policy is
# therefore never tried on a start that it learned from, even under the same seed.
RECORDED, PILOT = 2**40, 2**40 + 1
PILOT_RUNS = 128
MOST_BYTES = 2_000_000_000  # Of recorded signals. Learning needs a few times as much memory.


def record_curves(
    dataset: Dataset,
    recipe: Recipe,
    runs: int = RUNS.default,
    *,
    horizon: int,
    seed: int = SEED.default,
    workers: Workers | None = None,
) -> Curves:
    """Train networks for up to ``horizon`` epochs, and read every signal at each checkpoint.

    The checkpoints are epochs 1, 2, 3, 4, 6, 8, 11, …, each about √2 times the last. `Observer`
    lists the signals. Run i depends on the other arguments and i alone, and is cached.

    Examples
    --------
    >>> from reroll.data import thyroid
    >>> curves = record_curves(thyroid(), Recipe(), runs=5, horizon=8)
    >>> curves.checkpoints.tolist(), curves.signals.shape
    ([1.0, 2.0, 3.0, 4.0, 6.0], (5, 5, 6, 30))
    """
    runs, horizon = RUNS.check(runs), min(HORIZON.check(horizon), recipe.max_epochs)
    if horizon < 2:
        raise InputError("a policy needs runs of at least 2 epochs, to look at them in between")
    recorded = RecordedRuns(dataset, replace(recipe, max_epochs=horizon), seed)
    if runs * (size := recorded.dtype.itemsize) > MOST_BYTES:
        raise InputError(
            f"the curves of {runs:,} runs would fill {runs * size / 1e9:,.1f} GB: "
            f"record at most {MOST_BYTES // size:,} runs of this network"
        )
    (records,) = collect({recorded: runs}, workers)
    columns = records["signals"], records["epochs"], records["status"] == FINISHED
    return Curves(recorded.stops[:-1], *columns, recorded.observe.names)


class RecordedRuns(Experiment):
    """Runs without restarts, whose signals are read at each checkpoint before the cap."""

    def __init__(self, dataset: Dataset, recipe: Recipe, seed: int) -> None:
        super().__init__(dataset, recipe, seed)
        self.observe, self.stops = Observer(self.trainer), _stops(recipe.max_epochs)
        self.identity = "curves", self.seed, recipe.max_epochs, self.observe.names
        shape = len(self.stops) - 1, self.observe.parts, len(self.observe.names)
        self._signals = "signals", "<f4", shape
        self.dtype = np.dtype([("run", "<i8"), ("epochs", "<i8"), ("status", "i1"), self._signals])

    def begin(self, runs: NDArray) -> NDArray:
        networks = self.trainer.start(runs, seed=self.seed, attempt=RECORDED)
        rows = np.zeros(len(runs), [*networks.dtype.descr, self._signals])
        rows[list(networks.dtype.fields or ())], rows["signals"] = networks, np.nan
        return rows

    def until(self, rows: NDArray) -> NDArray:
        return self.stops[np.searchsorted(self.stops, rows["epochs"], side="right")]

    def settle(self, rows: NDArray, before: NDArray) -> tuple[NDArray, NDArray]:
        k = np.searchsorted(self.stops, before, side="right")
        going = (rows["status"] == TRAINING) & (rows["epochs"] < self.most_epochs)
        if len(due := np.flatnonzero(going & (rows["epochs"] == self.stops[k]))):
            rows["signals"][due, k[due]] = self.observe(rows[due])
        return rows[going], rows[~going][list(self.dtype.fields or ())].astype(self.dtype)


def learn_restarts(
    dataset: Dataset,
    recipe: Recipe,
    runs: int = RUNS.default,
    *,
    horizon: int | None = None,
    signals: Sequence[str] = ("units",),
    seed: int = SEED.default,
    workers: Workers | None = None,
) -> Policy:
    """Record ``runs`` networks and learn a restart policy for this data set and recipe.

    Parameters
    ----------
    horizon
        The most epochs that a run is recorded for, and so the most that the policy allows.
        By default a small pilot looks for the best fixed cutoff, and that is used.
    signals
        Which of `Observer`'s groups to watch: ``"errors"``, ``"classes"``, ``"units"``.

    Examples
    --------
    >>> xor = Dataset.from_arrays("XOR", [[0, 0], [0, 1], [1, 0], [1, 1]], list("abba"))
    >>> policy = learn_restarts(xor, Recipe(hidden=2, learning_rate=1, folds=1), runs=100)
    >>> policy.context["recipe"]["hidden"]
    2
    """
    seed = SEED.check(seed)
    names, spent = Observer(Trainer(dataset, recipe, workers), signals).names, 0
    if horizon is None:
        horizon, spent = pilot(dataset, recipe, runs, seed=seed, workers=workers)
    curves = record_curves(dataset, recipe, runs, horizon=horizon, seed=seed, workers=workers)
    policy = learn_policy(curves.select(names), rng=seed)
    context = describe_training(dataset, recipe) | {"runs": len(curves), "seed": seed}
    return replace(policy, learning_time=policy.learning_time + spent, context=context)


def pilot(
    dataset: Dataset, recipe: Recipe, runs: int, *, seed: int, workers: Workers | None = None
) -> tuple[int, int]:
    """Return roughly the best fixed cutoff, and the epochs spent on finding it.

    A few networks are trained until twice the best cutoff so far.
    """
    runs, stops = min(RUNS.check(runs), PILOT_RUNS), _stops(recipe.max_epochs)
    enough = max(2, runs // 8)  # A cutoff that only a few lucky runs beat is not considered.
    for stop in stops.tolist():  # Each higher cap goes on from the networks that the last one left.
        experiment = PlainRuns(dataset, replace(recipe, max_epochs=stop), seed, attempt=PILOT)
        (records,) = collect({experiment: runs}, workers)
        sample = Runs.from_records(records, stop).times
        beaten = np.sort(sample.times[sample.finished])
        if len(beaten) >= 2:
            cutoffs = stops[(stops >= beaten[:enough][-1]) & (stops <= stop)]
            cutoff = cutoffs[np.argmin(fixed_cutoff_time(sample, cutoffs))]
            if len(beaten) >= enough and stop >= 1.9 * cutoff:
                break
    if len(beaten) < 2:
        raise InputError(
            f"{len(beaten)} of {runs} trial runs finished within {recipe.max_epochs:,} epochs, "
            "too few to learn a policy from. Try more hidden units, a lower target or more runs"
        )
    return max(2, int(cutoff)), int(records["time"].sum())


def describe_training(dataset: Dataset, recipe: Recipe) -> dict[str, Any]:
    """Return what a policy's file says of the data and the recipe that it was learned on."""
    hidden = list(recipe.layers) if len(recipe.layers) > 1 else recipe.hidden
    return {
        "data": dataset.name,
        "sha256": data_checksum(dataset),
        "inputs": dataset.inputs.shape[1],
        "classes": len(dataset.classes),
        "recipe": asdict(recipe) | {"hidden": hidden},
    }


def check_policy(policy: Policy, dataset: Dataset, recipe: Recipe, *, same_rows: bool) -> None:
    """Refuse a policy learned on other training: its scores would mean nothing here.

    Without ``same_rows`` the data may be another sample with the same columns and classes.
    """
    then, now = policy.context, describe_training(dataset, recipe)
    if not isinstance(then.get("recipe"), dict):
        raise InputError(
            "this policy does not say what networks it was learned on: make one with "
            "`reroll learn` or learn_restarts"
        )
    if any(then.get(key) != now[key] for key in ("inputs", "classes", *["sha256"] * same_rows)):
        raise InputError(
            f"this policy was learned on other data ({then.get('data')}, with "
            f"{then.get('inputs')} inputs and {then.get('classes')} classes): learn one on these"
        )
    free = ("max_epochs",) if same_rows else ("max_epochs", "folds", "data_seed")
    learned = asdict(Recipe()) | then["recipe"]
    if changed := [
        n for n, value in now["recipe"].items() if n not in free and learned[n] != value
    ]:
        differences = (f"{name}={learned[name]}, not {now['recipe'][name]}" for name in changed)
        raise InputError(
            f"this policy was learned with {'; '.join(differences)}. Use the same recipe, or "
            "learn a policy for this one"
        )


def _stops(horizon: int) -> NDArray:
    """Return the checkpoints before the horizon, and then the horizon."""
    steps = np.round(2 ** (np.arange(64) / 2)).astype(np.int64)
    return np.unique(np.minimum(steps, horizon))
