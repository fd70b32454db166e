"""One run of the chapters: what went into it, and what they found."""

import json
import logging
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from reroll.errors import InputError
from reroll.parameters import PARAMETERS
from reroll.publish.fingerprints import PACKAGE, checksum, library_versions
from reroll.publish.outputs import Outputs
from reroll.publish.sources import Chapter, choose, code_cells, read_chapters

FORMAT = 1
BUNDLED = PACKAGE / "data" / "bundled"
# These start first, so that no core is left idle at the end. The first trains the runs that most
# chapters need, and the next two need none.
SLOWEST = (
    "restarts-6", "entropy-5", "entropy-3", "practice-2", "practice-3", "restarts-1",
    "practice-1", "entropy-4", "entropy-2", "restarts-5", "restarts-4",
)  # fmt: skip
log = logging.getLogger("reroll")


@dataclass(frozen=True)
class Edition:
    """The chapters, those of them that were run (by name), and what they were run with."""

    chapters: list[Chapter]
    executed: dict[str, NotebookNode]
    quick: bool
    values: dict[str, Any]
    versions: dict[str, str]
    checksums: dict[str, str]

    @property
    def skipped(self) -> list[str]:
        return [chapter.name for chapter in self.chapters if chapter.name not in self.executed]

    def results(self, chapter: Chapter) -> dict[str, Any]:
        """Return all that a chapter recorded. Findings and scorecard rows add up."""
        from reroll.chapters.page import RESULTS_KEY

        results: dict[str, Any] = {}
        cells = code_cells(self.executed[chapter.name]) if chapter.name in self.executed else []
        for output in (output for cell in cells for output in cell.outputs):
            new = dict(output.get("metadata", {}).get(RESULTS_KEY, {}))
            if "finding" in new:
                new["finding"] = " ".join(f"{results.get('finding', '')} {new['finding']}".split())
            if "scorecard" in new:
                new["scorecard"] = results.get("scorecard", []) + new["scorecard"]
            results |= new
        return results

    def write_results(self, path: Path) -> None:
        """Write ``results.json``."""
        contents = {
            "format": FORMAT,
            "quick": self.quick,
            "parameters": self.values,
            "versions": self.versions,
            "checksums": self.checksums,
            "results": {c.name: self.results(c) for c in self.chapters if c.name in self.executed},
            "skipped": self.skipped,
        }
        path.write_text(json.dumps(contents, indent=2, ensure_ascii=False) + "\n", "utf-8")


def run_edition(
    root: Path,
    values: Mapping[str, Any],
    *,
    quick: bool = False,
    only: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Edition:
    """Run the chapters under ``root`` that the cache does not hold, with every parameter given."""
    chapters = read_chapters(root)
    wanted = choose(chapters, only)
    with tempfile.TemporaryDirectory(prefix="reroll-", ignore_cleanup_errors=True) as name:
        copies = _copy_files(values, Path(name))
        shown = {**values, **{name: path.name for name, path in copies.items()}}
        files, versions = {name: checksum(p) for name, p in copies.items()}, library_versions()
        outputs = Outputs(shown, files, versions)
        executed = {c.name: notebook for c in chapters if (notebook := outputs.kept(c))}
        if executed:
            log.info(f"{len(executed)} of {len(chapters)} chapters are up to date")
        if stale := [chapter for chapter in wanted if chapter.name not in executed]:
            from reroll.networks import Workers
            from reroll.publish.checks import check_inputs
            from reroll.publish.kernels import Kernels

            workers = Workers(jobs, scheduler)
            at_once = min(len(stale), Workers(jobs).count)
            stale.sort(key=lambda c: [c.name.startswith(slow) for slow in SLOWEST], reverse=True)
            with closing(Kernels(Path(name), workers.jobs, workers.scheduler)) as kernels:
                check_inputs(shown | copies, workers, {n for c in stale for n in c.defaults})
                executed |= outputs.run(stale, kernels, at_once)

    sums = {path.name: checksum(path) for path in sorted(BUNDLED.iterdir()) if path.suffix != ".md"}
    sums |= {f"{shown[name]} ({name})": files[name] for name in files}
    return Edition(chapters, executed, quick, shown, versions, sums)


def _copy_files(values: Mapping[str, Any], folder: Path) -> dict[str, Path]:
    """Copy the user's files to where the chapters run.

    Every chapter then reads the same contents, and no page shows more of a path than its name.
    """
    copies = {}
    for name, value in values.items():
        if PARAMETERS[name].is_file and value is not None:
            source = Path(value).expanduser()
            if not source.is_file():
                raise InputError(f"{name} must name a file, and there is none at {value}")
            text = os.fsencode(source.name).decode(errors="replace")  # A name may be any bytes.
            copies[name] = folder / (f"{name}-{text}" if (folder / text).exists() else text)
            shutil.copyfile(source, copies[name])
    return copies
