"""The builtins that order a list, or compare its elements with those of another."""

# mypy: allow-untyped-calls

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from purejq import JqError, ops

from casehub.budget.meter import spend
from casehub.budget.ordering import Key, sort_keys
from casehub.values import Json


def _by(verb: str, arrange: Callable[[list[Json], list[Key]], Json]) -> Callable[..., Any]:
    """A builtin of a list and its keys: what its argument gives for each element, or that."""

    def run(value: Json, _scope: Any, key: Any = None) -> Iterator[Json]:
        if type(value) is not list:
            raise JqError(f"{ops.describe(value)} cannot be {verb}, as it is not an array")
        keys = value if key is None else [list(key.vals(element)) for element in value]
        if key is not None and all(len(each) == 1 for each in keys):
            keys = [each[0] for each in keys]
        yield arrange(value, sort_keys(keys))

    return run


def _order(keys: list[Key]) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__)


def _groups(elements: list[Json], keys: list[Key]) -> list[list[Json]]:
    spend(2 * len(keys))
    return [[elements[at] for at in run] for _, run in groupby(_order(keys), keys.__getitem__)]


def _extreme(end: int) -> Callable[[list[Json], list[Key]], Json]:
    return lambda elements, keys: elements[_order(keys)[end]] if elements else None


sort = _by("sorted", lambda elements, keys: [elements[at] for at in _order(keys)])
unique = _by("sorted", lambda elements, keys: [group[0] for group in _groups(elements, keys)])
group = _by("grouped", _groups)
least = _by("examined", _extreme(0))
greatest = _by("examined", _extreme(-1))


def difference(elements: list[Json], unwanted: list[Json]) -> list[Json]:
    """By sorting, since data can be chosen so that its hashes collide."""
    gone = sorted(sort_keys(unwanted))

    def stays(key: Key) -> bool:
        at = bisect_left(gone, key)
        return at == len(gone) or gone[at] != key

    return [each for each, key in zip(elements, sort_keys(elements), strict=True) if stays(key)]
