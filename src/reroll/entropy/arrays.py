"""Array chores that the other modules share."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reroll.checks import check_share
from reroll.errors import InputError
from reroll.words import listed

Array: TypeAlias = NDArray[Any]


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


def one_of(name: str, value: Any, *choices: Any) -> None:
    """Refuse a setting that is not among the choices."""
    if value not in choices:
        raise InputError(f"{name} must be {listed(map(repr, choices), 'or')}, not {value!r}")


def is_auto(setting: object) -> bool:
    """Whether a setting is left to the data."""
    return isinstance(setting, str) and setting == "auto"


def tails(coverage: float) -> list[float]:
    """Return the two quantiles that hold a central share ``coverage`` between them."""
    check_share("coverage", coverage)
    return [(1 - coverage) / 2, (1 + coverage) / 2]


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


def principal_axes(matrix: Array) -> tuple[Array, Array]:
    """Return the singular values, and a row for each right singular vector.

    This is several times faster than an SVD. The axes of values near 0 are not reliable.
    """
    exact, wide = matrix.astype(float, copy=False), len(matrix) < matrix.shape[1]
    squares, vectors = np.linalg.eigh(exact @ exact.T if wide else exact.T @ exact)
    sizes = np.sqrt(squares.clip(1e-15 * squares.max() + 1e-300))
    axes = vectors.T @ exact / sizes[:, None] if wide else vectors.T
    return sizes.astype(matrix.dtype), axes.astype(matrix.dtype, copy=False)


def normalise(log_weights: Array) -> tuple[Array, float]:
    """Return weights that sum to one, and the logarithm of what they summed to."""
    top = log_weights.max()
    weights = np.exp(log_weights - top)
    total = weights.sum()
    return weights / total, float(top + np.log(total))


def effective_size(weights: Array) -> float:
    """Return how many equally weighted points these normalised weights are worth."""
    return float(1 / (weights @ weights))
