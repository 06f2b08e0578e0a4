"""From a header and rows of cells to the inputs of cases."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from casehub import InvalidInput
from casehub.cli.inputs.spreadsheet.columns import Column, Habits
from casehub.cli.inputs.spreadsheet.dates import looks_like_date
from casehub.cli.inputs.spreadsheet.grid import Row, letters, read_grid
from casehub.definition.forms import SchemaDocument
from casehub.definition.report import advice
from casehub.forms.numbers import numbers_by_mark
from casehub.forms.schema import Schema
from casehub.limits import DEFAULT_LIMITS
from casehub.values import Json, admit, show

Problems: TypeAlias = list[tuple[str, InvalidInput]]
"""Each with its place in the file."""

_TOTALS = ("total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt")
_FIRST_ROW = "The first row names the columns, with no title above it."


class _Field(NamedTuple):
    position: int
    place: str
    keys: list[str]
    column: Column


def read_rows(text: str, schema: Json, habits: Habits) -> tuple[list[tuple[int, Json]], Problems]:
    """Each row's number and its input, and every problem. An empty cell gives no key."""
    header, *rows = read_grid(text) or [Row(1, [])]
    names = header.cells
    rows = [row for row in rows if row.cells != names]
    if not rows:
        raise InvalidInput("there are no rows under the header, and so no cases.")
    root = None if schema is None else Schema(SchemaDocument(schema)).meeting(schema)
    if problems := [*_header_problems(header, root)] or [*_row_problems(names, rows)]:
        return [], problems
    for name in sorted(set(habits.text) - set(names)):
        raise InvalidInput(f"--text names no column. {advice(name, names)}")
    fields = [_field(index, name, rows, root, habits) for index, name in enumerate(names) if name]
    return [(row.number, _input(row, fields, problems)) for row in rows], problems


def _header_problems(header: Row, root: Schema | None) -> Iterator[tuple[str, InvalidInput]]:
    in_order, first_with = sorted(header.cells), dict[str, int]()
    for index, name in enumerate(header.cells):
        if not name:
            continue
        if numbers_by_mark(name) or looks_like_date(name):
            problem = f"this is a value, not a name. {_FIRST_ROW}"
        elif (first := first_with.setdefault(name, index)) != index:
            problem = f"column {letters(first)} has the same name."
        elif inner := _first_beginning(f"{name}.", in_order):
            problem = f"it cannot hold a value, since {show(inner)} makes it an object."
        elif root and (meant := _misspelt(_keys(name), root)):
            problem = f"the definition's input spells this {show(meant)}."
        else:
            continue
        yield f"row {header.number}, {_column(index, name)}", InvalidInput(problem)


def _first_beginning(prefix: str, in_order: Sequence[str]) -> str | None:
    at = bisect_left(in_order, prefix)
    return in_order[at] if at < len(in_order) and in_order[at].startswith(prefix) else None


def _row_problems(names: Sequence[str], rows: Sequence[Row]) -> Iterator[tuple[str, InvalidInput]]:
    width = max(index for index, name in enumerate(names) if name) + 1
    for number, cells in rows:
        filled = [index for index, cell in enumerate(cells) if cell]
        if stray := [index for index in filled if index >= width or not names[index]]:
            problem = f"{show(cells[stray[0]], 40)} is in a column with no name. {_FIRST_ROW}"
            advised = f"{problem} A cell that holds the separator needs quotation marks."
            yield f"row {number}, column {letters(stray[0])}", InvalidInput(advised)
            if width == 1:
                return  # Under a title, every row would say the same.
        elif len(cells) < width:
            place = f"row {number}, {_column(len(cells), names[len(cells)])}"
            yield place, InvalidInput("the row ends before this column.")
    number, cells = rows[-1]
    first, *others = filter(None, cells)
    if first.lower().rstrip(":") in _TOTALS and all(map(numbers_by_mark, others)):
        yield f"row {number}", InvalidInput("this is a row of totals, not a case. Take it out.")


def _field(
    index: int, name: str, rows: Sequence[Row], schema: Schema | None, habits: Habits
) -> _Field:
    keys = _keys(name)
    for key in keys:
        schema = schema and _member(schema, key)
    column = Column(name, [row.cells[index] for row in rows], schema, habits)
    return _Field(index, _column(index, name), keys, column)


def _input(row: Row, fields: Sequence[_Field], problems: Problems) -> Json:
    whole: dict[str, Json] = {}
    for index, place, (*outer, key), column in fields:
        if cell := row.cells[index]:
            parent = whole
            for each in outer:
                parent = parent.setdefault(each, {})
            try:
                parent[key] = column.read(cell)
            except InvalidInput as problem:
                problems.append((f"row {row.number}, {place}", problem))
    try:
        return admit(whole, "the input", DEFAULT_LIMITS)[0]
    except InvalidInput as problem:
        problems.append((f"row {row.number}", problem))
        return None


def _keys(name: str) -> list[str]:
    """The dots of `No.` and of `Ref. code` nest nothing."""
    keys = name.split(".")
    return keys if all(key and key == key.strip() for key in keys) else [name]


def _objects(schema: Schema) -> list[Schema]:
    return [each for each in schema.variants if each.type == "object"]


def _member(schema: Schema, key: str) -> Schema | None:
    """None unless the forms that the object can take agree on what `key` is."""
    # `member` takes a key that is only `required` for text, which a cell need not be.
    forms = [each for each in _objects(schema) if key in each.described or key not in each.required]
    members = [member for each in forms if (member := each.member(key)).parts]
    return members[0] if members and all(each == members[0] for each in members) else None


def _misspelt(keys: Sequence[str], schema: Schema | None) -> str | None:
    for key in keys:
        known = [name for each in _objects(schema) for name in each.described] if schema else []
        if key not in known:
            return next((name for name in known if _bare(name) == _bare(key)), None)
        schema = schema and _member(schema, key)
    return None


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _column(index: int, name: str) -> str:
    return f"column {letters(index)} ({show(name, 40)})"
