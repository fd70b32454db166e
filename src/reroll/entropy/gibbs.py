"""The parameter density of a fit that has no closed form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reroll.entropy.arrays import Array
from reroll.entropy.box import Box
from reroll.entropy.density import Density
from reroll.entropy.particles import Particles, systematic
from reroll.entropy.problem import Energy


@dataclass(frozen=True, eq=False, repr=False)
class GibbsDensity(Density):
    """The density exp(−E(a)) / Z, with weighted points that stand for it in integrals."""

    box: Box
    energy: Energy
    points: Array
    weights: Array
    log_z: float

    @property
    def log_normaliser(self) -> float:
        return self.log_z

    @cached_property
    def entropy(self) -> float:
        return self.log_z + float(self.weights @ self.energy(self.points))

    @cached_property
    def mean(self) -> Array:
        return self.weights @ self.points

    def _energy(self, points: Array) -> Array:
        return self.energy(points)

    def _draw(self, n: int, rng: np.random.Generator) -> Array:
        # The stored points already have the right distribution. Moving them makes them new.
        # Weighted points come from a grid, whose pattern takes longer to wash out.
        start = self.points[systematic(self.weights, max(n, 1000), rng)]
        cloud = Particles(self.energy.problem, len(start), rng, start=start)
        for _ in range(3 if np.ptp(self.weights) == 0 else 8):
            cloud.move(self.energy)
        points = rng.permutation(cloud.points)[:n].astype(float)
        return points.clip(self.box.low, self.box.high)
