"""The processor time of restarted jobs, which no cached run can tell."""

import time

import numpy as np

from reroll.data import Dataset
from reroll.networks import Recipe
from reroll.networks.restarting import RestartedRuns
from reroll.policies import Policy
from reroll.restarts import Schedule


def seconds_for_each_job(
    dataset: Dataset, recipe: Recipe, strategy: Schedule | Policy, jobs: int, seed: int
) -> float:
    """Train so many jobs with restarts on one core, and return the mean time of one."""
    experiment = RestartedRuns(dataset, recipe, seed, strategy)
    trainer = experiment.trainer
    for count in 1, 4, 8, 16, 32, 64:  # Compile for any vector width before the clock starts.
        trainer.train(trainer.start(range(count), seed=0), until=1)
    start = time.process_time()
    for _ in experiment.attempts(np.arange(jobs)):
        pass
    return (time.process_time() - start) / jobs
