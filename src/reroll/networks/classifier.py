"""A scikit-learn classifier that trains to a target accuracy, with restarts."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from reroll.data.datasets import Dataset
from reroll.errors import InputError
from reroll.networks.backprop import TOO_MANY
from reroll.networks.curves import check_policy
from reroll.networks.kernel import DIVERGED, FINISHED, TRAINING
from reroll.networks.recipe import Recipe
from reroll.networks.restarting import RestartedRuns, as_strategy
from reroll.networks.signals import activate, split_layers, weighted_sums
from reroll.networks.trainer import Trainer
from reroll.networks.workers import OneCore, Workers, stop_flag
from reroll.policies import Policy
from reroll.restarts import Luby

# The default schedule's unit is the longer of these. Fewer rows need more epochs.
UNIT_EPOCHS, UNIT_UPDATES = 30, 600


class FitAttempt(NamedTuple):
    """One attempt of a fit: the epochs allowed and used, and how it ended."""

    cutoff: int
    epochs: int
    accuracy: float
    finished: bool


class RestartMLPClassifier(ClassifierMixin, BaseEstimator):
    """A multilayer perceptron that starts again from new weights until it meets a target.

    It trains on every row, one pattern at a time. Its defaults are not those of `Recipe`, which
    were chosen to give long runs.

    Parameters
    ----------
    target
        The training accuracy at which to stop. If always answering the largest class would meet
        it, it is raised to halfway between that class's share and 1. By default the fit aims at
        every row, and warns only if it learns nothing. A network that gets them all right at once
        is then still trained for one unit of the default strategy, which makes it more accurate.
    strategy
        A `Schedule`, its name or a list of cutoffs; a `Policy` or its file. The default is Luby's
        schedule, whose unit is 30 epochs or 600 updates, whichever is more.
    budget
        The total epochs after which the fit keeps the most accurate of its attempts. By default
        four units of the default strategy, and with any other ten times ``max_epochs``.
    hidden, max_epochs, learning_rate, init_scale, init, activation, loss, momentum, scaling, order
        As in `Recipe`. ``max_epochs`` caps each attempt.
    random_state
        The seed of the initial weights.

    Attributes
    ----------
    target_, finished_, training_accuracy_
        The target in use, whether it was met, and the accuracy of the network that was kept.
    total_epochs_
        The epochs of all attempts, the abandoned ones included.
    attempts_
        The ``cutoff``, ``epochs``, ``accuracy`` and ``finished`` of each attempt.
    layers_
        For each layer, an array with a row for each unit: its bias, and then its weights.
    centre_, scale_
        What is taken from each input, and what it is then divided by.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = RestartMLPClassifier(random_state=0).fit(X, y)
    >>> model.finished_, model.score(X, y) >= 0.98
    (True, True)
    """

    def __init__(
        self,
        hidden: int | Sequence[int] = 64,
        *,
        target: float | None = None,
        strategy: Any = None,
        budget: int | None = None,
        max_epochs: int = 1000,
        learning_rate: float = 0.01,
        init_scale: float = Recipe.init_scale,
        init: str = "glorot",
        activation: str = "relu",
        loss: str = "cross-entropy",
        momentum: float = Recipe.momentum,
        scaling: str = Recipe.scaling,
        order: str = Recipe.order,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hidden = hidden
        self.target = target
        self.strategy = strategy
        self.budget = budget
        self.max_epochs = max_epochs
        self.learning_rate = learning_rate
        self.init_scale = init_scale
        self.init = init
        self.activation = activation
        self.loss = loss
        self.momentum = momentum
        self.scaling = scaling
        self.order = order
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Make attempts until one meets the target or the budget is spent."""
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        dataset = Dataset.from_arrays("X", X, y)
        unit = max(UNIT_EPOCHS, UNIT_UPDATES // len(dataset.labels))
        experiment = self._experiment(dataset, unit)
        trainer, task = experiment.trainer, (experiment, unit if self.target is None else 0)
        # On a thread, so that Ctrl-C need not wait for the end of a long epoch.
        ((attempts, weights, accuracy),) = Workers.map(OneCore(), _make_attempts, [task])
        if weights is None:
            raise InputError("the weights diverged in every attempt: lower learning_rate")

        self.classes_, self.attempts_ = np.unique(y), attempts
        self.target_, self.finished_ = trainer.recipe.target, attempts[-1].finished
        self.training_accuracy_ = accuracy
        self.total_epochs_ = sum(attempt.epochs for attempt in attempts)
        self.centre_, self.scale_, self._recipe = trainer.centre, trainer.scale, trainer.recipe
        self.layers_ = [w[0].astype(float) for w in split_layers(weights, trainer.sizes)]
        if accuracy <= dataset.largest_class_share:
            problem = "No attempt did better than always answering the largest class"
        elif self.target is not None and not self.finished_:
            problem = f"No attempt reached a training accuracy of {self.target_:.2%}"
        else:
            return self
        warnings.warn(
            f"{problem} in {self.total_epochs_:,} epochs, so the best ({accuracy:.2%}) was kept. "
            "A larger budget, more hidden units or another learning_rate may help.",
            ConvergenceWarning,
            stacklevel=2,
        )
        return self

    def _experiment(self, dataset: Dataset, unit: int) -> RestartedRuns:
        """Settle what the parameters leave open for these data."""
        settled = {"folds": 1, "target": 1 if self.target is None else self.target}
        recipe = Recipe.from_mapping(self.get_params(deep=False) | settled)
        strategy, budget = self.strategy, self.budget
        if strategy is None:
            unit = min(unit, recipe.max_epochs)
            strategy, budget = Luby(unit), 4 * unit if budget is None else budget
        strategy = as_strategy(strategy)
        if isinstance(strategy, Policy):
            check_policy(strategy, dataset, recipe, same_rows=False)
        if recipe.target <= dataset.largest_class_share:
            recipe = replace(recipe, target=(1 + dataset.largest_class_share) / 2)
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        return RestartedRuns(dataset, recipe, seed, strategy, budget)

    def predict(self, X: ArrayLike) -> NDArray:
        """Return the class with the largest output."""
        winners = self._output_sums(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> NDArray:
        """Return the logistic outputs, scaled to sum to 1. They are not calibrated."""
        return softmax(log_expit(self._output_sums(X)), axis=1)

    def _output_sums(self, X: ArrayLike) -> NDArray:
        check_is_fitted(self, "layers_")
        rows = validate_data(self, X, dtype=float, reset=False)
        result = np.empty((len(rows), len(self.classes_)))
        for batch in gen_batches(len(rows), 4096):
            sums = weighted_sums(self.layers_[0], ((rows[batch] - self.centre_) / self.scale_).T)
            for layer in self.layers_[1:]:
                sums = weighted_sums(layer, activate(sums, self._recipe.activation))
            result[batch] = sums.T
        return result


def _make_attempts(
    experiment: RestartedRuns, least_epochs: int
) -> tuple[list[FitAttempt], NDArray | None, float]:
    """Return a run's attempts, and the weights and accuracy of the best that did not diverge."""
    trainer, attempts, best, most_accurate = experiment.trainer, [], None, -1.0
    for batch in experiment.attempts(np.array([0])):
        if stop_flag()[0]:
            break
        if len(batch) and batch["status"][-1] == FINISHED:
            _train_on(trainer, batch[-1:], least_epochs, experiment.most_epochs)
        accuracies = trainer.measure(batch).training_accuracy.tolist() if len(batch) else []
        for network, accuracy in zip(batch, accuracies, strict=True):
            cutoff, epochs, status = network[["cutoff", "epochs", "status"]].item()
            attempts.append(FitAttempt(cutoff, epochs, accuracy, status == FINISHED))
            if status == FINISHED or (status != DIVERGED and accuracy > most_accurate):
                best, most_accurate = network["state"][None, : trainer.weight_count], accuracy
    return attempts, best, most_accurate


def _train_on(trainer: Trainer, attempt: NDArray, epochs: int, budget: int) -> None:
    """Train a finished attempt up to ``epochs``, unless it would then miss its target."""
    last = attempt["epochs"] + budget - attempt["total"]
    until = np.minimum(attempt["cutoff"], last).clip(max=epochs)
    longer = attempt.copy()
    longer["status"], longer["settings"][:, TOO_MANY] = TRAINING, 0  # No accuracy ends it now.
    trainer.train(longer, until - 1)
    longer["settings"] = attempt["settings"]
    trainer.train(longer, until)
    if longer["status"] == FINISHED:
        attempt[:] = longer
