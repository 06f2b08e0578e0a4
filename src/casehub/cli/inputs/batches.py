"""The inputs in the file that `run` is given: JSON, JSON Lines, YAML or CSV."""

import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from casehub import InvalidInput
from casehub.cli.inputs.arguments import refuse_lines
from casehub.cli.inputs.spreadsheet.columns import Habits
from casehub.cli.inputs.spreadsheet.grid import SEPARATORS
from casehub.cli.inputs.spreadsheet.rows import read_rows
from casehub.definition.datafile import SUFFIXES, inputs_in, read_inputs
from casehub.limits import DEFAULT_LIMITS
from casehub.textfile import decode_text, read_text
from casehub.values import Json

_CSV = (".csv", ".tsv")
_ENCODING = "save it as UTF-8, or for CSV give its --encoding, such as cp1252"
_FIRST_LINE = re.compile(r"^[ \t]*([^#\s].*)", re.MULTILINE)
_BEGINS_DATA = re.compile(r"^[{[?%!&]|^-(--|\s)|:(\s|$)")


class Batch(NamedTuple):
    unit: str
    """What the numbers count: `line`, `item` or `row`."""
    inputs: list[tuple[int, Json]]


def read_batch(file: str, schema: Json, habits: Habits) -> Batch:
    """`schema` gives the types of a CSV file's columns."""
    name, suffix = "<stdin>" if file == "-" else file, Path(file).suffix.lower()
    if suffix in SUFFIXES:
        _refuse_habits(name, habits)
        return _batch_of(name, read_inputs(file, DEFAULT_LIMITS))
    if file == "-":
        text = decode_text(sys.stdin.buffer.read(), name, habits.encoding, _ENCODING)
    else:
        most = None if suffix in _CSV else DEFAULT_LIMITS.value_bytes
        text = read_text(
            file, max_bytes=most, limit="value_bytes", encoding=habits.encoding, advice=_ENCODING
        )
    first = line[1] if (line := _FIRST_LINE.search(text)) else ""
    begins_data = bool(_BEGINS_DATA.search(first))
    if suffix not in _CSV and (begins_data or set(first).isdisjoint(SEPARATORS)):
        _refuse_habits(name, habits)
        return _batch_of(name, inputs_in(text, name, suffix, DEFAULT_LIMITS))
    # JSON and YAML have always been taken under any suffix.
    with suppress(InvalidInput):
        inputs = inputs_in(text, name, suffix, DEFAULT_LIMITS) if begins_data else []
        if inputs and all(isinstance(value, dict) for _, value in inputs):
            return Batch("line", inputs)
    try:
        rows, problems = read_rows(text, schema, habits)
    except InvalidInput as problem:
        raise InvalidInput(f"{name}: {problem}") from None
    refuse_lines(file, problems)
    return Batch("row", rows)


def _batch_of(name: str, inputs: list[tuple[int, Json]]) -> Batch:
    if len(inputs) > 1 or not isinstance(items := inputs[0][1], list):
        return Batch("line", inputs)
    if not items:
        raise InvalidInput(f"{name}: the list is empty, and so there are no cases.")
    return Batch("item", list(enumerate(items, 1)))


def _refuse_habits(name: str, habits: Habits) -> None:
    if any(habits):
        options = "--encoding, --decimal, --date-first and --text"
        raise InvalidInput(f"{options} are for CSV, and {name} is not.")
