"""From the text of a CSV file to a header and rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from casehub import InvalidInput
from casehub.values import show

SEPARATORS = "\t;,|"

_DECLARATION = re.compile(r'"?sep=(.)"?[\t;,]*\n', re.IGNORECASE)
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_SAMPLE_ROWS = 20


class MarkedText(str):
    """A cell that was written `="123"`, which says that it is text."""

    __slots__ = ()


class Row(NamedTuple):
    number: int
    """As a spreadsheet counts, to which a line break in a cell begins no row."""
    cells: list[str]


def read_grid(text: str) -> list[Row]:
    """The rows that are not empty. The first is the header."""
    # The module's own limit is 128 kB a cell, and holds for the whole process.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if declared := _DECLARATION.match(text):
        return list(_rows(text[declared.end() :], declared[1]))
    return list(_rows(text, _separator(text)))


def letters(index: int) -> str:
    """A column's name in a spreadsheet: A, B, … Z, AA."""
    return (letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _rows(text: str, separator: str) -> Iterator[Row]:
    number = 0
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for number, cells in enumerate(reader, 1):
            if any(cleaned := [_cleaned(cell) for cell in cells]):
                yield Row(number, cleaned)
    except csv.Error:
        raise InvalidInput(
            f"row {number + 1}: a quotation mark is not closed, or text follows it. "
            'Inside a quoted cell, write it twice: "".'
        ) from None


def _cleaned(cell: str) -> str:
    # Files joined with `cat` keep each one's byte-order mark.
    cell = cell.lstrip("\ufeff").strip()
    return MarkedText(formula[1]) if (formula := _TEXT_FORMULA.fullmatch(cell)) else cell


def _separator(text: str) -> str:
    """The one that splits the header, and the rows into as many cells."""
    widths = {each: _widths(text, each) for each in SEPARATORS}
    splitting = [each for each in SEPARATORS if widths[each] and widths[each][0] > 1]
    even = [each for each in splitting if len(set(widths[each])) == 1]
    if len(even) > 1:
        raise InvalidInput(
            f"its cells may be separated by {show(even[0])} or by {show(even[1])}. "
            f"Say which in a first line such as sep={even[1]}"
        )
    # Where the header alone has one cell, the rows are split all the same, and so are refused.
    below = [each for each in SEPARATORS if max(widths[each], default=0) > 1]
    return (even or sorted(splitting, key=lambda each: -widths[each][0]) or below or [","])[0]


def _widths(text: str, separator: str) -> list[int]:
    widths = []
    with suppress(InvalidInput):
        for row in islice(_rows(text, separator), _SAMPLE_ROWS):
            widths.append(len(row.cells))
    return widths
