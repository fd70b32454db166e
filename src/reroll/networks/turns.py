"""Deal networks into vector lanes, turn after turn, on one core."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reroll.networks.epoch import Order, Patterns
from reroll.networks.kernel import STATE, STATUS, TRAINED, TRAINING, Task, Turn, train_blocks
from reroll.networks.layout import Layout, best_layout, from_blocks, to_blocks
from reroll.networks.workers import stop_flag

ROUND_SECONDS = 0.5  # How long a worker trains before it reports back.
TURN_SECONDS = 0.02  # Roughly how long networks keep their lanes before others get a turn.
DEAL_SECONDS, WEIGHT_SECONDS = 1e-4, 1e-8  # Roughly what a new turn costs, and each weight in it.


@dataclass
class Course:
    """What the networks of a trainer have in common.

    ``order`` is that of an unshuffled epoch. ``hard_first`` has the same rows, as the latest stop
    test left them. Any order of those gives the same results, so threads may replace it freely.
    """

    layout: Layout
    patterns: Patterns
    order: Order
    hard_first: NDArray
    shuffle_seed: int
    weight_limit: float


def still_training(networks: NDArray, limit: NDArray) -> NDArray:
    """Return positions of networks with training ahead of them, those with the most first.

    Serving them in that order makes the long runs end together, in full registers, where they
    would otherwise trail off one by one beside idle lanes.
    """
    live = np.flatnonzero((networks["status"] == TRAINING) & (networks["epochs"] < limit))
    return live[np.argsort((networks["epochs"] - limit)[live], kind="stable")]


def train_in_turns(course: Course, networks: NDArray, limit: NDArray) -> NDArray:
    """Return the networks after a round. The clock decides when a run pauses, never its result."""
    networks, stop = networks.copy(), stop_flag()  # A copy, since a cluster may retry the task.
    (rows, overlaps, length), inputs = course.order, course.patterns.inputs.shape[1] - 1
    order, square_limit = Order(rows.copy(), overlaps.copy(), length), course.weight_limit**2
    task = Task(rows, course.hard_first.copy(), rows.copy(), np.full(1, square_limit, "f"), stop)
    layout, deadline = None, time.monotonic() + ROUND_SECONDS
    while time.monotonic() < deadline and not stop[0]:
        if not len(queue := still_training(networks, limit)):
            break
        left = limit[queue] - networks["epochs"][queue]
        if course.layout.shuffled:
            queue, left = _youngest(queue, networks["epochs"][queue], left)
        if (best := best_layout(course.layout, inputs, min(len(queue), 1000))) != layout:
            layout, memory = best, best.memory(inputs)
            seconds = length * best.pattern_seconds(inputs) / best.lanes  # One network's epoch.
        allowed = _allowance(left, best.lanes, seconds)
        queue = queue[: len(allowed)]

        state, counters = networks["state"][queue], np.zeros((len(queue), 3), np.float32)
        counters[:, 0] = allowed
        blocks = to_blocks(np.hstack([networks["settings"][queue], counters, state]), best.lanes)
        patience = (DEAL_SECONDS + WEIGHT_SECONDS * state.size) / seconds
        seed = (course.shuffle_seed << 31) + networks["epochs"][queue[0]]
        turn = Turn(blocks, len(blocks), len(queue), patience, seed)
        train_blocks(best, memory, course.patterns, order, task, turn)

        table = from_blocks(blocks, len(queue))
        networks["epochs"][queue] += table[:, TRAINED].astype(np.int64)
        networks["status"][queue], networks["state"][queue] = table[:, STATUS], table[:, STATE:]
    course.hard_first = task.hard
    return networks


def _youngest(queue: NDArray, ages: NDArray, left: NDArray) -> tuple[NDArray, NDArray]:
    """Keep the youngest networks, until they catch up with others. All lanes see one order."""
    ahead = ages - ages.min()
    return queue[ahead == 0], left[ahead == 0].clip(max=ahead[ahead > 0].min(initial=left[0]))


def _allowance(left: NDArray, lanes: int, seconds: float) -> NDArray:
    """Return the epochs of this turn for the first networks, given those that each has left.

    Networks that do not fill a block wait for the next turn, unless they are alone.
    """
    blocks = max(1, min(len(left), int(TURN_SECONDS / seconds / 4)) // lanes)
    count = blocks * lanes
    epochs = TURN_SECONDS / seconds / count
    if len(left) > count:  # Take turns often enough to end together.
        epochs = min(epochs, left[0] / 4 + 10 * DEAL_SECONDS / seconds / count)
    return left[:count].clip(max=1 + int(epochs))
