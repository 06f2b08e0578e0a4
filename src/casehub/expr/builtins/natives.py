"""The builtins that run as Python: purejq's where they agree with jq, and ours where not."""

# mypy: allow-untyped-calls

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from purejq import JqError, ops
from purejq.builtins import PY_BUILTINS, PY_BUILTINS_PATH
from purejq.compiler import ValueClosure

from casehub.expr.builtins import containers, dates, edits, regexes, sorting
from casehub.expr.builtins.arithmetic import MATH, double, power, tidy
from casehub.expr.builtins.prices import PRICES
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
    function: Callable[..., Json] | None = None
    """The same as a plain function of the input and of the arguments' values, if it is one."""


def _plain(function: Callable[..., Json], arity: int = 0, *, reads_input: bool = True) -> Native:
    def values(value: Json, _scope: Any, *arguments: Any) -> Iterator[Json]:
        for given in _combinations(value, arguments):
            yield function(value, *given)

    return Native(values, "v" * arity, reads_input=reads_input, function=function)


def _combinations(value: Json, arguments: tuple[Any, ...]) -> Iterator[tuple[Json, ...]]:
    """The last argument varies slowest, as in jq."""
    if not arguments:
        yield ()
        return
    for last in arguments[-1].vals(value):
        for others in _combinations(value, arguments[:-1]):
            yield (*others, last)


def _borrowed(names: str, arguments: str = "", **traits: Any) -> dict[tuple[str, int], Native]:
    keys = [(name, len(arguments)) for name in names.split()]
    return {
        key: Native(PY_BUILTINS[key], arguments, paths=PY_BUILTINS_PATH.get(key), **traits)
        for key in keys
    }


def _borrowed_plain(names: str) -> dict[tuple[str, int], Native]:
    """Builtins of one argument. jq evaluates it before it looks at the input, and purejq after."""

    def function(run: Callable[..., Iterator[Json]]) -> Callable[..., Json]:
        return lambda value, given: next(run(value, None, ValueClosure(given)))

    return {(name, 1): _plain(function(PY_BUILTINS[name, 1]), 1) for name in names.split()}


def _some(value: Json, _scope: Any, stream: Any) -> Iterator[bool]:
    yield any(map(ops.truthy, stream.vals(value)))


def _everything(value: Json, scope: Any) -> Iterator[Json]:
    return (member for _, member in containers.everything(value, [], scope))


def _angle(_input: Json, y: Json, x: Json) -> Json:
    return tidy(math.atan2(double(y), double(x)))


def _text(value: Json) -> str:
    if type(value) is not str:
        raise JqError(f"{ops.describe(value)} has no letter case, as it is not a string")
    return value


def _priced(name: str, native: Native) -> Native:
    price, run, function = PRICES.get(name), native.values, native.function
    if price is None:
        return native
    if function is None:

        def values(value: Json, scope: Any) -> Iterator[Json]:
            price(value)
            return run(value, scope)

        return replace(native, values=values)

    def paying(value: Json, *arguments: Json) -> Json:
        price(value, *arguments)
        return function(value, *arguments)

    return _plain(paying, len(native.arguments))


# A name that begins with `_` is for the definitions in vocabulary.py alone.
_UNPRICED: dict[tuple[str, int], Native] = {
    **_borrowed("not type length utf8bytelength keys keys_unsorted error"),
    **_borrowed("tostring tojson toboolean explode implode isinfinite isnan"),
    **_borrowed("ascii_downcase ascii_upcase trim ltrim rtrim"),
    ("downcase", 0): _plain(lambda text: _text(text).lower()),
    ("upcase", 0): _plain(lambda text: _text(text).upper()),
    **_borrowed("map", "e"),
    ("sort", 0): Native(sorting.sort),
    ("unique", 0): Native(sorting.unique),
    ("sort_by", 1): Native(sorting.sort, "e"),
    ("unique_by", 1): Native(sorting.unique, "e"),
    ("group_by", 1): Native(sorting.group, "e"),
    ("min_by", 1): Native(sorting.least, "e"),
    ("max_by", 1): Native(sorting.greatest, "e"),
    **_borrowed("empty", single=False, reads_input=False),
    **_borrowed("select last", "v", single=False, reads_input=False),
    **_borrowed("path", "p", single=False),
    **_borrowed_plain("ltrimstr rtrimstr startswith endswith split bsearch"),
    ("_upto", 1): Native(PY_BUILTINS["range", 1], "v", single=False, reads_input=False),
    ("_some", 1): Native(_some, "v", reads_input=False),
    ("recurse", 0): Native(_everything, single=False, paths=containers.everything),
    ("walk", 1): Native(containers.walk, "e", single=False),
    ("getpath", 1): replace(_plain(containers.getpath, 1), paths=PY_BUILTINS_PATH["getpath", 1]),
    ("setpath", 2): _plain(containers.setpath, 2),
    ("delpaths", 1): _plain(edits.without_paths, 1),
    ("has", 1): _plain(containers.has, 1),
    ("contains", 1): _plain(containers.contains, 1),
    ("indices", 1): _plain(containers.indices, 1),
    ("add", 0): _plain(containers.add),
    ("reverse", 0): _plain(containers.reverse),
    ("join", 1): _plain(containers.join, 1),
    ("flatten", 0): _plain(containers.flatten),
    ("_flatten", 1): _plain(containers.flatten, 1),
    ("tonumber", 0): _plain(containers.to_number),
    ("fromjson", 0): _plain(containers.from_json),
    ("test", 2): _plain(regexes.test, 2),
    ("_matches", 2): _plain(regexes.matches, 2),
    ("_split", 2): _plain(regexes.split, 2),
    ("_substitute", 3): Native(regexes.substitute, "vev", single=False),
    ("fromdate", 0): _plain(dates.fromdate),
    ("gmtime", 0): _plain(dates.gmtime),
    ("mktime", 0): _plain(dates.mktime),
    ("strftime", 1): _plain(dates.strftime, 1),
    ("strptime", 1): _plain(dates.strptime, 1),
    **{(name, 0): _plain(function) for name, function in MATH.items()},
    ("pow", 2): _plain(lambda _, x, y: power(x, y), 2, reads_input=False),
    ("atan2", 2): _plain(_angle, 2, reads_input=False),
    ("nan", 0): _plain(lambda _: tidy(math.nan), reads_input=False),
    ("infinite", 0): _plain(lambda _: tidy(math.inf), reads_input=False),
}
NATIVES = {key: _priced(key[0], native) for key, native in _UNPRICED.items()}
