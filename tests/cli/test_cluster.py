"""Each way that a cluster can fail, on a real scheduler and workers that the test starts."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import reroll
from reroll.cli import main

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

SAMPLE = "sample --runs=400 --max-epochs=2500"
COMMANDS = [
    SAMPLE,
    "sample --runs=200 --strategy=fixed:500 --budget=2000",
    "learn --runs=48 --max-epochs=1000",
    "sweep --runs=24 --max-epochs=1500 --vary=init_scale=1,2 --vary=hidden=2,3",
]
# This starts Dask in a Python that cannot import Reroll, however that was installed.
WITHOUT_REROLL = """
import runpy, sys
sys.modules["reroll"] = None
runpy.run_module("dask", run_name="__main__")
"""


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def _start(self, *arguments, code=None, path=None):
        python = [sys.executable, *(["-c", code] if code else ["-m", "dask"])]
        command = [*python, *arguments, "--host=127.0.0.1", "--no-dashboard"]
        env = os.environ | ({"PYTHONPATH": str(path)} if path else {})
        env["DASK_TEMPORARY_DIRECTORY"] = str(self.folder)
        local_page = "--dashboard-address=127.0.0.1:0"
        self.processes.append(subprocess.Popen([*command, local_page], cwd=self.folder, env=env))
        return self.processes[-1]

    def scheduler(self, **options):
        card = self.folder / "scheduler.json"
        process = self._start("scheduler", "--port=0", f"--scheduler-file={card}", **options)
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"), process)
        self.address = json.loads(card.read_text())["address"]
        return process

    def worker(self, **options):
        with distributed.Client(self.address, timeout=60) as client:
            count = len(client.nthreads())
            process = self._start("worker", self.address, "--nthreads=1", "--no-nanny", **options)
            client.wait_for_workers(count + 1, timeout=120)
        return process

    def run(self, command):
        arguments = [*command.split(), "--scheduler", self.address, "--out=found"]
        pipes = {"stderr": subprocess.PIPE, "text": True}
        self.processes.append(
            subprocess.Popen([sys.executable, "-m", "reroll", *arguments], **pipes)
        )
        return self.processes[-1]

    def kill_a_busy_worker(self, command):
        """Dask chooses who trains, and may give all of a short job to one worker."""
        with distributed.Client(self.address, timeout=60) as client:

            def training():
                report = lambda dask_worker: (os.getpid(), str(dask_worker.state.executing))  # noqa: E731
                return [pid for pid, tasks in client.run(report).values() if "train" in tasks]

            busy = wait_until(training, command)[0]
            next(process for process in self.processes if process.pid == busy).kill()


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REROLL_CACHE", "cache")
    cluster = Cluster(tmp_path)
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.communicate()


@pytest.fixture
def local(tmp_path_factory, monkeypatch):
    def run(command, cache=None):
        monkeypatch.setenv("REROLL_CACHE", cache or str(tmp_path_factory.getbasetemp() / "local"))
        assert main([*command.split(), "--out=expected"]) == 0
        return Path("expected").read_bytes()

    return run


def wait_until(condition, process):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def saved_runs():
    return sum(path.stat().st_size for path in Path("cache").rglob("*.runs"))


def the_one_line(command):
    message = command.communicate(timeout=120)[1]
    assert command.returncode == 2, message
    assert len(message.splitlines()) == 1, message
    return message


def test_a_build_survives_the_death_of_a_worker(cluster):
    cluster.scheduler()
    cluster.worker()
    cluster.worker()
    build = cluster.run("build --only=restarts-4 -p runs=256 -p max_epochs=2500")
    cluster.kill_a_busy_worker(build)
    message = build.communicate(timeout=600)[1]
    assert build.returncode == 0, message
    found = json.loads(Path("found/results.json").read_bytes())["results"]
    shutil.rmtree("cache")
    sample = reroll.sample_runs(reroll.load_dataset(), reroll.Recipe(max_epochs=2500), 256)
    best_time = found["restarts-4-known-distribution"]["best_time"]
    assert best_time == pytest.approx(reroll.optimal_cutoff(sample).time)


def test_every_command_survives_the_death_of_a_worker(cluster, local):
    cluster.scheduler()
    cluster.worker()
    found = []
    for arguments in COMMANDS:
        cluster.worker()
        command = cluster.run(arguments)
        cluster.kill_a_busy_worker(command)
        message = command.communicate(timeout=600)[1]
        assert command.returncode == 0, message
        assert "distributed" not in message
        found.append(Path("found").read_bytes())
    assert found == [local(arguments) for arguments in COMMANDS]


@pytest.mark.parametrize(
    ("victim", "blow", "message"),
    [
        ("worker", signal.SIGKILL, "has no workers"),
        ("scheduler", signal.SIGKILL, "has stopped answering"),
        ("scheduler", signal.SIGTERM, "has stopped answering"),
        ("scheduler", signal.SIGSTOP, "has stopped answering"),
    ],
)
def test_a_lost_cluster_is_named_and_the_runs_are_kept(cluster, local, victim, blow, message):
    processes = {"scheduler": cluster.scheduler(), "worker": cluster.worker()}
    command = cluster.run(SAMPLE)
    wait_until(saved_runs, command)
    processes[victim].send_signal(blow)
    line = the_one_line(command)
    assert message in line or (blow == signal.SIGTERM and "has no workers" in line)
    assert saved_runs()
    assert local(SAMPLE, cache="cache") == local(SAMPLE)


def test_a_stop_on_a_cluster_keeps_the_networks(cluster):
    cluster.scheduler()
    cluster.worker()
    command = cluster.run(SAMPLE)
    wait_until(saved_runs, command)
    command.terminate()
    assert command.communicate(timeout=60)[1].strip().startswith("reroll: interrupted")
    assert any(Path("cache").rglob("*.paused"))


@pytest.mark.parametrize("place", ["scheduler", "worker"])
@pytest.mark.parametrize("fault", ["no Reroll", "a different version of Reroll"])
def test_a_missing_or_different_reroll_is_named(cluster, tmp_path, place, fault):
    options = {"code": WITHOUT_REROLL}
    if "different" in fault:
        other = tmp_path / "other" / "reroll"
        shutil.copytree(Path(reroll.__file__).parent, other, ignore=lambda *_: ["__pycache__"])
        with (other / "networks" / "trainer.py").open("a") as file:
            file.write("ROUND_SECONDS = 1\n")
        options = {"path": other.parent}
    cluster.scheduler(**options if place == "scheduler" else {})
    if place == "worker":
        cluster.worker(**options)
    assert f"{place} at {cluster.address} has {fault}" in the_one_line(cluster.run(SAMPLE))
    assert not saved_runs()


def test_an_unreachable_scheduler_is_named(cluster):
    with socket.socket() as reserved:  # Ours, and not listening.
        reserved.bind(("127.0.0.1", 0))
        cluster.address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        line = the_one_line(cluster.run(SAMPLE))
    assert f"cannot reach a Dask scheduler at {cluster.address}" in line


def test_a_trainer_on_a_cluster_trains_the_local_networks(cluster):
    cluster.scheduler()
    cluster.worker()
    code = f"""
from reroll.data import thyroid
from reroll.networks import Recipe, Trainer, Workers
found = []
for workers in Workers(scheduler={cluster.address!r}), Workers():
    trainer = Trainer(thyroid(), Recipe(max_epochs=3), workers)
    trainer.train(networks := trainer.start(range(40), seed=0))
    found.append(networks.tobytes())
assert found[0] == found[1]
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=600)
