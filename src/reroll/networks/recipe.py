"""Everything that decides how a network is trained, apart from the data and the seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reroll.errors import InputError
from reroll.parameters.training import RECIPE
from reroll.words import counted, listed

MOST_LAYERS = 100  # Each adds to the time that it takes to compile the trainer.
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
    scaling
        Each input is given mean 0 and deviation 1 (``"standard"``), is scaled to run from 0 to 1
        (``"minmax"``), or is left as it is (``"none"``).
    order
        The patterns come in one ``"fixed"`` random order, or are ``"shuffled"`` for every epoch.
        Either way all runs see the same orders, so runs differ only in their initial weights.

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
    scaling: str = _DEFAULT["scaling"]
    order: str = _DEFAULT["order"]

    def __post_init__(self) -> None:
        for parameter in RECIPE:
            value = parameter.check(getattr(self, parameter.name))
            value = tuple(value) if isinstance(value, list) else value
            object.__setattr__(self, parameter.name, value)
        if len(self.layers) > MOST_LAYERS:
            raise InputError(
                f"hidden lists {len(self.layers):,} layers; the limit is {MOST_LAYERS}"
            )
        if 0 in self.layers:
            raise InputError(f"hidden={list(self.layers)} has a layer with no units")

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Recipe":
        """Pick the recipe out of a larger set of names, such as a build's parameters."""
        return cls(**{name: values[name] for name in _DEFAULT if name in values})

    @property
    def layers(self) -> tuple[int, ...]:
        """The number of units in each hidden layer."""
        return tuple(np.atleast_1d(self.hidden).tolist()) if self.hidden else ()

    @property
    def lane_group(self) -> tuple:
        """What recipes must have in common for their networks to train side by side."""
        own = "target", "max_epochs", "learning_rate", "init_scale", "init", "loss"
        return tuple(value for name, value in vars(self).items() if name not in own)

    def _repr_markdown_(self) -> str:
        units = f"{listed([str(n) for n in self.layers])} {self.activation}" if self.layers else ""
        network = {
            0: "no hidden layer",
            1: f"one hidden layer of {units} unit" + "s" * (self.hidden != 1),
        }.get(len(self.layers), f"hidden layers of {units} units")
        inputs = {"standard": "standardised", "minmax": "scaled from 0 to 1", "none": "not scaled"}
        start = "Glorot's range" if self.init == "glorot" else f"±{self.init_scale:g}"
        loss = "squared error" if self.loss == "squared" else self.loss
        order = "in a fixed order" if self.order == "fixed" else "in a new order every epoch"
        momentum = f"momentum {self.momentum:g}" if self.momentum else "no momentum"
        share = f"{self.folds - 1} of {self.folds} folds" if self.folds > 1 else "all"
        return (
            f"The network has {network}, and its inputs are {inputs[self.scaling]}. Its weights "
            f"start at random within {start}. It trains on {share} of the data, one pattern at a "
            f"time {order}, to lower the {loss}, with a learning rate of {self.learning_rate:g} "
            f"and {momentum}. A run has finished at {100 * self.target:g}% training accuracy, and "
            f"is stopped at a cap of {counted(self.max_epochs, 'epoch')}."
        )
