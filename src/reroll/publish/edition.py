"""One build of the book: what went into it, and what its chapters found."""

from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode

from reroll.chapters.page import RESULTS_KEY
from reroll.publish.sources import Chapter, code_cells

FORMAT = 1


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

    def as_json(self) -> dict[str, Any]:
        """Return the contents of ``results.json``."""
        return {
            "format": FORMAT,
            "quick": self.quick,
            "parameters": self.values,
            "versions": self.versions,
            "checksums": self.checksums,
            "results": {c.name: self.results(c) for c in self.chapters if c.name in self.executed},
            "skipped": self.skipped,
        }
