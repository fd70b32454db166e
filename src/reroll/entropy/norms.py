"""Equation 12's noise density, proportional to exp(−rate · ‖ξ‖) within its intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reroll.entropy.arrays import Array
from reroll.entropy.box import Box
from reroll.entropy.density import Density
from reroll.entropy.tilted import TiltedDensity

# Unless the norm is 1, sampling rejects nearly every draw beyond this many outputs.
MOST_OUTPUTS = 10


@dataclass(frozen=True, eq=False)
class NormDensity(Density):
    """Independent observations of ``width`` numbers each, with density ∝ exp(−rate · ‖ξ‖).

    With one output, or the 1-norm, every number has a truncated Laplace density: two tilted
    pieces that meet at zero. Other norms use such a density as an envelope. It lies above them
    because ‖ξ‖ₚ ≥ ‖ξ‖₁ · width^(1/p − 1).
    """

    box: Box
    rate: float
    norm: float
    width: int

    def __getitem__(self, index: int | Array) -> "NormDensity":
        """Return the density of some observations alone."""
        return NormDensity(self.box[index], self.rate, self.norm, self.width)

    @property
    def log_normaliser(self) -> float:
        return self._integrals[0]

    @property
    def entropy(self) -> float:
        return self._integrals[0] + self._integrals[1]

    @property
    def mean(self) -> Array:
        return self._integrals[2].reshape(self.box.shape)

    @cached_property
    def _ends(self) -> Array:
        """The low and high ends of each observation, shape (observations, 2, width)."""
        ends = self.box.low.reshape(-1, self.width), self.box.high.reshape(-1, self.width)
        return np.stack(ends, axis=1)

    def _envelope(self, ends: Array) -> "_Laplace":
        return _Laplace(ends[:, 0], ends[:, 1], self.rate * self.width ** (1 / self.norm - 1))

    def _excess(self, points: Array, envelope: "_Laplace") -> Array:
        """Return how far each point's energy exceeds the envelope's."""
        size = np.linalg.norm(points, self.norm, axis=-1)
        return self.rate * size - envelope.rate * np.abs(points).sum(axis=-1)

    @cached_property
    def _integrals(self) -> tuple[float, float, Array]:
        """ln Z, the mean energy and the mean point."""
        if self.width == 1 or self.norm == 1:
            exact = self._envelope(self._ends)
            return exact.log_normaliser, self.rate * exact.mean_size, exact.mean
        from scipy.stats import qmc  # Slow to import, and seldom needed.

        shares = qmc.Sobol(self.width, rng=0).random(2**14)
        distinct, which = np.unique(self._ends, axis=0, return_inverse=True)
        found = []
        for ends in distinct:
            envelope = self._envelope(ends[None])
            points = envelope.quantile(shares)
            weights = np.exp(-self._excess(points, envelope))
            values = np.c_[self.rate * np.linalg.norm(points, self.norm, axis=1), points]
            log_z = envelope.log_normaliser + np.log(weights.mean())
            found.append([log_z, *np.average(values, axis=0, weights=weights)])
        each = np.array(found)[which.ravel()]
        return float(each[:, 0].sum()), float(each[:, 1].sum()), each[:, 2:]

    def _energy(self, points: Array) -> Array:
        vectors = points.reshape(len(points), -1, self.width)
        return self.rate * np.linalg.norm(vectors, self.norm, axis=2).sum(axis=1)

    def _draw(self, n: int, rng: np.random.Generator) -> Array:
        ends = np.tile(self._ends, (n, 1, 1))
        points, waiting = np.empty((len(ends), self.width)), np.arange(len(ends))
        while len(waiting):
            envelope = self._envelope(ends[waiting])
            points[waiting] = envelope.quantile(rng.random((len(waiting), self.width)))
            excess = self._excess(points[waiting], envelope)
            waiting = waiting[rng.exponential(size=len(waiting)) < excess]
        return points.reshape(n, *self.box.shape)


class _Laplace:
    """Independent numbers with densities ∝ exp(−rate · |x|), each between its own ends."""

    def __init__(self, low: Array, high: Array, rate: float) -> None:
        peak, self.rate = np.clip(0, low, high), rate
        self.left = TiltedDensity(Box(low, peak), np.full(low.shape, -rate))
        self.right = TiltedDensity(Box(peak, high), np.full(low.shape, rate))
        left_mass, right_mass = -np.expm1(rate * (low - peak)), -np.expm1(rate * (peak - high))
        mass = np.where(low < high, left_mass + right_mass, rate)
        self.left_share = left_mass / mass
        self.log_normaliser = float((np.log(mass / rate) - rate * np.abs(peak)).sum())
        parts = self.left_share * self.left.mean, (1 - self.left_share) * self.right.mean
        self.mean, self.mean_size = parts[0] + parts[1], float(np.abs(parts).sum())

    def quantile(self, shares: Array) -> Array:
        on_left = shares < self.left_share
        within = np.abs(shares - self.left_share) / np.where(
            on_left, self.left_share, 1 - self.left_share
        )
        return np.where(on_left, self.left.quantile(within), self.right.quantile(within))
