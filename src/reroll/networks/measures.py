"""What can be seen of a network from one pass over the data: accuracy, error and saturation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reroll.networks.backprop import Rule, forward, is_right, logistic, slope
from reroll.networks.epoch import Patterns
from reroll.networks.lanes import aligned_zeros, compiled, fma, per_lane, register_lanes, shared
from reroll.networks.workers import writable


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


def tally(rule: Rule, patterns: Patterns, weights: NDArray, folds: NDArray) -> NDArray:
    """Return sums over the patterns for networks with these weights and held-out folds."""
    rule, patterns = writable(rule), writable(patterns)
    classes, units, width = rule.sizes[-1], rule.units, 2 * register_lanes()
    sums = np.empty((len(weights), 4 + classes + units))
    for start in range(0, len(weights), width):
        batch = slice(start, start + width)
        count = len(weights[batch])
        w = aligned_zeros(1 + weights.shape[1] + units, width)
        w[0, :count], w[1 : 1 + weights.shape[1], :count] = folds[batch], weights[batch].T
        totals = aligned_zeros(sums.shape[1], width)
        _tally_in_lanes(rule, patterns, w, totals, (0,) * width)
        sums[batch] = totals.T[:count]
    return sums


@compiled
def _tally_in_lanes(
    rule: Rule, patterns: Patterns, block: NDArray, sums: NDArray, lanes: tuple
) -> None:
    """Fill ``sums``. The rows of ``block`` are the fold, the weights, and room for the units."""
    classes, units = rule.sizes[-1], rule.units
    inputs, folds = shared(patterns.inputs, lanes), shared(patterns.folds, lanes)
    rows, total = per_lane(block, lanes), per_lane(sums, lanes)
    out = rows + (len(block) - units)
    right, count, slopes = total + 4, total + (4 + classes), total + (4 + 2 * classes)
    for p, label in enumerate(patterns.labels):
        scores = forward(rule, rows + 1, inputs + p * (1 + rule.sizes[0]), out)
        training = folds[p] != rows[0]
        held_out, hit = 1.0 - training, is_right(scores, classes, label)
        error = hit - hit
        for c in range(classes):
            miss = logistic(scores[c]) - int(c == label)
            error = fma(miss, miss, error)
        total[0], total[1] = fma(training, error, total[0]), fma(held_out, error, total[1])
        total[2], total[3] = fma(held_out, hit, total[2]), total[3] + held_out
        right[label], count[label] = fma(training, hit, right[label]), count[label] + training
        for j in range(units - classes):
            slopes[j] = fma(training, slope(out[j], rule.activation), slopes[j])
