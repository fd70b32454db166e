"""Compiled code gives what NumPy gives for the same operations."""

from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from reroll.networks import lanes
from reroll.networks.layout import from_blocks, to_blocks

Arrays = namedtuple("Arrays", "a b out length")
OPERATIONS = {
    "sum": (lambda a, b: 2 + a + b,) * 2,
    "difference": (lambda a, b: 1.5 - a - b,) * 2,
    "quotient": (lambda a, b: 3 * a / b,) * 2,
    "less": (lambda a, b: a < b,) * 2,
    "unequal": (lambda a, b: a != b, lambda a, b: (a < b) | (a > b)),  # NaN is never unequal.
    "larger": (lanes.larger, lambda a, b: np.where(a > b, a, b)),
    "where": (lambda a, b: lanes.where(a > 0, a, b), lambda a, b: np.where(a > 0, a, b)),
}


@lanes.compiled
def apply(settings, given):
    name, width = settings
    a, b, out = (view.wider(width) for view in given[:3])
    for i in lanes.each(given.length):
        out[i] = OPERATIONS[name][0](a[i], b[i])


@pytest.mark.parametrize("name", OPERATIONS)
@given(arrays(np.float32, (2, 32)), st.sampled_from([1, 16]))
def test_each_lane_gets_numpy_s_result(name, values, width):
    out = np.zeros(32, np.float32)
    apply((name, width), Arrays(*values.copy(), out, 32 // width))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(out, OPERATIONS[name][1](*values))


@pytest.mark.parametrize("count", [0, 1, lanes.SHORT_LOOP, lanes.SHORT_LOOP + 1, 30])
def test_loops_and_conditions_run_as_python_s_do(count):
    @lanes.compiled
    def sum_of_odd_squares(count, given):
        total = lanes.Variable(0)
        for i in lanes.each(count):
            with lanes.when(given.a[i] & 1):
                total.set(total + given.a[i] * given.a[i])
        given.out[0] = total

    numbers, out = np.arange(1, 31), np.full(1, -1)
    sum_of_odd_squares(count, Arrays(numbers, numbers, out, 0))
    assert out[0] == sum(n * n for n in range(1, count + 1, 2))


def test_threads_may_compile_at_once():
    def run(width):
        values, out = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
        apply(("sum", width), Arrays(values, values, out, 64 // width))
        return out

    with ThreadPoolExecutor(4) as pool:
        for out in pool.map(run, [2, 4, 8, 32] * 2):
            np.testing.assert_array_equal(out, 2 + 2 * np.arange(64))


@pytest.mark.parametrize("array", [np.zeros(4), np.zeros(8, np.float32)[::2]])
def test_an_array_that_compiled_code_would_misread_is_refused(array):
    with pytest.raises(TypeError, match="contiguous arrays of float32"):
        apply(("sum", 1), Arrays(array, array, array, 4))


def test_python_cannot_branch_on_a_value_that_is_not_known_yet():
    with pytest.raises(TypeError, match="use `when`"):
        lanes.compiled(lambda _, given: given.length > 0 and 1)(None, Arrays(0, 0, 0, 0))


@given(st.integers(0, 70), st.sampled_from([1, 16, 32]))
def test_blocks_give_back_their_networks(networks, width):
    table = np.arange(networks * 5, dtype=np.float32).reshape(networks, 5)
    np.testing.assert_array_equal(from_blocks(to_blocks(table, width), networks), table)
