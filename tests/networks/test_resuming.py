"""Work that is stopped at any moment goes on from where it was, and ends with the same result."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from reroll.data import Dataset
from reroll.networks import (
    Recipe,
    Trainer,
    experiments,
    learn_restarts,
    restart_runs,
    sample_runs,
    sweep,
    train_runs,
)
from reroll.networks.workers import Pool

XOR = Dataset.from_arrays("XOR", [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
RECIPE = Recipe(hidden=2, target=1, learning_rate=1, max_epochs=300, folds=1)


@pytest.fixture(scope="module")
def policy():
    return learn_restarts(XOR, RECIPE, 100)


def sample(strategy):
    return restart_runs(XOR, RECIPE, strategy, 40, budget=400).epochs.tolist()


WORK = {
    "plain": lambda _: sample("none"),
    "luby": lambda _: sample("luby:20"),
    "poisson": lambda _: sample("poisson:60"),
    "policy": sample,
    "learn": lambda _: learn_restarts(XOR, RECIPE, 40).to_json(),
    "sweep": lambda _: sweep(
        XOR, {"hidden": [2, 3], "init_scale": [1, 2]}, 9, base=RECIPE
    ).to_csv(),
}


@pytest.fixture
def epochs(monkeypatch):
    """Make each task a few dozen epochs long, and count the epochs that are really trained."""
    counts, train_a_round = [], Trainer.train_a_round

    def counted(self, networks, until):
        before = networks["epochs"].copy()
        worked = train_a_round(self, networks, np.minimum(until, before + 37))
        counts.append((networks["epochs"] - before).sum())
        return worked

    monkeypatch.setattr(Trainer, "train_a_round", counted)
    monkeypatch.setattr(experiments, "TASK_SECONDS", 0)
    return counts


@pytest.mark.parametrize("name", WORK)
def test_many_stops_cost_nothing_and_change_nothing(name, policy, epochs, tmp_path, monkeypatch):
    monkeypatch.setenv("REROLL_CACHE", str(tmp_path / "unbroken"))
    monkeypatch.setenv("REROLL_JOBS", "1")  # Attempts made ahead depend on the number of cores.
    expected, unbroken = WORK[name](policy), sum(epochs)
    epochs.clear()

    monkeypatch.setenv("REROLL_CACHE", str(tmp_path / "broken"))
    results, calls = Pool.results, itertools.count(1)

    def interrupted(self):
        if next(calls) % 3 == 0:  # A task is in progress.
            raise KeyboardInterrupt
        return results(self)

    monkeypatch.setattr(Pool, "results", interrupted)
    for stops in range(1000):  # noqa: B007
        try:
            found = WORK[name](policy)
            break
        except KeyboardInterrupt:
            continue
    assert stops >= 2
    assert found == expected
    assert sum(epochs) <= 1.02 * unbroken


@pytest.mark.parametrize("name", ["plain", "policy", "learn"])
def test_a_measurement_that_is_cut_short_changes_nothing(name, policy, tmp_path, monkeypatch):
    expected = WORK[name](policy)
    monkeypatch.setenv("REROLL_CACHE", str(tmp_path))
    measure, calls = Trainer.measure, itertools.count()

    def sometimes(self, networks):
        if next(calls) % 2 == 0:
            raise KeyboardInterrupt
        return measure(self, networks)

    monkeypatch.setattr(Trainer, "measure", sometimes)
    assert WORK[name](policy) == expected


def test_a_lower_cap_keeps_the_networks_that_have_come_further(epochs, tmp_path, monkeypatch):
    monkeypatch.setenv("REROLL_CACHE", str(tmp_path))
    hopeless = replace(RECIPE, hidden=0)
    for cap, new_epochs in (100, 100), (50, 50), (20, 20), (60, 10), (110, 10):
        epochs.clear()
        recipe = replace(hopeless, max_epochs=cap)
        assert train_runs(XOR, recipe, 3).epochs.tolist() == [cap] * 3
        assert sum(epochs) == 3 * new_epochs


def test_the_times_under_a_lower_cap_need_no_training(epochs, tmp_path, monkeypatch):
    monkeypatch.setenv("REROLL_CACHE", str(tmp_path / "high"))
    cap = int(np.median(sample_runs(XOR, RECIPE, 41).times))  # One run ends exactly there.
    lower = replace(RECIPE, max_epochs=cap)
    epochs.clear()
    cut = sample_runs(XOR, lower, 41)
    assert not epochs
    accuracies = train_runs(XOR, lower, 41).training_accuracy

    monkeypatch.setenv("REROLL_CACHE", str(tmp_path / "low"))
    fresh = train_runs(XOR, lower, 41)
    assert 0 < cut.censored < 41
    np.testing.assert_equal([cut.times, cut.finished], [fresh.epochs, fresh.finished])
    np.testing.assert_equal(accuracies, fresh.training_accuracy)
