"""In a build, training takes only the cores that the other chapters leave."""

import itertools
from types import SimpleNamespace

import pytest

from reroll.data import thyroid
from reroll.networks import Recipe, Workers, experiments, sample_runs, scheduling, spare, workers


@pytest.mark.parametrize(
    ("seconds", "used", "idle", "cores"),
    [
        (1, 1, 0, 1),  # Another chapter has the second core.
        (1, 1.33, 0, 1),  # Two threads and that chapter share two cores.
        (1, 1, 0.95, 2),  # That chapter has ended.
        (2, 2, 12, 7),
        (1, 0.2, 0, 1),  # Training goes on, however busy the machine is.
        (0.01, 0.01, 0.04, 1),  # Too short a look to tell.
    ],
)
def test_the_count_is_the_cores_used_and_idle(seconds, used, idle, cores, monkeypatch):
    def set_clocks(wall, process, system):
        clocks = SimpleNamespace(monotonic=lambda: wall, process_time=lambda: process)
        monkeypatch.setattr(spare, "time", clocks)
        monkeypatch.setattr(spare.psutil, "cpu_times", lambda: SimpleNamespace(idle=system))

    set_clocks(100, 3, 5000)
    counter = spare.SpareCores()
    set_clocks(100 + seconds, 3 + used, 5000 + idle)
    assert counter.count() == counter.count() == cores


def test_runs_are_split_and_joined_again_as_cores_come_and_go(tmp_path, monkeypatch):
    def sample(folder):
        monkeypatch.setenv("REROLL_CACHE", str(tmp_path / folder))
        return sample_runs(thyroid(), Recipe(target=0.94, max_epochs=30), 40, workers=Workers(2))

    expected, tasks, work = sample("alone"), [], scheduling.Batch.work

    def spy(batch, share):
        tasks.append((len(share), batch.journals[0].to_do))
        return work(batch, share)

    def one_epoch(experiment, rows):
        return rows["epochs"] + 1

    counts = itertools.chain([1, 2], itertools.repeat(1))
    monkeypatch.setattr(workers, "_spare", SimpleNamespace(count=lambda: next(counts)))
    monkeypatch.setattr(workers, "POLL_SECONDS", 60)
    monkeypatch.setattr(Workers, "count", 2)
    monkeypatch.setattr(scheduling.Batch, "work", spy)
    monkeypatch.setattr(experiments, "TASK_SECONDS", 0)
    monkeypatch.setattr("reroll.networks.sampling.PlainRuns.until", one_epoch)
    found = sample("shared")

    assert [size for size, _ in tasks[:3]] == [40, 20, 20]
    assert len(tasks) > 4
    assert all(size == left for size, left in tasks[3:])
    assert found.times.tolist() == expected.times.tolist()
    assert 0 < found.censored < 40
