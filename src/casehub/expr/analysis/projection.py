"""The shape that an output projection builds, as far as its text shows."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from casehub.expr.paths import Path
from casehub.expr.syntax.tree import IDENTITY, Node

Place: TypeAlias = tuple[str | None, ...]
"""Keys from the top of a projection. None stands for `$key`."""

_KEY = ("var", "key")
_FORMS_OF_KEY: tuple[Node, ...] = (
    _KEY,
    ("pipe", _KEY, ("call", "tostring", [])),
    ("pipe", _KEY, ("format", "text")),
)


class _Leaf(NamedTuple):
    """A place where the projection puts something whose keys it does not spell out."""

    place: Place
    is_input: bool = False


class Projection:
    def __init__(self, tree: Node) -> None:
        leaves = list(_leaves(tree, (), on_input=True))
        places = [leaf.place for leaf in leaves if leaf.is_input and leaf.place] or [
            _through_key(leaf.place) for leaf in leaves if leaf.place
        ]
        self.places: tuple[Place, ...] = tuple(dict.fromkeys(places))
        paths = dict.fromkeys(_literal(leaf.place) for leaf in leaves)
        self.first_key: str | None = next((path[0] for path in paths if path), None)
        self.written: tuple[Path, ...] | None = None if () in paths else tuple(paths)


def _leaves(node: Node, at: Place, *, on_input: bool) -> Iterator[_Leaf]:
    found = False
    for leaf in _spelled(node, at, on_input=on_input):
        found = True
        yield leaf
    if at and not found:
        yield _Leaf(at)


def _spelled(node: Node, at: Place, *, on_input: bool) -> Iterator[_Leaf]:
    match node:
        case ("object", entries):
            for key, value in entries:
                if key in _FORMS_OF_KEY:
                    yield from _leaves(value, (*at, None), on_input=on_input)
                elif key[0] == "const" and isinstance(key[1], str):
                    yield from _leaves(value, (*at, key[1]), on_input=on_input)
                else:
                    yield _Leaf(at, on_input and value == IDENTITY)
        case ("pipe", left, right):
            passes = left == IDENTITY or left[:2] == ("call", "select")
            yield from _spelled(right, at, on_input=on_input and passes)
        case ("as", _, _, body):
            yield from _spelled(body, at, on_input=on_input)
        case ("if", branches, otherwise):
            for branch in (*(branch for _, branch in branches), otherwise):
                yield from _spelled(branch, at, on_input=on_input)
        case ("binop", "+" | "*", left, right) | ("alt", left, right):
            yield from _spelled(left, at, on_input=on_input)
            yield from _spelled(right, at, on_input=on_input)
        case ("const", None) | ("call", "empty", []):
            pass
        case _:
            yield _Leaf(at, on_input and node == IDENTITY)


def _through_key(place: Place) -> Place:
    """The top-level key; but elements of a fan-out share it, so go on to `$key` if there is one."""
    return place[: place.index(None) + 1] if None in place else place[:1]


def _literal(place: Place) -> Path:
    keys = place[: place.index(None)] if None in place else place
    return tuple(key for key in keys if key is not None)
