"""Whole experiments on one core, against JAX, FANN and scikit-learn.

Our time is that of `sample_runs` with an empty cache: set-up, idle lanes, the stop test, the
final drain and saving all count. A peer's time is its best speed per epoch times the same number
of epochs, as if it never had an idle lane. Compilation is left out on both sides.
"""

import os
import tempfile
from dataclasses import replace

from joblib.externals.loky import ProcessPoolExecutor
from sklearn.datasets import load_digits, make_classification

from benchmarks.timing import print_table, seconds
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
    ("Thyroid", Recipe(max_epochs=3), 100_000),
    ("Thyroid", Recipe(hidden=0, max_epochs=200), 250),
    ("Thyroid", Recipe(hidden=9, max_epochs=500), 200),
    ("Thyroid", Recipe(hidden=64, max_epochs=50), 100),
    ("Thyroid", Recipe(hidden=64, max_epochs=100), 1),
    ("Thyroid", Recipe(hidden=(8, 4), max_epochs=300), 200),
    ("digits", Recipe(hidden=16, learning_rate=0.1, max_epochs=200), 200),
    ("XOR", Recipe(hidden=2, target=1, learning_rate=0.5, folds=1), 1000),
    ("XOR", Recipe(hidden=2, target=1, learning_rate=0.5, folds=1), 100_000),
    ("100,000 rows", Recipe(max_epochs=20), 100),
]
SCALING = [PAPER, ("Thyroid", Recipe(max_epochs=300), 1000), CASES[3], CASES[-2]]
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


def experiment(data, recipe, runs, jobs):
    """Return the seconds that an experiment takes, and the epochs that its runs needed."""
    dataset, samples = DATA[data](), []

    def run(recipe, runs):
        with tempfile.TemporaryDirectory() as os.environ["REROLL_CACHE"]:
            samples.append(sample_runs(dataset, recipe, runs, workers=Workers(jobs)))

    for few in 1, 5, 64:  # Compile every width.
        run(replace(recipe, max_epochs=1), few)
    time = seconds(lambda: run(recipe, runs), repeats=3 if runs <= 10 else 1)
    return time, samples[-1].times.sum()


def compare(data, recipe, runs):
    """Return a row of ratios on one core."""
    if hasattr(os, "sched_setaffinity"):  # Before JAX starts its threads.
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    from benchmarks.peers import PEERS

    time, epochs = experiment(data, recipe, runs, jobs=1)
    trainer = Trainer(DATA[data](), recipe)
    training, sizes = trainer.patterns.folds != 0, trainer.rule.sizes.tolist()
    inputs, labels = trainer.patterns.inputs[training, 1:].copy(), trainer.patterns.labels[training]
    row = {
        "Data": data,
        "Network": "-".join(map(str, sizes)),
        "Runs": f"{runs:,}",
        "Cap": f"{recipe.max_epochs:,}",
        "Seconds": f"{time:.2f}",
        "ns per pattern": f"{1e9 * time / epochs / len(inputs):.1f}",
    }
    for name, peer in PEERS.items():
        each = peer(inputs, labels, sizes, runs)
        row[name] = f"{each * epochs / time:,.1f}x" if each else "not installed"
    return row


def two_cores(data, recipe, runs):
    one, two = (experiment(data, recipe, runs, jobs)[0] for jobs in (1, 2))
    return {
        "Data": data,
        "Runs": f"{runs:,}",
        "Cap": f"{recipe.max_epochs:,}",
        "Seconds on two cores": f"{two:.1f}",
        "Gain": f"{one / two:.2f}x",
    }


def in_new_process(cases, environment=None):
    with ProcessPoolExecutor(1, env=environment) as process:
        return [process.submit(compare, *case).result() for case in cases]


def main():
    print_table("Training: each peer's time over ours, on one core", in_new_process(CASES))
    print_table("Training with AVX2 only", in_new_process([PAPER], AVX2))
    print_table("Two cores against one", [two_cores(*case) for case in SCALING])


if __name__ == "__main__":
    main()
