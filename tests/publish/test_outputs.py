"""A chapter runs again when, and only when, something could have changed its outputs."""

import json
import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from reroll.errors import InputError
from reroll.publish import outputs as module
from reroll.publish import server
from reroll.publish.kernels import SERVER, Kernels
from reroll.publish.outputs import Outputs
from reroll.publish.sources import read_chapters

pytestmark = pytest.mark.slow
VALUES, VERSIONS = {"seed": 1, "runs": 5, "data": None, "label": None}, {"numpy": "2"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REROLL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "chapters"


def second(tiny):
    return read_chapters(tiny.root)[1]


def run(tiny, chapters=None, jobs=1, scheduler=None, at_once=None):
    (folder := tiny.root / uuid.uuid4().hex).mkdir()
    kernels, chapters = Kernels(folder, jobs, scheduler), chapters or [second(tiny)]
    return Outputs(VALUES, {}, VERSIONS).run(chapters, kernels, at_once or len(chapters))["second"]


def test_only_what_can_change_the_outputs_makes_them_stale(tiny, cache, monkeypatch):
    loads_data = ("from reroll.data import thyroid\nprint(thyroid().name)",)
    tiny.write("second", loads_data)
    executed, package = run(tiny), module.checksums(module.PACKAGE)

    def kept(values=VALUES, files=None, versions=VERSIONS, edited="cli/sample.py"):
        assert edited in package
        monkeypatch.setattr(module, "checksums", lambda _: package | {edited: "new"})
        return Outputs(values, files or {}, versions).kept(second(tiny))

    assert kept() == executed
    assert kept(values=VALUES | {"runs": 6}, files={"data": "new"})
    assert not kept(values=VALUES | {"seed": 2})
    assert not kept(files={"seed": "another file"})
    assert not kept(versions={"numpy": "3"})
    for used in "chapters/page.py", "data/datasets.py", "data/bundled/thyroid.csv.gz":
        assert not kept(edited=used)

    tiny.write("second", "New prose.", (*loads_data, "hide-input"))
    assert kept().cells[-2].source == "New prose."
    assert kept().cells[-1].outputs == executed.cells[-1].outputs
    tiny.write("second", ("print('new code')",))
    assert not kept()

    tiny.write("second", loads_data)
    (entry,) = cache.glob("*.json")
    entry.write_text(entry.read_text().replace("Thyroid", "Thyreid"))
    assert not kept()


def test_two_builds_run_a_chapter_once(tiny):
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(run, [tiny, tiny])
    assert one.cells[2].outputs[0].metadata == other.cells[2].outputs[0].metadata


def test_the_kernel_is_ours_and_gets_the_jobs_and_the_scheduler(tiny, tmp_path, monkeypatch):
    foreign = tmp_path / "jupyter" / "kernels" / "python3"
    foreign.mkdir(parents=True)
    (foreign / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "Other"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    code = "import os\nprint(os.environ['REROLL_JOBS'], os.environ['REROLL_SCHEDULER'])"
    tiny.write("second", (code,))
    assert run(tiny, jobs=3, scheduler="an-address").cells[-1].outputs[0].text == "3 an-address\n"


def test_the_users_settings_stay_out_of_a_chapter(tiny, tmp_path, monkeypatch):
    files = {
        "matplotlib/matplotlibrc": "text.usetex: True",
        "ipython/profile_default/startup/mine.py": "mine = 1",
        "mine.py": "mine = 1",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("MATPLOTLIBRC", str(tmp_path / "matplotlib"))
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path / "matplotlib"))
    monkeypatch.setenv("MPLBACKEND", "pdf")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("PYTHONSTARTUP", str(tmp_path / "mine.py"))
    code = "import matplotlib.pyplot as plt\nprint(plt.rcParams['text.usetex'], 'mine' in dir())"
    tiny.write("second", (code + "\nplt.plot([1, 2]);",))
    printed, drawn = run(tiny).cells[-1].outputs
    assert printed.text == "False False\n"
    assert "image/png" in drawn.data


@pytest.mark.parametrize("forks", sorted({server.FORKS, False}))
def test_a_chapter_sees_nothing_of_the_one_before(tiny, monkeypatch, forks):
    monkeypatch.setattr("reroll.publish.kernels.FORKS", forks)
    monkeypatch.setattr("reroll.publish.kernels.SERVER", f"{SERVER}FORKS = {forks}; _server.")
    tiny.write("first", ("import numpy\nnumpy.mark = 1",))
    tiny.write("second", ("import numpy\nprint(hasattr(numpy, 'mark'), 'runs' in dir())",))
    executed = run(tiny, read_chapters(tiny.root), at_once=1)
    assert executed.cells[-1].outputs[0].text == "False False\n"


def test_a_failure_names_its_cell_and_stops_the_other_chapters(tiny, cache):
    tiny.write("first", ("import time\ntime.sleep(600)",))
    tiny.write("second", ("1 / 0",))
    started = time.monotonic()
    with pytest.raises(InputError, match=r"second\.ipynb, cell 4 failed with ZeroDivisionError"):
        run(tiny, read_chapters(tiny.root))
    assert time.monotonic() - started < 300
    assert not list(cache.glob("*.json"))


@pytest.mark.skipif(os.name == "nt", reason="uses a POSIX signal")
def test_a_kernel_that_dies_is_reported(tiny):
    tiny.write("second", ("import os\nos.kill(os.getpid(), 9)",))
    with pytest.raises(InputError, match="second: its kernel died"):
        run(tiny)
