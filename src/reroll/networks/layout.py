"""How networks are laid out in the vector lanes. That changes their speed, never their results.

Many networks get a lane each. A few would leave most lanes idle, so they take turns instead, and
each fills the lanes with groups of its own units. Every sum still adds its terms in the same order.
"""

import math
import operator
from collections import namedtuple
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reroll.networks.machine import register_lanes

# Room for the networks in the lanes, and the place in it of each of their `weights`. With
# momentum, the places of as many velocities follow.
Memory = namedtuple("Memory", "numbers places weights inputs")


@dataclass(frozen=True)
class Layout:
    """All that code is compiled for: ``lanes`` networks, with their units in groups.

    ``layers`` counts the units of each layer, and leaves out the inputs, so that one piece of
    code serves many data sets. Each layer is padded to whole groups. In memory, the later layers
    come first. They have a row for each unit, which starts with a group that ends in the bias.
    In the first layer, the weights from one input to a group of units lie side by side.
    With ``sparse`` inputs, an epoch skips their zeros.
    """

    layers: tuple[int, ...]
    activation: str
    momentum: float = 0.0
    shuffled: bool = False
    sparse: bool = False
    lanes: int = 1
    group: int = 1

    @cached_property
    def groups(self) -> list[int]:
        return [-(-units // self.group) for units in self.layers]

    @cached_property
    def rooms(self) -> list[int]:
        return [groups * self.group for groups in self.groups]

    @cached_property
    def starts(self) -> list[int]:
        """Where the weights of each later layer start, and then those of the first."""
        rows = zip(self.layers[1:], self.rooms, strict=False)
        return [0, *accumulate(units * (self.group + room) for units, room in rows)]

    @property
    def spare(self) -> int:
        """The room before the weights: four numbers for each unit."""
        return 4 * sum(self.rooms)

    @property
    def copies(self) -> int:
        """The numbers kept for each weight. With momentum, velocities follow the weights."""
        return 2 if self.momentum else 1

    @property
    def parts(self) -> int:
        """The parts into which an epoch cuts the lanes. Two registers are enough for each."""
        return max(1, self.lanes // (2 * register_lanes()))

    @property
    def roomy(self) -> bool:
        """Whether the units of a small network fit in the registers. AVX-512 has twice as many."""
        return self.lanes <= register_lanes() * (2 if register_lanes() == 16 else 1)

    def size(self, inputs: Any) -> Any:
        """Return the room for the weights."""
        return self.starts[-1] + self.rooms[0] * (1 + inputs)

    def memory(self, inputs: int) -> Memory:
        """Return working memory for networks with this many inputs."""
        group, (unit, column) = self.group, np.ogrid[: self.layers[0], : 1 + inputs]
        parts = [self.starts[-1] + (unit // group * column.size + column) * group + unit % group]
        for k, (below, units) in enumerate(pairwise(self.layers)):
            unit, column = np.ogrid[:units, : 1 + below]
            parts.append(self.starts[k] + unit * (group + self.rooms[k]) + group - 1 + column)
        places, size = np.concatenate(parts, axis=None), self.size(inputs)
        states = np.concatenate([places + copy * size for copy in range(self.copies)])
        numbers = aligned_zeros(self.spare + self.copies * size, self.lanes)
        return Memory(numbers, states, len(places), inputs)

    def pattern_seconds(self, inputs: int) -> float:
        """Return a rough time for the networks in the lanes to learn from one pattern."""
        registers, first = max(1, self.lanes / register_lanes()), (1 + inputs) * self.groups[0]
        later = sum(map(operator.mul, self.groups, self.layers[1:]))
        weights = registers * (0.28 * first + 0.45 * later) * self.copies
        floats = self.size(inputs) * self.lanes * self.copies
        if floats > 10_000:  # They outgrow the first cache, or the second.
            weights *= 3 if floats > 250_000 and self.lanes > 1 else 1.2
        if self.lanes == register_lanes() == 8:  # AVX2 is a register short for three units at once.
            weights *= 1.1
        units = 3 * registers * sum(self.groups)
        # However little there is to do, each layer waits for the last, and each sum for its terms.
        waiting = 17 * len(self.layers) + 1.1 * sum(self.layers[:-1])
        return 1e-9 * (max(weights, 0.55 * inputs) + math.hypot(units, waiting))


@lru_cache(256)
def choices(layout: Layout) -> list[Layout]:
    """Return the ways to lay out these networks: alone, and in one, two or four registers."""
    group = min(register_lanes(), 2 ** (max(layout.layers) - 1).bit_length())
    shapes = [(1, group), *((n * register_lanes(), 1) for n in (1, 2, 4))]
    return [replace(layout, lanes=lanes, group=group) for lanes, group in shapes]


@lru_cache(4096)
def best_layout(layout: Layout, inputs: int, networks: int) -> Layout:
    """Return the layout in which this many networks train soonest, if they take turns."""

    def seconds(choice: Layout) -> float:
        # A wider layout must gain a little, since it is slower to compile and harder to fill.
        return choice.pattern_seconds(inputs) / min(networks, choice.lanes) * choice.lanes**0.07

    return min(choices(layout), key=seconds)


def aligned_zeros(*shape: int) -> NDArray:
    """Return float32 zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    padded = np.zeros(size + 16, dtype=np.float32)
    start = -padded.ctypes.data % 64 // 4
    return padded[start : start + size].reshape(shape)


def to_blocks(table: NDArray, lanes: int) -> NDArray:
    """Turn a row for each network into blocks with a column for each lane. Spare lanes hold 0."""
    full, rest = divmod(len(table), lanes)
    blocks = aligned_zeros(full + (rest > 0), table.shape[1], lanes)
    blocks.mT[:full] = table[: full * lanes].reshape(full, lanes, table.shape[1])
    blocks.mT[full:, :rest] = table[full * lanes :]
    return blocks


def from_blocks(blocks: NDArray, networks: int) -> NDArray:
    """Undo `to_blocks`."""
    return blocks.mT.reshape(-1, blocks.shape[1])[:networks]
