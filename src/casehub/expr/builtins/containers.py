"""Operations on strings, lists and objects for which purejq's answer is not always jq's."""

# mypy: allow-untyped-calls

import base64
import itertools
import json
import math
import re
from collections.abc import Iterator
from typing import Any

from purejq import JqError, ops
from purejq.builtins import apply_format

from casehub.expr.builtins.arithmetic import OPERATORS, is_number, tidy
from casehub.values import Json, encode

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)", re.I | re.A)
_BASE64 = re.compile(r"[A-Za-z0-9+/]*")


def index(value: Json, key: Json) -> Json:
    if isinstance(key, dict):
        if value is not None and not key.keys() >= {"start", "end"}:
            raise JqError(f"Cannot index {ops.type_name(value)} with {ops.describe(key)}")
        return part(value, key.get("start"), key.get("end"))
    if isinstance(value, list):
        if key == []:
            return []
        if isinstance(key, float):
            return ops.index_value(value, int(key)) if math.isfinite(key) else None
    return ops.index_value(value, key)


def part(value: Json, start: Json, end: Json) -> Json:
    if value is not None and not all(each is None or is_number(each) for each in (start, end)):
        raise JqError("Start and end indices of a slice must be numbers")
    return ops.slice_value(value, start, end)


def as_key(key: Json) -> str:
    if not isinstance(key, str):
        raise JqError(f"Cannot use {ops.describe(key)} as object key")
    return key


def getpath(value: Json, path: Json) -> Json:
    if not isinstance(path, list):
        raise JqError("Path must be specified as an array")
    for key in path:
        value = index(value, key)
    return value


def setpath(value: Json, path: Json, member: Json) -> Json:
    getpath(value, path)  # purejq takes any object in a path for a slice.
    return ops.set_path(value, path, member)


def has(value: Json, key: Json) -> bool:
    if value is None:
        return False
    if isinstance(value, dict) and isinstance(key, str):
        return key in value
    if isinstance(value, list) and is_number(key):
        return bool(-1 < key < len(value))
    raise JqError(f"Cannot check whether {ops.type_name(value)} has a {ops.type_name(key)} key")


def contains(whole: Json, piece: Json) -> bool:
    if isinstance(whole, bool) and whole is not piece:
        kinds = f"{ops.describe(whole)} and {ops.describe(piece)}"
        raise JqError(f"{kinds} cannot have their containment checked")
    return bool(ops.contains_value(whole, piece))


def indices(value: Json, piece: Json) -> Json:
    if isinstance(value, str) and isinstance(piece, str):
        return ops.indices_impl(value, piece) or []
    return index(value, [piece] if isinstance(value, list) and type(piece) is not list else piece)


def add(value: Json) -> Json:
    total = None
    for member in ops.iterate_value(value):
        total = OPERATORS["+"](total, member)
    return total


def join(value: Json, separator: Json) -> str:
    pieces: list[str] = []
    for member in ops.iterate_value(value):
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
    for member in ops.iterate_value(value):
        if isinstance(member, list) and not ops.values_equal(depth, 0):
            flat += flatten(member, ops.sub_values(depth, 1))
        else:
            flat.append(member)
    return flat


def everything(value: Json, path: list[Json], scope: Any) -> Iterator[tuple[list[Json], Json]]:
    """`..`, with the path of each value."""
    yield path, value
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from everything(member, [*path, key], scope)


def walk(value: Json, scope: Any, change: Any) -> Iterator[Json]:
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
    if name != "base64d":
        return str(apply_format(name, value))
    digits = apply_format("text", value).partition("=")[0]
    if not _BASE64.fullmatch(digits) or len(digits) % 4 == 1:
        raise JqError(f"{ops.describe(value)} is not valid base64 data")
    return base64.b64decode(digits + "==").decode(errors="replace")
