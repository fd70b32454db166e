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
    return _forward(layers, inputs)[0][-1][:, 0, 0]


def fit(inputs: NDArray, targets: NDArray, rows: NDArray, rng: np.random.Generator) -> Layers:
    """Minimise the squared error on the given rows, by Adam with weight decay."""
    sizes = inputs.shape[-1], *[WIDTH] * (DEPTH - 1), 1
    layers: Layers = [rng.normal(0, 0.7 / m**0.5, (m + 1, n)) for m, n in pairwise(sizes)]
    # The layers become views of one array, so that each line of Adam's rule moves them all.
    weights = np.concatenate(layers, axis=None, dtype=np.float32)
    views = np.split(weights, np.cumsum([layer.size for layer in layers])[:-1])
    layers = [view.reshape(layer.shape) for view, layer in zip(views, layers, strict=True)]
    mean, square = 0 * weights, 0 * weights
    steps = min(MOST_STEPS, 100 + PASSES * len(rows) // BATCH)
    decay = min(0.5, 4000 / len(rows))  # Fewer rows call for smaller weights.
    for step, batch in enumerate(rng.choice(rows, (steps, BATCH))):
        slope = np.concatenate(gradient(layers, inputs[batch], targets[batch]), axis=None)
        # The tiny constants keep the averages of a dead unit clear of slow denormal numbers.
        mean += 0.1 * (slope - mean + 1e-20)
        square += 0.01 * (slope * slope - square + 1e-12)
        weights -= RATE * (1 - step / steps) * (mean / np.sqrt(square) + decay * weights)
    return layers


def gradient(layers: Layers, inputs: NDArray, targets: NDArray) -> Layers:
    """Return the derivative of half the mean squared error by each weight."""
    (*seen, scores), pooled = _forward(layers, inputs)
    error, slopes = (scores[:, 0] - targets[:, None]) / len(targets), []
    for k in reversed(range(DEPTH)):
        below = (pooled if k == POOLED else seen[k]).reshape(len(error), -1)
        slopes.append(np.concatenate([below.T @ error, error.sum(axis=0, keepdims=True)]))
        if k:
            error = error @ layers[k][:-1].T
            if k == POOLED:
                error = np.repeat(error / inputs.shape[1], inputs.shape[1], axis=0)
            error *= seen[k].reshape(error.shape) > 0
    return slopes[::-1]


def _forward(layers: Layers, inputs: NDArray) -> tuple[list[NDArray], NDArray]:
    """Return the inputs and each layer's outputs, and the average over the parts.

    No row's result depends on the other rows.
    """
    seen = [inputs]
    for k, layer in enumerate(layers):
        if k == POOLED:
            pooled = seen[k].mean(axis=1, keepdims=True)
        sums = (pooled if k == POOLED else seen[k]) @ layer[:-1]
        sums += layer[-1]
        seen.append(np.maximum(sums, 0, out=sums) if k < DEPTH - 1 else sums)
    return seen, pooled
