"""Where the table is in a text file: its separator, its header and its first row of data."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

from reroll.data.cells import MISSING, is_number, plain_name, quoted
from reroll.errors import InputError

NO_SEPARATOR = "\x1f"  # Stands in for the separator of a file with one column.

Rows = list[list[str]]


@dataclass(frozen=True)
class Layout:
    """The shape of a table, judged from the first lines of its file.

    Attributes
    ----------
    separator
        The character between cells.
    header
        The columns' names; empty if the file has none.
    title_rows
        How many rows that hold text lie above the table.
    start
        How many rows of any kind lie above the data.
    rows
        The first rows of data, as text.
    """

    separator: str
    header: list[str]
    title_rows: int
    start: int
    rows: Rows


def find_layout(lines: list[str], expected: Collection[str]) -> Layout:
    """Find the table in a file's first lines. A row with an ``expected`` name is the header."""
    separator = _find_separator(lines)
    rows = _split(lines, separator)
    if not any(map(any, rows)):
        raise InputError("the file is empty")
    top, has_header = _find_top(rows, {plain_name(name) for name in expected} - {""})
    start = top + has_header
    if separator == NO_SEPARATOR and not has_header:
        _refuse_pairs([row[0] for row in rows[start:] if any(row)])
    header = rows[top] if has_header else []
    return Layout(separator, header, sum(map(any, rows[:top])), start, rows[start:])


def _split(lines: list[str], separator: str) -> Rows:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in reader]


def _body(rows: Rows) -> Rows:
    """Return the later half of the rows that hold anything: these lie below any title."""
    filled = [row for row in rows if any(row)]
    return filled[len(filled) // 2 :]


def _width(rows: Rows) -> int:
    """Return the usual number of cells in a row of data."""
    return Counter(map(len, reversed(_body(rows)))).most_common(1)[0][0] if _body(rows) else 1


def _find_separator(lines: list[str]) -> str:
    """Return the separator that cuts the most rows into the same number of cells."""
    agreeing = {NO_SEPARATOR: 0}
    for separator in "\t;,":  # In a tie the first wins: a comma may be a decimal mark.
        rows = _split(lines, separator)
        if (width := _width(rows)) > 1:
            agreeing[separator] = sum(len(row) == width for row in rows)
    best = max(agreeing, key=agreeing.__getitem__)
    whole = [row[0] for row in _body(_split(lines, NO_SEPARATOR))]
    if best == "," and all(is_number(line) and not line.endswith(",") for line in whole):
        # Lines like 12,5 are two cells only under a header of two cells.
        rows = _split(lines, ",")
        if not any(len(row) == _width(rows) and any(map(_is_name, row)) for row in rows):
            return NO_SEPARATOR
    return best


def _is_name(cell: str) -> bool:
    """Whether a cell could name a column, as opposed to being a value or a spoilt one."""
    spoilt = cell.casefold() in MISSING | {"inf", "infinity", "timeout", "error", "failed"}
    return not spoilt and not re.fullmatch(r"\W*\d.*|#[A-Z/0]+[!?]|\w{1,7}\.? [\d.,]+", cell)


def _holds_numbers(rows: Rows, column: int) -> bool:
    cells = [row[column] for row in rows if column < len(row)]
    return sum(map(is_number, cells)) > sum(map(_is_name, cells))


def _find_top(rows: Rows, expected: set[str]) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that row is a header."""
    width, body = _width(rows), _body(rows)
    filled = [sum(map(bool, row)) for row in rows]
    numeric = [column for column in range(width) if width == 1 or _holds_numbers(body, column)]

    def all_numeric_cells(row: list[str], test: Callable[[str], bool]) -> bool:
        return len(row) >= width and all(test(row[column]) for column in numeric)

    data = (i for i, row in enumerate(rows) if numeric and all_numeric_cells(row, is_number))
    first_data = next(data, len(rows))
    # A header has a name over each column of numbers, except perhaps over an index.
    headers = [
        i
        for i, row in enumerate(rows[:first_data])
        if filled[i] and all_numeric_cells(row, lambda cell: not cell or _is_name(cell))
    ]
    named = [
        i
        for i, row in enumerate(rows[: first_data + 1])
        if 2 * filled[i] >= width and expected.intersection(map(plain_name, row))
    ]
    if headers and (not named or filled[named[0]] == 1 < max(filled[i] for i in headers)):
        named = headers if width > 1 else headers[-1:]
    if named:
        return max(named, key=filled.__getitem__), True
    title = [len(row) < width and not any(map(is_number, row)) for row in rows]
    return next(i for i in range(len(rows)) if filled[i] and not title[i]), False


def _refuse_pairs(cells: list[str]) -> None:
    if all(re.fullmatch(r"\d+,\d+", cell) for cell in cells):
        raise InputError(
            f"{quoted(cells[0])} could be one number with a decimal comma or two columns. "
            "Add a first line that names the columns, such as 'time' or 'run,time'"
        )
