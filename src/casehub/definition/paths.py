"""The paths that signals are sent to."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, takewhile
from typing import TypeAlias

from casehub.definition.model import BUILT_IN_PANELS
from casehub.errors import InvalidInput
from casehub.expr import Path
from casehub.values import decode, storable

Steps: TypeAlias = tuple[str | int, ...]
"""Keys of objects, and positions in lists."""

# Brackets and quotes are jq's way to write a step, and so are never part of a plain key.
_STEP = re.compile(
    r"""
    \.(?P<key> (?!\s) [^.\[\]"]+ (?<!\s) )
    | \.?\[(?P<json> 0 | -?[1-9][0-9]{0,17} | "(?:[^"\\]|\\.)*" )\]
    """,
    re.VERBOSE,
)


def split_path(path: str | Sequence[str], panels: Collection[str]) -> Path:
    """A path that leads through objects only, as `split_place` reads it."""
    keys, inside = split_place(path, panels)
    if inside:
        raise InvalidInput(f"The path {path!r:.80} leads into a list. Name the list as a whole.")
    return keys


def split_place(
    path: str | Sequence[str], panels: Collection[str], nesting: int | None = None
) -> tuple[Path, Steps]:
    """The keys up to the first position in a list, panel first, and the steps from there on.

    `path` is a list of keys, or text as jq writes it. A first key that is no panel means working.
    One that is surely deeper than `nesting` is refused without reading the rest of it.
    """
    unread = iter(_written(path) if isinstance(path, str) else _listed(path))
    steps = tuple(islice(unread, None if nesting is None else 1 + nesting))
    if next(unread, None) is not None:
        raise InvalidInput(f"The path {path!r:.80} is deeper than the limit nesting of {nesting}.")
    if any(isinstance(step, str) and storable(step) != step for step in steps):
        raise InvalidInput(f"The path {path!r:.80} holds a lone surrogate, which is not text.")
    keys = tuple(map(str, takewhile(lambda step: isinstance(step, str), steps)))
    if not keys:
        raise _not_a_path(path)
    inside = steps[len(keys) :]
    if keys[0] not in panels and keys[0] not in BUILT_IN_PANELS:
        return ("working", *keys), inside
    if len(keys) == 1:
        raise InvalidInput(
            f'The path "{keys[0]}" is a whole panel. Name a key in it, as in "{keys[0]}.status".'
        )
    return keys, inside


def _written(path: str) -> Iterator[str | int]:
    text, end = "." + path.removeprefix("."), 0
    while step := _STEP.match(text, end):
        try:
            yield step["key"] or decode(step["json"].encode())
        except ValueError:
            raise _not_a_path(path) from None
        end = step.end()
    if end < len(text):
        raise _not_a_path(path)


def _not_a_path(path: object) -> InvalidInput:
    return InvalidInput(
        f"{path!r:.80} is not a path. Write keys with dots between them, as in review.status. A "
        'key that holds a dot, and a position in a list, go in brackets: mail["a@x.org"].lines[0].'
    )


def _listed(path: object) -> Path:
    if not isinstance(path, Sequence) or not path or not all(isinstance(k, str) for k in path):
        raise InvalidInput(
            f"A path is dotted text, or a list of one or more keys that are text, not {path!r:.80}."
        )
    return tuple(path)
