"""Sequential Monte Carlo: a cloud of points that follows a changing density.

When the density changes a little, the cloud is reweighted, resampled, and then moved by
Hamiltonian dynamics so that copies of one point part company.
"""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from reroll.entropy.arrays import Array, effective_size, normalise, principal_axes
from reroll.entropy.mixture import Mixture
from reroll.entropy.problem import Energy, Problem

KEPT = 0.7  # Share of the effective sample size that survives each reweighting.
ACCEPTANCE = 0.75  # Share of Hamiltonian moves that the step size is tuned to accept.
LENGTH = 1.5  # Length of a move, in widths of the density.
MOST_LEAPS = 20
MOST_MAPPED = 100  # Parameters beyond which no map of the peaks is good enough to jump by.
JUMPS = 4  # Jumps between peaks after each move, once the peaks are known.
TANH_FIT = (
    1.8341616e-9, -1.3487553e-7, 3.9953633e-6, -5.5461466e-5, -3.2253882e-5, 0.036332802, 0.797885,
)  # fmt: skip


class Particles:
    """Equally weighted points in the parameter box.

    A point is kept as u, with a = low + (high − low) Φ(u) for the normal distribution function Φ.
    The uniform density is then a standard normal one, the walls of the box are at infinity, and
    peaks that press against a wall become roughly Gaussian.

    The cloud starts uniform, or at the points ``start``. It can be divided into ``groups`` that
    never copy each other's points, so that their disagreement measures the sampling error.
    """

    def __init__(
        self,
        problem: Problem,
        n: int,
        rng: np.random.Generator,
        *,
        groups: int = 1,
        start: Array | None = None,
    ) -> None:
        self.problem, self.rng, self.groups = problem, rng, groups
        box, self.dtype = problem.box, problem.model.dtype
        self.low: Array = box.low.astype(self.dtype)
        self.high: Array = box.high.astype(self.dtype)
        shares = rng.random((n, *box.shape))
        if start is not None:
            np.divide(start - box.low, 2 * box.half, out=shares, where=box.half > 0)
        self.u = ndtri(shares.clip(1e-12, 1 - 1e-12)).astype(self.dtype)
        self.step_size = box.low.size**-0.25
        self.peaks: Mixture | None = None

    def __len__(self) -> int:
        return len(self.u)

    @property
    def points(self) -> Array:
        """The parameter vectors, shape (n, d)."""
        return self._place(self.u)

    def resample(self, weights: Array) -> None:
        """Copy each point in proportion to its weight within its group."""
        members = np.arange(len(self)).reshape(self.groups, -1)
        picks = [rows[systematic(weights[rows], len(rows), self.rng)] for rows in members]
        self.u = self.u[np.concatenate(picks)]

    def reweight(self, energies: Array, rise: float) -> tuple[float, float]:
        """Raise the energy's power by ``rise``, or by as much of it as the cloud can follow.

        Return the rise, and the change in ln Z.
        """
        while effective_size(normalise(-rise * energies)[0]) < KEPT * len(self):
            rise *= 0.8
        weights, log_total = normalise(-rise * energies)
        self.resample(weights)
        return rise, log_total - math.log(len(self))

    def temper(self, energy: Energy, moves: int = 1) -> float:
        """Carry a uniform cloud to the density exp(−E) / Z, through its powers. Return ln Z."""
        power, log_normaliser = 0.0, self.problem.box.log_volume
        while power < 1:
            rise, log_mean = self.reweight(energy(self.points), 1 - power)
            power += rise
            log_normaliser += log_mean
            for _ in range(moves):
                self.move(energy, power)
        return log_normaliser

    def move(self, energy: Energy, power: float = 1.0) -> None:
        """Move every point in a way that leaves the density exp(−power · E) as it is."""
        self._glide(energy, power)
        if self.peaks:
            self._jump(self.peaks, energy, power)

    def learn_peaks(self, energy: Energy) -> None:
        """Map the density's peaks, so that later moves can jump between them."""
        if self.u.shape[1] > MOST_MAPPED:
            return
        visited = []
        for _ in range(4):
            self.move(energy)
            visited.append(self.u.copy())
        u = np.concatenate(visited)
        # Peaks that are hard to tell apart by their parameters differ plainly in their outputs.
        telling = np.argsort(self.problem.outputs(self.points).var(axis=0))[-50:]
        outputs = [self.problem.outputs(self._place(each))[:, telling] for each in visited]
        self.peaks = Mixture(u, np.concatenate(outputs), self.rng)

    def _glide(self, energy: Energy, power: float) -> None:
        """Make one move of Hamiltonian Monte Carlo, by leapfrog steps."""
        u, momentum = self.u.copy(), self.rng.standard_normal(self.u.shape, self.dtype)
        a = self._place(u)
        gradient = self._gradient(u, a, energy, power)
        shorten = _Preconditioner(gradient)
        before = power * energy(a) + (u**2 + momentum**2).sum(axis=1) / 2
        # A step size for each point lets the cloud explore narrow and wide peaks at once.
        size = (self.step_size * self.rng.uniform(0.4, 1.6, (len(u), 1))).astype(self.dtype)
        kick = size / 2 * shorten(gradient)
        for _ in range(min(math.ceil(LENGTH / self.step_size), MOST_LEAPS)):
            momentum -= kick
            u += size * shorten(momentum)
            a = self._place(u)
            kick = size / 2 * shorten(self._gradient(u, a, energy, power))
            momentum -= kick
        after = power * energy(a) + (u**2 + momentum**2).sum(axis=1) / 2
        accepted = self._accept(u, after - before)
        self.step_size = min(self.step_size * math.exp(accepted.mean() - ACCEPTANCE), 1.0)

    def _jump(self, peaks: Mixture, energy: Energy, power: float) -> None:
        """Offer each point fresh draws from the map. Metropolis's rule corrects its errors."""
        cost = self._potential(self.u, energy, power) + peaks.logpdf(self.u)
        start = cost
        for _ in range(JUMPS):
            u = peaks.sample(len(self), self.rng)
            new_cost = self._potential(u, energy, power) + peaks.logpdf(u)
            cost = np.where(self._accept(u, new_cost - cost), new_cost, cost)
        if (cost != start).mean() < 0.02:  # The map is too poor to be worth its cost.
            self.peaks = None

    def _accept(self, proposed: Array, rise: Array) -> Array:
        accepted = self.rng.exponential(size=len(self)) > rise
        self.u[accepted] = proposed[accepted]
        return accepted

    def _place(self, u: Array) -> Array:
        return np.minimum(self.low + (self.high - self.low) * normal_cdf(u), self.high)

    def _potential(self, u: Array, energy: Energy, power: float) -> Array:
        return power * energy(self._place(u)) + (u**2).sum(axis=1) / 2

    def _gradient(self, u: Array, a: Array, energy: Energy, power: float) -> Array:
        stretch = (self.high - self.low) * (power / math.sqrt(2 * math.pi))
        return energy.gradient(a) * stretch * np.exp(-(u**2) / 2) + u


class _Preconditioner:
    """Shortens steps in the directions in which the density is narrow.

    The mean Hessian equals the covariance of the gradients. Unlike the cloud's own covariance, it
    sees the width of a peak and not the gaps between peaks. Each half of the cloud uses the other
    half's estimate: a point that shaped its own step would be drawn inwards.
    """

    def __init__(self, gradients: Array) -> None:
        self.estimates = []
        for half in reversed(np.array_split(gradients, 2)):
            n, d = half.shape
            stiffness, axes = principal_axes(half / math.sqrt(n))
            # The uniform density has stiffness 1, and chance alone gives up to 1 + √(d / n).
            stiff = stiffness > 1 + math.sqrt(d / n)
            factors = 1 / stiffness[stiff] - 1
            self.estimates.append((axes[stiff], factors))

    def __call__(self, vectors: Array) -> Array:
        halves = zip(np.array_split(vectors, 2), self.estimates, strict=True)
        return vectors + np.vstack([(v @ axes.T * factors) @ axes for v, (axes, factors) in halves])


def normal_cdf(u: Array) -> Array:
    """Return Φ(u). In float32 it is a fitted tanh, within 2e-7, and four times as fast as ndtr."""
    if u.dtype != np.float32:
        return ndtr(u)
    u = u.clip(-6, 6)
    square, total = u * u, np.zeros_like(u)
    for coefficient in TANH_FIT:
        total *= square
        total += coefficient
    return 0.5 + 0.5 * np.tanh(u * total)


def systematic(weights: Array, n: int, rng: np.random.Generator) -> Array:
    """Pick ``n`` positions, each as nearly in proportion to its weight as whole numbers allow."""
    totals = np.cumsum(weights)
    return np.searchsorted(totals, (rng.random() + np.arange(n)) / n * totals[-1])
