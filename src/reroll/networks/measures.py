"""What can be seen of a network from one pass over the data: accuracy, error and saturation."""

from collections import namedtuple
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reroll.networks.backprop import Network, logistic
from reroll.networks.epoch import Patterns
from reroll.networks.lanes import Variable, compiled, each, fma
from reroll.networks.layout import (
    Layout,
    Memory,
    aligned_zeros,
    best_layout,
    choices,
    from_blocks,
    to_blocks,
)
from reroll.networks.workers import stop_flag

PATIENCE_SECONDS = 0.5  # A measurement that would last longer than this is given up on a stop.

# `length` blocks, whose rows are the held-out fold and the weights, and as many blocks of `sums`.
Count = namedtuple("Count", "blocks sums length rows stop")


@dataclass(frozen=True)
class Measures:
    """One row for each network. Figures over no patterns are NaN.

    Attributes
    ----------
    training_accuracy, held_out_accuracy
        The share of patterns whose class has the largest output.
    training_error, held_out_error
        Half the squared error, summed over outputs and averaged over patterns.
    recall
        Shape (networks, classes): the training accuracy within each class.
    hidden_slope
        Shape (networks, hidden units): the mean derivative of each unit's activation on the
        training patterns. Near zero, the unit is saturated and hardly learns.
    """

    training_accuracy: NDArray
    held_out_accuracy: NDArray
    training_error: NDArray
    held_out_error: NDArray
    recall: NDArray
    hidden_slope: NDArray

    @classmethod
    def from_sums(cls, sums: NDArray, classes: int) -> "Measures":
        """Turn the rows that `tally` gives into means."""
        errors, (held_right, held_count) = sums[:, :2].T, sums[:, 2:4].T
        right, counts, slopes = np.split(sums[:, 4:], [classes, 2 * classes], axis=1)
        training_count = counts.sum(axis=1)
        with np.errstate(invalid="ignore"):
            return cls(
                training_accuracy=right.sum(axis=1) / training_count,
                held_out_accuracy=held_right / held_count,
                training_error=errors[0] / training_count / 2,
                held_out_error=errors[1] / held_count / 2,
                recall=right / counts,
                hidden_slope=slopes / training_count[:, None],
            )


def tally(layout: Layout, patterns: Patterns, weights: NDArray, folds: NDArray) -> NDArray:
    """Return sums over the patterns for networks with these weights and held-out folds."""
    rows, inputs = len(patterns.labels), patterns.inputs.shape[1] - 1
    layout = Layout(layout.layers, layout.activation)  # Nothing else changes a network's response.
    alone = best_layout(layout, inputs, len(weights) or 1).lanes == 1 and weights.shape[1] > 500
    layout = choices(layout)[0 if alone else 2]  # Other layouts would not repay their compilation.
    blocks = to_blocks(np.column_stack([folds.astype(np.float32), weights]), layout.lanes)
    starts = np.cumsum([4 + 2 * layout.layers[-1], *layout.rooms[:-1]])
    sums = aligned_zeros(len(blocks), starts[-1], layout.lanes)
    long = len(blocks) * rows * layout.pattern_seconds(inputs) > PATIENCE_SECONDS
    count = Count(blocks, sums, len(blocks), rows, stop_flag() if long else np.zeros(1, np.uint8))
    _tally_blocks(layout, layout.memory(inputs), patterns, count)
    if count.stop[0]:
        raise KeyboardInterrupt
    units = (start + np.arange(n) for start, n in zip(starts, layout.layers[:-1], strict=False))
    return from_blocks(sums, len(weights))[:, np.r_[: starts[0], *units]].astype(float)


@compiled
def _tally_blocks(layout: Layout, memory: Memory, patterns: Patterns, count: Count) -> None:
    network, classes = Network(layout, memory), layout.layers[-1]
    for b in each(count.length):
        lane = count.blocks.wider(layout.lanes) + b * (1 + memory.weights)
        total = count.sums.wider(layout.lanes) + b * (4 + 2 * classes + sum(layout.rooms[:-1]))
        network.load(lane + 1, memory.weights)
        for p in each(count.rows, unless=lambda: count.stop[0]):
            label, training = patterns.labels[p], patterns.folds[p] != lane[0]
            scores = network.forward(patterns.inputs + p * network.columns)
            held_out, hit, error = 1.0 - training, network.is_right(label), Variable(scores.zero)
            for c in each(classes):
                miss = logistic(scores[c]) - (label == c)
                error.set(fma(miss, miss, error))
            total[0], total[1] = fma(training, error, total[0]), fma(held_out, error, total[1])
            total[2], total[3] = fma(held_out, hit, total[2]), total[3] + held_out
            total[4 + label] += training * hit
            total[4 + classes + label] += training
            slopes = network.grouped(total + (4 + 2 * classes))
            for outputs, groups in zip(network.out, layout.groups[:-1], strict=False):
                for j in each(groups):
                    slopes[j] = fma(training, network.slope(network.grouped(outputs)[j]), slopes[j])
                slopes += groups
