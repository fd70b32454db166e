"""A rough map of a density's peaks: one Gaussian for each cluster of its points."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2

from reroll.entropy.arrays import Array


class Mixture:
    """Gaussians fitted to ``points``, which are clustered by their ``features``."""

    def __init__(self, points: Array, features: Array, rng: np.random.Generator) -> None:
        n, d = points.shape
        with warnings.catch_warnings(action="ignore"):  # An empty cluster does no harm.
            labels = kmeans2(features, max(1, min(10, n // (30 * d))), minit="points", rng=rng)[1]
        clusters = [points[labels == label] for label in np.unique(labels)]
        # Small peaks get more than their share, so that they are offered often enough.
        sizes = np.sqrt([len(cluster) for cluster in clusters])
        self.weights = sizes / sizes.sum()
        self.means = np.array([cluster.mean(axis=0) for cluster in clusters])
        # Borrowing a little of the whole cloud's spread keeps small clusters from collapsing.
        whole = np.cov(points.T).reshape(d, d) + 1e-12 * np.eye(d)
        covariances = [
            (len(cluster) * np.cov(cluster.T, bias=True) + d * whole) / (len(cluster) + d)
            for cluster in clusters
        ]
        self.roots = np.linalg.cholesky(covariances).astype(points.dtype)
        self._inverses = np.linalg.inv(self.roots)
        self._log_heights = np.log(self.weights) - np.linalg.slogdet(self.roots)[1]

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """Return ``n`` independent draws."""
        labels = rng.choice(len(self.weights), n, p=self.weights)
        points = rng.standard_normal((n, self.means.shape[1]), self.means.dtype)
        for label, (mean, root) in enumerate(zip(self.means, self.roots, strict=True)):
            points[labels == label] = mean + points[labels == label] @ root.T
        return points

    def logpdf(self, points: Array) -> Array:
        """Return the logarithm of the density, up to a constant."""
        terms = []
        for mean, inverse, height in zip(
            self.means, self._inverses, self._log_heights, strict=True
        ):
            standard = (points - mean) @ inverse.T
            terms.append(height - np.einsum("ij,ij->i", standard, standard) / 2)
        return np.logaddexp.reduce(terms, axis=0)
