"""One epoch of gradient descent, with an update after every pattern.

Most weights are in the first layer, and fetching and storing them takes longer than the
arithmetic. So that layer is swept once for each pair of patterns, a and b. The sweep gives b's
sums before a's update is known, but the update only adds ``step * x_a`` to a unit's weights, and

    (w + step * x_a) · x_b = w · x_b + step * (x_a · x_b).

The overlap ``x_a · x_b`` is the same for every network, so one multiplication brings b's sum up
to date. This is not a batch of two: b sees the weights that a has updated.

An input of zero neither changes a weight nor adds to a sum, so the sweep skips the columns in
which all its patterns have zeros. Inputs that are not centred have many.
"""

from collections import namedtuple
from collections.abc import Iterator

from reroll.networks.backprop import FOLD, Network, in_step, side_by_side
from reroll.networks.lanes import (
    Value,
    Variable,
    View,
    as_long_as,
    double,
    each,
    fma,
    larger,
    lowest_bit,
    smaller,
    when,
    where,
)
from reroll.networks.layout import Layout, Memory
from reroll.networks.machine import register_lanes

# Rows of float32 `inputs` that start with a 1. Each has a class, a fold and a mask, whose bits
# mark the columns that are not zero, among the first 62, and the column that follows those.
Patterns = namedtuple("Patterns", "inputs labels folds masks")

# The `length` rows that an epoch visits, in order, and the overlap of each with the next.
Order = namedtuple("Order", "rows overlaps length")

# One pattern as the epoch meets it: its inputs, class and mask, and the lanes that learn from it.
Visit = namedtuple("Visit", "x label mask learns")


def epoch(
    layout: Layout, memory: Memory, lane: View, patterns: Patterns, order: Order, stop: View
) -> None:
    """Update the weights once for each pattern that is not in the lane's held-out fold.

    The epoch is cut short if ``stop[0]`` is set.
    """
    n = layout.parts
    parts = [
        _Part(Network(layout, memory, k, n), lane.part(k, n), patterns, order) for k in range(n)
    ]
    # Each sweep applies the updates of the pair before it, so the last pair needs one more turn.
    for turn in each((order.length + 3) >> 1, unless=lambda: stop[0]):
        for part in parts:
            part.sweep(*(part.visit(2 * turn - 2 + k) for k in range(4)))
        for k in each(where(2 * turn < order.length, 2, 0)):  # First a, and then b.
            in_step(part.learn(part.visit(2 * turn + k)) for part in parts)
            with when(k == 0):
                for part in parts:
                    part.turn_to_b(order.overlaps[2 * turn])


class _Part:
    """The networks in some of the lanes, during an epoch."""

    def __init__(self, network: Network, lane: View, patterns: Patterns, order: Order) -> None:
        self.network, self.lane, self.patterns, self.order = network, lane, patterns, order
        # The first layer's sums and steps, and room to keep a's steps and b's sums.
        views = network.out[0], network.step[0], network.units(0), network.units(0)
        self.sums, self.steps, self.steps_a, self.sums_b = map(network.grouped, views)
        self.groups = network.layout.groups[0]
        for j in each(self.groups):
            self.steps[j] = self.steps_a[j] = 0.0

    def visit(self, place: Value) -> Visit:
        patterns, length = self.patterns, self.order.length
        p = self.order.rows[larger(0, smaller(place, length - 1))]
        # No lane learns from the stand-ins that come before the first pattern and after the last.
        learns = (patterns.folds[p] != self.lane[FOLD]) * ((place > -1) & (place < length))
        x = patterns.inputs + p * self.network.columns
        return Visit(x, patterns.labels[p], patterns.masks[p], learns)

    def sweep(self, done_a: Visit, done_b: Visit, a: Visit, b: Visit) -> None:
        """Apply two finished patterns' updates, and sum the next two with the new weights."""
        network, momentum, zero = self.network, self.network.layout.momentum, self.sums.zero
        for some in side_by_side(self.groups, 3 if self.sums.width <= register_lanes() else 1):
            units = [
                (j, self.steps_a[j], self.steps[j], Variable(zero), Variable(zero)) for j in some
            ]
            for i in _columns(network, done_a.mask | done_b.mask | a.mask | b.mask):
                x = [pattern.x[i] for pattern in (done_a, done_b, a, b)]
                for j, step_a, step_b, sum_a, sum_b in units:
                    place = network.first + (j * network.columns + i)
                    weight = network.moved(place[0], place, step_a, x[0], done_a.learns)
                    place[0] = weight = network.moved(weight, place, step_b, x[1], done_b.learns)
                    sum_a.set(fma(weight, x[2], sum_a))
                    if momentum:  # This part of a's update is known already.
                        weight = fma(a.learns * momentum, network.velocity(place)[0], weight)
                    sum_b.set(fma(weight, x[3], sum_b))
            for j, _, _, sum_a, sum_b in units:
                self.sums[j], self.sums_b[j] = sum_a, sum_b

    def learn(self, pattern: Visit) -> Iterator[None]:
        """Go from the first layer's sums to its steps, stage by stage."""
        yield from self.network.go_up()
        yield from self.network.go_down(self.lane, pattern.label, pattern.learns)

    def turn_to_b(self, overlap: Value) -> None:
        """Keep a's steps for the next sweep, and bring b's sums up to date."""
        for j in each(self.groups):
            self.steps_a[j] = step = self.steps[j]
            self.sums[j] = fma(step, overlap, self.sums_b[j])


def _columns(network: Network, mask: Value) -> Iterator[Value]:
    """Yield the columns whose bits are in the mask, and all after the last of them."""
    if not network.layout.sparse:
        yield from each(network.columns)
        return
    i, later = Variable(0), Variable(mask - 1)
    for _ in as_long_as(lambda: i < network.columns):
        yield i
        i.set(where(later, lowest_bit(later), i + 1))
        later.set(later & (later - 1))


def shuffle(patterns: Patterns, columns: Value, rows: View, seed: Value, order: Order) -> None:
    """Put the rows in a random order, by Fisher and Yates's method with SplitMix64's numbers."""
    start = _mixed(seed)
    for p in each(order.length):
        k = (_mixed(start + (p + 1) * 0x9E3779B97F4A7C15) >> 24) * (p + 1) >> 40
        order.rows[p] = order.rows[k]
        order.rows[k] = rows[p]
    for pair in each(order.length >> 1):
        a, b = (patterns.inputs + order.rows[2 * pair + k] * columns for k in range(2))
        overlap = Variable(double(a.zero))
        for i in each(columns):
            overlap.set(fma(double(a[i]), double(b[i]), overlap))
        order.overlaps[2 * pair] = overlap


def _mixed(bits: Value) -> Value:
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return bits ^ (bits >> 31)
