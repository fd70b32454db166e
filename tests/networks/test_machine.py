"""The chapters of a build compile each piece of code once."""

import sys
from collections import namedtuple

import numpy as np
import pytest

from reroll.networks import lanes

Numbers = namedtuple("Numbers", "values")


@pytest.mark.skipif(sys.platform != "linux", reason="code is shared only on Linux")
def test_a_build_shares_machine_code_for_the_same_settings_only(tmp_path, monkeypatch):
    monkeypatch.setenv("REROLL_SIDE_BY_SIDE", str(tmp_path))
    traced = []

    def scale(factor, numbers):
        traced.append(factor)
        numbers.values[0] = numbers.values[0] * factor

    values = np.ones(1, np.float32)
    for factor in 3, 5, 3, 5:
        lanes.compiled(scale)(factor, Numbers(values))  # As a new process would, it starts afresh.
    assert values[0] == 225
    assert traced == [3, 5]
