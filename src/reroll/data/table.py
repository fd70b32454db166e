"""The one reader of users' tables: delimited text or a spreadsheet, as people save them."""

import csv
import io
import itertools
import logging
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reroll.data.cells import plain_name, proven_mark, quoted, reads_both_ways, to_number
from reroll.data.layout import Layout, find_layout
from reroll.errors import InputError

MAX_BYTES = 500_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 10_000
HEAD_LINES = 200
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
ID_NAMES = frozenset(
    ["id", "index", "idx", "row", "rowid", "rownames", "run", "runid", "trial", "unnamed0"]
)
NOT_TEXT = "the file is not plain UTF-8 text. Unpack it, or save it as 'CSV UTF-8' or xlsx"

logger = logging.getLogger("reroll")


@dataclass(frozen=True, eq=False)
class Table:
    """A file's rows below its header, without the empty ones.

    Attributes
    ----------
    names
        The name of each column, by its position in the file.
    cells
        Columns by position. The index holds each row's number as an editor shows it.
    separator
        The character that stood between cells.
    """

    names: dict[int, str]
    cells: pd.DataFrame
    separator: str

    def find(self, name: str) -> int:
        """Return the column with this name: as typed if there is one, else in any letter case."""
        for spelling in str.strip, plain_name:
            found = [c for c, own in self.names.items() if spelling(own) == spelling(name) != ""]
            if len(found) > 1:
                raise InputError(f"{len(found)} columns are named {quoted(name)}: rename one")
            if found:
                return found[0]
        raise InputError(f"there is no column {quoted(name)}. The columns are {self.listing()}")

    def listing(self, columns: Collection[int] | None = None) -> str:
        """Name some columns, or all, for a message."""
        names = [quoted(self.names[column]) for column in columns or self.names]
        return ", ".join(names[:12]) + (f" and {len(names) - 12:,} more" if names[12:] else "")

    def texts(self, column: int) -> tuple[NDArray[np.intp], list[str]]:
        """Return the distinct texts of a column, and each row's position among them."""
        codes, values = pd.factorize(self.cells[column], use_na_sentinel=False)
        return codes, ["" if pd.isna(value) else str(value).strip() for value in values]

    def numbers(self, column: int) -> NDArray[np.float64]:
        """Return a column as numbers, with NaN for each cell that is not one."""
        cells = self.cells[column]
        if pd.api.types.is_any_real_numeric_dtype(cells):
            return cells.to_numpy(dtype=float)
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        values = [value.strip() if isinstance(value, str) else value for value in values]
        mark = self._decimal_mark(column, [value for value in values if isinstance(value, str)])
        # pandas reads a long file in pieces, and has already converted the clean ones.
        numbers = [
            value if isinstance(value, float) else to_number(str(value), mark) for value in values
        ]
        return np.array(numbers)[codes]

    def is_identifier(self, column: int) -> bool:
        """Whether a column only numbers or names the rows."""
        cells, name = self.cells[column], self.names[column]
        named = plain_name(name) in ID_NAMES or name.endswith(("_id", "_ID", " id", " ID", "Id"))
        counts = pd.api.types.is_any_real_numeric_dtype(cells) and cells.iloc[0] in (0, 1)
        if counts and len(cells) > 4 and (np.diff(cells) == 1).all():
            return True
        return named and 2 * cells.nunique() > len(cells)

    def refuse(self, column: int, bad: NDArray[np.bool_], problem: str) -> None:
        """Raise an error that names the first bad row of a column, if there is one."""
        if bad.any():
            first, others = int(bad.argmax()), int(bad.sum()) - 1
            cell = self.cells[column].iloc[first]
            what = "the cell is empty" if pd.isna(cell) else f"{quoted(cell)} {problem}"
            raise InputError(
                f"row {self.cells.index[first]}, column {quoted(self.names[column])}: {what}"
                + (f" ({others:,} more below)" if others else "")
            )

    def _decimal_mark(self, column: int, texts: list[str]) -> str:
        if proven := next(filter(None, map(proven_mark, texts)), None):
            return proven
        doubtful = next(filter(reads_both_ways, texts), "")
        mark = "," if "," in doubtful else "."
        if doubtful and not _is_decimal(mark, texts, self.separator):
            self.refuse(
                column,
                (self.cells[column].astype(str).str.strip() == doubtful).to_numpy(),
                f"could mean {to_number(doubtful, mark):g} or {doubtful.replace(mark, '')}. "
                "Save the numbers without thousands marks, or with a fourth decimal",
            )
        return mark


def _is_decimal(mark: str, texts: Collection[str], separator: str) -> bool:
    """Whether to trust a mark that always has three digits after it, and so may group thousands."""
    if mark == ",":
        return separator == ";"  # Semicolons are how spreadsheets make room for decimal commas.
    if separator == "," or not any(text.isdigit() and len(text) < 4 for text in texts):
        return True
    # Nothing writes 85 beside 1.500, unless the point groups thousands.
    return separator != ";" and not any("." in text and text.endswith("0") for text in texts)


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put the file's name before the message of any input error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{Path(path).name}: {error}") from None


def read_table(path: str | Path, expected: Collection[str] = (), *, text: str = "") -> Table:
    """Read a table from UTF-8 text with commas, semicolons or tabs, or from a spreadsheet.

    Parameters
    ----------
    path
        The file.
    expected
        Names that mark a row as the header, and so tell it from a title.
    text
        The name of a column to keep as it is written, even where it looks like numbers.
    """
    content = _load(Path(path))
    try:
        with io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig") as file:
            layout = find_layout(list(itertools.islice(file, HEAD_LINES)), expected)
        cells = _parse(content, layout, text)
    except UnicodeDecodeError:
        raise InputError(NOT_TEXT) from None
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise InputError(f"the rows do not form a table ({cause})") from None

    cells.index += layout.start + 1
    cells = _without_empty_rows(cells)
    header = dict(enumerate(layout.header))
    names = {
        column: header.get(column) or f"column {column + 1}"
        for column in range(cells.shape[1])
        if header.get(column) or cells[column].notna().any()
    }
    table = Table(names, cells, layout.separator)
    for column in names.keys() - header.keys() if header else ():
        table.refuse(
            column,
            cells[column].notna().to_numpy(),
            "lies beyond the header's last column. Does a cell of this row hold the separator?",
        )
    if layout.title_rows:
        logger.warning(f"Took the {layout.title_rows} row(s) above the table for a title.")
    elif layout.start and not header:
        logger.warning(f"Skipped {layout.start} empty row(s) at the top.")
    return table


def _load(path: Path) -> bytes:
    """Return the file's bytes; for a spreadsheet, those of its table written as CSV."""
    try:
        with path.open("rb") as file:
            _check_size(path.stat().st_size)
            content = file.read(MAX_BYTES + 1)  # A pipe does not tell its size beforehand.
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from None
    _check_size(len(content))
    if path.suffix.lower() in SPREADSHEETS:
        return _sheet_as_csv(content)
    if b"\0" in content:  # pandas would end a cell there without a word.
        raise InputError(NOT_TEXT)
    if content.count(b"\n") > MAX_ROWS + HEAD_LINES:
        raise InputError(f"the file has more than the limit of {MAX_ROWS:,} rows")
    return content


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the file holds more than the limit of {MAX_BYTES / 1e6:g} MB")


def _sheet_as_csv(content: bytes) -> bytes:
    from python_calamine import CalamineError

    file = io.BytesIO(content)
    try:
        if zipfile.is_zipfile(file):
            _check_size(sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        book = pd.read_excel(
            file, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"the file is not a readable spreadsheet ({error})") from None
    name = max(book, key=lambda name: len(book[name]))
    if sum(not sheet.empty for sheet in book.values()) > 1:
        logger.warning(f"Read only the longest sheet, {quoted(name)}.")
    # A comma after every row keeps even a single column from being taken for anything else.
    return book[name].assign(end="").to_csv(header=False, index=False).encode()


def _parse(content: bytes, layout: Layout, text: str) -> pd.DataFrame:
    """Let pandas convert the columns of plain numbers, and keep doubtful ones as text."""
    if not any(map(any, layout.rows)):
        raise InputError("there is a header but no rows of data")
    width = max(map(len, [layout.header, *layout.rows]))
    if width > MAX_COLUMNS:
        raise InputError(f"the file has more than the limit of {MAX_COLUMNS:,} columns")
    columns = list(itertools.zip_longest(*layout.rows, fillvalue=""))
    marks = [next(filter(None, map(proven_mark, cells)), None) for cells in columns]
    decimal = "," if "," in marks and "." not in marks and layout.separator != "," else "."

    def is_plain(cells: Collection[str], proven: str | None) -> bool:
        if proven or not any(map(reads_both_ways, cells)):
            return proven in (None, decimal)
        return decimal == "." and _is_decimal(".", cells, layout.separator)

    as_text = [c for c, cells in enumerate(columns) if not is_plain(cells, marks[c])]
    as_text += [c for c, name in enumerate(layout.header) if text and _same(name, text)]
    with (
        io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig") as file,
        warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
    ):
        return pd.read_csv(
            file,
            sep=layout.separator,
            skiprows=layout.start,
            names=range(width),
            dtype=dict.fromkeys(as_text, object),
            decimal=decimal,
            skipinitialspace=True,
            skip_blank_lines=False,  # Empty rows are dropped later, so row numbers stay true.
            keep_default_na=False,
            na_values=[""],
        )


def _same(name: str, other: str) -> bool:
    return plain_name(name) == plain_name(other)


def _without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    filled = cells.notna().any(axis=1).to_numpy()
    if filled.all():
        return cells
    # In a single column a gap may be a forgotten value, so say that it was passed over.
    gaps = cells.index[~filled & (cells.index < cells.index[filled].max())]
    if len(gaps):
        logger.warning(f"Skipped {len(gaps):,} empty row(s), the first at row {gaps[0]}.")
    return cells[filled]
