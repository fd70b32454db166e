import re
from pathlib import Path


def test_the_examples_in_the_manual_run():
    manual = (Path(__file__).parents[2] / "docs" / "restarts.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert names["best"].restarts
    assert names["low"] <= names["high"]
    assert names["outcome"].value == 10
