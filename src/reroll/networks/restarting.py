"""Really train with restarts, under a schedule or a policy."""

import copy
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reroll.data.datasets import Dataset
from reroll.errors import InputError
from reroll.networks.curves import check_policy
from reroll.networks.kernel import FINISHED, TRAINING
from reroll.networks.lanes import register_lanes
from reroll.networks.recipe import Recipe
from reroll.networks.sampling import Runs, collect, to_records, train_runs
from reroll.networks.signals import GROUPS, Observer
from reroll.networks.trainer import Trainer, lanes_for
from reroll.networks.workers import OneCore, Workers
from reroll.parameters import PARAMETERS
from reroll.parameters.dynamic import BUDGET, BUDGET_CAPS
from reroll.policies import Policy
from reroll.restarts import Fixed, Never, Schedule
from reroll.restarts.schedules import as_schedule

OPEN_RUNS = 512  # Runs in progress on each worker: enough to fill lanes, little to lose.
STEP_SECONDS = 0.007  # Roughly how long one network trains before the next decisions.
LEAST_STRIDE = 8  # The same in epochs, on large data.


def restart_runs(
    dataset: Dataset,
    recipe: Recipe,
    strategy: Any,
    runs: int = PARAMETERS["runs"].default,
    *,
    budget: int | None = None,
    seed: int = PARAMETERS["seed"].default,
    workers: Workers | None = None,
) -> Runs:
    """Train with restarts ``runs`` times, and return the total epochs that each success took.

    Run i depends on the data, the recipe, the strategy, the budget, ``seed`` and i alone, and is
    cached. Its first attempt is run i of `sample_runs`.

    Parameters
    ----------
    strategy
        A `Schedule`, its name (``"luby:100"``) or a list of cutoffs; a `Policy` or its file.
        Cutoffs are rounded up to whole epochs, and no attempt outlasts the recipe's cap.
    budget
        The total epochs after which a run is given up as unfinished. By default ten caps.

    Examples
    --------
    >>> from reroll.data import thyroid
    >>> hopeless = restart_runs(thyroid(), Recipe(), "fixed:2", runs=3, budget=7).times
    >>> hopeless.times.tolist(), hopeless.censored
    ([7, 7, 7], 3)
    """
    strategy = as_strategy(strategy)
    if isinstance(strategy, Policy):
        check_policy(strategy, dataset, recipe, same_rows=True)
    if strategy == Never():
        once = replace(recipe, max_epochs=_total_budget(budget, recipe.max_epochs, once=True))
        return train_runs(dataset, once, runs, seed=seed, workers=workers)

    restarter = Restarter(Trainer(dataset, recipe, workers), strategy, budget=budget, seed=seed)
    train = restarter.on_cluster if restarter.trainer.workers.scheduler else restarter.records
    # A function of the user's may change while its name does not, so its runs are not cached.
    own_code = callable(getattr(strategy, "terms", None))
    if own_code or not type(strategy).__module__.startswith("reroll."):
        records = np.concatenate(list(train(np.arange(PARAMETERS["runs"].check(runs)))))
        return Runs.from_records(np.sort(records, order="run"))
    text = strategy.to_json() if isinstance(strategy, Policy) else repr(strategy)
    identity = "restarts", text, restarter.budget, restarter.seed
    records = collect(restarter.trainer, runs, train, identity, most_epochs=restarter.budget)
    return Runs.from_records(records)


def as_strategy(strategy: Any) -> Schedule | Policy:
    """Accept a policy or its file, and whatever describes a schedule."""
    if isinstance(strategy, Policy):
        return strategy
    if isinstance(strategy, os.PathLike) or str(strategy).lower().endswith(".json"):
        return Policy.load(os.fspath(strategy))
    try:
        return as_schedule(strategy)
    except InputError as error:
        if not isinstance(strategy, str):
            raise
        if os.path.isfile(strategy):
            return Policy.load(strategy)
        raise InputError(f"{error}; or give the file of a policy") from None


class Restarter:
    """Makes the attempts of many runs side by side.

    When too few runs are left to fill the vector lanes, the idle lanes start on their next
    attempts. That changes no result: attempts are settled in order, and those after a success
    are thrown away as if they had never begun.
    """

    def __init__(
        self, trainer: Trainer, strategy: Schedule | Policy, *, budget: int | None, seed: int
    ) -> None:
        cap = trainer.recipe.max_epochs
        self.trainer, self.seed = trainer, PARAMETERS["seed"].check(seed)
        self.once = strategy == Never()
        self.budget = _total_budget(budget, cap, once=self.once)
        self.policy, self.checkpoints, seen = None, np.zeros(0, np.int64), (0, 0)
        if isinstance(strategy, Policy):
            self.policy, self.checkpoints = strategy, np.ceil(strategy.checkpoints).astype(np.int64)
            groups = [g for g in GROUPS if any(name.startswith(g) for name in strategy.names)]
            self.observe = Observer(trainer, groups or GROUPS)
            if unknown := set(strategy.names) - set(self.observe.names):
                raise InputError(f"this policy reads {min(unknown)!r}, which networks do not give")
            self._columns = [self.observe.names.index(name) for name in strategy.names]
            seen, strategy = (self.observe.parts, len(strategy.names)), Fixed(strategy.cutoff)
        self.schedule = strategy.rounded().capped(cap)
        # Short attempts soon leave their lanes, so it takes several to keep one lane busy.
        length = np.minimum(self.schedule.cutoffs(np.arange(32), rng=0), LEAST_STRIDE).mean()
        self._crowd = 4 if self.policy else round(LEAST_STRIDE / length)
        self._network = trainer.start([], seed=0).dtype
        counters = [(name, np.int64) for name in ("slot", "attempt", "cutoff", "total")]
        flags = [("over", bool), ("last", bool), ("seen", np.float32, seen)]
        self._dtype = np.dtype([*self._network.descr, *counters, *flags])

    def records(self, runs: NDArray) -> Iterator[NDArray]:
        """Yield the records of these runs as they end."""
        for attempts in self.attempts(runs):
            last = attempts[attempts["last"]]
            yield to_records(self.trainer, last, last["total"])

    def on_cluster(self, runs: NDArray) -> Iterator[NDArray]:
        """The same, with whole runs sent to each worker: a trip for each decision would be slow."""
        workers = self.trainer.workers
        while len(runs):
            count = min(workers.count, len(runs))
            now, runs = np.split(runs, [count * OPEN_RUNS // 2])
            yield from workers.map(_on_one_core, [(self, now[k::count]) for k in range(count)])

    def attempts(self, runs: NDArray) -> Iterator[NDArray]:
        """Yield the attempts of these runs as they are settled, each run's in order.

        An attempt is a network with more fields: ``attempt`` counts from 0, ``cutoff`` is the
        most it was allowed, ``total`` is the run's epochs so far, and ``last`` ends the run.
        """
        trainer = self.trainer
        # Handing out work takes time, so threads get longer steps.
        workers = trainer.workers
        seconds = STEP_SECONDS * (3 if workers.count > 1 else 1)
        stride = max(LEAST_STRIDE, int(seconds / (2 * register_lanes() * trainer.epoch_seconds)))
        most_open = workers.count * max(OPEN_RUNS, stride)
        begun, spent = np.zeros((2, len(runs)), np.int64)  # By slot: the position in `runs`.
        ended, cutoffs = np.zeros(len(runs), bool), dict[int, Iterator[float]]()
        pool = np.zeros(0, self._dtype)
        while len(open_slots := np.flatnonzero(~ended)[:most_open]):
            wanted = self._wanted(pool, open_slots)
            fresh = np.zeros(wanted.sum(), self._dtype)
            fresh["slot"] = slots = np.repeat(open_slots, wanted)
            fresh["attempt"] = begun[slots] + _sum_before(np.ones_like(slots), slots)
            begun[open_slots] += wanted
            for slot in slots[fresh["attempt"] == 0].tolist():
                cutoffs[slot] = self.schedule.stream(np.random.default_rng([runs[slot], self.seed]))
            fresh["cutoff"] = [next(cutoffs[slot]) for slot in slots.tolist()]
            pool = np.concatenate([pool, self._with_weights(fresh, runs[slots])])
            pool = pool[np.argsort(pool["slot"], kind="stable")]

            self._advance(pool, self.budget - spent[pool["slot"]], stride)

            pool["total"] = spent[pool["slot"]] + _sum_before(pool["epochs"], pool["slot"])
            pool["total"] += pool["epochs"]
            won = pool["status"] == FINISHED
            pool["last"] = won | (pool["total"] >= self.budget) | (pool["over"] & self.once)
            pool["over"] |= pool["last"]
            pool = pool[_sum_before(pool["last"], pool["slot"]) == 0]
            settled = pool["over"] & (_sum_before(~pool["over"], pool["slot"]) == 0)
            done, pool = pool[settled], pool[~settled]
            np.add.at(spent, done["slot"], done["epochs"])
            for slot in done["slot"][done["last"]].tolist():
                ended[slot] = True
                del cutoffs[slot]
            yield done

    def _wanted(self, pool: NDArray, open_slots: NDArray) -> NDArray:
        """Return how many attempts each open run should begin now."""
        place = np.searchsorted(open_slots, pool["slot"])
        lanes = 1 if self.once else lanes_for(1, self.trainer.state_size)
        going = np.bincount(place[~pool["over"]], minlength=len(open_slots))
        each = min(lanes * self._crowd // len(open_slots), lanes if self.policy else np.inf)
        wanted = (int(max(1, each)) - going).clip(0)
        wanted[place[pool["last"]]] = 0
        return wanted

    def _with_weights(self, fresh: NDArray, runs: NDArray) -> NDArray:
        networks = np.zeros(len(fresh), self._network)
        for attempt in np.unique(fresh["attempt"]).tolist():
            same = fresh["attempt"] == attempt
            networks[same] = self.trainer.start(runs[same], seed=self.seed, attempt=attempt)
        fresh[list(self._network.fields or ())] = networks
        return fresh

    def _advance(self, pool: NDArray, left: NDArray, stride: int) -> None:
        """Train each attempt towards its next checkpoint, and mark those that are over."""
        epochs, over = pool["epochs"].copy(), pool["over"]
        # An attempt that is made early may use only what earlier ones are sure to leave.
        room = left - _sum_before(np.where(over, epochs, pool["cutoff"]), pool["slot"])
        k = np.searchsorted(self.checkpoints, epochs, side="right")
        checkpoint = np.append(self.checkpoints, self.budget + 1)[k]
        until = np.minimum.reduce([checkpoint, epochs + stride, pool["cutoff"], room])
        self.trainer.train(pool, np.where(over, 0, until))
        over |= (pool["status"] != TRAINING) | (pool["epochs"] >= pool["cutoff"])
        if self.policy and len(due := np.flatnonzero(~over & (pool["epochs"] == checkpoint))):
            k, now = k[due], self.observe(pool[due])[..., self._columns]
            before = np.where(k[:, None, None] > 0, pool["seen"][due], now)
            over[due] = self.policy.score(k, now, before) < self.policy.bars[k]
            pool["seen"][due] = now


def _total_budget(budget: int | None, cap: int, *, once: bool) -> int:
    """Return the most epochs that a run may use. A single attempt cannot outlast the cap."""
    budget = BUDGET.check(budget) or BUDGET_CAPS * cap
    return min(budget, cap) if once else budget


def _on_one_core(restarter: Restarter, runs: NDArray) -> NDArray:
    restarter = copy.deepcopy(restarter)  # Arrays that came over the network may be read-only.
    restarter.trainer.workers = OneCore()
    return np.concatenate(list(restarter.records(runs)))


def _sum_before(values: NDArray, groups: NDArray) -> NDArray:
    """Return, for each item, the sum of the earlier values in its group. Groups are sorted."""
    before = np.cumsum(values) - values
    return before - before[np.searchsorted(groups, groups)]
