"""A scikit-learn classifier that trains to a target accuracy, with restarts."""

import warnings
from collections.abc import Sequence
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
from reroll.networks.curves import check_policy
from reroll.networks.kernel import DIVERGED, FINISHED
from reroll.networks.recipe import Recipe
from reroll.networks.restarting import Restarter, as_strategy
from reroll.networks.signals import activate, split_layers, weighted_sums
from reroll.networks.trainer import Trainer
from reroll.networks.workers import OneCore
from reroll.policies import Policy


class FitAttempt(NamedTuple):
    """One attempt of a fit: the epochs allowed and used, and how it ended."""

    cutoff: int
    epochs: int
    accuracy: float
    finished: bool


class RestartMLPClassifier(ClassifierMixin, BaseEstimator):
    """A multilayer perceptron that starts again from new weights until it meets a target.

    It standardises its inputs and trains on every row, one pattern at a time.

    Parameters
    ----------
    hidden, target, max_epochs, learning_rate, init_scale, init, activation, loss, momentum
        As in `Recipe`. ``max_epochs`` caps each attempt.
    strategy
        A `Schedule`, its name or a list of cutoffs; a `Policy` or its file. The default, Luby's
        schedule in units of 200 epochs, needs no sample of earlier runs.
    budget
        The total epochs after which the fit warns and keeps the most accurate of its attempts.
        By default ten times ``max_epochs``.
    random_state
        The seed of the initial weights.

    Attributes
    ----------
    finished_, training_accuracy_
        Whether the target was met, and the accuracy of the network that was kept.
    total_epochs_
        The epochs of all attempts, the abandoned ones included.
    attempts_
        The ``cutoff``, ``epochs``, ``accuracy`` and ``finished`` of each attempt.
    layers_
        For each layer, an array with a row for each unit: its bias, and then its weights.
    centre_, scale_
        What standardises the inputs.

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
        hidden: int | Sequence[int] = Recipe.hidden,
        *,
        target: float = Recipe.target,
        strategy: Any = "luby:200",
        budget: int | None = None,
        max_epochs: int = Recipe.max_epochs,
        learning_rate: float = Recipe.learning_rate,
        init_scale: float = Recipe.init_scale,
        init: str = Recipe.init,
        activation: str = Recipe.activation,
        loss: str = Recipe.loss,
        momentum: float = Recipe.momentum,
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
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Make attempts until one meets the target or the budget is spent."""
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        dataset, strategy = Dataset.from_arrays("X", X, y), as_strategy(self.strategy)
        recipe = Recipe.from_mapping(self.get_params(deep=False) | {"folds": 1})
        if isinstance(strategy, Policy):
            check_policy(strategy, dataset, recipe, same_rows=False)
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        trainer = Trainer(dataset, recipe, OneCore())
        restarter = Restarter(trainer, strategy, budget=self.budget, seed=seed)

        attempts, best, most_accurate = [], None, -1.0
        for batch in restarter.attempts(np.array([0])):
            for network, accuracy in zip(
                batch, trainer.measure(batch).training_accuracy, strict=True
            ):
                cutoff, epochs, status = network[["cutoff", "epochs", "status"]].item()
                attempts.append(FitAttempt(cutoff, epochs, float(accuracy), status == FINISHED))
                if status == FINISHED or (status != DIVERGED and accuracy > most_accurate):
                    best, most_accurate = network["state"][: trainer.weight_count], float(accuracy)
        if best is None:
            raise InputError("the weights diverged in every attempt: lower learning_rate")

        self.classes_, self.attempts_ = np.unique(y), attempts
        self.finished_, self.training_accuracy_ = attempts[-1].finished, most_accurate
        self.total_epochs_ = sum(attempt.epochs for attempt in attempts)
        self.centre_, self.scale_, self._recipe = trainer.centre, trainer.scale, recipe
        self.layers_ = [w[0].astype(float) for w in split_layers(best[None], trainer.rule.sizes)]
        if not self.finished_:
            warnings.warn(
                f"No attempt reached a training accuracy of {recipe.target:.2%} in "
                f"{self.total_epochs_:,} epochs, so the best ({most_accurate:.2%}) was kept. "
                "Try more hidden units, a lower target or a larger budget.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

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
