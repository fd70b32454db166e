"""Have Jupyter Book turn an edition into web pages, and XeLaTeX into a PDF."""

import json
import logging
import os
import pickle
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reroll.errors import InputError
from reroll.publish.children import child
from reroll.publish.destination import PDF, RESULTS

if TYPE_CHECKING:
    from reroll.publish.edition import Edition

SETTINGS_VARIABLE = "REROLL_BUILD"  # If it is set, the extension gets the edition as its input.
# Sphinx keeps nearly all that it makes, so searching for garbage would only waste time.
HURRY = "import gc, reroll.startup; reroll.startup.hurry(); gc.disable(); "
JUPYTER_BOOK = [sys.executable, "-Pc", HURRY + "from jupyter_book.cli.main import main; main()"]
LATEXMK = ["latexmk", "-norc", "-xelatex", "-interaction=nonstopmode", "-halt-on-error"]
LATEX_ADVICE = (
    "On Debian or Ubuntu: sudo apt-get install texlive-xetex texlive-latex-extra "
    "texlive-fonts-recommended fonts-freefont-otf latexmk. Elsewhere, install TeX Live or MacTeX."
)


def check_latex() -> None:
    """Say what to install, before anything runs, if a PDF cannot be made."""
    if missing := [program for program in ("xelatex", "latexmk") if not shutil.which(program)]:
        raise InputError(f"--pdf needs {' and '.join(missing)}. {LATEX_ADVICE}")


def github_repository(address: str | None) -> str:
    """Return "owner/name" from any usual way to write a GitHub repository's address."""
    site = r"(?:(?:https?://|git@)?(?:www\.)?github\.com[/:])?"
    match = re.fullmatch(site + r"([\w-]+/[\w.-]+?)(?:\.git)?/?", address or "", re.I | re.A)
    if address and not match:
        raise InputError(f"a repository is like https://github.com/OWNER/NAME, not {address!r}")
    return match[1] if match else ""


@contextmanager
def rendering(
    root: Path, scratch: Path, *, quick: bool, pdf: bool, repository: str, jobs: int | None
) -> Iterator[Callable[["Edition"], Path]]:
    """Start Jupyter Book, which can make the API reference while the chapters are running.

    Yield a function that takes the edition, and returns a folder that holds only the book.
    """
    variables = {SETTINGS_VARIABLE: json.dumps([quick, repository, jobs]), "MPLBACKEND": "agg"}

    def start(builder: str) -> Any:
        flags = ["--builder", builder, "--path-output", scratch / builder, "-Wnq", "--keep-going"]
        report = stack.enter_context((scratch / f"{builder}.log").open("wb"))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": report}
        command = [*JUPYTER_BOOK, "build", root.resolve(), *flags]
        return stack.enter_context(child(command, scratch, variables, **pipes))

    def finish(edition: "Edition") -> Path:
        (book := scratch / "book").mkdir()
        for process in processes.values():
            with suppress(OSError), process.stdin:  # If it has failed already, its log says why.
                pickle.dump(edition, process.stdin)
        if pdf:
            _wait(processes["latex"], scratch / "latex.log", root)
            _typeset(scratch / "latex/_build/latex").rename(book / PDF)
        _wait(processes["html"], scratch / "html.log", root)
        (scratch / "html/_build/html").rename(book / "html")
        edition.write_results(book / RESULTS)
        return book

    with ExitStack() as stack:
        processes = {builder: start(builder) for builder in ["html", *["latex"] * pdf]}
        yield finish


def _wait(process: subprocess.Popen, report: Path, root: Path) -> None:
    if process.wait():
        faults = report.read_text("utf-8", "replace").replace(f"{root.resolve()}{os.sep}", "")
        # Leave out colours, and lines of a notebook's page, which are not the author's lines.
        faults = re.sub(r"\x1b\[[0-9;]*m|(?<=\.ipynb):\d+", "", faults)
        raise InputError(f"the pages have faults:\n{faults.strip()}")


def _typeset(folder: Path) -> Path:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with child([*LATEXMK, "reroll.tex"], folder, {}, **pipes) as process:
        printed = process.communicate()[0].decode(errors="replace")
    if process.returncode:
        error = re.search(r"^! .*?(?=\n\n|\Z)", printed, re.MULTILINE | re.DOTALL)
        cause = error[0] if error else printed[-2000:]
        advice = f"\n{LATEX_ADVICE}" if re.search("not (be )?found", cause) else ""
        raise InputError(f"XeLaTeX could not make the PDF:\n{cause}{advice}")
    transcript = (folder / "reroll.log").read_text("utf-8", errors="replace")
    if lost := " ".join(
        sorted(set(re.findall(r"Missing character: There is no (\S+)", transcript)))
    ):
        logging.getLogger("reroll").warning(f"The PDF's fonts lack, and leave out: {lost}")
    return folder / "reroll.pdf"
