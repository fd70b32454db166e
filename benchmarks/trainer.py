"""Whole experiments on one core, against JAX, FANN and scikit-learn.

Our time is that of `sample_runs` with an empty cache: set-up, idle lanes, the stop test, the
final drain and saving all count. A peer's time is its best speed per epoch times the same number
of epochs, as if it never had an idle lane. Compilation is left out on both sides.

Name the tables that you want: ``shapes`` and ``sweep`` (the default), ``avx2`` and ``cores``.
``--against FOLDER`` also times the shapes in another checkout, in its own ``.venv``.
"""

import argparse
import functools
import os
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from sklearn.datasets import load_digits, make_classification

from benchmarks.timing import print_table, python_of, seconds
from reroll import networks
from reroll.data import Dataset, thyroid
from reroll.networks import Recipe, Trainer, Workers, sample_runs

DATA = {
    "Thyroid": thyroid,
    "digits": lambda: Dataset.from_arrays("digits", *load_digits(return_X_y=True)),
    "XOR": lambda: Dataset.from_arrays("XOR", [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]),
    "100,000 rows": lambda: Dataset.from_arrays("", *make_classification(100_000, random_state=0)),
}
PAPER = "Thyroid", Recipe(), 1000
CASES = [
    PAPER,
    ("Thyroid", Recipe(), 1),
    ("Thyroid", Recipe(), 10),
    ("Thyroid", Recipe(max_epochs=3), 20_000),
    ("Thyroid", Recipe(hidden=0, max_epochs=200), 250),
    ("Thyroid", Recipe(hidden=9, max_epochs=200), 200),
    ("Thyroid", Recipe(hidden=64, max_epochs=25), 100),
    ("Thyroid", Recipe(hidden=64, max_epochs=100), 1),
    ("Thyroid", Recipe(hidden=(8, 4), max_epochs=150), 200),
    ("digits", Recipe(hidden=16, learning_rate=0.1, max_epochs=200), 200),
    ("XOR", Recipe(hidden=2, target=1, learning_rate=0.5, folds=1), 1000),
    ("XOR", Recipe(hidden=2, target=1, learning_rate=0.5, folds=1), 30_000),
    ("100,000 rows", Recipe(max_epochs=20), 100),
]
SCALING = [PAPER, ("Thyroid", Recipe(max_epochs=300), 1000), CASES[3], CASES[-2]]
SWEEP = {
    "hidden": [2, 3, 4, 6],
    "learning_rate": [0.003, 0.01, 0.03, 0.1, 0.3],
    "init_scale": [0.1, 0.5, 1, 2, 3],
}
SWEEP_RUNS, SWEEP_CAP = 32, 300


def use_avx2_only():
    from reroll.networks import machine

    machine.PROCESSOR, machine.FEATURES = "haswell", "+avx,+avx2,+fma"
    os.environ["XLA_FLAGS"] = "--xla_cpu_max_isa=AVX2"


def experiment(data, recipe, runs, jobs):
    """Return the seconds that an experiment takes, and the epochs that its runs needed."""
    dataset, samples = DATA[data](), []

    def run(recipe, runs):
        with tempfile.TemporaryDirectory() as os.environ["REROLL_CACHE"]:
            samples.append(sample_runs(dataset, recipe, runs, workers=Workers(jobs)))

    for few in 1, 4, 8, 16, 32, 64:  # Compile every layout, for any vector width.
        run(replace(recipe, max_epochs=1), few)
    time = seconds(lambda: run(recipe, runs), repeats=1)
    if time < 0.5:
        time = min(time, seconds(lambda: run(recipe, runs)))
    return time, samples[-1].times.sum()


def on_one_core():
    """Keep this process to one core, and then import the peers: JAX counts cores as it starts."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    from benchmarks import peers

    return peers


def problem(data, hidden):
    """Return the scaled training patterns, their classes and the layer sizes."""
    trainer = Trainer(DATA[data](), Recipe(hidden, folds=1 if data == "XOR" else 10))
    patterns, training = trainer.patterns, trainer.patterns.folds != 0
    inputs = patterns.inputs[training, 1:].copy()
    return inputs, patterns.labels[training], trainer.sizes.tolist()


@functools.cache
def peer_seconds(name, data, hidden, runs):
    return on_one_core().PEERS[name](*problem(data, hidden), runs)


def time_elsewhere(checkout, number):
    """Return the seconds that another checkout needs for one of the cases."""
    code = f"from benchmarks.trainer import *; print(experiment(*CASES[{number}], jobs=1)[0])"
    environment = os.environ | {"PYTHONPATH": str(checkout.absolute() / "src")}
    return float(subprocess.check_output([python_of(checkout), "-c", code], env=environment))


def compare(data, recipe, runs, against=None):
    """Return a row of ratios on one core."""
    peers, (inputs, _, sizes) = on_one_core(), problem(data, recipe.hidden)
    time, epochs = experiment(data, recipe, runs, jobs=1)
    other = against and time_elsewhere(against, CASES.index((data, recipe, runs)))
    row = {
        "Data": data,
        "Network": "-".join(map(str, sizes)),
        "Runs": f"{runs:,}",
        "Cap": f"{recipe.max_epochs:,}",
        "Seconds": f"{time:.2f}",
        "ns per pattern": f"{1e9 * time / epochs / len(inputs):.1f}",
    }
    for name in peers.PEERS:
        each = peer_seconds(name, data, recipe.hidden, min(runs, max(peers.BATCHES)))
        row[name] = f"{each * epochs / time:,.1f}x" if each else "not installed"
    return row | ({"Other checkout": f"{other / time:,.2f}x"} if other else {})


def compare_sweep():
    """Return a row for each way in which JAX could train the same sweep."""
    peers, base = on_one_core(), Recipe(max_epochs=SWEEP_CAP)
    arguments, samples = (thyroid(), networks.grid(SWEEP, base), SWEEP_RUNS), []
    for hidden in SWEEP["hidden"]:  # Compiles.
        experiment("Thyroid", Recipe(hidden, max_epochs=1), 1, jobs=1)
    with tempfile.TemporaryDirectory() as os.environ["REROLL_CACHE"]:
        train = functools.partial(networks.sample_recipes, *arguments, workers=Workers(1))
        ours = seconds(lambda: samples.extend(train()), repeats=1)
        statistics = seconds(lambda: networks.sweep(*arguments, workers=Workers(1)), repeats=1)
    in_turn = ideal = 0
    for hidden in SWEEP["hidden"]:
        times = [s.times for r, s in zip(arguments[1], samples, strict=True) if r.hidden == hidden]
        each = min(
            peers.time_jax(style, *problem("Thyroid", hidden), SWEEP_RUNS)
            for style in (peers.jax_by_hand, peers.jax_vmap)
        )
        in_turn += each * SWEEP_RUNS * sum(map(max, times))
        best = min(peer_seconds(n, "Thyroid", hidden, 256) for n in peers.PEERS if "JAX" in n)
        ideal += min(best, each) * sum(map(sum, times))
    ways = {
        "Reroll": ours,
        "Reroll, with the statistics of `sweep`": ours + statistics,
        "JAX: each recipe is one batch, until its last run ends": in_turn,
        "JAX: recipes pooled in the best batch, with no idle lane": ideal,
    }
    return [
        {"Trainer": way, "Seconds": f"{time:.1f}", "Over ours": f"{time / ours:.1f}x"}
        for way, time in ways.items()
    ]


def two_cores(data, recipe, runs):
    one, two = (experiment(data, recipe, runs, jobs)[0] for jobs in (1, 2))
    return {
        "Data": data,
        "Runs": f"{runs:,}",
        "Cap": f"{recipe.max_epochs:,}",
        "Seconds on two cores": f"{two:.1f}",
        "Gain": f"{one / two:.2f}x",
    }


def main(tables, against=None):
    spawn = get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as process:
        if "shapes" in tables:
            rows = [process.submit(compare, *case, against).result() for case in CASES]
            print_table("Training: each peer's time over ours, on one core", rows)
        if "sweep" in tables:
            title = f"100 recipes with {SWEEP_RUNS} runs each and a cap of {SWEEP_CAP}, on one core"
            print_table(title, process.submit(compare_sweep).result())
    if "avx2" in tables:
        with ProcessPoolExecutor(1, spawn, use_avx2_only) as process:
            print_table("Training with AVX2 only", [process.submit(compare, *PAPER).result()])
    if "cores" in tables:
        print_table("Two cores against one", [two_cores(*case) for case in SCALING])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["shapes", "sweep"])
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    main(**vars(parser.parse_args()))
