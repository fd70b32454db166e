"""Record the learning curves of networks, and learn a restart policy from them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reroll.data.datasets import Dataset
from reroll.errors import InputError
from reroll.networks.kernel import FINISHED, TRAINING
from reroll.networks.recipe import Recipe
from reroll.networks.sampling import collect, to_records
from reroll.networks.signals import Observer
from reroll.networks.trainer import Trainer
from reroll.networks.workers import Workers
from reroll.parameters import PARAMETERS
from reroll.parameters.dynamic import HORIZON
from reroll.policies import Curves, Policy, learn_policy

# Recorded and pilot runs draw their weights as attempts that no real run reaches. A policy is
# therefore never tried on a start that it learned from, even under the same seed.
RECORDED, PILOT = 2**40, 2**40 + 1
PILOT_RUNS, BATCH_RUNS = 128, 512
MOST_BYTES = 2_000_000_000  # Of recorded signals. Learning needs a few times as much memory.


def record_curves(
    dataset: Dataset,
    recipe: Recipe,
    runs: int = PARAMETERS["runs"].default,
    *,
    horizon: int,
    seed: int = PARAMETERS["seed"].default,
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
    seed, runs = PARAMETERS["seed"].check(seed), PARAMETERS["runs"].check(runs)
    horizon = min(HORIZON.check(horizon), recipe.max_epochs)
    if horizon < 2:
        raise InputError("a policy needs runs of at least 2 epochs, to look at them in between")
    trainer = Trainer(dataset, replace(recipe, max_epochs=horizon), workers)
    observe, stops = Observer(trainer), _stops(horizon)
    shape = len(stops) - 1, observe.parts, len(observe.names)
    dtype = np.dtype([("run", "<i8"), ("time", "<i8"), ("done", "?"), ("signals", "<f4", shape)])
    if runs * dtype.itemsize > MOST_BYTES:
        raise InputError(
            f"the curves of {runs:,} runs would fill {runs * dtype.itemsize / 1e9:,.1f} GB: "
            f"record at most {MOST_BYTES // dtype.itemsize:,} runs of this network"
        )

    def train(indices: NDArray) -> Iterator[NDArray]:
        size = BATCH_RUNS * trainer.workers.count
        for batch in np.array_split(indices, -(-len(indices) // size)):
            networks = trainer.start(batch, seed=seed, attempt=RECORDED)
            records = np.zeros(len(batch), dtype)
            records["run"], records["signals"] = batch, np.nan
            for k, stop in enumerate(stops):
                trainer.train(networks, stop)
                records["time"], records["done"] = (
                    networks["epochs"],
                    networks["status"] == FINISHED,
                )
                going = (networks["status"] == TRAINING) & (stop < horizon)
                yield records[~going]
                networks, records = networks[going], records[going]
                if not len(networks):
                    break
                records["signals"][:, k] = observe(networks)

    identity = "curves", seed, observe.names
    records = collect(trainer, runs, train, identity, most_epochs=horizon, dtype=dtype)
    return Curves(stops[:-1], records["signals"], records["time"], records["done"], observe.names)


def learn_restarts(
    dataset: Dataset,
    recipe: Recipe,
    runs: int = PARAMETERS["runs"].default,
    *,
    horizon: int | None = None,
    signals: Sequence[str] = ("units",),
    seed: int = PARAMETERS["seed"].default,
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
    trainer, stops = Trainer(dataset, recipe, workers), _stops(recipe.max_epochs)
    runs, seed = min(PARAMETERS["runs"].check(runs), PILOT_RUNS), PARAMETERS["seed"].check(seed)
    enough = max(2, runs // 8)

    def best_cutoff(times: NDArray, finished: NDArray, fewest: int) -> float:
        """A cutoff that only a few lucky runs beat is not considered."""
        counts = (finished & (times <= stops[:, None])).sum(axis=1)
        rates = counts / np.minimum(times, stops[:, None]).sum(axis=1)
        return stops[np.argmax(rates * (counts >= fewest))] if counts[-1] >= fewest else np.inf

    def train(_: NDArray) -> Iterator[NDArray]:
        networks = trainer.start(range(runs), seed=seed, attempt=PILOT)
        for stop in stops:
            trainer.train(networks, stop)
            if stop >= 1.9 * best_cutoff(
                networks["epochs"], networks["status"] == FINISHED, enough
            ):
                break
        yield to_records(trainer, networks, networks["epochs"])

    records = collect(
        trainer, runs, train, ("pilot", seed, runs, enough), most_epochs=recipe.max_epochs
    )
    fewest = np.clip(records["finished"].sum(), 2, enough)
    cutoff = best_cutoff(records["time"], records["finished"], fewest)
    if cutoff == np.inf:
        raise InputError(
            f"{records['finished'].sum()} of {runs} trial runs finished within "
            f"{recipe.max_epochs:,} epochs, too few to learn a policy from. Try more hidden "
            "units, a lower target or more runs"
        )
    return max(2, int(cutoff)), int(records["time"].sum())


def describe_training(dataset: Dataset, recipe: Recipe) -> dict[str, Any]:
    """Return what a policy's file says of the data and the recipe that it was learned on."""
    digest = hashlib.sha256(np.ascontiguousarray(dataset.inputs, "<f8").data)
    digest.update(np.ascontiguousarray(dataset.labels, "<i8").data)
    settings = asdict(recipe) | {"hidden": list(recipe.layers)}
    if len(recipe.layers) < 2:
        settings["hidden"] = recipe.hidden
    return {
        "data": dataset.name,
        "sha256": digest.hexdigest(),
        "inputs": dataset.inputs.shape[1],
        "classes": len(dataset.classes),
        "recipe": settings,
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
