import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from reroll.data import Dataset
from reroll.errors import InputError
from reroll.networks import Recipe, RestartMLPClassifier, learn_restarts, restart_runs

X, Y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array(["same", "odd", "odd", "same"])
XOR = {"hidden": 2, "target": 1, "learning_rate": 1}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([RestartMLPClassifier(budget=2000)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("strategy", ["fixed:15", "luby", "walsh:2", [5, 10, 40]])
def test_a_fit_is_one_restarted_run(strategy):
    model = RestartMLPClassifier(**XOR, strategy=strategy, random_state=3).fit(X, Y)
    run = restart_runs(Dataset.from_arrays("", X, Y), Recipe(**XOR, folds=1), strategy, 1, seed=3)
    assert model.total_epochs_ == run.times.times[0] == sum(a.epochs for a in model.attempts_)
    assert [a.finished for a in model.attempts_] == [False] * (len(model.attempts_) - 1) + [True]
    assert (model.predict(X) == Y).all()


@pytest.mark.parametrize("strategy", ["luby:7", "none"])
def test_an_unreachable_target_warns_and_keeps_the_best(strategy):
    inputs, labels = load_iris(return_X_y=True)
    model = RestartMLPClassifier(1, target=1, strategy=strategy, budget=100, random_state=0)
    with pytest.warns(ConvergenceWarning, match="in 100 epochs"):
        model.fit(inputs, labels)
    assert (model.total_epochs_, model.finished_) == (100, False)
    best = max(attempt.accuracy for attempt in model.attempts_)
    assert model.score(inputs, labels) == model.training_accuracy_ == best


def test_a_policy_file_is_a_strategy(tmp_path):
    policy = learn_restarts(Dataset.from_arrays("XOR", X, Y), Recipe(**XOR, folds=1), 200)
    policy.save(tmp_path / "policy.json")
    model = RestartMLPClassifier(**XOR, strategy=tmp_path / "policy.json", random_state=0)
    assert model.fit(X, Y).score(X, Y) == 1
    with pytest.raises(InputError, match="hidden=2, not 4"):
        model.set_params(hidden=4).fit(X, Y)


def test_diverged_weights_are_not_kept():
    model = RestartMLPClassifier(learning_rate=1e30, loss="cross-entropy", budget=20)
    with pytest.raises(InputError, match="lower learning_rate"):
        model.fit(X, Y)


def test_grid_search_over_architectures():
    grid = {"hidden": [0, (6, 5)], "activation": ["tanh", "relu"]}
    model = RestartMLPClassifier(target=0.85, init="glorot", random_state=0)
    search = GridSearchCV(model, grid, cv=2).fit(*load_iris(return_X_y=True))
    assert search.cv_results_["mean_test_score"].min() > 0.7
