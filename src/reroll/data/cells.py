"""What people mean by what they type in a cell: a number, a yes or no, or nothing."""

import re

FLAGS = dict.fromkeys(["1", "1.0", "1,0", "true", "t", "yes", "y"], True) | dict.fromkeys(
    ["0", "0.0", "0,0", "false", "f", "no", "n"], False
)
MISSING = frozenset(["", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"])

_SPACES = " '’\u00a0\u202f\u2009"  # These only ever group thousands.


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


# For each decimal mark: what a number looks like, and how to respell it for float().
NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_RESPELL = {
    ".": str.maketrans("−", "-", "," + _SPACES),
    ",": str.maketrans("−,", "-.", "." + _SPACES),
}


def is_number(text: str) -> bool:
    """Whether the text is a number under either decimal mark."""
    return any(pattern.fullmatch(text) for pattern in NUMBER.values())


def to_number(text: str, decimal: str) -> float:
    """Return the number written with this decimal mark, or NaN if the text is not one.

    Examples
    --------
    >>> to_number("1.234,5", ","), to_number("1.234,5", ".")
    (1234.5, nan)
    """
    return float(text.translate(_RESPELL[decimal]) if NUMBER[decimal].fullmatch(text) else "nan")


def proven_mark(text: str) -> str | None:
    """Return the decimal mark if only one of the two makes the text a number, as in 12,5."""
    marks = [mark for mark, pattern in NUMBER.items() if pattern.fullmatch(text)]
    return marks[0] if len(marks) == 1 else None


def reads_both_ways(text: str) -> bool:
    """Whether the text, like 1,234, is a different number under each decimal mark."""
    return ("," in text or "." in text) and all(p.fullmatch(text) for p in NUMBER.values())


def plain_name(name: str) -> str:
    """Return a column's name without its letter case, its punctuation or a unit in brackets.

    Examples
    --------
    >>> plain_name("Run_Time (s)")
    'runtime'
    """
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name).casefold()


def quoted(text: object) -> str:
    """Quote a user's text for a message: short, on one line, with no control characters."""
    text = str(text)
    return repr(text if len(text) <= 40 else text[:39] + "…")
