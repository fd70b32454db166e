import re
from pathlib import Path


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "policies.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert names["watched"].times.mean < names["policy"].fixed_time
    assert names["mine"].expected_time < names["mine"].fixed_time / 2
    assert names["model"].finished_
