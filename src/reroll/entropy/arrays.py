"""Array chores that the other modules share."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reroll.errors import InputError

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.random.Generator | None


def finite(values: ArrayLike, name: str) -> Array:
    """Return ``values`` as floats, or say what is wrong with them."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number or a rectangular array of numbers") from None
    if not array.size:
        raise InputError(f"{name} must not be empty")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must not hold a missing or infinite value")
    return array


def positive(value: Any, name: str) -> float:
    """Return ``value`` if it is one number above zero."""
    number = finite(value, name)
    if number.ndim or number <= 0:
        raise InputError(f"{name} must be one number above zero, not {value!r}")
    return float(number)


def count(value: Any, name: str, least: int = 1) -> int:
    """Return ``value`` if it is a whole number of at least ``least``."""
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def blocks(rows: int, width: int, least: int = 32) -> Iterator[slice]:
    """Split rows of ``width`` numbers into runs that stay in the processor's cache."""
    step = max(least, 2**16 // width)
    return (slice(start, start + step) for start in range(0, rows, step))


def gram(matrix: Array, weights: Array) -> Array:
    """Return ``matrix.T @ diag(weights) @ matrix`` without copying the matrix."""
    roots = np.sqrt(weights).astype(matrix.dtype)
    total = np.zeros((matrix.shape[1],) * 2)
    for rows in blocks(len(matrix), len(total), least=1024):
        scaled = matrix[rows] * roots[rows, None]
        total += scaled.T @ scaled
    return total


def normalise(log_weights: Array) -> tuple[Array, float]:
    """Return weights that sum to one, and the logarithm of what they summed to."""
    top = log_weights.max()
    weights = np.exp(log_weights - top)
    total = weights.sum()
    return weights / total, float(top + np.log(total))


def effective_size(weights: Array) -> float:
    """Return how many equally weighted points these normalised weights are worth."""
    return float(1 / (weights @ weights))
