"""Gauss–Legendre grids, for models with few parameters."""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np
from scipy.special import roots_legendre

from reroll.entropy.arrays import Array
from reroll.entropy.box import Box
from reroll.entropy.problem import Problem

MOST_PARAMETERS = 4  # Beyond this, grids are tried only on request.
MOST_ORDER = 1000
MOST_NODES = 2**21
MOST_OUTPUTS = 2**24


def grid(box: Box, order: int) -> tuple[Array, Array]:
    """Return ``order ** d`` nodes and the logarithms of their weights, which sum to the volume.

    Examples
    --------
    >>> nodes, log_weights = grid(Box.between(0, [1, 3]), order=2)
    >>> round(float(np.exp(log_weights) @ nodes[:, 1] ** 2), 12)
    9.0
    """
    nodes, weights = roots_legendre(order)
    axes = box.centre[:, None] + box.half[:, None] * nodes
    points = np.stack(np.meshgrid(*axes, indexing="ij", copy=False), axis=-1)
    log_weights = reduce(np.add.outer, [np.log(weights / 2)] * len(axes))
    return points.reshape(-1, len(axes)), log_weights.ravel() + box.log_volume


def grids(problem: Problem) -> Iterator[tuple[Array, Array]]:
    """Yield ever finer grids while they fit in memory. No two of them share a node."""
    d, order = problem.box.low.size, 8
    while order <= MOST_ORDER and order**d <= min(MOST_NODES, MOST_OUTPUTS / problem.y.size):
        yield grid(problem.box, order)
        order += 2 * math.ceil(order / (2 * d))
