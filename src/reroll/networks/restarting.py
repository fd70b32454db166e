"""Really train with restarts, under a schedule or a policy."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reroll.data.datasets import Dataset
from reroll.errors import InputError
from reroll.networks.curves import check_policy
from reroll.networks.experiments import Experiment
from reroll.networks.kernel import FINISHED, TRAINING
from reroll.networks.machine import register_lanes
from reroll.networks.recipe import Recipe
from reroll.networks.sampling import RECORD, Runs, to_records, train_runs
from reroll.networks.scheduling import collect
from reroll.networks.signals import GROUPS, Observer
from reroll.networks.workers import Workers
from reroll.parameters.training import BUDGET, BUDGET_CAPS, RUNS, SEED
from reroll.policies import Policy
from reroll.restarts import Fixed, Never, Poisson, Schedule
from reroll.restarts.schedules import as_schedule

STEP_SECONDS = 0.007  # Roughly how long one network trains before the next decisions.
LEAST_STRIDE = 8  # The same in epochs, on large data.


def restart_runs(
    dataset: Dataset,
    recipe: Recipe,
    strategy: Any,
    runs: int = RUNS.default,
    *,
    budget: int | None = None,
    seed: int = SEED.default,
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
    >>> hopeless = restart_runs(thyroid(), Recipe(), "fixed:2", runs=3, budget=7)
    >>> hopeless.epochs.tolist(), hopeless.finished.tolist()
    ([7, 7, 7], [False, False, False])
    """
    strategy = as_strategy(strategy)
    if isinstance(strategy, Policy):
        check_policy(strategy, dataset, recipe, same_rows=True)
    if strategy == Never():
        once = replace(recipe, max_epochs=_total_budget(budget, recipe.max_epochs, once=True))
        return train_runs(dataset, once, runs, seed=seed, workers=workers)

    experiment = RestartedRuns(dataset, recipe, seed, strategy, budget)
    (records,) = collect({experiment: runs}, workers)
    return Runs.from_records(records, experiment.most_epochs)


def restart_together(
    dataset: Dataset, recipe: Recipe, plans: Iterable[tuple[Schedule, int]], budget: int, seed: int
) -> list[Runs]:
    """Return `restart_runs` for each schedule and number of runs. They share lanes, for speed."""
    wanted = {RestartedRuns(dataset, recipe, seed, plan, budget): runs for plan, runs in plans}
    records = zip(wanted, collect(wanted, None), strict=True)
    return [Runs.from_records(own, experiment.most_epochs) for experiment, own in records]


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


class RestartedRuns(Experiment):
    """Runs with restarts. A run's rows, its part of the ``pool``, are its attempts in progress.

    When too few runs are left to fill the vector lanes, the idle lanes start on their next
    attempts. That changes no result: attempts are settled in order, and those after a success
    are thrown away as if they had never begun.
    """

    dtype = RECORD

    def __init__(
        self,
        dataset: Dataset,
        recipe: Recipe,
        seed: int,
        strategy: Schedule | Policy,
        budget: int | None = None,
    ) -> None:
        super().__init__(dataset, recipe, seed)
        trainer, cap, self.once = self.trainer, recipe.max_epochs, strategy == Never()
        self.most_epochs = _total_budget(budget, cap, once=self.once)
        text = strategy.to_json() if isinstance(strategy, Policy) else repr(strategy)
        self.identity = "restarts", text, cap, self.most_epochs, self.seed
        # A function of the user's may change while its name does not, so its runs are not cached.
        if callable(getattr(strategy, "terms", None)) or _is_foreign(strategy):
            self.identity = None

        self.policy, self.checkpoints, seen = None, np.zeros(0, np.int64), (0, 0)
        if isinstance(strategy, Policy):
            self.policy, self.checkpoints = strategy, np.ceil(strategy.checkpoints).astype(np.int64)
            groups = [g for g in GROUPS if any(name.startswith(g) for name in strategy.names)]
            self.observe = Observer(trainer, groups or GROUPS)
            if unknown := set(strategy.names) - set(self.observe.names):
                raise InputError(f"this policy reads {min(unknown)!r}, which networks do not give")
            self._columns = [self.observe.names.index(name) for name in strategy.names]
            seen, strategy = (self.observe.parts, len(strategy.names)), Fixed(strategy.cutoff)
        self.checkpoints = np.append(self.checkpoints, np.iinfo(np.int64).max)  # Never reached.
        self.schedule = strategy.rounded().capped(cap)
        # Short attempts soon leave their lanes, so it takes several to keep one lane busy.
        length = np.minimum(self.schedule.cutoffs(np.arange(32), rng=0), LEAST_STRIDE).mean()
        self._crowd = 4 if self.policy else round(LEAST_STRIDE / length)
        epochs = STEP_SECONDS / (2 * register_lanes() * trainer.epoch_seconds)
        self._stride = max(LEAST_STRIDE, int(epochs))
        self._network = trainer.start([], seed=0).dtype
        counters = [(name, np.int64) for name in ("spent", "attempt", "cutoff", "total")]
        flags = [("over", bool), ("last", bool), ("seen", np.float32, seen)]
        self._attempt = np.dtype([*self._network.descr, *counters, *flags])

    def attempts(self, runs: NDArray) -> Iterator[NDArray]:
        """Train on this thread, with no cache, and yield each run's attempts in order.

        An attempt is a network with more fields: ``attempt`` counts from 0, ``cutoff`` is the
        most it was allowed, ``total`` is the run's epochs so far, and ``last`` ends the run.
        """
        pool = self.begin(np.unique(runs))
        while len(pool):
            before = pool["epochs"].copy()
            self.trainer.train(pool, self.until(pool))
            pool, settled = self._decide(pool, before)
            yield settled

    def begin(self, runs: NDArray) -> NDArray:
        """Return the first attempts of these runs, which are sorted."""
        return self._refilled(np.zeros(0, self._attempt), runs, *np.zeros((2, len(runs)), np.int64))

    def until(self, pool: NDArray) -> NDArray:
        """Return how far each attempt may train before the next decisions."""
        epochs, over, cutoff = pool["epochs"], pool["over"], pool["cutoff"]
        # An attempt that is made early may use only what earlier ones are sure to leave.
        claimed = _sum_before(np.where(over, epochs, cutoff), pool["run"])
        room = self.most_epochs - pool["spent"] - claimed
        checkpoint = self.checkpoints[np.searchsorted(self.checkpoints, epochs, side="right")]
        return ~over * np.minimum.reduce([checkpoint, epochs + self._stride, cutoff, room])

    def settle(self, pool: NDArray, before: NDArray) -> tuple[NDArray, NDArray]:
        pool, settled = self._decide(pool, before)
        last = settled[settled["last"]]
        return pool, to_records(self.trainer, last, last["total"])

    def _decide(self, pool: NDArray, before: NDArray) -> tuple[NDArray, NDArray]:
        """Decide on attempts that have trained on from the epochs ``before``.

        Return those in progress and those that are now settled. The first are all that is needed
        to go on, since they include an attempt of every run that has not ended.
        """
        pool["over"] |= (pool["status"] != TRAINING) | (pool["epochs"] >= pool["cutoff"])
        k = np.searchsorted(self.checkpoints, before, side="right")
        due = np.flatnonzero(~pool["over"] & (pool["epochs"] == self.checkpoints[k]))
        if self.policy and len(due):
            k, now = k[due], self.observe(pool[due])[..., self._columns]
            earlier = np.where(k[:, None, None] > 0, pool["seen"][due], now)
            pool["over"][due] = self.policy.score(k, now, earlier) < self.policy.bars[k]
            pool["seen"][due] = now

        pool["total"] = pool["spent"] + _sum_before(pool["epochs"], pool["run"]) + pool["epochs"]
        won = pool["status"] == FINISHED
        pool["last"] = won | (pool["total"] >= self.most_epochs) | (pool["over"] & self.once)
        pool["over"] |= pool["last"]
        pool = pool[_sum_before(pool["last"], pool["run"]) == 0]
        is_settled = pool["over"] & (_sum_before(~pool["over"], pool["run"]) == 0)
        settled = pool[is_settled]

        runs, first, counts = np.unique(pool["run"], return_index=True, return_counts=True)
        begun, spent = pool["attempt"][first] + counts, pool["spent"][first]
        np.add.at(spent, np.searchsorted(runs, settled["run"]), settled["epochs"])
        going = ~np.isin(runs, settled["run"][settled["last"]])
        return self._refilled(pool[~is_settled], runs[going], begun[going], spent[going]), settled

    def _refilled(self, pool: NDArray, runs: NDArray, begun: NDArray, spent: NDArray) -> NDArray:
        """Add new attempts to runs that have ``begun`` so many, and ``spent`` so many epochs."""
        slots = np.repeat(np.arange(len(runs)), self._wanted(pool, runs))
        fresh = np.zeros(len(slots), self._attempt)
        fresh["attempt"] = begun[slots] + _sum_before(np.ones_like(slots), slots)
        fresh["cutoff"] = self._cutoffs(runs[slots], fresh["attempt"])
        networks = np.zeros(len(fresh), self._network)
        for attempt in np.unique(fresh["attempt"]).tolist():
            same = fresh["attempt"] == attempt
            networks[same] = self.trainer.start(runs[slots[same]], seed=self.seed, attempt=attempt)
        fresh[list(self._network.fields or ())] = networks
        pool = np.concatenate([pool, fresh])
        pool = pool[np.argsort(pool["run"], kind="stable")]
        pool["spent"] = spent[np.searchsorted(runs, pool["run"])]
        return pool

    def _wanted(self, pool: NDArray, runs: NDArray) -> NDArray:
        """Return how many attempts each run should begin now."""
        place = np.searchsorted(runs, pool["run"])
        lanes = 1 if self.once else self.trainer.free_lanes
        going = np.bincount(place[~pool["over"]], minlength=len(runs))
        each = min(lanes * self._crowd // max(1, len(runs)), lanes if self.policy else np.inf)
        wanted = (int(max(1, each)) - going).clip(0)
        wanted[place[pool["last"]]] = 0
        return wanted

    def _cutoffs(self, runs: NDArray, attempts: NDArray) -> ArrayLike:
        if not isinstance(self.schedule, Poisson) and not _is_foreign(self.schedule):
            return self.schedule.cutoffs(attempts)
        # Each run has a random stream of its own, which is drawn again up to the attempt.
        cutoffs = []
        for run, attempt in zip(runs.tolist(), attempts.tolist(), strict=True):
            rng = np.random.default_rng([run, self.seed])
            cutoffs.append(self.schedule.cutoffs(np.arange(attempt + 1), rng)[-1])
        return cutoffs


def _total_budget(budget: int | None, cap: int, *, once: bool) -> int:
    """Return the most epochs that a run may use. A single attempt cannot outlast the cap."""
    budget = BUDGET.check(budget) or BUDGET_CAPS * cap
    return min(budget, cap) if once else budget


def _is_foreign(strategy: Schedule | Policy) -> bool:
    """Return whether a strategy's class is the user's own."""
    return not type(strategy).__module__.startswith("reroll.")


def _sum_before(values: NDArray, groups: NDArray) -> NDArray:
    """Return, for each item, the sum of the earlier values in its group. Groups are sorted."""
    before = np.cumsum(values) - values
    return before - before[np.searchsorted(groups, groups)]
