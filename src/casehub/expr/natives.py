"""The builtins that run as Python: purejq's where they agree with jq, and ours where not."""

import itertools
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from purejq import JqError, ops
from purejq.builtins import PY_BUILTINS, PY_BUILTINS_PATH

from casehub.expr.arithmetic import MATH, OPERATORS, double, is_number, power, tidy
from casehub.values import Json


@dataclass(frozen=True, slots=True)
class Native:
    values: Callable[..., Iterator[Json]]
    """Takes the input, the scope, and a closure for each argument."""
    arguments: str = ""
    """A letter each: `v` sees the input, `p` is a path in it, and `e` sees something else."""
    single: bool = True
    """It gives exactly one value if its `v` arguments do."""
    reads_input: bool = True
    paths: Callable[..., Iterator[tuple[list[Json], Json]]] | None = None
    """How it runs inside `path(…)` or left of `=`, if it can."""


def _borrowed(names: str, arguments: str = "", **traits: bool) -> dict[tuple[str, int], Native]:
    keys = [(name, len(arguments)) for name in names.split()]
    return {
        key: Native(PY_BUILTINS[key], arguments, paths=PY_BUILTINS_PATH.get(key), **traits)
        for key in keys
    }


def _plain(function: Callable[..., Json], arity: int = 0, *, reads_input: bool = True) -> Native:
    """A function of the input and of its arguments' values. The last varies slowest, as in jq."""

    def values(value: Json, _scope: Any, *arguments: Any) -> Iterator[Json]:
        if not arguments:
            yield function(value)
            return
        for given in _combinations(value, arguments):
            yield function(value, *given)

    return Native(values, "v" * arity, reads_input=reads_input)


def _combinations(value: Json, arguments: tuple[Any, ...]) -> Iterator[tuple[Json, ...]]:
    if not arguments:
        yield ()
        return
    for last in arguments[-1].vals(value):
        for others in _combinations(value, arguments[:-1]):
            yield (*others, last)


def _some(value: Json, _scope: Any, stream: Any) -> Iterator[bool]:
    yield any(map(ops.truthy, stream.vals(value)))


def _everything_at(value: Json, path: list[Json], _scope: Any) -> Iterator[tuple[list[Json], Json]]:
    yield path, value
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _everything_at(member, [*path, key], _scope)


def _everything(value: Json, scope: Any) -> Iterator[Json]:
    return (member for _, member in _everything_at(value, [], scope))


def _walk(value: Json, scope: Any, change: Any) -> Iterator[Json]:
    if isinstance(value, list):
        value = [new for old in value for new in _walk(old, scope, change)]
    elif isinstance(value, dict):
        value = {
            key: new
            for key, old in value.items()
            for new in itertools.islice(_walk(old, scope, change), 1)
        }
    yield from change.vals(value)


def _add(value: Json) -> Json:
    total = None
    for member in ops.iterate_value(value):
        total = OPERATORS["+"](total, member)
    return total


def _has(value: Json, key: Json) -> bool:
    if value is None:
        return False
    if isinstance(value, dict) and isinstance(key, str):
        return key in value
    if isinstance(value, list) and is_number(key):
        return bool(-1 < key < len(value))
    kinds = ops.type_name(value), ops.type_name(key)
    raise JqError("Cannot check whether {} has a {} key".format(*kinds))


_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]?(nan|inf|infinity)", re.I | re.A)


def _to_number(value: Json) -> Json:
    if is_number(value):
        return value
    if not isinstance(value, str) or not _NUMBER.fullmatch(value):
        raise JqError(f"{ops.describe(value)} cannot be parsed as a number")
    return tidy(int(value) if value.lstrip("+-").isdigit() else float(value))


NATIVES: dict[tuple[str, int], Native] = {
    **_borrowed("""
        not type length utf8bytelength keys keys_unsorted error tostring tojson fromjson toboolean
        explode implode ascii_downcase ascii_upcase trim ltrim rtrim isinfinite isnan
        sort unique flatten reverse gmtime mktime
    """),
    **_borrowed(
        """
        contains indices getpath delpaths ltrimstr rtrimstr startswith endswith split join
        flatten bsearch strftime strptime test
    """,
        "v",
    ),
    **_borrowed("setpath test split", "vv"),
    **_borrowed("match capture scan", "v", single=False),
    **_borrowed("match capture scan", "vv", single=False),
    **_borrowed("sub gsub", "ve", single=False),
    **_borrowed("sub gsub", "vev", single=False),
    **_borrowed("map sort_by group_by unique_by min_by max_by", "e"),
    **_borrowed("tostream", single=False),
    **_borrowed("empty", single=False, reads_input=False),
    **_borrowed("select last fromstream", "v", single=False, reads_input=False),
    **_borrowed("path", "p", single=False),
    **{(name, 0): _plain(function) for name, function in MATH.items()},
    ("pow", 2): _plain(lambda _, x, y: power(x, y), 2, reads_input=False),
    ("atan2", 2): _plain(
        lambda _, y, x: tidy(math.atan2(double(y), double(x))), 2, reads_input=False
    ),
    ("nan", 0): _plain(lambda _: tidy(math.nan), reads_input=False),
    ("infinite", 0): _plain(lambda _: tidy(math.inf), reads_input=False),
    ("add", 0): _plain(_add),
    ("has", 1): _plain(_has, 1),
    ("tonumber", 0): _plain(_to_number),
    ("recurse", 0): Native(_everything, single=False, paths=_everything_at),
    ("walk", 1): Native(_walk, "e", single=False),
    ("_some", 1): Native(_some, "v", reads_input=False),
    ("_upto", 1): Native(PY_BUILTINS["range", 1], "v", single=False, reads_input=False),
}
