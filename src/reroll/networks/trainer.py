"""Start, train, pause and measure many networks on one data set."""

from functools import cached_property

import numpy as np
import psutil
from numpy.typing import ArrayLike, NDArray

from reroll.data.datasets import Dataset
from reroll.errors import InputError
from reroll.networks.backprop import SETTINGS
from reroll.networks.epoch import Order, Patterns
from reroll.networks.layout import Layout, best_layout, choices
from reroll.networks.machine import register_lanes
from reroll.networks.measures import Measures, tally
from reroll.networks.recipe import Recipe
from reroll.networks.turns import TURN_SECONDS, Course, still_training, train_in_turns
from reroll.networks.workers import Workers, stop_flag

# Part of every cache key. Raise it with any change that alters a run's result.
VERSION = 2

MAX_ROWS = 2**24  # Errors are counted in float32, which is exact up to here.
MAX_RAW_INPUT = 1e15  # Sums of products of two inputs must fit in a float32.


class Trainer:
    """A recipe applied to a data set.

    Networks are rows of a NumPy record array, so they can be sliced, paused and resumed. Their
    fields are ``run``, ``fold``, ``epochs``, ``status`` (``TRAINING``, ``FINISHED`` or
    ``DIVERGED``), ``settings`` (for compiled code) and ``state`` (the weights, then any
    velocities of momentum). Networks carry their own rate, loss and target, so those that were
    started on these data, with any recipe of the same `lane_group`, can be trained here too.

    Every network holds out fold 0, unless ``rotate_folds`` makes run i hold out fold
    ``i % recipe.folds``.

    Examples
    --------
    >>> from reroll.data import thyroid
    >>> trainer = Trainer(thyroid(), Recipe())
    >>> networks = trainer.start(range(4), seed=0)
    >>> trainer.train(networks, until=5)
    >>> networks["epochs"]
    array([5, 5, 5, 5])
    """

    def __init__(
        self,
        dataset: Dataset,
        recipe: Recipe,
        workers: Workers | None = None,
        *,
        rotate_folds: bool = False,
    ) -> None:
        rows, features = dataset.inputs.shape
        if rows > MAX_ROWS:
            raise InputError(f"the data have {rows:,} rows; the trainer's limit is {MAX_ROWS:,}")
        self.recipe, self.workers = recipe, workers or Workers()
        self.sizes = sizes = np.array([features, *recipe.layers, len(dataset.classes)])
        self.weight_count = int(((1 + sizes[:-1]) * sizes[1:]).sum())
        self.centre, self.scale = _scaling(dataset.inputs, recipe.scaling)
        weight_limit = _weight_limit(dataset.inputs, recipe.scaling)
        self.state_size = self.weight_count * (2 if recipe.momentum else 1)
        self.check_memory(self.workers)

        order = np.random.default_rng(recipe.data_seed).permutation(rows)
        # Fold 0 is dealt to last, so a table with fewer rows than folds is trained on whole.
        # With one fold, no pattern is in fold 0.
        folds = recipe.folds - 1 - np.arange(rows) % recipe.folds + (recipe.folds == 1)
        inputs = np.ones((rows, 1 + features), dtype=np.float32)
        inputs[:, 1:] = (dataset.inputs[order] - self.centre) / self.scale
        self.patterns = _as_patterns(inputs, dataset.labels[order], folds)
        self.rotating_folds = recipe.folds if rotate_folds else 1
        # A pattern that every network holds out need not be visited in training.
        visited = _in_order(inputs, np.flatnonzero(rotate_folds | (folds != 0)))
        layout = Layout(
            tuple(sizes[1:].tolist()),
            recipe.activation,
            recipe.momentum,
            shuffled=recipe.order == "shuffled",
            # With momentum, a weight moves even where its input is zero.
            sparse=not recipe.momentum and bool(np.mean(inputs == 0) > 0.25),
        )
        self._course = Course(
            layout, self.patterns, visited, visited.rows, recipe.data_seed, weight_limit
        )
        training_rows = rows - np.bincount(folds, minlength=recipe.folds)[: recipe.folds]
        # Rounding first keeps 0.07 * 100, which is 7.000000000000001, from asking for 8.
        needed = np.ceil(np.round(recipe.target * training_rows, 6)).astype(np.int64)
        own = recipe.learning_rate, recipe.loss == "cross-entropy", training_rows - needed + 1
        self._settings = np.column_stack(np.broadcast_arrays(np.arange(recipe.folds), *own))

    @cached_property
    def free_lanes(self) -> int:
        """How many networks train in little more than the time of one."""
        alone, register, *_ = (
            c.pattern_seconds(self.sizes[0]) for c in choices(self._course.layout)
        )
        return register_lanes() if register < 2 * alone else 1

    @cached_property
    def epoch_seconds(self) -> float:
        """A rough time for one epoch of one network on one core, with every lane busy."""
        layout = best_layout(self._course.layout, self.sizes[0], 1000)
        return len(self.patterns.labels) * layout.pattern_seconds(self.sizes[0]) / layout.lanes

    def check_memory(self, workers: Workers) -> None:
        """Refuse networks for which these workers need more memory than this machine has free."""
        needed = 4 * self.state_size * 8 * register_lanes() * workers.count
        if needed > (free := psutil.virtual_memory().available):
            raise InputError(
                f"networks of this size need about {needed / 1e9:,.1f} GB of memory and "
                f"{free / 1e9:,.1f} GB is free: use fewer hidden units or fewer jobs"
            )

    def start(self, runs: ArrayLike, *, seed: int, attempt: int = 0) -> NDArray:
        """Return an untrained network for each run index.

        Its weights depend on ``seed``, ``attempt`` and the index alone.
        """
        runs = np.asarray(runs, dtype=np.int64)
        counters = [(name, np.int64) for name in ("run", "fold", "epochs", "status")]
        rows = [
            ("settings", np.float32, (len(SETTINGS),)),
            ("state", np.float32, (self.state_size,)),
        ]
        networks = np.zeros(len(runs), counters + rows)
        networks["run"], networks["fold"] = runs, runs % self.rotating_folds
        networks["settings"] = self._settings[networks["fold"]]
        limits = self._initial_limits()
        # Run i takes the i-th stretch of one long random stream.
        stream, position = np.random.PCG64([seed, attempt]), 0
        draw = np.random.Generator(stream).uniform
        for stretch in np.split(networks, np.flatnonzero(np.diff(runs) != 1) + 1):
            if len(stretch):
                stream.advance((int(stretch["run"][0]) - position) * len(limits))
                position = int(stretch["run"][-1]) + 1
                weights = draw(-1, 1, (len(stretch), len(limits))) * limits
                stretch["state"][:, : len(limits)] = weights
        return networks

    def train(self, networks: NDArray, until: ArrayLike | None = None) -> None:
        """Train in place until each network finishes, diverges or has had ``until`` epochs.

        ``until`` is one number or one for each network. By default it is the recipe's cap.
        """
        while self.train_a_round(networks, self.recipe.max_epochs if until is None else until):
            pass

    def train_a_round(self, networks: NDArray, until: ArrayLike) -> bool:
        """Train as `train` does, for about half a second. Return whether there was work to do."""
        self._check(networks)
        limit = np.full(len(networks), until, dtype=np.int64)
        live = still_training(networks, limit)
        if not len(live) or stop_flag()[0]:
            return False
        # More workers help only if each can fill a register and has enough to do.
        seconds = (limit[live] - networks["epochs"][live]).sum() * self.epoch_seconds
        useful = min(-(-len(live) // self.free_lanes), 1 + int(seconds / TURN_SECONDS))
        count = min(self.workers.count, useful)
        shares = [live[k::count] for k in range(count)]
        tasks = [(self._course, networks[share], limit[share]) for share in shares]
        for share, trained in zip(shares, self.workers.map(train_in_turns, tasks), strict=True):
            networks[share] = trained
        return True

    def weights(self, networks: NDArray) -> NDArray:
        """Return each network's weights: by layer and unit, the bias and then the inputs'."""
        self._check(networks)
        return networks["state"][:, : self.weight_count]

    def measure(self, networks: NDArray) -> Measures:
        """Return the networks' accuracies, errors and saturation as they stand."""
        useful = 1 + int(len(networks) * self.epoch_seconds / TURN_SECONDS / 2)
        parts = np.array_split(networks, min(self.workers.count, useful) if useful > 1 else 1)
        tasks = [
            (self._course.layout, self.patterns, self.weights(part), part["fold"]) for part in parts
        ]
        # One small task is not worth a trip to a cluster.
        sums = self.workers.map(tally, tasks) if len(tasks) > 1 else [tally(*tasks[0])]
        return Measures.from_sums(np.concatenate(sums), classes=self.sizes[-1])

    def _check(self, networks: NDArray) -> None:
        """Compiled code would read past the end of a smaller network."""
        if networks["state"].shape[1:] != (self.state_size,):
            raise InputError(
                "give an array of networks that were started with these layers and momentum"
            )

    def _initial_limits(self) -> NDArray:
        inputs, units = self.sizes[:-1], self.sizes[1:]
        if self.recipe.init == "glorot":
            return np.repeat(np.sqrt(6 / (inputs + units)), (1 + inputs) * units)
        return np.full(self.weight_count, self.recipe.init_scale)


def _as_patterns(inputs: NDArray, labels: NDArray, folds: NDArray) -> Patterns:
    bits, columns = np.zeros((len(inputs), 64), dtype=bool), min(inputs.shape[1], 62)
    bits[:, :columns], bits[:, columns] = inputs[:, :columns] != 0, True
    masks = np.packbits(bits, axis=1, bitorder="little").view("<i8").ravel()
    return Patterns(inputs, labels.astype(np.int64), folds.astype(np.float32), masks)


def _in_order(inputs: NDArray, rows: NDArray) -> Order:
    visited, overlaps = inputs[rows], np.zeros(len(rows), dtype=np.float32)
    overlaps[:-1] = np.einsum("ij,ij->i", visited[:-1], visited[1:], dtype=np.float64)
    return Order(rows, overlaps, len(rows))


def _scaling(inputs: NDArray, scaling: str) -> tuple[NDArray, NDArray]:
    """Return what to take from each column, and divide it by. Scaled constants become zero."""
    if scaling == "none":
        return np.zeros(inputs.shape[1]), np.ones(inputs.shape[1])
    constant = (inputs == inputs[0]).all(axis=0)
    size = np.where(constant, 1, np.abs(inputs).max(axis=0))  # Keeps squares from overflowing.
    if scaling == "minmax":
        return inputs.min(axis=0), np.where(constant, 1, np.ptp(inputs, axis=0))
    shrunk = inputs / size
    centre = np.where(constant, inputs[0], shrunk.mean(axis=0) * size)
    return centre, np.where(constant, 1, shrunk.std(axis=0) * size)


def _weight_limit(inputs: NDArray, scaling: str) -> float:
    """Return a size that no healthy weight comes near, and whose square fits in a float32."""
    largest = float(np.abs(inputs).max(initial=1)) if scaling == "none" else 1.0
    if largest > MAX_RAW_INPUT:
        raise InputError(
            f"with scaling=none the inputs must lie within ±{MAX_RAW_INPUT:g}, and one has size "
            f"{largest:g}: use scaling=standard or scaling=minmax"
        )
    # An update grows with its input, and a ReLU unit passes on that weight times the input.
    return min(1e5 * largest**2, 1e19)
