"""The compiled training loop: epochs and the stop test, for blocks of networks."""

from collections import namedtuple

from reroll.networks.backprop import FOLD, SETTINGS, TOO_MANY, Network
from reroll.networks.epoch import Order, Patterns, epoch, shuffle
from reroll.networks.lanes import Value, Variable, View, compiled, count_positive, each, when, where
from reroll.networks.layout import Layout, Memory

TRAINING, FINISHED, DIVERGED = range(3)

# A block has a column for each lane. Its rows are the settings, the epochs that the network may
# train now, those that it has trained, its status, and then its weights and any velocities.
ALLOWED, TRAINED, STATUS, STATE = range(len(SETTINGS), len(SETTINGS) + 4)

# The `rows` to train on, two lists of them for the stop test, and the square of the size beyond
# which a weight has diverged.
Task = namedtuple("Task", "rows hard easy square_limit stop")

# So many `networks`, in `length` blocks. They train until idle lanes have lost `patience` epochs.
# `seed` decides the first epoch's order, if that is shuffled.
Turn = namedtuple("Turn", "blocks length networks patience seed")


@compiled
def train_blocks(
    layout: Layout, memory: Memory, patterns: Patterns, order: Order, task: Task, turn: Turn
) -> None:
    """Train the blocks epoch by epoch, until it is time to deal the networks into lanes again.

    Each network stays in its block as it was after its last whole epoch.
    """
    network, stop, states = Network(layout, memory), task.stop, memory.weights * layout.copies
    live, patience = Variable(turn.networks), Variable(turn.patience)
    for sweep in each(2**62, unless=lambda: stop[0] | (live == 0) | (patience < 0)):
        if layout.shuffled:
            shuffle(patterns, network.columns, task.rows, turn.seed + sweep, order)
        live.set(0)
        for b in each(turn.length):
            lane = turn.blocks.wider(layout.lanes) + b * (STATE + states)
            with when(count_positive(_is_going(lane))):
                network.load(lane + STATE, states)
                epoch(layout, memory, lane, patterns, order, stop)
                # Part by part, so that a long stop test in one does not hold up the others.
                for k in each(Variable(layout.parts)):  # A real loop, so it is compiled once.
                    part = Network(layout, memory, k, layout.parts)
                    _judge(part, lane.part(k, layout.parts), patterns, task, order.length)
                live.set(live + count_positive(_is_going(lane)))
        patience.set(patience - (turn.networks - live))


def _judge(network: Network, lane: View, patterns: Patterns, task: Task, rows: Value) -> None:
    """Note how an epoch has ended, and keep its weights, unless it was cut short."""
    going, memory = _is_going(lane), network.memory
    finished = _meets_target(network, lane, patterns, task, rows)
    status = where(_is_healthy(network, task), finished * FINISHED, DIVERGED)
    with when(task.stop[0] == 0):
        lane[STATUS] = where(going, status, lane[STATUS])
        lane[TRAINED] += going
        for i in each(memory.weights * network.layout.copies):
            lane[STATE + i] = where(going, network.weights[memory.places[i]], lane[STATE + i])


def _is_going(lane: View) -> Value:
    return (lane[STATUS] == TRAINING) * (lane[TRAINED] < lane[ALLOWED])


def _meets_target(
    network: Network, lane: View, patterns: Patterns, task: Task, rows: Value
) -> Value:
    """Return 1 in the lanes that make few enough training errors.

    The test ends as soon as every lane has failed. Patterns that counted against a lane move to
    the front, which makes that moment come early next time. The verdict is exact in any order.
    """
    spare, hard, easy = Variable(_is_going(lane) * lane[TOO_MANY]), Variable(0), Variable(0)
    for k in each(rows, unless=lambda: task.stop[0] | (count_positive(spare) == 0)):
        p = task.hard[k]
        network.forward(patterns.inputs + p * network.columns)
        wrong = (1.0 - network.is_right(patterns.labels[p])) * (patterns.folds[p] != lane[FOLD])
        counted = count_positive(wrong * spare) > 0
        task.hard[hard] = task.easy[easy] = p  # Only one of the two lists keeps it.
        hard.set(hard + counted)
        easy.set(easy + 1 - counted)
        spare.set(spare - wrong)
    for k in each(easy):
        task.hard[hard + k] = task.easy[k]
    return spare > 0.0


def _is_healthy(network: Network, task: Task) -> Value:
    healthy = Variable(network.weights.zero + 1.0)
    for i in each(network.memory.weights):
        weight = network.weights[network.memory.places[i]]
        healthy.set(healthy * (weight * weight < task.square_limit[0]))
    return healthy
