import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from reroll.entropy import Box, Linear, Sigmoid, fit_hard
from reroll.entropy.norms import NormDensity
from reroll.entropy.tilted import TiltedDensity
from reroll.errors import InputError


@given(st.floats(-3, 3), st.floats(0.01, 3), st.floats(-8, 8) | st.floats(-0.11, 0.11))
def test_tilted_closed_forms_match_numerical_integrals(centre, half, tilt):
    low, high = centre - half, centre + half
    density = TiltedDensity(Box.between([low], [high]), np.array([tilt]))

    def integral(f):
        return integrate.fixed_quad(lambda x: f(x) * np.exp(-tilt * x), low, high, n=60)[0]

    total = integral(np.ones_like)
    mean = integral(lambda x: x) / total
    assert density.log_normaliser == pytest.approx(math.log(total), abs=1e-10)
    assert density.mean[0] == pytest.approx(mean, abs=1e-11)
    assert density.variance[0] == pytest.approx(integral(lambda x: (x - mean) ** 2) / total)


@pytest.mark.parametrize("tilt", [1e3, 1e12, -1e12])
def test_steep_tilts_give_an_exponential_density(tilt):
    density = TiltedDensity(
        Box.between([min(0, np.sign(tilt))], [max(0, np.sign(tilt))]), np.array([tilt])
    )
    assert density.mean[0] == pytest.approx(1 / tilt, rel=1e-3)
    assert density.variance[0] == pytest.approx(tilt**-2)
    assert density.entropy == pytest.approx(1 - math.log(abs(tilt)), abs=1e-3)


@pytest.mark.parametrize("tilt", [-3.0, 1e-9, 2.0])
def test_tilted_draws_follow_the_density(tilt):
    draws = TiltedDensity(Box.between([1], [3]), np.array([tilt])).sample(5000, rng=0)[:, 0]
    depth = draws - 1 if tilt > 0 else 3 - draws
    assert (
        stats.kstest(depth, stats.truncexpon(2 * abs(tilt), scale=1 / abs(tilt)).cdf).pvalue > 0.01
    )


@pytest.mark.parametrize("norm", [1, 2, math.inf])
def test_norm_density_matches_a_grid(norm):
    density = NormDensity(Box.between([[-1, 0.5]], [[2, 1.5]]), 1.5, norm, width=2)
    a, b = np.linspace(-1, 2, 601), np.linspace(0.5, 1.5, 201)
    points = np.stack(np.meshgrid(a, b, indexing="ij"), axis=-1)
    p = density[0].pdf(points)

    def integral(values):
        return np.trapezoid(np.trapezoid(values, b), a)

    mean = [integral(p * points[..., k]) for k in (0, 1)]
    assert integral(p) == pytest.approx(1, abs=1e-3)
    assert density.entropy == pytest.approx(integral(-p * np.log(p)), abs=2e-3)
    assert density.mean[0] == pytest.approx(mean, abs=2e-3)
    assert density.sample(20_000, rng=0).mean(axis=0)[0] == pytest.approx(mean, abs=0.02)


def test_a_slice_is_the_density_with_coordinates_fixed():
    density = fit_hard(Linear(), [[1, 2, -1]], [1], bounds=([0, -1, -2], [1, 1, 2])).parameters
    a0, a2, values = density.slice({1: 0.3}, points=5)
    assert values[1, 3] == pytest.approx(density.pdf([a0[1], 0.3, a2[3]]))
    for at, cause in ({3: 0}, "no coordinate"), ({0: 2}, "lies in"), ({0: 0, 1: 0, 2: 0}, "free"):
        with pytest.raises(InputError, match=cause):
            density.slice(at)


def test_draws_from_a_grid_density_are_continuous_and_follow_it():
    density = fit_hard(Sigmoid(), [1, -2], [0.7, 0.3], bounds=(-4, 4), noise=0.2).parameters
    axis, values = density.slice(points=2001)
    totals = integrate.cumulative_trapezoid(values, axis, initial=0)
    draws = density.sample(4000, rng=0)[:, 0]
    assert totals[-1] == pytest.approx(1, abs=1e-5)
    assert len(np.unique(draws)) > 3950
    assert stats.kstest(draws, lambda a: np.interp(a, axis, totals)).pvalue > 0.01
