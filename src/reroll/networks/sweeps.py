"""The same experiment under many recipes: does a result survive the choices behind it?"""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from reroll.advice import decide
from reroll.data.datasets import Dataset
from reroll.errors import InputError
from reroll.networks.recipe import Recipe
from reroll.networks.sampling import PlainRuns, Runs
from reroll.networks.scheduling import collect
from reroll.networks.workers import Workers
from reroll.parameters.training import RUNS, SEED
from reroll.restarts import Luby, RunTimes, Walsh, expected_time, hill
from reroll.words import listed

MOST_RECIPES = 100_000
DEFAULT = Recipe()

Recipes = Mapping[str, Iterable] | Iterable[Recipe]
"""The values to try for each setting, or else a list of recipes."""


def sweep(
    dataset: Dataset,
    recipes: Recipes,
    runs: int = RUNS.default,
    *,
    base: Recipe = DEFAULT,
    seed: int = SEED.default,
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Take a sample under each recipe, and return a row of settings and statistics for each.

    ``recipes`` is a list of recipes, or the values of a `grid` around ``base``. The runs are
    those of `sample_runs`, and share its cache. The manual explains the columns.

    Examples
    --------
    >>> from reroll.data import thyroid
    >>> table = sweep(thyroid(), {"hidden": [2, 4]}, runs=4, base=Recipe(max_epochs=3))
    >>> table[["hidden", "runs", "unfinished", "pays"]]
       hidden  runs  unfinished   pays
    0       2     4           4  False
    1       4     4           4  False
    """
    pairs = _train(dataset, recipes, runs, base, seed, workers)
    return pd.DataFrame([vars(recipe) | _statistics(result) for recipe, result in pairs])


def sample_recipes(
    dataset: Dataset,
    recipes: Recipes,
    runs: int = RUNS.default,
    *,
    base: Recipe = DEFAULT,
    seed: int = SEED.default,
    workers: Workers | None = None,
) -> list[RunTimes]:
    """Return the sample behind each row of a `sweep` with the same arguments."""
    return [result.times for _, result in _train(dataset, recipes, runs, base, seed, workers)]


def grid(values: Mapping[str, Iterable], base: Recipe = DEFAULT) -> list[Recipe]:
    """Return ``base`` with every combination of these values. The last name varies fastest.

    Examples
    --------
    >>> [(r.hidden, r.target) for r in grid({"hidden": [2, (8, 4)], "target": [0.9, 1]})]
    [(2, 0.9), (2, 1.0), ((8, 4), 0.9), ((8, 4), 1.0)]
    """
    axes: dict[str, list] = {}
    for name, axis in values.items():
        if name not in vars(base):
            raise InputError(f"cannot vary {name!r}: choose from {listed(vars(base))}")
        axes[name] = [axis] if isinstance(axis, str) or not isinstance(axis, Iterable) else [*axis]
        if not axes[name]:
            raise InputError(f"give at least one value of {name}")
    if (count := math.prod(map(len, axes.values()))) > MOST_RECIPES:
        raise InputError(f"these values make {count:,} recipes; the limit is {MOST_RECIPES:,}")
    points = itertools.product(*axes.values())
    return [replace(base, **dict(zip(axes, point, strict=True))) for point in points]


def _train(
    dataset: Dataset, recipes: Recipes, runs: int, base: Recipe, seed: int, workers: Workers | None
) -> list[tuple[Recipe, Runs]]:
    if isinstance(recipes, Mapping):
        recipes = grid(recipes, base)
    chosen: list = list(recipes) if isinstance(recipes, Iterable) else []
    if not chosen or not all(isinstance(recipe, Recipe) for recipe in chosen):
        raise InputError('give a list of recipes, or values to try, such as {"hidden": [2, 3]}')
    total, most = len(chosen) * RUNS.check(runs), RUNS.high
    if total > most:
        raise InputError(f"{len(chosen):,} recipes make {total:,} runs; the limit is {most:,}")
    experiments = [PlainRuns(dataset, recipe, seed, times_only=True) for recipe in chosen]
    records = collect(dict.fromkeys(experiments, runs), workers)
    return [
        (recipe, Runs.from_records(found, recipe.max_epochs))
        for recipe, found in zip(chosen, records, strict=True)
    ]


def _statistics(runs: Runs) -> dict[str, Any]:
    sample, unknown = runs.times, (math.nan,) * 3
    decision, tail = decide(sample), hill(sample)
    best = decision.candidate
    speedups = best.speedup if best else unknown
    alphas = tail.alpha, *tail.interval()
    return {
        "runs": len(sample),
        "unfinished": sample.censored,
        "diverged": int(runs.diverged.sum()),
        "mean": sample.mean,
        "pays": decision.pays,
        "reason": decision.reason,
        "p_value": math.nan if decision.p_value is None else decision.p_value,
        "cutoff": best.cutoff if best else math.nan,
        "cutoff_time": best.time.estimate if best else math.nan,
        **dict(zip(("speedup", "speedup_low", "speedup_high"), speedups, strict=True)),
        **dict(zip(("alpha", "alpha_low", "alpha_high"), alphas, strict=True)),
        "luby": expected_time(sample, Luby(), past_cap="restart"),
        "walsh": expected_time(sample, Walsh(2), past_cap="restart"),
    }
