"""Turn an edition into web pages with Jupyter Book, and into a PDF with XeLaTeX."""

import logging
import os
import re
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import nbformat
import yaml

from reroll.errors import InputError
from reroll.publish.edition import Edition
from reroll.publish.handouts import for_jupyter
from reroll.publish.pages import PLOTLY_SCRIPT, write_page, write_placeholder
from reroll.publish.sources import read_yaml
from reroll.publish.summaries import write_summaries

QUICK_BANNER = "Quick build: the samples are small, so the numbers are rough."
WEB_ONLY = ("api",)
LATEX_PACKAGES = (
    "texlive-xetex texlive-latex-extra texlive-fonts-recommended fonts-freefont-otf latexmk"
)


def check_latex() -> None:
    """Say what to install, before anything runs, if a PDF cannot be made."""
    missing = [program for program in ("xelatex", "latexmk") if not shutil.which(program)]
    if missing:
        raise InputError(f"--pdf needs {' and '.join(missing)}. {_latex_advice()}")


def render_html(edition: Edition, root: Path, folder: Path) -> Path:
    """Build the web edition in the scratch ``folder``, and return the folder of its pages."""
    _stage(edition, root, folder, paper=False)
    pages = _jupyter_book(folder, "html")
    (pages / PLOTLY_SCRIPT).write_bytes(
        (files("plotly") / "package_data/plotly.min.js").read_bytes()
    )
    for page in pages.glob("*.html"):  # Browsers log an error for these on a page opened as a file.
        page.write_bytes(re.sub(rb'<link rel="preload" as="font"[^>]*>', b"", page.read_bytes()))
    for chapter in edition.chapters:  # The download button gives the notebook, not its page.
        notebook = chapter.with_values(chapter.defaults | edition.values)
        nbformat.write(for_jupyter(notebook, root), pages / "_sources" / f"{chapter.name}.ipynb")
    return pages


def render_pdf(edition: Edition, root: Path, folder: Path) -> Path:
    """Build the printed edition in the scratch ``folder``, and return its file."""
    _stage(edition, root, folder, paper=True)
    latex = _jupyter_book(folder, "latex")
    for font in (files("matplotlib") / "mpl-data/fonts/ttf").iterdir():
        if font.name.startswith("DejaVuSansMono"):
            (latex / font.name).write_bytes(font.read_bytes())
    command = ["latexmk", "-norc", "-xelatex", "-interaction=nonstopmode", "-halt-on-error"]
    done = _run([*command, "reroll.tex"], latex)
    if done.returncode:
        error = re.search(r"^! .*?(?=\n\n|\Z)", done.stdout, re.MULTILINE | re.DOTALL)
        cause = error[0] if error else done.stdout[-2000:]
        advice = f"\n{_latex_advice()}" if re.search("not (be )?found", cause) else ""
        raise InputError(f"XeLaTeX could not set the PDF:\n{cause}{advice}")
    transcript = (latex / "reroll.log").read_text("utf-8", errors="replace")
    if lost := sorted(set(re.findall(r"Missing character: There is no (\S+)", transcript))):
        logging.getLogger("reroll").warning(
            f"The PDF's fonts lack, and leave out: {' '.join(lost)}"
        )
    return latex / "reroll.pdf"


def _stage(edition: Edition, root: Path, folder: Path, *, paper: bool) -> None:
    """Gather in one folder all that Jupyter Book reads."""
    shutil.copytree(root / "book", folder, copy_function=shutil.copyfile)
    for chapter in edition.chapters:
        if chapter.name in edition.executed:
            write_page(chapter.name, edition.executed[chapter.name], folder, paper=paper)
        else:
            write_placeholder(chapter, folder)
    write_summaries(edition, folder)

    config, contents = read_yaml(root / "_config.yml"), read_yaml(root / "_toc.yml")
    if edition.quick:
        config["html"]["announcement"] = QUICK_BANNER
    if edition.skipped:  # References may point into the chapters that are not there.
        config["sphinx"]["config"]["suppress_warnings"] += ["myst.xref_missing", "ref"]
    if paper:
        for part in contents["parts"]:
            part["chapters"] = [c for c in part["chapters"] if c["file"] not in WEB_ONLY]
        # LaTeX makes a title page of the root, so the front page becomes a chapter after it.
        (folder / "cover.md").write_text(f"# {config['title']}\n", encoding="utf-8")
        contents["parts"].insert(0, {"chapters": [{"file": contents["root"]}]})
        contents["root"] = "cover"
    for name, data in ("_config.yml", config), ("_toc.yml", contents):
        (folder / name).write_text(yaml.safe_dump(data), encoding="utf-8")


def _jupyter_book(folder: Path, builder: str) -> Path:
    program = [sys.executable, "-P", "-c", "from jupyter_book.cli.main import main; main()"]
    done = _run([*program, "build", ".", "--builder", builder, "-Wnq", "--keep-going"], folder)
    if done.returncode:
        problems = done.stdout.partition("Output Path:")[2].partition("\n")[2] or done.stdout
        problems = problems.partition("=" * 79)[0].strip() or problems
        raise InputError(f"the pages have faults:\n{_name_places(problems, folder)}")
    return folder / "_build" / builder


def _name_places(problems: str, folder: Path) -> str:
    """Replace places in the scratch folder with the files and lines that an author knows."""

    def place(match: re.Match) -> str:
        name, number = match["name"], int(match["line"] or 0)
        if not (folder / f"{name}.ipynb").exists():
            return f"book/{name}{match['rest']}"
        cell, line = divmod(number, 10_000)  # How MyST numbers the lines of a notebook.
        cells = nbformat.read(folder / f"{name}.ipynb", as_version=4).cells
        lines = cells[cell - 1].source.splitlines() if 0 < cell <= len(cells) else []
        near = f" near “{lines[min(max(line - 2, 0), len(lines) - 1)][:60]}”" if lines else ""
        return f"notebooks/{name}.ipynb{near}"

    prefix = re.escape(f"{folder.resolve()}{os.sep}")
    pattern = prefix + r"(?P<name>[\w/-]+)(?P<rest>[.\w]*(:(?P<line>\d+))?)"
    return re.sub(pattern, place, re.sub(r"\x1b\[[0-9;]*m", "", problems)).strip()


def _run(command: list[str], folder: Path) -> subprocess.CompletedProcess:
    return subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def _latex_advice() -> str:
    return (
        f"On Debian or Ubuntu: sudo apt-get install {LATEX_PACKAGES}. "
        "Elsewhere, install TeX Live or MacTeX."
    )
