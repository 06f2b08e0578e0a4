"""Setting and deleting at paths. However many there are, each list and object is copied once."""

# mypy: allow-untyped-calls

from itertools import pairwise

from purejq import JqError, ops

from casehub.budget.meter import ELEMENTS, breadth, spend
from casehub.budget.ordering import sort_keys
from casehub.values import Json


class Edit:
    """A value that is being changed. The one that it began with stays as it is."""

    def __init__(self, value: Json) -> None:
        self.value = value
        self._copies: dict[int, Json] = {}
        """What nobody else has seen, and so may be changed in place."""

    def get(self, path: list[Json]) -> Json:
        _pay_for_slices(self.value, path)
        found = ops.get_path(self.value, path)
        if id(found) in self._copies or (path and type(path[-1]) is dict):
            self._copies = {}
        return found

    def set(self, path: list[Json], member: Json) -> None:
        parent = self._own_parent(path)
        if parent is None:
            _pay_for_copies(self.value, path)
            self.value, self._copies = ops.set_path(self.value, path, member), {}
        else:
            parent[path[-1]] = member

    def delete(self, path: list[Json]) -> None:
        parent = self._own_parent(path, makes_parents=False)
        if parent is None:
            _pay_for_copies(self.value, path)
            self.value, self._copies = ops.del_path(self.value, path), {}
        elif type(parent) is dict:
            parent.pop(path[-1], None)
        else:
            spend((len(parent) - path[-1]) // (16 * ELEMENTS))
            del parent[path[-1]]

    def _own_parent(self, path: list[Json], *, makes_parents: bool = True) -> Json:
        """What holds the end of a plain path. None leaves an unusual one to purejq."""
        spend(4 + 4 * len(path))
        if not path or not _fits(self.value, path[0]):
            return None
        parent = self.value = self._own(self.value)
        for key, following in pairwise(path):
            child = parent.get(key) if type(parent) is dict else parent[key]
            if child is None and type(following) is str:
                if not makes_parents:
                    return {} if all(type(each) is str for each in path) else None
                child = {}
            if not _fits(child, following):
                return None
            parent[key] = child = self._own(child)
            parent = child
        return parent

    def _own(self, container: Json) -> Json:
        if id(container) not in self._copies:
            spend(2 + breadth(container))
            container = container.copy()
            self._copies[id(container)] = container
        return container


def without_paths(value: Json, paths: Json) -> Json:
    if type(paths) is not list:
        raise JqError("Paths must be specified as an array")
    spend(8 * len(paths))
    if not all(type(path) is list for path in paths):
        raise JqError("Path must be specified as an array")
    for path in paths:
        _pay_for_slices(value, path)
    resolved = [ops._resolve_path(value, path) for path in paths]
    keys, edit = sort_keys(resolved), Edit(value)
    # The last first, so that no deletion moves what is still to go.
    for at in sorted(range(len(keys)), key=keys.__getitem__, reverse=True):
        edit.delete(resolved[at])
    return edit.value


def _fits(container: Json, key: Json) -> bool:
    if type(container) is list:
        return type(key) is int and 0 <= key < len(container)
    return type(container) is dict and type(key) is str


def _pay_for_slices(value: Json, path: list[Json]) -> None:
    spend(4 * len(path))
    if dict in map(type, path):
        _pay_for_copies(value, path)


def _pay_for_copies(value: Json, path: list[Json]) -> None:
    for key in path:
        spend(4 + breadth(value))
        # purejq fills a list with nulls up to an index, unless that is past ten million.
        if type(key) in (int, float) and 0 < key <= 10_000_000:
            spend(int(key) // ELEMENTS)
        try:
            value = ops.get_path(value, [key])
        except JqError:
            return
