"""A small regression network that scores a run from the signals of its parts.

Two layers read each part alone, with the same weights for all. Their outputs are averaged over
the parts, and two more layers turn that average into one number. The order of the parts cannot
matter, so no runs are spent on learning that it does not. scikit-learn has no such model.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Layers = list[NDArray]  # Each has a row of weights for each input, and then a row of biases.

WIDTH, DEPTH, POOLED = 32, 4, 2  # The layer numbered POOLED is the first to see the average.
BATCH, RATE, PASSES, MOST_STEPS = 128, 0.01, 15, 2000


def predict(layers: Layers, inputs: NDArray) -> NDArray:
    """Return a score for each row of ``inputs``, whose shape is (rows, parts, features)."""
    return _forward(layers, inputs)[-1][:, 0, 0]


def fit(inputs: NDArray, targets: NDArray, rows: NDArray, rng: np.random.Generator) -> Layers:
    """Minimise the squared error on the given rows, by Adam with weight decay."""
    sizes = inputs.shape[-1], *[WIDTH] * (DEPTH - 1), 1
    layers = [rng.normal(0, 0.7 / m**0.5, (m + 1, n)).astype("f4") for m, n in pairwise(sizes)]
    means, squares = [0 * layer for layer in layers], [0 * layer for layer in layers]
    steps = min(MOST_STEPS, 100 + PASSES * len(rows) // BATCH)
    decay = min(0.5, 4000 / len(rows))  # Fewer rows call for smaller weights.
    for step in range(steps):
        batch, rate = rng.choice(rows, BATCH), RATE * (1 - step / steps)
        slopes = gradient(layers, inputs[batch], targets[batch])
        for layer, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            # The tiny constants keep the averages of a dead unit clear of slow denormal numbers.
            mean += 0.1 * (slope - mean + 1e-20)
            square += 0.01 * (slope * slope - square + 1e-12)
            layer -= rate * (mean / np.sqrt(square) + decay * layer)
    return layers


def gradient(layers: Layers, inputs: NDArray, targets: NDArray) -> Layers:
    """Return the derivative of half the mean squared error by each weight."""
    *seen, scores = _forward(layers, inputs)
    error, slopes = (scores[:, 0] - targets[:, None]) / len(targets), []
    for k in reversed(range(DEPTH)):
        below = (_pool(seen[k]) if k == POOLED else seen[k]).reshape(len(error), -1)
        slopes.append(np.vstack([below.T @ error, error.sum(axis=0)]))
        if k:
            error = error @ layers[k][:-1].T
            if k == POOLED:
                error = np.repeat(error / inputs.shape[1], inputs.shape[1], axis=0)
            error *= seen[k].reshape(error.shape) > 0
    return slopes[::-1]


def _forward(layers: Layers, inputs: NDArray) -> list[NDArray]:
    """Return the inputs and each layer's outputs. No row's result depends on the other rows."""
    seen = [inputs]
    for k, layer in enumerate(layers):
        sums = (_pool(seen[k]) if k == POOLED else seen[k]) @ layer[:-1] + layer[-1]
        seen.append(np.maximum(sums, 0, out=sums) if k < DEPTH - 1 else sums)
    return seen


def _pool(outputs: NDArray) -> NDArray:
    return outputs.mean(axis=1, keepdims=True)
