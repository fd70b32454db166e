import itertools
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine

from reroll.data import Dataset
from reroll.errors import InputError
from reroll.networks import (
    Recipe,
    Trainer,
    Workers,
    experiments,
    learn_restarts,
    record_curves,
    restart_runs,
    restarting,
    sample_runs,
    scheduling,
)
from reroll.networks.curves import RECORDED
from reroll.networks.kernel import FINISHED, TRAINING
from reroll.networks.signals import Observer, split_layers
from reroll.policies import Policy, time_per_success
from reroll.restarts import Fixed, expected_time, parse_schedule

XOR = Dataset.from_arrays("XOR", [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
RECIPE = Recipe(hidden=2, target=1, learning_rate=1, folds=1, max_epochs=600)
WINE = Dataset.from_arrays("Wine", *load_wine(return_X_y=True))


@pytest.fixture(scope="module")
def policy():
    return learn_restarts(XOR, RECIPE, 600, seed=0)


def one_at_a_time(strategy, run, budget, seed):
    """Restart as a person would: one network, one epoch after another."""
    trainer, total = Trainer(XOR, RECIPE), 0
    watching = isinstance(strategy, Policy)
    observe, schedule = (
        Observer(trainer, ["units"]),
        Fixed(strategy.cutoff) if watching else strategy,
    )
    cutoffs = schedule.rounded().capped(600).stream(np.random.default_rng([run, seed]))
    for attempt in itertools.count():
        network, previous = trainer.start([run], seed=seed, attempt=attempt), None
        cutoff = min(next(cutoffs), budget - total)
        for stop in [*(strategy.checkpoints if watching else []), cutoff]:
            trainer.train(network, min(stop, cutoff))
            if network["status"][0] != TRAINING or stop >= cutoff:
                break
            signals = observe(network)
            if not strategy.keeps(stop, signals, previous)[0]:
                break
            previous = signals
        total += int(network["epochs"][0])
        if network["status"][0] == FINISHED or total == budget:
            return total, network["status"][0] == FINISHED


def pairs(runs):
    return list(zip(runs.epochs.tolist(), runs.finished.tolist(), strict=True))


@pytest.mark.parametrize("budget", [45, 3000])
@pytest.mark.parametrize("name", ["fixed:30", "luby:4", "walsh:2.5", "poisson:40", "policy"])
def test_totals_are_those_of_one_attempt_after_another(policy, name, budget):
    strategy = policy if name == "policy" else parse_schedule(name)
    expected = [one_at_a_time(strategy, run, budget, seed=5) for run in range(12)]
    # One run makes attempts ahead in its idle lanes; the others share the lanes.
    for runs in 1, 3, 12:
        found = restart_runs(XOR, RECIPE, strategy, runs, budget=budget, seed=5)
        assert pairs(found) == expected[:runs]


def test_schedules_that_share_lanes_keep_their_own_totals():
    names = {"luby:4": 5, "walsh:2.5": 12, "poisson:40": 1, "luby:4.0": 7}  # One comes twice.
    plans = [(parse_schedule(name), runs) for name, runs in names.items()]
    found = restarting.restart_together(XOR, RECIPE, plans, budget=900, seed=6)
    for (schedule, runs), jobs in zip(plans, found, strict=True):
        assert pairs(jobs) == [one_at_a_time(schedule, run, 900, seed=6) for run in range(runs)]


def test_workers_steps_and_company_change_nothing(policy, tmp_path, monkeypatch):
    monkeypatch.setenv("REROLL_CACHE", str(tmp_path / "a"))
    together = restart_runs(XOR, RECIPE, policy, 300, workers=Workers(2))
    monkeypatch.setenv("REROLL_CACHE", str(tmp_path / "b"))
    monkeypatch.setattr(restarting, "STEP_SECONDS", 0)
    monkeypatch.setattr(experiments, "TASK_SECONDS", 0)
    monkeypatch.setattr(scheduling, "TASK_RUNS", 5)
    assert pairs(restart_runs(XOR, RECIPE, policy, 40, workers=Workers(1))) == pairs(together)[:40]


def test_a_function_of_the_users_is_never_served_from_the_cache():
    cutoff = [20]
    schedule = lambda _: cutoff[0]  # noqa: E731
    for cutoff[0] in 20, 200:
        fixed = restart_runs(XOR, RECIPE, Fixed(cutoff[0]), 20)
        assert pairs(restart_runs(XOR, RECIPE, schedule, 20)) == pairs(fixed)


def test_no_restarts_is_the_plain_sample():
    plain = sample_runs(XOR, RECIPE, 50)
    assert (restart_runs(XOR, RECIPE, "none", 50).epochs == plain.times).all()
    short = restart_runs(XOR, RECIPE, "none", 50, budget=30).times
    assert (short.times == np.minimum(plain.times, 30)).all()


@pytest.mark.parametrize("name", ["fixed:60", "luby:8", "walsh:8", "doubling:0.3", "poisson:80"])
def test_live_restarts_agree_with_the_exact_prediction(name):
    sample = sample_runs(XOR, RECIPE, 40_000, seed=100)
    predicted = expected_time(sample, parse_schedule(name).rounded(), past_cap="restart")
    live = restart_runs(XOR, RECIPE, name, 1500, budget=10**6, seed=101).epochs
    assert abs(live.mean() - predicted) < 4 * live.std() / len(live) ** 0.5


def test_the_policy_beats_the_fixed_cutoff_as_it_says(policy):
    live = time_per_success(restart_runs(XOR, RECIPE, policy, 1000, seed=7).times)
    assert live < 0.75 * policy.fixed_time
    assert live == pytest.approx(policy.expected_time, rel=0.25)


def test_diverged_attempts_never_count_as_finished():
    wild = replace(RECIPE, learning_rate=1e20, activation="relu")
    assert pairs(restart_runs(XOR, wild, "fixed:10", 2, budget=50)) == [(50, False)] * 2


def test_a_policy_is_refused_on_other_training(policy):
    with pytest.raises(InputError, match=r"hidden=2, not 3; learning_rate=1\.0, not 0\.5"):
        restart_runs(XOR, replace(RECIPE, hidden=3, learning_rate=0.5), policy, 1)
    with pytest.raises(InputError, match="other data"):
        restart_runs(replace(XOR, inputs=XOR.inputs**2 + 1), RECIPE, policy, 1)
    with pytest.raises(InputError, match="does not say"):
        restart_runs(XOR, RECIPE, replace(policy, context={}), 1)


def test_nothing_is_learned_when_no_run_finishes():
    with pytest.raises(InputError, match="0 of 20 trial runs finished"):
        learn_restarts(XOR, replace(RECIPE, hidden=0), 20)


def test_recording_disturbs_no_run_and_uses_starts_of_its_own():
    curves, trainer = record_curves(XOR, RECIPE, 40, horizon=100, seed=3), Trainer(XOR, RECIPE)
    networks = trainer.start(range(40), seed=3, attempt=RECORDED)
    trainer.train(networks, 100)
    assert (curves.times == networks["epochs"]).all()
    assert (curves.finished == (networks["status"] == FINISHED)).all()
    assert (np.isfinite(curves.signals[:, :, 0, 0]) == curves.running).all()
    assert (curves.times != sample_runs(XOR, RECIPE, 40, seed=3).times.clip(max=100)).any()


@pytest.mark.parametrize("hidden", [0, 3, 40, (5, 4)])
@pytest.mark.parametrize("activation", ["logistic", "tanh", "relu"])
def test_unit_signals_match_a_plain_forward_pass(hidden, activation):
    trainer = Trainer(WINE, Recipe(hidden=hidden, activation=activation, folds=1, init_scale=0.5))
    observe, networks = Observer(trainer), trainer.start(range(3), seed=0)
    signals = dict(zip(observe.names, observe(networks)[2, 0], strict=True))
    logistic = lambda z: 1 / (1 + np.exp(-z))  # noqa: E731
    function = {"logistic": logistic, "tanh": np.tanh, "relu": lambda z: z.clip(0)}[activation]
    x, sums = ((WINE.inputs - trainer.centre) / trainer.scale)[WINE.labels == 1], []
    for layer in split_layers(trainer.weights(networks), trainer.sizes):
        sums.append(x @ layer[2, :, 1:].T + layer[2, :, 0])
        x = function(sums[-1])
    assert signals["units: sum 1"] == pytest.approx(sums[0][:, 0].mean(), abs=1e-4)
    assert signals["units: own output 1"] == pytest.approx(sums[-1][:, 1].mean(), abs=1e-4)
    assert signals["classes: recall 1"] == pytest.approx(np.mean(sums[-1].argmax(axis=1) == 1))
    if hidden:
        response = function(sums[0][:, 0]).mean() - 0.5 * (activation == "logistic")
        assert signals["units: response 1"] == pytest.approx(response, abs=1e-4)


def test_an_equivalent_network_gets_the_same_score(policy):
    trainer = Trainer(XOR, RECIPE)
    networks = trainer.start([0, 0], seed=0)
    first, second = (layer[1] for layer in split_layers(networks["state"], trainer.sizes))
    second[:, 0] += second[:, 1]
    first[0], second[:, 1] = -first[0], -second[:, 1]
    first[:], second[:, 1:] = first[::-1].copy(), second[:, :0:-1].copy()
    assert (networks["state"][0] != networks["state"][1]).any()
    signals = Observer(trainer, ["units"])(networks)
    original, mirrored = policy.score(0, signals, signals)
    assert mirrored == pytest.approx(original, abs=1e-4)


def test_a_policy_learned_with_a_numpy_seed_can_be_saved(tmp_path):
    learn_restarts(XOR, RECIPE, 40, seed=np.int64(3)).save(tmp_path / "policy.json")
    assert Policy.load(tmp_path / "policy.json").context["seed"] == 3
