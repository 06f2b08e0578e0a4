"""Where two definitions differ in `semanticData`, and which of that only a worker can notice."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import lru_cache

from casehub.case.model.panels import ABSENT
from casehub.definition import Definition
from casehub.expr import Expression, Path, PathSet
from casehub.values import Json, identical


def changed_paths(old: Definition, new: Definition) -> list[Path]:
    return list(_differences(dict(old.semantic), dict(new.semantic), ("semantic",)))


@lru_cache(maxsize=64)
def unread_paths(old: Definition, new: Definition) -> tuple[Path, ...]:
    """The changed ones that no expression reads.

    They can only be there for a worker that reads `work.panels()`, as every rules worker does. The
    log does not say which workers did, so these count as part of the input of each.
    """
    changed = changed_paths(old, new)
    read = PathSet(_reads([old, new]) if changed else ())
    return tuple(path for path in changed if not read.overlaps(PathSet([path])))


def _differences(old: Json, new: Json, path: Path) -> Iterator[Path]:
    if type(old) is dict and type(new) is dict:
        for key in {**old, **new}:
            yield from _differences(old.get(key, ABSENT), new.get(key, ABSENT), (*path, key))
    elif not identical(old, new):
        yield path


def _reads(part: object) -> Iterator[Path]:
    """Of the context, by all the expressions in a part of a definition."""
    if isinstance(part, Expression):
        yield from part.reads if part.panels is not None else ()
    elif is_dataclass(part):
        yield from _reads([getattr(part, each.name) for each in fields(part)])
    elif isinstance(part, Mapping):
        yield from _reads(list(part.values()))
    elif isinstance(part, tuple | list):
        for each in part:
            yield from _reads(each)
