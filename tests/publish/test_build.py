"""The build from end to end, on a tiny book."""

import ast
import json
import os
import shutil
import subprocess

import nbformat
import pytest
from bs4 import BeautifulSoup

from reroll.errors import InputError
from reroll.publish.build import build_book

AWKWARD = r"""<b>é</b> $x$ *a* `b` {{ c }} {doc}`d` | -- "e" \bad{f} 5% #1 &amp; [g](h) ```"""
HAS_LATEX = bool(shutil.which("xelatex") or os.environ.get("CI"))


def page(out, name):
    return BeautifulSoup((out / "html" / f"{name}.html").read_bytes(), "html.parser")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_book_shows_its_results_and_keeps_the_users_text_as_text(tiny, tmp_path):
    out, data = tmp_path / "mi libro ñ", tmp_path / "my_$data_{1}.csv"
    header = 'x,"' + AWKWARD.replace('"', '""') + '"\n'
    data.write_text(
        header + "".join(f"{i % 7},{'ab'[i % 2]}\n" for i in range(20)), encoding="utf-8"
    )
    values = {"runs": "7", "data": str(data), "label": AWKWARD}
    build_book(out, values, quick=True, pdf=HAS_LATEX, root=tiny.root)

    results = json.loads((out / "results.json").read_bytes())
    assert (results["parameters"]["runs"], results["results"]["first"]["runs"]) == (7, 7)
    assert {"python", "numpy", "llvmlite"} <= results["versions"].keys()
    first, front = page(out, "first"), page(out, "index")
    assert f"We made 7 runs on {data.name} for {AWKWARD}, so" in first.text
    assert first.select_one("article td").text == AWKWARD
    assert f"{AWKWARD} took 7 runs." in front.text
    for shown in first, front:
        assert shown.select_one("figure img")["alt"] == f"Axes: {AWKWARD}"
        assert f"A plot of {AWKWARD}." in shown.select_one("figcaption").text
        assert "Quick build" in shown.text
    assert first.select_one("details.solution").text.split()[-1] == "8"
    assert "progress bar" not in first.text
    assert not any(os.fsencode(tmp_path) in body for body in contents(out).values())

    download = nbformat.read(
        out / "html" / first.select_one(".btn-download-source-button")["href"], 4
    )
    literals = [ast.literal_eval(line.value) for line in ast.parse(download.cells[1].source).body]
    assert literals == [7, data.name, AWKWARD]
    if HAS_LATEX:
        text = subprocess.check_output(["pdftotext", out / "reroll.pdf", "-"], encoding="utf-8")
        assert r"\bad{f}" in text


@pytest.mark.slow
def test_only_shows_nothing_stale_and_a_warning_leaves_the_book_whole(tiny, tmp_path):
    out = tmp_path / "out"
    build_book(out, {"runs": 11}, only=["sec"], root=tiny.root)
    results = json.loads((out / "results.json").read_bytes())
    assert (list(results["results"]), results["skipped"]) == (["second"], ["first"])
    assert "was not run" in page(out, "first").text
    assert "Quick build" not in page(out, "second").text

    before = contents(out)
    tiny.write("second", "Fine.\n\nBut see {ref}`nowhere`.")
    with pytest.raises(InputError, match=r"notebooks/second\.ipynb near “But see.*nowhere"):
        build_book(out, {"runs": 11}, root=tiny.root)
    assert contents(out) == before


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        ({"rnus": 5}, {}, "Did you mean runs"),
        ({"target": 98}, {}, "target must be"),
        ({"hidden": [4, 0]}, {}, "no units"),
        ({"data": "no such.csv"}, {}, "none at no such.csv"),
        ({"label": "class"}, {}, "needs data"),
        ({}, {"only": ["third"]}, "The chapters are: first, second"),
        ({}, {"jobs": 0}, "jobs must be"),
        ({}, {"pdf": True}, "apt-get install texlive-xetex"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(
    tiny, tmp_path, monkeypatch, values, options, cause
):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delattr("reroll.publish.kernels.Kernels.run")
    with pytest.raises(InputError, match=cause):
        build_book(tmp_path / "out", values, root=tiny.root, **options)
    assert not (tmp_path / "out").exists()
