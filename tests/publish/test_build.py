"""The build from end to end, on a tiny book."""

import ast
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
from bs4 import BeautifulSoup

from reroll.errors import InputError
from reroll.networks import Workers
from reroll.parameters import resolve
from reroll.publish.build import build_book
from reroll.publish.checks import check_inputs
from reroll.publish.render import JUPYTER_BOOK, github_repository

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
    assert front.select_one("article li a[href='first.html']").text == "The first chapter"
    assert first.select_one("details.solution .output").text.strip() == "8"
    folds = [fold.text for fold in first.select("summary .collapsed")]
    assert folds == [f"Show the {x}" for x in ("parameters", "imports", "code", "code", "check")]
    assert first.select_one("details.solution").text.split()[-3:] == ["answer", ">", "runs"]
    assert first.select_one("div.box strong").text == "Theorem: squares."
    assert "Runs" in first.select("article table")[1].text  # A result that displays itself.
    explorer = first.select_one("figure .explorer").parent
    assert (explorer.img, explorer.select_one(".caption-text").text) == (None, "Move it.")
    assert not first.select("nav.launch a[href^='http']")
    assert "progress bar" not in first.text
    assert not any(os.fsencode(tmp_path) in body for body in contents(out).values())

    download = nbformat.read(out / "html" / first.select_one("a.download")["href"], 4)
    assert download.cells[3].metadata.jupyter.source_hidden
    literals = [ast.literal_eval(line.value) for line in ast.parse(download.cells[1].source).body]
    assert literals == [7, data.name, AWKWARD]
    if HAS_LATEX:
        text = subprocess.check_output(["pdftotext", out / "reroll.pdf", "-"], encoding="utf-8")
        assert r"\bad{f}" in text
        assert "Move it." in text


@pytest.mark.slow
def test_only_shows_nothing_stale_and_a_warning_leaves_the_book_whole(tiny, tmp_path):
    out = tmp_path / "out"
    build_book(out, {"runs": 11}, only=["sec"], root=tiny.root)
    results = json.loads((out / "results.json").read_bytes())
    assert (list(results["results"]), results["skipped"]) == (["second"], ["first"])
    assert "was not run" in page(out, "first").text
    assert "Quick build" not in page(out, "second").text

    before = contents(out)
    tiny.write("second", "Fine.\n\nBut see [this](nowhere.ipynb).")
    with pytest.raises(InputError, match=r"\nnotebooks/second\.ipynb: .*nowhere"):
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
        ({}, {"repository": "https://example.org/a/b"}, "github.com/OWNER/NAME"),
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


@pytest.mark.parametrize(
    "address",
    ["a/b.c", "https://github.com/a/b.c/", "GitHub.com/a/b.c.git", "git@github.com:a/b.c.git"],
)
def test_a_repository_may_be_written_in_any_usual_way(address):
    assert github_repository(address) == "a/b.c"


@pytest.mark.slow
def test_plain_jupyter_book_and_reroll_build_take_turns_in_one_folder(tiny):
    out = tiny.root / "_build"
    for stray in ".venv/lib/README.md", "venv/README.md", "notebooks/Untitled.ipynb":
        (tiny.root / stray).parent.mkdir(parents=True, exist_ok=True)
        (tiny.root / stray).write_text("Not a page")

    build_book(out, {"runs": 7}, quick=True, repository="owner/name", root=tiny.root)
    assert [link["href"] for link in page(out, "first").select("nav.launch a")] == [
        "_sources/first.ipynb",
        "https://colab.research.google.com/github/owner/name/blob/colab-notebooks/first.ipynb",
        "https://mybinder.org/v2/gh/owner/name/HEAD?urlpath=lab/tree/notebooks/first.ipynb",
        "https://github.com/owner/name/blob/HEAD/notebooks/first.ipynb",
    ]
    assert "git+https://github.com/owner/name" in (out / "html/_sources/first.ipynb").read_text()

    (out / "html/CNAME").write_text("mine")
    subprocess.run([*JUPYTER_BOOK, "build", ".", "-Wq"], cwd=tiny.root, check=True)
    assert "We made 1000 runs" in page(out, "first").text
    assert "Quick build" not in page(out, "first").text
    assert json.loads((out / "results.json").read_bytes())["results"]["first"]["runs"] == 1000
    plain = contents(out / "html")

    build_book(out, {}, root=tiny.root)
    assert contents(out / "html") == plain
    assert (out / "html/CNAME").read_text() == "mine"


def test_a_book_is_made_again_only_if_something_changed(tiny, tmp_path, monkeypatch):
    out, data, made = tmp_path / "out", tmp_path / "data.csv", []

    @contextlib.contextmanager
    def rendering(root, scratch, **_):
        made.append(scratch)
        (scratch / "index.html").write_text("A page")
        yield lambda edition: scratch

    def is_made(values=(), **options):
        made.clear()
        build_book(out, {"data": str(data), **dict(values)}, root=tiny.root, **options)
        return bool(made)

    monkeypatch.setenv("REROLL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("reroll.publish.build.rendering", rendering)
    monkeypatch.setattr("reroll.publish.outputs.Outputs.kept", lambda _, chapter: chapter.notebook)
    for change in (
        lambda: data.write_text("one"),
        lambda: data.write_text("two"),
        lambda: tiny.write("second", "New prose."),
        lambda: (tiny.root / "book/_static/reroll.css").write_text(""),
        lambda: (out / "index.html").unlink(),
        lambda: shutil.rmtree(tmp_path / "cache"),
    ):
        change()
        assert (is_made(), is_made()) == (True, False)
    assert is_made({"seed": 2})
    assert is_made({"seed": 2}, repository="a/b")


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")
@pytest.mark.parametrize(
    ("number", "program"), [(signal.SIGINT, "sleep(600)"), (signal.SIGTERM, "jupyter_book")]
)
def test_a_stopped_build_leaves_no_child_and_no_scratch_folder(tiny, tmp_path, number, program):
    if program != "jupyter_book":
        sleeper = [sys.executable, "-c", f"import time; time.{program}"]
        tiny.write("second", (f"import subprocess\nsubprocess.run({sleeper})",))
    (scratch := tmp_path / "scratch").mkdir()
    code = (
        "import pathlib, sys, reroll.cli, reroll.publish.build as b\n"
        "b.build_book.__kwdefaults__['root'] = pathlib.Path(sys.argv[1])\n"
        "sys.exit(reroll.cli.main(['build']))"
    )
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(scratch)}, "text": True}
    # A shell starts its background jobs with Ctrl-C ignored, and children inherit that.
    options["preexec_fn"] = lambda: signal.signal(number, signal.SIG_DFL)
    build = psutil.Popen([sys.executable, "-c", code, tiny.root], stderr=subprocess.PIPE, **options)
    while not any(program in command(child) for child in build.children(recursive=True)):
        assert build.poll() is None, build.stderr.read()
        time.sleep(0.1)
    children = build.children(recursive=True)
    build.send_signal(number)
    assert "Traceback" not in build.communicate(timeout=120)[1]
    psutil.wait_procs(children, timeout=2)
    assert not any(map(command, children))
    assert not [*scratch.iterdir(), *tmp_path.glob("_build")]


def command(process):
    """A living process's command line."""
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file's name must be Unicode")
def test_names_that_are_not_unicode_work(tiny, tmp_path):
    data, out = (tmp_path / os.fsdecode(name) for name in (b"a\xf1o [1].csv", b"libro \xf1"))
    data.write_text("x,y\n" + "".join(f"{i % 7},{'ab'[i % 2]}\n" for i in range(20)))
    build_book(out, {"data": str(data), "label": "y"}, root=tiny.root)
    assert "runs on a\N{REPLACEMENT CHARACTER}o [1].csv for y" in page(out, "first").text


def test_a_question_about_run_times_names_the_parameter_that_answers_it(tmp_path):
    (runs := tmp_path / "runs.csv").write_text("alpha,beta\n" + "1.5,7\n2.5,9\n4.5,3\n" * 5)
    with pytest.raises(InputError, match="-p runtimes_column="):
        check_inputs(resolve({}) | {"runtimes": runs}, Workers(), {"runtimes"})
