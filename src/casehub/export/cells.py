"""Rows of CSV that a spreadsheet shows as they are, and never runs."""

import csv
import io
import re
from collections.abc import Iterable

from casehub.values import Json, encode

_AT_RISK = re.compile(
    r"""
    \s*[=+\-@\uff1d\uff0b\uff0d\uff20]  # A formula, also with the wide signs of East Asia.
    | [\t\r\n']                         # The mark itself, so that it can always be taken off.
    | \s*(0\d+ | \d{16,} | [\d.]+[eE][+-]?\d+)\s*$  # As a number, it would lose digits.
    """,
    re.VERBOSE,
)


def cell(value: Json) -> str | float:
    """Text that would not stay text gets an apostrophe in front. A list is JSON."""
    if isinstance(value, str):
        return f"'{value}" if _AT_RISK.match(value) else value
    if value is None:
        return ""
    return encode(value).decode() if isinstance(value, bool | list) else value


def lines(rows: Iterable[Iterable[str | float]]) -> bytes:
    """All text is quoted, since some spreadsheets also split at a semicolon or a tab."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()
