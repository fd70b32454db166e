import json
import subprocess
import sys

import numpy as np
import pytest

from reroll.cli import main


@pytest.fixture
def runs(tmp_path):
    times = np.random.default_rng(0).lognormal(5, 2, 300).round().clip(1, 5000)
    path = tmp_path / "runs.csv"
    rows = (f"{run},{time:g},{int(time < 5000)}\n" for run, time in enumerate(times))
    path.write_text("run,time,finished\n" + "".join(rows))
    return path, times


def test_json_agrees_with_a_direct_computation(runs, capsys):
    path, times = runs
    assert main(["analyze", str(path), "--json", "--deadline", "500"]) == 0
    figures = json.loads(capsys.readouterr().out)
    costs = {t: np.minimum(times, t).sum() / np.sum(times <= t) for t in times[times < 5000]}
    assert (figures["runs"], figures["censored"]) == (300, np.sum(times == 5000))
    assert figures["mean"] == pytest.approx(times.mean())
    assert figures["plugin_cutoff"] == min(costs, key=costs.get)
    assert figures["plugin_time"] == pytest.approx(min(costs.values()))
    assert figures["plugin_speedup"] == pytest.approx(times.mean() / min(costs.values()))
    top = np.sort(times)[-31:]
    hill = np.sum(top[1:] < 5000) / np.log(top[1:] / top[0]).sum()
    assert figures["hill_alpha"] == pytest.approx(hill)
    assert figures["recommended_cutoff"] in costs
    assert figures["validated_speedup"] > 2
    never = next(row for row in figures["schedules"] if row["name"] == "no restarts")
    assert never["deadline_chance"] == pytest.approx(np.mean(times <= 500))


def test_the_page_is_self_contained_and_names_stay_text(runs, tmp_path, capsys):
    path, _ = runs
    name, page = "<script>alert(1)</script> $x^$", tmp_path / "advice.html"
    path.write_text(path.read_text().replace("time", name))
    assert main(["analyze", str(path), "--column", name, "--html", str(page)]) == 0
    assert "Restart any run" in capsys.readouterr().out
    html = page.read_text(encoding="utf-8")
    assert html.count('<img src="data:') == 4
    assert "&lt;script&gt;" in html
    assert "<script" not in html
    assert "http://" not in html


@pytest.mark.parametrize(("text", "answer"), [("5\n", "Too few"), ("60\n" * 20, "No run finished")])
def test_a_page_is_written_even_with_nothing_to_plot(tmp_path, text, answer):
    (path := tmp_path / "runs.csv").write_text(text)
    assert main(["analyze", str(path), "--cap", "60", "--html", str(tmp_path / "a.html")]) == 0
    assert answer in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_the_page_cannot_replace_the_runs(runs, capsys):
    path, _ = runs
    assert main(["analyze", str(path), "--html", str(path)]) == 2
    assert "overwrite" in capsys.readouterr().err
    assert path.read_text().startswith("run,time")


def test_a_plain_answer_imports_nothing_heavy(runs):
    script = (
        "import sys; from reroll.cli import main; main(sys.argv[1:]); "
        "sys.exit(len({'llvmlite', 'matplotlib', 'scipy.stats', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script, "analyze", runs[0]]).returncode == 0


def test_runs_on_a_readers_own_table_can_be_analysed(tmp_path, capsys):
    table, out = tmp_path / "pets.csv", tmp_path / "runs.csv"
    rows = [
        f"{i};{i % 7},5;{('short', 'long')[i % 2]};A;{('cat', 'dog')[i % 2]}" for i in range(40)
    ]
    table.write_text("\n".join(["id;kg;coat;site;Pet", *rows]))
    flags = ["--data", str(table), "--label", "pet", "--runs", "20", "--learning-rate", "0.5"]
    assert main(["sample", *flags, "--jobs", "1", "--out", str(out)]) == 0
    assert main(["analyze", str(out), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["runs"], figures["censored"]) == (20, 0)
