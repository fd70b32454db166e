"""The randomized linear model as a scikit-learn regressor."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from reroll.checks import Rng
from reroll.entropy.arrays import Array, blocks, is_auto, one_of, tails
from reroll.entropy.estimator import EntropyEstimator
from reroll.entropy.feasibility import smallest_noise
from reroll.entropy.fit import Fit
from reroll.entropy.hard import fit_hard
from reroll.entropy.marginals import Marginals
from reroll.entropy.models import Linear
from reroll.entropy.narrowed import narrow
from reroll.entropy.problem import noise_box
from reroll.entropy.ridge import pilot_ridge
from reroll.entropy.soft import fit_soft
from reroll.errors import InputError

ROOM = 3.0  # How many times wider than strictly needed the automatic intervals are.
FOLDS = 20
ENOUGH_ERRORS = 5000  # Held-out errors after which further folds would add nothing.


class EntropyRegressor(RegressorMixin, EntropyEstimator):
    """A weighted sum, with an entropy-optimal density over the weights.

    With intervals of half-widths h and w, the mean of a hard fit is close to ridge regression
    with the penalty w² / h². The automatic settings take that ratio from a ridge fit, and
    make both intervals three times as wide as the ridge fit needs, so they are always feasible.

    Parameters
    ----------
    randomization
        ``"hard"`` meets each observation's balance, and ``"soft"`` charges for absolute errors.
    bounds
        ``(low, high)`` of the coefficients, in the units of X and y, or ``"auto"``.
    noise
        Half-width of the noise, in the units of y, or ``"auto"``.
    weight
        The cost of one unit of error or noise, for soft randomization. ``"auto"`` is one over the
        typical leave-one-out error.
    fit_intercept
        Whether to centre the inputs and add a random intercept within one standard deviation of
        the mean of y. To set its interval yourself, add a column of ones and turn this off.
    density
        The balances fix only means, so the ``"paper"``'s hard density fills the box.
        ``"calibrated"`` keeps its mean and constrains the covariance too, so that it narrows with
        more rows. A soft density narrows by itself, and ignores this.
    random_state
        Seed of a soft fit, and of the folds behind `predict_interval`.

    Attributes
    ----------
    coef_, intercept_
        The means of the parameters.
    multipliers_
        Of a hard fit, shape (rows,).
    noise_
        The half-width that was used.
    result_
        The `Fit`. Its parameters are the coefficients and then the output at the mean row.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 2))
    >>> y = X @ [2, -1] + rng.normal(scale=0.1, size=200)
    >>> regressor = EntropyRegressor(random_state=0).fit(X, y)
    >>> regressor.coef_.round(1)
    array([ 2., -1.])
    >>> regressor.predict_interval([[1, 1]], coverage=0.9).round(1)
    array([[0.8, 1.2]])
    """

    def __init__(
        self,
        randomization: str = "hard",
        *,
        bounds: Any = "auto",
        noise: Any = "auto",
        weight: Any = "auto",
        fit_intercept: bool = True,
        density: str = "calibrated",
        random_state: Any = None,
    ) -> None:
        self.randomization = randomization
        self.bounds = bounds
        self.noise = noise
        self.weight = weight
        self.fit_intercept = fit_intercept
        self.density = density
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the densities."""
        inputs, values = validate_data(
            self, X, y, dtype=float, y_numeric=True, copy=True, ensure_min_samples=2
        )
        values = values.astype(float)
        one_of("density", self.density, "calibrated", "paper")
        rng, model = self._start(inputs), Linear(centre=self._centre)
        bounds, self.noise_, weight = self._settings(model.design(inputs), values)
        data = model, self._named(inputs), values
        self.result_: Fit
        if self.randomization == "hard":
            fit = fit_hard(*data, bounds=bounds, noise=self.noise_)
            self.result_ = fit if self.density == "paper" else narrow(fit, self.fit_intercept)
            self.multipliers_ = fit.multipliers
        else:
            # At this rate, the noise has the variance of the held-out errors.
            rate = 2**0.5 * weight if is_auto(self.weight) else weight
            self.result_ = fit_soft(
                *data, bounds=bounds, noise=self.noise_, weight=weight, noise_weight=rate, rng=rng
            )
        mean = self.result_.parameters.mean
        self.coef_ = mean[: inputs.shape[1]]
        self.intercept_ = float(mean[-1] - self.coef_ @ self.input_centre_) * self.fit_intercept
        self._refits = _Refits(clone(self), inputs, values, rng.permutation(len(values)))
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the ensemble's mean output."""
        return self._checked(X) @ self.coef_ + self.intercept_

    def marginals(self) -> Marginals:
        """Return the density of each coefficient and of the intercept, in the units of X and y."""
        check_is_fitted(self, "coef_")
        return self._uncentred(self.result_.parameters.marginals())

    def ensemble(
        self, X: ArrayLike, n: int = 1000, *, noise: bool = False, rng: Rng = None
    ) -> Array:
        """Return the outputs of ``n`` random parameter vectors, shape (n, rows)."""
        inputs = self._checked(X)
        return self.result_.ensemble(inputs, n, noise=noise, rng=rng)

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> Array:
        """Return intervals that hold a share ``coverage`` of new observations, shape (rows, 2).

        They are CV+ intervals, which are jackknife+ up to 20 rows: the first call refits the
        regressor without each of 20 folds and measures its errors there. They assume that new
        rows come from the same population as the training rows.
        """
        inputs = self._checked(X)
        tails(coverage)
        coefs, intercepts, folds, errors = self._refits.held_out
        if coverage > len(errors) / (len(errors) + 1) + 1e-12:
            raise InputError(
                f"{len(errors):,} held-out errors support a coverage of at most "
                f"{len(errors)}/{len(errors) + 1}; train on more rows or ask for less"
            )
        intervals = np.empty((len(inputs), 2))
        for rows in blocks(len(inputs), len(errors)):
            centres = (inputs[rows] @ coefs.T + intercepts)[:, folds]
            # Weibull's rule puts the k-th of n values at k / (n + 1), the chance of a new value
            # falling below it.
            intervals[rows, 0] = np.quantile(centres - errors, 1 - coverage, 1, method="weibull")
            intervals[rows, 1] = np.quantile(centres + errors, coverage, 1, method="weibull")
        return np.sort(intervals, axis=1)

    def _checked(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "coef_")
        return validate_data(self, X, dtype=float, reset=False)

    def _settings(self, design: Array, y: Array) -> tuple[tuple[Array, Array], Any, float]:
        """Return the bounds, noise and weight, taking the automatic ones from a ridge fit."""
        hard, spread = self.randomization == "hard", float(y.std() or np.abs(y).max() or 1)
        if not (is_auto(self.bounds) or is_auto(self.noise) or (is_auto(self.weight) and not hard)):
            bounds = self._with_intercept(self._coefficient_box(0), y.mean(), spread)
            return bounds, self.noise, self.weight
        standard = design[:, : len(self._input_scale)] / self._input_scale
        ridge, typical_error = pilot_ridge(standard, y, self.fit_intercept)
        root, largest_coefficient = ridge.alpha**0.5, np.abs(ridge.coef_).max()
        largest_error = np.abs(y - ridge.predict(standard)).max()
        floor = 1e-4 * spread  # Even a perfect fit needs intervals with some width.
        typical_error = max(typical_error, floor)
        noise = self.noise
        if is_auto(noise):
            noise = ROOM * max(largest_error, root * largest_coefficient, floor)
        # Soft randomization reads the box as a prior: this one is as wide as ridge's.
        half = (np.mean(noise_box(noise, y.shape).half) if hard else 3**0.5 * typical_error) / root
        box = self._coefficient_box(max(half, 1.5 * largest_coefficient))
        bounds = self._with_intercept(box, y.mean(), spread)
        if hard and is_auto(self.noise) and not is_auto(self.bounds):
            typical_half = np.sqrt(np.mean(box.half**2 * (design**2).mean(axis=0)[: len(box.half)]))
            needed = smallest_noise(Linear(), design, y, bounds)
            noise = max(root * typical_half, ROOM * needed, floor)
        return bounds, noise, 1 / typical_error if is_auto(self.weight) else self.weight


@dataclass(frozen=True, eq=False)
class _Refits:
    """Fits that each leave out one fold, made when they are first needed."""

    template: EntropyRegressor
    inputs: Array
    y: Array
    order: Array

    @cached_property
    def held_out(self) -> tuple[Array, Array, Array, Array]:
        """Each refit's coefficients and intercept; each held-out row's fold and absolute error."""
        fits, folds, errors = [], [], []
        for fold, rows in enumerate(np.array_split(self.order, min(FOLDS, len(self.y)))):
            refit = clone(self.template)
            if np.ndim(refit.noise):
                refit.set_params(noise=np.delete(refit.noise, rows))
            refit.fit(np.delete(self.inputs, rows, axis=0), np.delete(self.y, rows))
            rows = rows[:ENOUGH_ERRORS]
            fits.append(np.r_[refit.coef_, refit.intercept_])
            folds += [fold] * len(rows)
            errors += list(np.abs(self.y[rows] - refit.predict(self.inputs[rows])))
            if len(errors) >= ENOUGH_ERRORS:
                break
        return np.array(fits)[:, :-1], np.array(fits)[:, -1], np.array(folds), np.array(errors)
