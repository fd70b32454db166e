"""Compiled code stops when it is asked to, and needs no place to be saved."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import reroll
from reroll.data import thyroid
from reroll.networks import Recipe, Trainer, measures, turns
from reroll.networks import trainer as training
from reroll.networks.workers import OneCore


def test_a_stop_inside_an_epoch_leaves_the_networks_as_they_were(monkeypatch):
    flag, train = np.zeros(1, np.uint8), turns.train_blocks
    trainer = Trainer(thyroid(), Recipe(hidden=(2048, 2048)), OneCore())  # Seconds for an epoch.

    def train_until_stopped(*arguments):
        train(*arguments[:-1], arguments[-1]._replace(networks=0))  # Only compiles.
        threading.Timer(0.05, flag.fill, [1]).start()
        train(*arguments)

    monkeypatch.setattr(training, "stop_flag", lambda: flag)
    monkeypatch.setattr(turns, "stop_flag", lambda: flag)
    monkeypatch.setattr(turns, "train_blocks", train_until_stopped)
    networks = trainer.start([0], seed=0)
    trainer.train(networks)
    assert networks.tobytes() == trainer.start([0], seed=0).tobytes()


def test_a_stop_ends_a_long_measurement_but_not_a_short_one(monkeypatch):
    trainer = Trainer(thyroid(), Recipe(), OneCore())
    networks = trainer.start(range(3), seed=0)
    whole = vars(trainer.measure(networks))
    monkeypatch.setattr(measures, "stop_flag", lambda: np.ones(1, np.uint8))
    np.testing.assert_equal(vars(trainer.measure(networks)), whole)
    monkeypatch.setattr(measures, "PATIENCE_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        trainer.measure(networks)


@pytest.mark.slow
def test_a_read_only_install_with_no_home_trains(tmp_path):
    # A file in a folder's place stops even the superuser, whom permissions do not.
    source, blocked = Path(reroll.__file__).parent, tmp_path / "reroll/networks/__pycache__"
    shutil.copytree(source, tmp_path / "reroll", ignore=shutil.ignore_patterns("__pycache__"))
    blocked.touch()
    places = {"PYTHONPATH": tmp_path, "HOME": blocked, "REROLL_CACHE": blocked / "cache"}
    environment = {k: v for k, v in os.environ.items() if "CACHE" not in k}
    code = (
        "from reroll.networks import RestartMLPClassifier as Network\n"
        "print(Network(random_state=0).fit([[0], [1]], [0, 1]).predict([[1]]))"
    )
    environment |= {name: str(place) for name, place in places.items()}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"[1]"
