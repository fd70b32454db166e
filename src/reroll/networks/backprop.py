"""Backpropagation for one pattern, written for one network and run for one in every lane.

A network that trains alone has one lane, and fills the vectors with groups of its units instead.
With a network in every lane, a group is one unit, and `Network.grouped` changes nothing.

Each stage of the work needs the result of the one before it. So `Network.go_up` and
`Network.go_down` pause between stages, and `in_step` fills the wait with other networks' work.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from reroll.networks.lanes import (
    SHORT_LOOP,
    Value,
    Variable,
    View,
    add_to_exponent,
    each,
    fma,
    larger,
    smaller,
    where,
)
from reroll.networks.layout import Layout, Memory

# What each lane has of its own: the fold that it holds out, its learning rate, 1 for cross-entropy
# or 0 for squared error, and the fewest training errors that miss its target.
SETTINGS = FOLD, RATE, CROSS_ENTROPY, TOO_MANY = range(4)


def logistic(z: Value) -> Value:
    """Return 1 / (1 + exp(-z)) to within 3e-7. The C library's exp takes one lane at a time."""
    z = larger(-20.0, smaller(20.0, z))  # Keeps products of tiny slopes clear of slow denormals.
    # Write exp(-z) as 2 ** (n + f), for a whole n and |f| <= 0.5. Adding 1.5 * 2 ** 23 to a
    # float32 rounds it, and leaves the whole number in its low bits.
    n = fma(z, -1.4426950408889634, 12582912.0)
    f = fma(z, -1.4426950408889634, 12582912.0 - n)
    # 2 ** f is close to a ratio of two quadratics, whose division merges with the logistic's.
    even = fma(f * f, 0.039937527, 1.0)
    above, below = fma(f, 0.34657142, even), fma(f, -0.34657142, even)
    return below / (below + add_to_exponent(above, n))


# Each activation's output for a weighted sum z, and its derivative in terms of that output y.
ACTIVATIONS = {
    "logistic": (logistic, lambda y: y * (1.0 - y)),
    "tanh": (lambda z: fma(logistic(z + z), 2.0, -1.0), lambda y: 1.0 - y * y),
    "relu": (lambda z: larger(0.0, z), lambda y: y > 0.0),
}


class Network:
    """The networks in the lanes, with each unit's ``out`` and ``step``, layer by layer.

    If the lanes are cut into ``parts``, these are the networks of one ``part``.
    """

    def __init__(self, layout: Layout, memory: Memory, part: Any = 0, parts: int = 1) -> None:
        self.layout, self.memory, self.columns = layout, memory, 1 + memory.inputs
        self.activate, self.slope = ACTIVATIONS[layout.activation]
        self._spare = memory.numbers.wider(layout.lanes).part(part, parts)
        self.weights = self._spare + layout.spare
        self.first = self.grouped(self.weights + layout.starts[-1])
        self.out = [self.units(k) for k in range(len(layout.layers))]
        self.step = [self.units(k, brief=k > 0) for k in range(len(layout.layers))]

    def grouped(self, view: View) -> View:
        """View the same memory with one item for each group of units."""
        return view.wider(self.layout.group)

    def units(self, k: int, *, brief: bool = False) -> View:
        """Return room for one more number for each unit of layer k.

        Where registers are scarce, only ``brief`` numbers, which one stage uses up, may have them.
        """
        room, spare = self.layout.rooms[k], self._spare
        self._spare += room
        small = max(self.layout.groups[k], len(self.layout.layers)) <= SHORT_LOOP
        return spare.local(room) if small and (brief or self.layout.roomy) else spare

    def load(self, state: View, count: Value) -> None:
        """Take the weights, and any velocities, from the rows of a block."""
        for i in each(count):
            self.weights[self.memory.places[i]] = state[i]

    def forward(self, x: View) -> View:
        """Respond to the pattern ``x``, which starts with a 1. Return the output units' sums."""
        sums, groups = self.grouped(self.out[0]), self.layout.groups[0]
        _weighted_sums(self.first, self.columns, x + 1, self.memory.inputs, sums, groups)
        in_step([self.go_up()])
        return self.out[-1]

    def go_up(self) -> Iterator[None]:
        """Finish `forward` from the first layer's sums. ``out`` keeps the hidden outputs."""
        layers, out = self.layout.layers, self.out
        for k in range(len(layers) - 1):
            outputs = self.grouped(out[k])
            for j in each(self.layout.groups[k]):
                outputs[j] = self.activate(outputs[j])
            yield
            _weighted_sums(*self._above(k), out[k], layers[k], out[k + 1], layers[k + 1])
            yield

    def go_down(self, lane: View, label: Value, learns: Value) -> Iterator[None]:
        """After `go_up`, give each unit its step, and update every layer but the first.

        A unit's step is minus the rate, times the loss's derivative by the unit's sum. Each of its
        weights moves by the step times that weight's input. Where ``learns`` is 0, none moves.
        """
        layers, out, step = self.layout.layers, self.out, self.step
        for c in each(layers[-1]):
            out[-1][c] = logistic(out[-1][c])
        yield
        rate, label = learns * lane[RATE], label + lane.zero  # Vectors are compared with no branch.
        for c in each(layers[-1]):
            output = out[-1][c]
            # The logistic's slope is at most 1/4, and cross-entropy puts 1 in its place.
            gain = larger(lane[CROSS_ENTROPY], output * (1.0 - output))
            step[-1][c] = rate * ((label == c) - output) * gain
        for k in reversed(range(len(layers) - 1)):
            (biases, row), outputs = self._above(k), self.grouped(out[k])
            for i in each(self.layout.groups[k]):
                output, total = outputs[i], Variable(outputs.zero)
                for j in each(layers[k + 1]):
                    link = self.grouped(biases + (j * row + 1)) + i
                    total.set(fma(step[k + 1][j], weight := link[0], total))
                    link[0] = self.moved(weight, link, step[k + 1][j], output, learns)
                self.grouped(step[k])[i] = total * self.slope(output)
            for j in each(layers[k + 1]):
                bias = biases + j * row
                bias[0] = self.moved(bias[0], bias, step[k + 1][j], 1.0, learns)

    def moved(self, weight: Value, place: View, step: Value, x: Any, learns: Value) -> Value:
        """Return a weight after one update. With momentum, update its velocity too."""
        if not self.layout.momentum:
            return fma(step, x, weight)
        velocity, kept = self.velocity(place), fma(learns, self.layout.momentum, 1.0 - learns)
        # Without the tiny constant, the velocities of a dead unit would decay into slow denormals.
        velocity[0] = new = fma(step, x, fma(kept, velocity[0], 1e-25))
        return fma(learns, new, weight)

    def velocity(self, place: View) -> View:
        """Return where the velocity lies of the weight in this place."""
        return place.shifted(self.layout.size(self.memory.inputs) * self.layout.lanes)

    def is_right(self, label: Value) -> Value:
        """After `forward`, return 1 where the label's output is the largest. A tie is not right."""
        scores, classes = self.out[-1], self.layout.layers[-1]
        own = Variable(scores.zero)
        for c in each(classes):
            own.set(where(label == c, scores[c], own))
        right = Variable(own > -1e38)  # Nor is a NaN.
        for c in each(classes):
            right.set(where(label == c, right, right * (own > scores[c])))
        return right

    def _above(self, k: int) -> tuple[View, int]:
        """Return the first bias of the layer above layer k, and the distance to the next."""
        group = self.layout.group
        return self.weights + (self.layout.starts[k] + group - 1), group + self.layout.rooms[k]


def in_step(works: Iterable[Iterator[None]]) -> None:
    """Do the first stage of each piece of work, then the second of each, and so on."""
    for _ in zip(*works, strict=True):
        pass


def side_by_side(units: int, size: int = 3) -> Iterator[list]:
    """Yield a few units at a time, so that no sum has to wait for its last addition."""
    for tile in each(units // size):
        yield [tile * size + k for k in range(size)]
    if units % size:
        yield list(range(units - units % size, units))


def _weighted_sums(biases: View, row: Any, x: View, inputs: Any, out: View, units: int) -> None:
    for some in side_by_side(units):
        rows = [biases + j * row for j in some]
        sums = [Variable(weights[0]) for weights in rows]
        for i in each(inputs):
            for weights, z in zip(rows, sums, strict=True):
                z.set(fma(weights[1 + i], x[i], z))
        for j, z in zip(some, sums, strict=True):
            out[j] = z
