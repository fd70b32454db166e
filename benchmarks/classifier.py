"""Time RestartMLPClassifier against scikit-learn's MLPClassifier, to 98% on Thyroid, on one core.

MLPClassifier cannot stop at an accuracy, so it is given foresight: only the iterations that it
turns out to need are timed, and none of the accuracy checks. A seed that misses the target is
charged its whole allowance, as an abandoned attempt is on our side.
"""

import warnings
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.timing import print_table, seconds
from reroll.data import thyroid
from reroll.networks import RestartMLPClassifier

TARGET, SEEDS = 0.98, range(5)
DATA = thyroid()
X, Y = scale(DATA.inputs), DATA.labels

OURS = {
    "64 ReLU units (defaults)": {},
    "3 tanh units": {"hidden": 3, "activation": "tanh"},
    "32 ReLU units, rate 0.02": {"hidden": 32, "learning_rate": 0.02},
}
PEERS = {
    "16 ReLU units, Adam, rate 0.03": ((16,), "relu", "adam", 0.03),
    "16 ReLU units, SGD, rate 0.3": ((16,), "relu", "sgd", 0.3),
    "3 logistic units, L-BFGS": ((3,), "logistic", "lbfgs", 0.001),
    "3 tanh units, L-BFGS": ((3,), "tanh", "lbfgs", 0.001),
    "3 ReLU units, L-BFGS": ((3,), "relu", "lbfgs", 0.001),
    "3 tanh units, Adam, rate 0.03": ((3,), "tanh", "adam", 0.03),
    "3 tanh units, SGD, rate 0.3": ((3,), "tanh", "sgd", 0.3),
    "100 ReLU units, Adam (defaults)": ((100,), "relu", "adam", 0.001),
}


def ours(settings: dict, seed: int) -> tuple[float, bool]:
    model = RestartMLPClassifier(target=TARGET, random_state=seed, **settings)
    return seconds(partial(model.fit, X, Y), repeats=1), model.finished_


def peer(settings: tuple, seed: int) -> tuple[float, bool]:
    """Fit with more and more iterations, and time the first fit that meets the target."""
    units, activation, solver, rate = settings
    model = MLPClassifier(
        units, activation, solver=solver, learning_rate_init=rate, tol=0, random_state=seed
    )
    if solver != "lbfgs":  # Count the epochs one by one, and then time them in one call.
        counting = clone(model).set_params(random_state=np.random.RandomState(seed))
        epochs, finished = 0, False
        while epochs < 60 and not finished:
            finished = counting.partial_fit(X, Y, classes=[0, 1, 2]).score(X, Y) >= TARGET
            epochs += 1
        model.set_params(max_iter=epochs, n_iter_no_change=epochs)
        return seconds(partial(model.fit, X, Y), repeats=1), finished
    for iterations in np.geomspace(15, 200, 11).astype(int).tolist():
        taken = seconds(partial(model.set_params(max_iter=iterations).fit, X, Y), repeats=1)
        if model.score(X, Y) >= TARGET:
            return taken, True
    return taken, False


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        for settings in OURS.values():
            for seed in range(5, 10):  # Compiles, on other seeds than those that are timed.
                ours(settings, seed)
        results = {f"Reroll, {n}": [ours(s, seed) for seed in SEEDS] for n, s in OURS.items()}
        results |= {
            f"MLPClassifier, {n}": [peer(s, seed) for seed in SEEDS] for n, s in PEERS.items()
        }
    totals = {name: np.sum(fits, axis=0) for name, fits in results.items()}
    each = {name: taken / done if done else np.inf for name, (taken, done) in totals.items()}
    best = min(taken for name, taken in each.items() if name.startswith("MLP"))
    rows = [
        {
            "Model": name,
            "Seeds that met the target": f"{totals[name][1]:.0f} of {len(SEEDS)}",
            "Seconds for each success": f"{taken:.3f}",
            "Speed over the best MLPClassifier": f"{best / taken:.2f}x",
        }
        for name, taken in each.items()
    ]
    print_table("One classifier to 98% training accuracy on Thyroid", rows)


if __name__ == "__main__":
    main()
