"""``reroll build`` from end to end: check, run, render, and only then replace the previous book."""

import logging
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reroll.parameters import PARAMETERS, resolve
from reroll.publish.destination import INDEX, PDF, RESULTS, Destination
from reroll.publish.fingerprints import PACKAGE, ROOT, checksum, checksums, digest
from reroll.publish.render import check_latex, github_repository, rendering

log = logging.getLogger("reroll")


def build_book(
    out: Path,
    parameters: Mapping[str, Any],
    *,
    quick: bool = False,
    only: Sequence[str] = (),
    pdf: bool = False,
    repository: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    root: Path = ROOT,
) -> None:
    """Build the book whose sources are in ``root`` into the folder ``out``.

    The arguments are the flags of ``reroll build``. If anything fails, ``out`` stays as it was.
    """
    values, repository = resolve(parameters, quick=quick), github_repository(repository)
    destination, key = Destination(out), digest(quick, pdf, repository, _inputs(values, root))
    if not only and destination.holds(key):
        log.info("Nothing has changed")
        return
    destination.check([INDEX, RESULTS, *[PDF] * pdf])
    if pdf:
        check_latex()

    with (
        tempfile.TemporaryDirectory(prefix="reroll-", ignore_cleanup_errors=True) as scratch,
        rendering(
            root, Path(scratch), quick=quick, pdf=pdf, repository=repository, jobs=jobs
        ) as render,
    ):
        from reroll.publish.edition import run_edition  # Slow to import, and not needed above.

        edition = run_edition(root, values, quick=quick, only=only, jobs=jobs, scheduler=scheduler)
        log.info("Making the pages" + " and the PDF" * pdf)
        book = render(edition)
        unchanged = key == digest(quick, pdf, repository, _inputs(values, root))
        destination.install(book, key if unchanged and not edition.skipped else None)


def _inputs(values: Mapping[str, Any], root: Path) -> list:
    """All that a book is made from."""
    given = [Path(v).expanduser() for name, v in values.items() if v and PARAMETERS[name].is_file]
    files = [path for path in [root / "_config.yml", root / "_toc.yml", *given] if path.is_file()]
    folders = [PACKAGE, root / "book", root / "notebooks"]
    # These names hold the libraries' versions, and are much quicker to read than their metadata.
    libraries = sorted(path.name for place in sys.path for path in Path(place).glob("*-info"))
    return [values, *map(checksum, files), *map(checksums, folders), sys.version, libraries]
