"""The computed passages of the pages in ``book/``, which write ``{{ name }}`` to show one."""

from typing import Any

from reroll.chapters.page import ALT_KEY
from reroll.chapters.scorecard import printed
from reroll.parameters import GROUPS, resolve
from reroll.publish.edition import BUNDLED, Edition
from reroll.publish.pages import figure
from reroll.publish.sources import Chapter, tags
from reroll.words import markdown_table, plain

SHOWN_VERSIONS = (
    "python", "reroll", "numpy", "scipy", "llvmlite", "scikit-learn", "pandas", "matplotlib",
    "seaborn", "papermill", "jupyter-book",
)  # fmt: skip


def summaries(edition: Edition) -> dict[str, Any]:
    """Return the Markdown of each passage."""
    seeds = [p for group in GROUPS.values() for p in group if "seed" in p.name]
    seed_rows = [[f"`{p.name}`", _value(edition.values[p.name]), plain(p.help)] for p in seeds]
    versions = [item for item in edition.versions.items() if item[0] in SHOWN_VERSIONS]
    sums = [f"{plain(name)}\n```text\n{sha}\n```" for name, sha in edition.checksums.items()]
    return {
        "edition": _edition(edition),
        "headline": _headline(edition),
        "findings": _findings(edition),
        "scorecard": _scorecard(edition),
        "parameters": _parameters(edition),
        "seeds": markdown_table(["Parameter", "Value", "Meaning"], seed_rows),
        "versions": markdown_table(["Software", "Version"], versions),
        "checksums": "\n\n".join(sums),
        # Each bundled data set has a note beside it that says where it comes from.
        "credits": "\n\n".join("##" + p.read_text("utf-8") for p in sorted(BUNDLED.glob("*.md"))),
    }


def _edition(edition: Edition) -> str:
    usual = resolve({}, quick=edition.quick)
    changed = [f"`{n}` = {_value(v)}" for n, v in edition.values.items() if v != usual[n]]
    notes = []
    if edition.quick:
        notes.append("This is a quick build: its samples are small, so its numbers are rough.")
    if changed:
        notes.append(f"These parameters differ from their defaults: {'; '.join(changed)}.")
    if edition.skipped:
        notes.append(f"Chapters not run: {len(edition.skipped)} of {len(edition.chapters)}.")
    return f"````{{note}}\n{' '.join(notes)}\n````" if notes else ""


def _headline(edition: Edition) -> str:
    cells = (cell for notebook in edition.executed.values() for cell in notebook.cells)
    outputs = (out for cell in cells if "headline" in tags(cell) for out in cell.get("outputs", []))
    images = (out for out in outputs if {ALT_KEY, "image/png"} <= out.get("metadata", {}).keys())
    return next((figure(image) for image in images), "")


def _findings(edition: Edition) -> str:
    found = [(chapter, edition.results(chapter).get("finding")) for chapter in edition.chapters]
    items = [f"- {text}\\\n  Chapter: {_link(chapter)}" for chapter, text in found if text]
    return "\n\n".join(items) or "The chapters that report findings were not run."


def _scorecard(edition: Edition) -> str:
    blocks = []
    for chapter in edition.chapters:
        if records := edition.results(chapter).get("scorecard"):
            rows = printed(records)
            table = markdown_table(rows[0], (row.values() for row in rows))
            blocks += [f"## {chapter.part}", f"Chapter: {_link(chapter)}", table]
    return "\n\n".join(blocks) or "The chapters that keep score were not run."


def _parameters(edition: Edition) -> str:
    blocks = []
    for group, parameters in GROUPS.items():
        rows = []
        for p in parameters:
            quick = "" if p.quick is None else f" (*quick:* {_value(p.quick)})"
            meaning = f"{plain(p.help)} {plain(p.allowed[0].upper() + p.allowed[1:])}."
            value = _value(edition.values[p.name])
            rows.append([f"`{p.name}`", meaning, _value(p.default) + quick, value])
        header = ["Name", "Meaning", "Default", "This book"]
        blocks += [f"## {group}", markdown_table(header, rows)] if rows else []
    return "\n\n".join(blocks)


def _link(chapter: Chapter) -> str:
    return f"[{chapter.title}](../notebooks/{chapter.name}.ipynb)"


def _value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_value, value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "none" if value is None else plain(value)
