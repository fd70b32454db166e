"""Backpropagation for one pattern, written for one network and run for one in every lane.

A network's weights lie in a row: layer by layer and unit by unit, the bias and then one weight
for each input. Its units lie in a row too, the hidden ones first.
"""

from collections import namedtuple
from typing import Any

from numba import njit

from reroll.networks.lanes import add_to_exponent, fma, larger, smaller

LOGISTIC, TANH, RELU, IDENTITY = range(4)
ACTIVATIONS = {"logistic": LOGISTIC, "tanh": TANH, "relu": RELU}

# The part of a recipe that compiled code needs. `sizes` counts each layer's units, inputs first.
Rule = namedtuple("Rule", "sizes activation cross_entropy rate momentum")

# Helpers are only ever called from compiled code. Without wrappers they compile sooner.
_NO_WRAPPERS: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
inlined = njit(forceinline=True, **_NO_WRAPPERS)


@inlined
def logistic(z: Any) -> Any:
    """Return 1 / (1 + exp(-z)) to within 2e-7. The C library's exp takes one lane at a time."""
    # exp(-z) = 2 ** power. The limit keeps products of tiny slopes clear of slow denormal numbers.
    power = larger(-29.0, smaller(29.0, z * -1.4426950408889634))
    rounded = power + 12582912.0  # Adding 1.5 * 2 ** 23 leaves the nearest integer in the low bits.
    f = power - (rounded - 12582912.0)
    # A polynomial for 2 ** f where |f| <= 0.5, in pairs of terms that can be computed at once.
    square = f * f
    high = fma(fma(f, 1.3276472e-3, 9.6755413e-3), square, fma(f, 5.5507133e-2, 0.24022120))
    two_to_f = fma(high, square, fma(f, 0.69314697, 1.0))
    return 1.0 / (1.0 + add_to_exponent(two_to_f, rounded))


@inlined
def activate(z: Any, activation: int) -> Any:
    """Return a unit's output for its weighted sum ``z``."""
    if activation == LOGISTIC:
        return logistic(z)
    if activation == TANH:
        return fma(logistic(z + z), 2.0, -1.0)
    return larger(0.0, z) if activation == RELU else z


@inlined
def slope(output: Any, activation: int) -> Any:
    """Return the activation's derivative, from the unit's output."""
    if activation == LOGISTIC:
        return output * (1.0 - output)
    return 1.0 - output * output if activation == TANH else output > 0.0


@inlined
def _layer(w: Any, x: Any, out: Any, inputs: int, units: int, activation: int) -> None:
    for j in range(units):
        z = w[0]
        for i in range(inputs):
            z = fma(w[1 + i], x[i], z)
        out[j] = activate(z, activation)
        w = w + (1 + inputs)


@inlined
def forward(rule: Rule, w: Any, x: Any, out: Any, last_activation: int) -> Any:
    """Fill ``out`` with every unit's response to the pattern ``x``; return its last layer."""
    sizes, last = rule.sizes, len(rule.sizes) - 1
    _layer(w, x, out, sizes[0], sizes[1], last_activation if last == 1 else rule.activation)
    for k in range(2, last + 1):
        w = w + (1 + sizes[k - 2]) * sizes[k - 1]
        activation = last_activation if k == last else rule.activation
        _layer(w, out, out + sizes[k - 1], sizes[k - 1], sizes[k], activation)
        out = out + sizes[k - 1]
    return out


@inlined
def is_right(scores: Any, classes: int, label: int) -> Any:
    """Return 1 where the label's score beats all others. A tie or a NaN is not right."""
    right = scores[label] > -1e38
    for c in range(classes):
        if c != label:
            right = right * (scores[label] > scores[c])
    return right


@inlined
def _update_layer(
    rule: Rule, w: Any, v: Any, learns: Any, step: Any, x_before: Any, x: Any, out: Any, k: int
) -> None:
    inputs, units = rule.sizes[k - 1], rule.sizes[k]
    for j in range(units):
        s = step[j]
        if rule.momentum == 0:
            # Two sums take turns, so that neither has to wait for its last addition.
            z = w[0] + s
            w[0] = z
            other = z - z
            for i in range(inputs):
                weight = fma(s, x_before[i], w[1 + i])
                w[1 + i] = weight
                z, other = other, fma(weight, x[i], z)
            z = z + other
        else:
            # A lane that skips a held-out pattern keeps its velocity and does not move.
            kept = fma(learns, rule.momentum, 1.0 - learns)
            v[0] = fma(kept, v[0], s)
            z = fma(learns, v[0], w[0])
            w[0] = z
            for i in range(inputs):
                velocity = fma(s, x_before[i], kept * v[1 + i])
                weight = fma(learns, velocity, w[1 + i])
                v[1 + i], w[1 + i] = velocity, weight
                z = fma(weight, x[i], z)
        out[j] = z
        w, v = w + (1 + inputs), v + (1 + inputs)
    activation = LOGISTIC if k == len(rule.sizes) - 1 else rule.activation
    for j in range(units):
        out[j] = activate(out[j], activation)


@inlined
def update_and_forward(
    rule: Rule, w: Any, v: Any, learns: Any, step: Any, x_before: Any, before: Any, x: Any, out: Any
) -> None:
    """Apply the previous pattern's update, and respond to ``x`` with the updated weights.

    Doing both in one sweep reads each weight once instead of twice, and changes no result.
    ``x_before`` is the previous pattern, ``before`` the response to it, and ``step`` what
    `backward` made of that. ``v`` holds the velocities of momentum.
    """
    sizes = rule.sizes
    _update_layer(rule, w, v, learns, step, x_before, x, out, 1)
    for k in range(2, len(sizes)):
        below, weights = sizes[k - 1], (1 + sizes[k - 2]) * sizes[k - 1]
        w, v, step = w + weights, v + weights, step + below
        _update_layer(rule, w, v, learns, step, before, out, out + below, k)
        before, out = before + below, out + below


@inlined
def backward(rule: Rule, w_end: Any, out_end: Any, step_end: Any, label: int, rate: Any) -> None:
    """Give each unit its step: minus the rate, times the loss's derivative by the unit's sum.

    The walk goes from the outputs down, so each view points just past the end of its row.
    """
    sizes = rule.sizes
    w, out, step = w_end, out_end + -sizes[-1], step_end + -sizes[-1]
    for c in range(sizes[-1]):
        error = rate * (int(c == label) - out[c])
        step[c] = error if rule.cross_entropy else error * slope(out[c], LOGISTIC)
    for k in range(len(sizes) - 2, 0, -1):
        units, above, step_above = sizes[k], sizes[k + 1], step
        w, out, step = w + -above * (1 + units), out + -units, step + -units
        for i in range(units):
            total = step_above[0] * w[1 + i]
            for j in range(1, above):
                total = fma(step_above[j], w[j * (1 + units) + 1 + i], total)
            step[i] = total * slope(out[i], rule.activation)
