"""What the cells of one column mean.

A column has one kind of value: the one that the schema gives, or else the one that its cells show.
It also has one way to write them, so `1.234` is settled by a `2,5` above or below it.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple, TypeVar

from casehub import InvalidInput
from casehub.cli.inputs.spreadsheet.dates import dates_by_order, looks_like_date
from casehub.cli.inputs.spreadsheet.grid import MarkedText
from casehub.definition.datafile import parse_json
from casehub.forms.numbers import nearest, numbers_by_mark
from casehub.forms.readings import Unreadable
from casehub.forms.schema import Schema
from casehub.limits import DEFAULT_LIMITS
from casehub.times import read_time
from casehub.values import Json, show

T = TypeVar("T")

_SAVED_TRUTHS = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "falsch", "faux", "falso"), False),
}
"""As a spreadsheet saves its booleans, in its own language."""
_TRUTHS = {**_SAVED_TRUTHS, "yes": True, "y": True, "1": True, "no": False, "n": False, "0": False}
_ERROR = re.compile(r"#(N/A|NV|DIV/0!|REF!|VALUE!|WERT!|NAME\?|NUM!|NULL!|SPILL!|#{3,})")
# Digits that are a name, and no quantity: 007, 01.10, a phone, a card, 12e3, an IP address.
_CODE = re.compile(r"-?0\d[\d., ]*|\+\d[\d ]*|\d{16,}|\d+[eE]\d+|\d{1,3}(\.\d{1,3}){3}")
_UNIT = r"(?:[A-Z]{0,2}[$€£¥₹]|%|USD|EUR|GBP|CHF)"
_DRESSED = re.compile(rf"[-(]?(?:{_UNIT}\s?)?-?\d[\d.,'\s]*(?:{_UNIT})?[-)]?")
# A spreadsheet saves a number of twelve digits or more like this.
_SHORTENED = re.compile(r"\d[.,]\d+E\+(1[1-9]|[2-9]\d)")


class Habits(NamedTuple):
    """What the user has said of the file."""

    encoding: str | None = None
    decimal: str | None = None
    """`point` or `comma`."""
    first: str | None = None
    """`day` or `month`."""
    text: Collection[str] = ()
    """Columns to leave as they are."""


class Column:
    def __init__(
        self, name: str, cells: Sequence[str], schema: Schema | None, habits: Habits
    ) -> None:
        self._cells = [cell for cell in dict.fromkeys(cells) if cell]
        self._habits = habits
        self._or_text = ""
        self._is_kept = name in habits.text
        if self._is_kept:
            self._read: Callable[[str], Json] = str
        elif stated := schema and self._stated(schema):
            self._read = stated
        else:
            self._read = self._shown()
            self._or_text = f" To keep the column as text, give --text {show(name)}."

    def read(self, cell: str) -> Json:
        """Raises `InvalidInput`, whose message goes on from the cell's place."""
        try:
            if _ERROR.fullmatch(cell) and not self._is_kept:
                raise Unreadable("is a spreadsheet's error, and no value.")
            return self._read(str(cell))
        except Unreadable as problem:
            raise InvalidInput(f"{show(cell, 40)} {problem}{self._or_text}") from None

    def _stated(self, schema: Schema) -> Callable[[str], Json] | None:
        """None where the schema allows several kinds."""
        variants = [each for each in schema.variants if each.choices != [None]]
        kinds = set().union(*map(_kinds, variants)) - {"null"}
        formats = {each.get("format") for each in variants}
        if kinds == {"string"}:
            dated = {"date": self._date, "date-time": self._moment}
            return dated.get(formats.pop(), _text) if len(formats) == 1 else _text
        if kinds and kinds <= {"integer", "number"}:
            return self._integer if kinds == {"integer"} else self._number
        if kinds and kinds <= {"array", "object"}:
            return _json
        return _truth if kinds == {"boolean"} else None

    def _shown(self) -> Callable[[str], Json]:
        """A stray cell among others of one kind is refused, or it would turn them all into text."""
        cells = self._cells
        if any(isinstance(cell, MarkedText) for cell in cells):
            return _text
        if 2 * sum(cell.lower() in _SAVED_TRUTHS for cell in cells) >= len(cells):
            return _truth
        if 2 * sum(map(looks_like_date, cells)) >= len(cells):
            return self._dated
        if any(map(_CODE.fullmatch, cells)):
            return _text
        numeric = sum(bool(numbers_by_mark(cell) or _is_dressed(cell)) for cell in cells)
        return self._unshortened_number if 2 * numeric >= len(cells) else _text

    @cached_property
    def _mark(self) -> str | None:
        said = {"point": ".", "comma": ","}.get(self._habits.decimal or "")
        return said or _only_way(list(map(numbers_by_mark, self._cells)))

    @cached_property
    def _order(self) -> str | None:
        return self._habits.first or _only_way(list(map(dates_by_order, self._cells)))

    def _number(self, cell: str) -> Json:
        return nearest(self._decimal(cell))

    def _unshortened_number(self, cell: str) -> Json:
        """Unless a schema says that it is a quantity, `4.11111E+15` may have been a card."""
        return self._number(_text(cell))

    def _integer(self, cell: str) -> int:
        if (number := self._decimal(_text(cell))) != number.to_integral_value():
            raise Unreadable("is not a whole number.")
        return int(number)

    def _decimal(self, cell: str) -> Decimal:
        if not (meanings := numbers_by_mark(cell)):
            raise Unreadable("is not a plain number, such as -1200.50.")
        return _the_one(meanings, self._mark, "--decimal point or --decimal comma")

    def _dated(self, cell: str) -> str:
        if cell[4:5] == "-" and read_time(cell):
            return cell
        if not (meanings := dates_by_order(cell)):
            raise Unreadable("is not a date that exists, with its whole year, such as 2026-01-31.")
        return _the_one(meanings, self._order, "--date-first day or --date-first month")

    def _date(self, cell: str) -> str:
        day, clock = self._moment(cell).split("T")
        if clock != "00:00:00":
            raise Unreadable("has a time of day, and the column takes only a date.")
        return day

    def _moment(self, cell: str) -> str:
        moment = read_time(self._dated(cell))
        assert moment
        return moment.isoformat()


def _only_way(readings: Sequence[Mapping[str, object]]) -> str | None:
    """That of the cells that can be read in only one way, if they agree."""
    ways = {way for each in readings if len(each) == 1 for way in each}
    return ways.pop() if len(ways) == 1 else None


def _the_one(meanings: Mapping[str, T], way: str | None, options: str) -> T:
    if way and way in meanings:
        return meanings[way]
    if way:
        raise Unreadable(f"cannot be read in the way that you chose with {options.split()[0]}.")
    first, *others = dict.fromkeys(meanings.values())
    if others:
        raise Unreadable(f"may be {first} or {others[0]}. Give {options}.")
    return first


def _kinds(variant: Schema) -> set[str]:
    if variant.choices is None:
        return set(variant.types)
    names = {str: "string", bool: "boolean", int: "number", float: "number", type(None): "null"}
    return {names.get(type(each), "object") for each in variant.choices}


def _is_dressed(cell: str) -> bool:
    """A number with a currency, a percent sign, or an accountant's minus."""
    return bool(_DRESSED.fullmatch(cell) and re.search(r"[^\d.,'\s]", cell))


def _text(cell: str) -> str:
    if _SHORTENED.fullmatch(cell):
        raise Unreadable("has lost digits in a spreadsheet. Format the column as text there.")
    return cell


def _truth(cell: str) -> bool:
    if cell.lower() not in _TRUTHS:
        raise Unreadable("is neither true nor false.")
    return _TRUTHS[cell.lower()]


def _json(cell: str) -> Json:
    return parse_json(cell, "the cell", DEFAULT_LIMITS, 'Write a list as ["a", "b"].')
