"""Deal networks into vector lanes, turn after turn, on one core."""

import time
from collections import namedtuple

import numpy as np
from numpy.typing import NDArray

from reroll.networks.epoch import Order
from reroll.networks.kernel import STATE, STATUS, TRAINED, TRAINING, Task, Turn, train_blocks
from reroll.networks.layout import best_layout, from_blocks, to_blocks
from reroll.networks.workers import stop_flag

ROUND_SECONDS = 0.5  # How long a worker trains before it reports back.
TURN_SECONDS = 0.02  # Roughly how long networks keep their lanes before others get a turn.
DEAL_SECONDS = 1e-4, 1e-8  # Roughly what a new turn costs, and what each weight adds to that.

# What the networks of a trainer have in common. `order` is that of an unshuffled epoch.
Course = namedtuple("Course", "layout patterns order shuffle_seed weight_limit")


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
    order = Order(rows.copy(), overlaps.copy(), length)
    task = Task(rows, rows.copy(), rows.copy(), np.full(1, course.weight_limit**2, "f"), stop)
    layout, deadline = None, time.monotonic() + ROUND_SECONDS
    while time.monotonic() < deadline and not stop[0]:
        if not len(queue := still_training(networks, limit)):
            break
        ages = networks["epochs"][queue]
        left = limit[queue] - ages
        if course.layout.shuffled:  # All lanes see one order, so only the youngest can train.
            youngest = ages == ages.min()
            to_catch_up = (ages - ages.min())[~youngest].min(initial=left[0])
            queue, left = queue[youngest], left[youngest].clip(max=to_catch_up)
        if (best := best_layout(course.layout, inputs, min(len(queue), 1000))) != layout:
            layout, memory = best, best.memory(inputs)
            seconds = length * best.pattern_seconds(inputs)  # For one epoch of one block.
        # Networks that do not fill a block wait for the next turn, unless they are alone.
        count = max(1, min(len(queue) // best.lanes, int(TURN_SECONDS / seconds / 4)))
        sweeps = 1 + int(TURN_SECONDS / seconds / count)
        if len(queue) > count * best.lanes:  # Take turns often enough to end together.
            sweeps = min(sweeps, int(left[0] / 4 + 10 * DEAL_SECONDS[0] / seconds / count) + 1)
        queue = queue[: count * best.lanes]
        state, allowed = networks["state"][queue], left[: len(queue)].clip(max=sweeps)
        counters = np.zeros((len(queue), 3), np.float32)
        counters[:, 0] = allowed
        blocks = to_blocks(np.hstack([networks["settings"][queue], counters, state]), best.lanes)
        patience = (DEAL_SECONDS[0] + DEAL_SECONDS[1] * state.size) / seconds * best.lanes
        turn = Turn(blocks, count, len(queue), patience, (course.shuffle_seed << 31) + ages.min())
        train_blocks(best, memory, course.patterns, order, task, turn)
        table = from_blocks(blocks, len(queue))
        networks["epochs"][queue] += table[:, TRAINED].astype(np.int64)
        networks["status"][queue], networks["state"][queue] = table[:, STATUS], table[:, STATE:]
    return networks
