"""Panels are never changed in place: a write copies the objects on its path and shares the rest."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from msgspec import UNSET

from casehub.expr import Path
from casehub.values import Json, same

Panels: TypeAlias = dict[str, dict[str, Json]]
Write: TypeAlias = tuple[Path, Json]

ABSENT: Json = UNSET
"""What a missing key holds. Writing it removes the key."""


def lookup(root: Json, path: Path) -> Json:
    for key in path:
        if type(root) is not dict:
            return ABSENT
        root = root.get(key, ABSENT)
    return root


def put(root: Json, path: Path, value: Json) -> Json:
    """`root` with `value` at `path`. Missing parents are made."""
    key = path[0]
    members = dict(root) if type(root) is dict else {}
    if len(path) > 1:
        members[key] = put(members.get(key), path[1:], value)
    elif value is ABSENT:
        members.pop(key, None)
    else:
        members[key] = value
    return members


def without(root: Json, path: Path) -> Json:
    """`root` less `path` and the parents that this empties. ABSENT when nothing is left."""
    if not path:
        return ABSENT
    if type(root) is not dict or path[0] not in root:
        return root
    return put(root, path[:1], without(root[path[0]], path[1:])) or ABSENT


def writes_of(panels: Panels, panel: str, values: Mapping[str, Json], *, deep: bool) -> list[Write]:
    """The writes that merge `values` into a panel, by top-level key or in depth."""
    if deep:
        return list(_deep_writes(panels[panel], (panel,), values))
    return [((panel, key), value) for key, value in values.items()]


def _deep_writes(present: Json, path: Path, values: Mapping[str, Json]) -> Iterator[Write]:
    for key, value in values.items():
        if type(value) is dict and type(present.get(key)) is dict:
            yield from _deep_writes(present[key], (*path, key), value)
        else:
            yield (*path, key), value


def merged(panels: Panels, panel: str, values: Mapping[str, Json], *, deep: bool) -> Panels:
    for path, value in writes_of(panels, panel, values, deep=deep):
        panels = put(panels, path, value)
    return panels


def differences(before: Json, after: Json, path: Path) -> Iterator[Path]:
    """The deepest paths at which two values differ."""
    if before is after:
        return
    if type(before) is dict and type(after) is dict:
        for key in {**before, **after}:
            yield from differences(before.get(key, ABSENT), after.get(key, ABSENT), (*path, key))
    elif not same(before, after):
        yield path
