"""Part I: its shared measurements, and its notebooks run in this process on unusual samples."""

import json
import math
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.datasets import load_wine

from reroll import Fixed, Luby, RunTimes, Walsh, optimal_cutoff
from reroll.chapters import page
from reroll.chapters.explorers import jobs_explorer, slider
from reroll.chapters.restarts import costs, figures, paper

HEAVY = RunTimes((100 + 150 * np.random.default_rng(0).pareto(0.9, 400)).astype(int), cap=10_000)
NOTHING = RunTimes([500] * 20, cap=500)
NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("restarts-*.ipynb"))


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(costs, "RESAMPLES", 40)
    outputs = []
    monkeypatch.setattr(page, "display", lambda data, **options: outputs.append(data | options))
    yield outputs
    plt.close("all")


def run(notebook, **given):
    names = {}
    for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
        if "parameters" in cell["metadata"].get("tags", []):
            names |= given
    return names


def test_schedules_cost_the_epochs_paid_over_the_successes():
    table = costs.compare(HEAVY, {"a": Fixed(400), "b": Fixed(5)}, 0)
    price = np.minimum(HEAVY.times, 400).sum() / np.sum(HEAVY.times <= 400)
    assert list(table.index) == ["No restarts, at least", "a", "b", "Best fixed cutoff"]
    assert table["Epochs"]["a"].low < price < table["Epochs"]["a"].high
    assert table["Saving"]["a"].estimate == pytest.approx(1 - price / HEAVY.times.mean())
    assert table["Epochs"]["b"].estimate == math.inf


def test_the_best_cutoff_has_one_interval_in_every_chapter():
    scored = costs.intervals(paper.section_4, HEAVY, 1)["Expected time with it"]
    assert costs.compare(HEAVY, {"Luby": Luby()}, 1)["Epochs"].iloc[-1] == pytest.approx(scored)


def test_the_papers_numbers_count_capped_runs_as_finished():
    ours = paper.other_numbers(HEAVY)
    assert ours["Mean time"] == pytest.approx(HEAVY.times.mean())
    assert ours["Saving with the best cutoff"] == pytest.approx(optimal_cutoff(HEAVY.times).saving)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sample", [NOTHING, RunTimes([1]), RunTimes([3, 9, 9], cap=9)], ids=repr)
def test_figures_draw_with_next_to_no_data(sample, shown):
    family = costs.compare(sample, {2: Walsh(2), 4: Walsh(4)}, 0)
    for figure in (
        figures.headline(sample, costs.compare(sample, {}, 0), {"Other": sample}, 0),
        figures.times_by_width({1: sample}, 0),
        figures.family_costs(family, "γ", log=True),
    ):
        figure.draw_without_rendering()
        assert np.isfinite(figure.axes[0].viewLim.bounds).all()
    jobs_explorer(sample)
    assert "<select " in shown[0]["text/html"]


def test_a_huge_sample_does_not_make_a_huge_page(shown):
    jobs_explorer(RunTimes(np.arange(1, 1_000_000)))
    assert len(shown[0]["text/html"]) < 300_000


def test_a_slider_s_pictures_may_have_different_panels(shown):
    slider(lambda n: plt.subplots(n)[0], [1, 2], label="Panels", caption="", alt="", start=0)
    assert shown[0]["text/html"].count("<img") == 2


def test_a_slider_shows_one_picture_and_keeps_its_titles_as_text(shown):
    def draw(value):
        return plt.subplots(subplot_kw={"title": f'<b>"{value}"'})[0]

    slider(draw, [1, 2, 3], label="Size", caption="A caption.", alt="A plot.", start=1)
    pictures = re.findall(r'<img alt="([^"]*)" style="([^"]*)"', shown[0]["text/html"])
    assert [alt for alt, style in pictures if "none" not in style] == ["&lt;b&gt;&quot;2&quot;"]


@pytest.mark.slow
@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_on_a_readers_table_no_result_quotes_the_papers_numbers(notebook, tmp_path, shown):
    load_wine(as_frame=True).frame.to_csv(tmp_path / "wine.csv", index=False)
    given = {"data": str(tmp_path / "wine.csv"), "label": "target", "runs": 20, "max_epochs": 300}
    run(notebook, **given, table_widths=[1, 3], table_repeats=1)
    text = " ".join(output.get("text/markdown", "") for output in shown)
    assert text.strip()
    for quotation in "Thyroid", "1,872", "4,141":
        assert quotation not in text


@pytest.mark.slow
def test_a_wider_interval_never_reverses_a_verdict():
    names = run(NOTEBOOKS[-1], runs=10, max_epochs=5, table_widths=[3], table_repeats=1)
    score, interval = names["score"], names["Interval"]
    for estimate, narrow in (100, "agrees"), (120, "close"), (200, "differs"):
        widths = np.geomspace(1.01, 10, 30)
        found = [score("x", 100, interval(estimate, estimate / w, estimate * w)) for w in widths]
        assert (found[0].verdict, found[-1].verdict) == (narrow, "cannot tell")
        assert ("differs" in {row.verdict for row in found}) == (narrow == "differs")
