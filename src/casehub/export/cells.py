"""Rows of CSV that a spreadsheet shows as they are, and never runs."""

import csv
import io
import re
from collections.abc import Iterable

from casehub.values import Json, encode

_FORMULA = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"  # Also with the wide signs of East Asia.
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
# A spreadsheet takes these for numbers, dates or times: 007, 1.10, (5), 1-2, 12:30, SEPT2, 12e3.
_FIGURE = rf"(?=\D*\d)(?i:[\d\s.,:/()%$€£¥+-]|[ap]m|{_MONTH})+ | \s*[\d.]+[eE][+-]?\d+\s*"
_HARMLESS_FIGURE = r"0 | [1-9][0-9]{0,10} | [0-9]{4}-[0-9]{2}-[0-9]{2}"
_AT_RISK = re.compile(
    rf"""
    \s*{_FORMULA}
    | [\t\r\n']  # The mark itself, so that it can always be taken off.
    | (?!(?:{_HARMLESS_FIGURE})\Z) (?:{_FIGURE})\Z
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
