"""Sets of paths that can tell quickly whether they meet."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

Path: TypeAlias = tuple[str, ...]
"""Keys from the root. In a context the first is a panel's name."""

EACH_KEY = "\ud800"
"""Stands in a path for `$key`. No stored key can be a lone surrogate."""


class PathSet:
    """Two paths overlap when one lies at or under the other."""

    __slots__ = ("_paths", "_prefixes")

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._paths: set[Path] = set()
        self._prefixes: set[Path] = set()
        if paths:
            self.update(paths)

    def update(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self._paths.add(path)
            while path not in self._prefixes:
                self._prefixes.add(path)
                path = path[:-1]

    def overlaps(self, other: "PathSet") -> bool:
        return not (
            self._paths.isdisjoint(other._prefixes) and self._prefixes.isdisjoint(other._paths)
        )

    def keys_reached_by(self, changed: "PathSet") -> set[str] | None:
        """The values of `EACH_KEY` for which it may overlap `changed`. None is all of them."""
        keys = set()
        for path in self._paths:
            start = path[: path.index(EACH_KEY)] if EACH_KEY in path else path
            if any(start[:depth] in changed._paths for depth in range(len(start) + 1)):
                return None
            if start in changed._prefixes:
                if start == path:
                    return None
                keys |= {each[len(start)] for each in changed if each[: len(start)] == start}
        return keys

    def __iter__(self) -> Iterator[Path]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
