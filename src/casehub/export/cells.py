"""Rows of CSV that a spreadsheet shows as they are, and never runs."""

import csv
import io
import re
from collections.abc import Iterable

from casehub.values import Json, encode

_FORMULA = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"  # Also with the wide signs of East Asia.
_AT_RISK = re.compile(
    rf"""
    \s*{_FORMULA}
    | [\t\r\n']  # The mark itself, so that it can always be taken off.
    | \s*(0\d+ | \d{{16,}} | [\d.]+[eE][+-]?\d+)\s*$  # As a number, it would lose digits.
    """,
    re.VERBOSE,
)
# To a program that splits only at semicolons, as Excel does in much of Europe, our quotation marks
# do not open a cell. So one also begins after each separator or line break inside a text.
_AT_RISK_WITHIN = re.compile(rf"""(?<=[;\t\r\n])(?=(?:"|[^\S\t\r\n])*{_FORMULA}|')""")


def cell(value: Json) -> str | float:
    """Text that would not stay text gets an apostrophe in front. A list is JSON."""
    if isinstance(value, bool | list):
        value = encode(value).decode()
    if isinstance(value, str):
        mark = "'" if _AT_RISK.match(value) else ""
        return mark + _AT_RISK_WITHIN.sub("'", value)
    return "" if value is None else value


def lines(rows: Iterable[Iterable[str | float]]) -> bytes:
    """All text is quoted, since some spreadsheets also split at a semicolon or a tab."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()
