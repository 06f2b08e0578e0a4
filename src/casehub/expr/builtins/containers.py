"""Operations on strings, lists and objects for which purejq's answer is not always jq's."""

# mypy: allow-untyped-calls

import base64
import functools
import itertools
import json
import math
import re
from collections.abc import Iterator
from typing import Any

from purejq import JqError, ops
from purejq.builtins import apply_format

from casehub.budget.meter import breadth, spend
from casehub.budget.ordering import compare
from casehub.expr.builtins.arithmetic import OPERATORS, is_number, tidy
from casehub.expr.builtins.edits import Edit
from casehub.expr.builtins.prices import pay_for_json
from casehub.values import Json, encode

_NUMBER = re.compile(r"[+-]?((\d++(\.\d*+)?|\.\d++)(e[+-]?\d++)?|nan|inf|infinity)", re.I | re.A)
_BASE64 = re.compile(r"[A-Za-z0-9+/]*")


def index(value: Json, key: Json) -> Json:
    if isinstance(key, dict):
        if value is not None and not key.keys() >= {"start", "end"}:
            raise JqError(f"Cannot index {ops.type_name(value)} with {ops.describe(key)}")
        return part(value, key.get("start"), key.get("end"))
    if isinstance(value, list):
        if type(key) is list:
            return _places(value, key)
        if isinstance(key, float):
            return ops.index_value(value, int(key)) if math.isfinite(key) else None
    elif type(key) is str and key[256:257]:
        spend(breadth(key))
    return ops.index_value(value, key)


def _places(elements: list[Json], piece: list[Json]) -> list[int]:
    if not piece:
        return []
    size, first = len(piece), piece[0]
    if size == 1 and type(first) is str:
        spend(len(elements) * (1 + breadth(first)) // 4)
        return [at for at, element in enumerate(elements) if element == first]
    spend(len(elements) * (2 + breadth(piece)))
    starts = range(len(elements) - size + 1)
    return [at for at in starts if not compare(elements[at : at + size], piece)]


def members(value: Json) -> Iterator[Json]:
    found: Iterator[Json] = ops.iterate_value(value)
    spend(len(value) // 2)
    return found


def part(value: Json, start: Json, end: Json) -> Json:
    if value is not None and not all(each is None or is_number(each) for each in (start, end)):
        raise JqError("Start and end indices of a slice must be numbers")
    found = ops.slice_value(value, start, end)
    spend(4 + breadth(found))
    return found


def as_key(key: Json) -> str:
    if not isinstance(key, str):
        raise JqError(f"Cannot use {ops.describe(key)} as object key")
    return key


def getpath(value: Json, path: Json) -> Json:
    if not isinstance(path, list):
        raise JqError("Path must be specified as an array")
    spend(3 * len(path))
    for key in path:
        value = index(value, key)
    return value


def setpath(value: Json, path: Json, member: Json) -> Json:
    getpath(value, path)  # purejq takes any object in a path for a slice.
    edit = Edit(value)
    edit.set(path, member)
    return edit.value


def has(value: Json, key: Json) -> bool:
    if value is None:
        return False
    if isinstance(value, dict) and isinstance(key, str):
        spend(breadth(key))
        return key in value
    if isinstance(value, list) and is_number(key):
        return bool(-1 < key < len(value))
    raise JqError(f"Cannot check whether {ops.type_name(value)} has a {ops.type_name(key)} key")


def contains(whole: Json, piece: Json) -> bool:
    kind = ops.type_name(whole)
    if kind != ops.type_name(piece) or (kind == "boolean" and whole is not piece):
        kinds = f"{ops.describe(whole)} and {ops.describe(piece)}"
        raise JqError(f"{kinds} cannot have their containment checked")
    return _contains(whole, piece)


def _contains(whole: Json, piece: Json) -> bool:
    kind = type(whole) if type(whole) is type(piece) else None
    spend(3 + breadth(whole) if kind is str else 6)
    if kind is dict:
        return all(key in whole and _contains(whole[key], piece[key]) for key in piece)
    if kind is list:
        return all(any(_contains(element, wanted) for element in whole) for wanted in piece)
    return piece in whole if kind is str else not compare(whole, piece)


def indices(value: Json, piece: Json) -> Json:
    if isinstance(value, str) and isinstance(piece, str):
        return list(_offsets(value, piece)) if piece else []
    return index(value, [piece] if isinstance(value, list) and type(piece) is not list else piece)


def _offsets(text: str, piece: str) -> Iterator[int]:
    spend(breadth(text))
    at, steps = -1, 3 + 4 * breadth(piece)
    while (at := text.find(piece, at + 1)) >= 0:
        spend(steps)
        yield at


def add(value: Json) -> Json:
    present = [member for member in members(value) if member is not None]
    kinds = set(map(type, present))
    if len(present) > 1 and kinds in ({str}, {list}, {dict}):
        # Adding them one at a time would copy the sum for each.
        spend(len(present) + sum(map(len if kinds == {dict} else breadth, present)))
        if kinds == {dict}:
            return {key: member for each in present for key, member in each.items()}
        return "".join(present) if kinds == {str} else list(itertools.chain.from_iterable(present))
    spend(2 * len(present))
    return functools.reduce(OPERATORS["+"], present) if present else None


def join(value: Json, separator: Json) -> str:
    pieces: list[str] = []
    for member in ops.iterate_value(value):
        spend(5 + breadth(separator) + breadth(member))
        text = apply_format("text", member) if isinstance(member, int | float) else member
        pieces.append(ops.add_values(ops.add_values("", separator if pieces else None), text))
    return "".join(pieces)


def reverse(value: Json) -> list[Json]:
    if isinstance(value, list):
        return value[::-1]
    if value is not False and value in (None, 0, "", {}):
        return []
    raise JqError(f"{ops.describe(value)} cannot be reversed, as it is not an array")


def flatten(value: Json, depth: Json = -1) -> list[Json]:
    flat = []
    for member in members(value):
        if isinstance(member, list) and not ops.values_equal(depth, 0):
            flat += flatten(member, ops.sub_values(depth, 1))
        else:
            flat.append(member)
    spend(12 + breadth(flat))
    return flat


def everything(value: Json, path: list[Json], scope: Any) -> Iterator[tuple[list[Json], Json]]:
    """`..`, with the path of each value."""
    spend(5 + len(path) // 2)
    yield path, value
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from everything(member, [*path, key], scope)


def walk(value: Json, scope: Any, change: Any) -> Iterator[Json]:
    spend(4)
    if isinstance(value, list):
        value = [new for old in value for new in walk(old, scope, change)]
    elif isinstance(value, dict):
        value = {
            key: new
            for key, old in value.items()
            for new in itertools.islice(walk(old, scope, change), 1)
        }
    yield from change.vals(value)


def to_number(value: Json) -> Json:
    if is_number(value):
        return value
    spend(8 + 8 * breadth(value))
    if not isinstance(value, str) or not _NUMBER.fullmatch(value):
        raise JqError(f"{ops.describe(value)} cannot be parsed as a number")
    return tidy(int(value) if value.lstrip("+-").isdigit() else float(value))


def from_json(text: Json) -> Json:
    if not isinstance(text, str):
        raise JqError(f"{ops.describe(text)} only strings can be parsed")
    if _NUMBER.fullmatch(text.strip()):
        return to_number(text.strip())
    try:
        value = json.loads(
            text, parse_int=to_number, parse_float=to_number, parse_constant=to_number
        )
        encode(value)  # An escape can spell a lone surrogate.
    except (ValueError, RecursionError) as error:
        raise JqError(f"{ops.describe(text)} cannot be parsed as JSON: {error}") from None
    return value


def formatted(name: str, value: Json) -> str:
    if type(value) is str and name in ("text", "base64"):
        spend(2 + 2 * breadth(value))
    else:
        pay_for_json(value)
    if name in ("html", "uri"):
        value = apply_format("text", value)
        spend(len(value) // 2 if value.isascii() else 2 * len(value))
    if name != "base64d":
        return str(apply_format(name, value))
    digits = apply_format("text", value).partition("=")[0]
    if not _BASE64.fullmatch(digits) or len(digits) % 4 == 1:
        raise JqError(f"{ops.describe(value)} is not valid base64 data")
    return base64.b64decode(digits + "==").decode(errors="replace")
