"""Everything that decides how a network is trained, apart from the data and the seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reroll.errors import InputError
from reroll.parameters.training import RECIPE

_DEFAULT = {parameter.name: parameter.default for parameter in RECIPE}


@dataclass(frozen=True)
class Recipe:
    """How to train a multilayer perceptron by gradient descent, one pattern at a time.

    Attributes
    ----------
    hidden
        Hidden units: 0 for no hidden layer, a sequence for several layers.
    target
        The training accuracy at which a run has finished.
    max_epochs
        The cap: a run that has not finished after this many epochs is stopped.
    learning_rate, momentum
        Each update is ``-learning_rate`` times the gradient, plus ``momentum`` times the last.
    init, init_scale
        Weights and biases start uniform in ``±init_scale``. With ``init="glorot"`` a layer's
        limit is ``sqrt(6 / (inputs + units))`` instead.
    activation
        ``"logistic"``, ``"tanh"`` or ``"relu"`` hidden units.
    loss
        Half the ``"squared"`` error, or the ``"cross-entropy"``, of one logistic output for
        each class against its 0/1 target.
    folds
        The patterns are dealt into this many folds, and a run trains on all but one.
        With ``folds=1`` it trains on every pattern.
    data_seed
        The seed of the pattern order and the folds.

    Examples
    --------
    >>> Recipe(hidden=[8, 4], activation="tanh").layers
    (8, 4)
    """

    hidden: int | Sequence[int] = _DEFAULT["hidden"]
    target: float = _DEFAULT["target"]
    max_epochs: int = _DEFAULT["max_epochs"]
    learning_rate: float = _DEFAULT["learning_rate"]
    init_scale: float = _DEFAULT["init_scale"]
    init: str = _DEFAULT["init"]
    activation: str = _DEFAULT["activation"]
    loss: str = _DEFAULT["loss"]
    momentum: float = _DEFAULT["momentum"]
    folds: int = _DEFAULT["folds"]
    data_seed: int = _DEFAULT["data_seed"]

    def __post_init__(self) -> None:
        for parameter in RECIPE:
            value = parameter.check(getattr(self, parameter.name))
            value = tuple(value) if isinstance(value, list) else value
            object.__setattr__(self, parameter.name, value)
        if 0 in self.layers:
            raise InputError(f"hidden={list(self.layers)} has a layer with no units")

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Recipe":
        """Pick the recipe out of a larger set of names, such as a notebook's ``globals()``."""
        return cls(**{name: values[name] for name in _DEFAULT if name in values})

    @property
    def layers(self) -> tuple[int, ...]:
        """The number of units in each hidden layer."""
        return tuple(np.atleast_1d(self.hidden).tolist()) if self.hidden else ()
