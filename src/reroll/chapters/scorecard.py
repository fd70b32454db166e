"""One row of the scorecard: what a paper reports, what this build found, and the verdict."""

from dataclasses import asdict, dataclass

import pandas as pd

from reroll.chapters.page import record, table


@dataclass(frozen=True)
class Row:
    """A claim with its published value, ours, our 95% interval and a computed verdict."""

    claim: str
    paper: str
    ours: str
    interval: str
    verdict: str


def show_scorecard(rows: list[Row]) -> None:
    """Show the rows as a table and record them for the book's joint scorecard."""
    records = [asdict(row) for row in rows]
    table(pd.DataFrame(records).rename(columns=str.capitalize))
    record(scorecard=records)
