"""The Sphinx extension that puts the chapters' outputs on the pages.

It is the one path from the sources to the book. ``reroll build`` hands it an edition. Under plain
``jupyter-book build`` it runs the default edition itself.
"""

import json
import logging
import os
import pickle
import sys
import tempfile
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment

from reroll.parameters import resolve
from reroll.publish import api, paper, web
from reroll.publish.destination import INDEX, RESULTS, Destination
from reroll.publish.edition import Edition, run_edition
from reroll.publish.pages import page
from reroll.publish.render import SETTINGS_VARIABLE, github_repository
from reroll.publish.summaries import summaries

QUICK_BANNER = "Quick build: the samples are small, so the numbers are rough."


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _begin, priority=950)  # After the table of contents is read.
    # Outputs change while the sources do not, so no page is ever up to date.
    app.connect("env-get-outdated", lambda _, env, *changes: env.found_docs)
    api.setup(app)


def _begin(app: Sphinx, config: Config) -> None:
    handed = os.environ.get(SETTINGS_VARIABLE)
    default = None if handed else _default_edition(app)
    quick, repository, jobs = json.loads(handed) if handed else (False, "", None)
    options = config.html_theme_options
    repository = repository or github_repository(options["repository_url"])
    options |= {"use_download_button": False, "use_fullscreen_button": False}
    options["announcement"] = QUICK_BANNER if quick else ""
    config.include_patterns = list(config.external_site_map)

    def wait_for_the_edition(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
        for docname in [name for name in docnames if name.startswith(paper.WEB_ONLY)]:
            app.builder.read_doc(docname)  # These take the longest, and show no results.
            docnames.remove(docname)
        _use(app, default or pickle.load(sys.stdin.buffer), repository)

    def write_in_parallel(app: Sphinx, _: BuildEnvironment) -> None:
        # Sphinx forks two writers, and counts itself as the third.
        app.parallel = 3 if sys.platform == "linux" and jobs != 1 else 1

    app.connect("env-updated", write_in_parallel)
    app.add_builder(web.FlatBuilder, override=True)
    app.connect("env-before-read-docs", wait_for_the_edition)


def _use(app: Any, edition: Edition, repository: str) -> None:
    """Have the pages that are still to be read show this edition."""
    if edition.skipped:  # Links may point into the chapters that are not there.
        app.config.suppress_warnings = [*app.config.suppress_warnings, "myst.xref_missing"]
    chapters = {f"notebooks/{chapter.name}": chapter for chapter in edition.chapters}
    on_paper = app.builder.format == "latex"
    address = repository and f"https://github.com/{repository}"
    app.env.myst_config.substitutions = summaries(edition) | {"repository": address}

    def read(app: Sphinx, docname: str, source: list[str]) -> None:
        if chapter := chapters.get(docname):
            executed = edition.executed.get(chapter.name)
            source[0] = json.dumps(page(chapter, executed, paper=on_paper))

    app.connect("source-read", read)
    if on_paper:
        paper.setup(app)
    else:
        web.setup(app, edition, repository)


def _default_edition(app: Sphinx) -> Edition:
    """Run the chapters, and have the pages put in place as ``reroll build`` would."""
    log = logging.getLogger("reroll")
    log.setLevel(logging.INFO)
    log.addHandler(logging.StreamHandler())
    if app.outdir.name != "html":
        return run_edition(Path(app.srcdir), resolve({}))

    destination = Destination(Path(app.outdir).parent)
    destination.check([INDEX, RESULTS])
    edition = run_edition(Path(app.srcdir), resolve({}))
    scratch = tempfile.TemporaryDirectory(prefix="reroll-")
    book = Path(scratch.name, "book")
    book.mkdir()
    app.outdir = type(app.outdir)(scratch.name, "html")

    def install(_: Any, error: Exception | None) -> None:
        with scratch:
            if not error:
                app.outdir.rename(book / "html")
                edition.write_results(book / RESULTS)
                destination.install(book)

    app.connect("build-finished", install, priority=1000)
    return edition
