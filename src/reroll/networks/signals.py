"""What a policy may look at in a network that is still training."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from reroll.errors import InputError
from reroll.networks.trainer import Trainer

# Stored policies read signals by name, so a name must keep its meaning: add, never redefine.
GROUPS = "errors", "classes", "units"
PROBE_ROWS = 128  # Training patterns of each class on which the units are examined.
MOST_UNITS = 16  # Of a wider first layer, only this many units are described.
CHUNK_VALUES = 100_000  # Unit responses computed at once, few enough to stay in the cache.


class Observer:
    """Reads signals from a trainer's networks, as an array (networks, parts, signals).

    ``errors``
        The logarithm of the error, and the accuracy, on training and on held-out patterns.
    ``classes``
        Each class's recall, and the least, mean and greatest slope of the hidden units.
    ``units``
        For each unit of the first layer, which is one part: its influence on each output; its
        mean response, slope and weighted sum within each class; the spread of that sum; and the
        length of its weights. Beside them stands the weighted sum of each output, within its own
        class and over all classes. Negating a logistic or tanh unit's weights, in and out, leaves
        an equivalent network, so that mirror image is a part too.

    The first two groups take a pass over the data, and ``units`` a few patterns of each class.

    Examples
    --------
    >>> from reroll.data import thyroid
    >>> from reroll.networks import Recipe
    >>> trainer = Trainer(thyroid(), Recipe())
    >>> Observer(trainer, ["errors"])(trainer.start(range(5), seed=0)).shape
    (5, 1, 4)
    """

    def __init__(self, trainer: Trainer, groups: Sequence[str] = GROUPS) -> None:
        if not groups or set(groups) - set(GROUPS):
            raise InputError(f"choose signals from {', '.join(GROUPS)}, not {list(groups)}")
        self.trainer, self.groups = trainer, [group for group in GROUPS if group in groups]
        patterns, sizes = trainer.patterns, trainer.sizes
        self.activation = trainer.recipe.activation if len(sizes) > 2 else "logistic"
        self.mirrored = len(sizes) > 2 and self.activation != "relu"
        self.parts = min(sizes[1], MOST_UNITS) * (1 + self.mirrored) if "units" in groups else 1

        classes = range(sizes[-1])
        members = [np.flatnonzero((patterns.labels == c) & (patterns.folds != 0)) for c in classes]
        rows = np.concatenate([found[:PROBE_ROWS] for found in members])
        self._probe = np.ascontiguousarray(patterns.inputs[rows].T)
        belongs = patterns.labels[rows, None] == classes
        self._class_mean = (belongs / belongs.sum(axis=0).clip(1)).astype(np.float32)
        # A weighted sum is linear, so its exact mean needs only each class's mean pattern.
        centres = [patterns.inputs[i].sum(axis=0, dtype=float) / max(len(i), 1) for i in members]
        self._centres = np.column_stack(centres).astype(np.float32)

        def each_class(*names: str) -> list[str]:
            return [f"{name} {c}" for name in names for c in classes]

        names = {
            "errors": ["training", "held out", "training accuracy", "held-out accuracy"],
            "classes": [*each_class("recall"), "least slope", "mean slope", "greatest slope"],
            "units": [
                *each_class("influence", "response", "sum", "slope", "own output", "output"),
                *("spread", "length"),
            ],
        }
        self.names = tuple(f"{group}: {name}" for group in self.groups for name in names[group])

    def __call__(self, networks: NDArray) -> NDArray:
        signals = np.empty((len(networks), self.parts, len(self.names)), dtype=np.float32)
        whole = 0
        with np.errstate(all="ignore"):  # Diverged networks give NaN, which policies accept.
            if self.groups != ["units"]:
                columns = self._whole_networks(networks)
                whole = columns.shape[1]
                signals[..., :whole] = columns[:, None]
            if "units" in self.groups:
                step = 1 + CHUNK_VALUES // (self.trainer.sizes[1:].sum() * self._probe.shape[1])
                for i in range(0, len(networks), step):
                    signals[i : i + step, :, whole:] = self._units(networks[i : i + step])
        return signals

    def _whole_networks(self, networks: NDArray) -> NDArray:
        seen = self.trainer.measure(networks)
        errors = np.log([seen.training_error, seen.held_out_error])
        slopes = seen.hidden_slope if seen.hidden_slope.shape[1] else np.zeros((len(networks), 1))
        columns = {
            "errors": [*errors, seen.training_accuracy, seen.held_out_accuracy],
            "classes": [seen.recall, slopes.min(axis=1), slopes.mean(axis=1), slopes.max(axis=1)],
        }
        return np.column_stack([c for group in self.groups for c in columns.get(group, [])])

    def _units(self, networks: NDArray) -> NDArray:
        first, *later = split_layers(self.trainer.weights(networks), self.trainer.sizes)
        sums = first @ self._probe
        spread = np.sqrt(np.vecdot(sums, sums) / sums.shape[2] - sums.mean(axis=2) ** 2 + 1e-4)
        outputs = activate(sums, self.activation)
        response = outputs @ self._class_mean
        if self.activation == "relu":
            slope = (outputs > 0) @ self._class_mean
        else:
            slope = (outputs * outputs) @ self._class_mean
            slope = 1 - slope if self.activation == "tanh" else response - slope
        length = np.linalg.norm(first[..., 1:], axis=2)

        influence = np.eye(first.shape[1], min(first.shape[1], MOST_UNITS), dtype=np.float32)
        for k, layer in enumerate(later):
            influence = layer[..., 1:] @ influence
            sums = weighted_sums(layer, activate(sums, self.activation) if k else outputs)
        by_class = sums @ self._class_mean
        shared = np.c_[by_class.diagonal(axis1=1, axis2=2), by_class.mean(axis=2)]

        centred = response - 0.5 * (self.activation == "logistic")
        signed = np.dstack([centred, first @ self._centres])[:, :MOST_UNITS]
        count = signed.shape[:2]
        signed = np.dstack([np.broadcast_to(influence.mT, (*count, slope.shape[2])), signed])
        shared = np.broadcast_to(shared[:, None], (*count, shared.shape[1]))
        sizes = np.dstack([spread, length])[:, :MOST_UNITS]
        unsigned = np.dstack([slope[:, :MOST_UNITS], shared, sizes])
        signs = (1, -1) if self.mirrored else (1,)
        return np.hstack([np.dstack([sign * signed, unsigned]) for sign in signs])


def activate(sums: NDArray, activation: str) -> NDArray:
    """Return the outputs of units with these weighted sums."""
    if activation == "relu":
        return np.maximum(sums, 0)
    return np.tanh(sums) if activation == "tanh" else 0.5 + 0.5 * np.tanh(0.5 * sums)


def weighted_sums(layer: NDArray, inputs: NDArray) -> NDArray:
    """Return a layer's sums, (…, units, patterns), for inputs of shape (…, inputs, patterns)."""
    return layer[..., 1:] @ inputs + layer[..., :1]


def split_layers(weights: NDArray, sizes: NDArray) -> list[NDArray]:
    """Return each layer's weights with shape (networks, units, 1 + inputs), the bias first."""
    shapes = [(units, 1 + inputs) for inputs, units in pairwise(sizes)]
    layers = np.split(weights, np.cumsum([units * row for units, row in shapes])[:-1], axis=1)
    return [layer.reshape(-1, *shape) for layer, shape in zip(layers, shapes, strict=True)]
