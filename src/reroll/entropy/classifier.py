"""The paper's single-layer network as a scikit-learn classifier."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from reroll.entropy.arrays import Array, blocks, count
from reroll.entropy.errors import ConvergenceError
from reroll.entropy.estimator import EntropyEstimator, is_auto
from reroll.entropy.fit import Fit, HardFit
from reroll.entropy.hard import fit_hard
from reroll.entropy.methods import require_size
from reroll.entropy.models import Sigmoid
from reroll.entropy.soft import fit_soft
from reroll.errors import InputError

# The automatic settings, chosen on breast cancer, wine, iris and synthetic data.
HALF_WIDTH, REACH = 5.0, 9.0
NOISE, LEAST_NOISE = 0.3, 0.7
TOLERANCE = 0.05


class EntropyClassifier(ClassifierMixin, EntropyEstimator):
    """A sigmoid of a weighted sum, with an entropy-optimal density over the weights.

    Each class has an output trained against 0/1 labels; two classes share one. Every draw from
    the density is a classifier, and a class's probability is the share of draws that choose it.

    Parameters
    ----------
    randomization
        ``"hard"`` meets each label's balance, and ``"soft"`` charges for errors.
    bounds
        ``(low, high)`` of the coefficients, in the units of X. ``"auto"`` gives each of d
        standardised inputs ±9/√d, at most ±5.
    noise
        Half-width of the noise. Above 0.5 a hard fit is feasible whenever the bounds contain
        zero. ``"auto"`` is 0.3 n^¼ for n rows, at least 0.7, and triples if the fit fails.
    weight
        The cost of one unit of error, for soft randomization.
    fit_intercept
        Whether to centre the inputs and add a random intercept. Its interval is set from the
        coefficients'. To set it yourself, add a column of ones and turn this off.
    probability
        ``"share"`` is the paper's empirical probability. ``"mean"`` averages the outputs, which
        is smoother and never exactly 0 or 1.
    n_draws
        The size of the ensemble.
    tolerance
        The largest imbalance to accept. The default is 0.05 with automatic noise, which is ample
        for prediction, and otherwise the stricter one of `fit_hard`.
    random_state
        Seed of the fit and of the ensemble.

    Attributes
    ----------
    classes_
        The labels. With two, the single output stands for the second.
    multipliers_
        Of a hard fit: shape (rows,) for two classes, otherwise (rows, classes).
    results_
        The `Fit` of each output. Its parameters are the coefficients and then the intercept, for
        inputs less ``input_centre_``.
    draws_
        The ensemble, shape (outputs, n_draws, parameters).

    Examples
    --------
    >>> X, y = [[-2], [-1], [1], [2]], ["no", "no", "yes", "yes"]
    >>> EntropyClassifier(random_state=0).fit(X, y).predict([[-3], [3]]).tolist()
    ['no', 'yes']
    """

    def __init__(
        self,
        randomization: str = "hard",
        *,
        bounds: Any = "auto",
        noise: Any = "auto",
        weight: float = 3.0,
        fit_intercept: bool = True,
        probability: str = "share",
        n_draws: int = 2000,
        tolerance: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.randomization = randomization
        self.bounds = bounds
        self.noise = noise
        self.weight = weight
        self.fit_intercept = fit_intercept
        self.probability = probability
        self.n_draws = n_draws
        self.tolerance = tolerance
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the densities and draw the ensemble."""
        inputs, labels = validate_data(self, X, y, accept_sparse="csr", dtype=float)
        check_classification_targets(labels)
        if self.probability not in ("share", "mean"):
            raise InputError(f"probability must be 'share' or 'mean', not {self.probability!r}")
        n_draws = count(self.n_draws, "n_draws")
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise InputError("there is only one class; classification needs at least two")
        require_size(inputs.shape[1] + bool(self.fit_intercept), len(labels))
        inputs = _dense(inputs)
        rng, design = self._start(inputs), self._design(inputs)

        # With many inputs, wide intervals would make every sigmoid a step.
        box = self._coefficient_box(min(HALF_WIDTH, REACH / inputs.shape[1] ** 0.5))
        # The intercept must be able to outweigh the coefficients, or a rare class cannot be rare.
        reach = np.sqrt((inputs.var(axis=0) * (box.low**2 + box.high**2) / 2).sum())
        bounds = self._with_intercept(box, 0, max(3.0, reach))
        # The density of a network with several outputs is the product of one for each output.
        positives = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        self.results_ = [self._fit_output(design, labels == c, bounds, rng) for c in positives]
        self.draws_ = np.array([fit.parameters.sample(n_draws, rng) for fit in self.results_])
        if thetas := [fit.multipliers for fit in self.results_ if isinstance(fit, HardFit)]:
            self.multipliers_ = np.column_stack(thetas) if len(thetas) > 1 else thetas[0]
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the empirical probability of each class, shape (rows, classes)."""
        check_is_fitted(self, "draws_")
        inputs = validate_data(self, X, accept_sparse="csr", dtype=float, reset=False)
        parts = blocks(inputs.shape[0], self.draws_.shape[1])
        return np.vstack([self._vote(self._design(_dense(inputs[rows]))) for rows in parts])

    def predict(self, X: ArrayLike) -> Array:
        """Return the most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _fit_output(
        self, design: Array, y: Array, bounds: tuple[Array, Array], rng: np.random.Generator
    ) -> Fit:
        # The energy θ · z roughens as √n / noise², so this keeps the density equally smooth.
        noise = max(LEAST_NOISE, NOISE * len(y) ** 0.25) if is_auto(self.noise) else self.noise
        if self.randomization == "soft":
            weight = self.weight
            return fit_soft(
                Sigmoid(), design, y, bounds=bounds, noise=noise, weight=weight, rng=rng
            )
        hard = partial(fit_hard, Sigmoid(), design, y, bounds=bounds, rng=rng)
        if not is_auto(self.noise):
            return hard(noise=noise, tolerance=self.tolerance)
        if (bounds[0] > 0).any() or (bounds[1] < 0).any():
            noise = max(noise, 1.25)  # No output is further than 1 from its label.
        tolerance = TOLERANCE if self.tolerance is None else self.tolerance
        try:
            return hard(noise=noise, tolerance=tolerance)
        except ConvergenceError:
            return hard(noise=3 * noise, tolerance=tolerance)

    def _vote(self, design: Array) -> Array:
        sums = self.draws_ @ design.T
        if len(sums) == 1:
            sums = np.concatenate([-sums, sums])
        if self.probability == "mean":
            scores = expit(sums).mean(axis=1).T + 1e-300
        else:
            # Outputs that tie share the draw's vote.
            winners = sums == sums.max(axis=0)
            scores = (winners / winners.sum(axis=0)).mean(axis=1).T
        return scores / scores.sum(axis=1, keepdims=True)


def _dense(inputs: Any) -> Array:
    return inputs.toarray() if issparse(inputs) else inputs
