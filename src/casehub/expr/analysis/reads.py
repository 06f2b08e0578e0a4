"""Which parts of its data an expression depends on, known without running it.

The tree is run on places instead of values. `.a` leads from a place to a deeper one and reads
nothing yet. A place is read, with all that is under it, when its value is looked at or given out.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from casehub.expr.builtins.arithmetic import COMPARISONS
from casehub.expr.builtins.natives import NATIVES
from casehub.expr.paths import EACH_KEY, Path, PathSet
from casehub.expr.syntax.panels import CONTEXT
from casehub.expr.syntax.tree import (
    IDENTITY,
    Node,
    children,
    levels,
    pattern_variables,
    rebuild,
    start_of_path,
)
from casehub.values import Json

# Where a value may lie. None stands for a computed one, whose sources are already read.
_Places: TypeAlias = frozenset[Path | None]
_Variables: TypeAlias = Mapping[str, _Places]
_COMPUTED: _Places = frozenset({None})
_MOST_PLACES = 32
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


@dataclass(frozen=True, slots=True)
class Comparison:
    """`path operator other`, turned so that the path is on the left."""

    path: Path
    operator: str
    other_is_constant: bool
    constant: Json


class Reading:
    """The paths and the comparisons of a tree whose input lies at `root`."""

    def __init__(self, tree: Node, root: Path) -> None:
        self._read: set[Path] = set()
        self._stepped: set[Path] = set()
        self.comparisons: list[Comparison] = []
        self._look(tree, frozenset({root}), {CONTEXT: frozenset({()})})
        # `.a.b | 1` fails if `.a` is a number, so some path at or under `.a` has to be watched.
        watched = PathSet(self._read)
        always_objects = ((), root) if root else ()
        for path in sorted(self._stepped, key=lambda path: (-len(path), path)):
            if path[:-1] not in always_objects and not watched.overlaps(PathSet([path[:-1]])):
                watched.update([path])
        paths = set(watched)
        self.paths = PathSet(
            path for path in paths if not any(path[:n] in paths for n in range(len(path)))
        )

    def _note(self, places: _Places) -> _Places:
        self._read.update(place for place in places if place is not None)
        return _COMPUTED

    def _look(self, node: Node, here: _Places, variables: _Variables) -> _Places:
        """Read whatever the node gives, and say where that lies."""
        places = self._follow(node, here, variables)
        self._note(places)
        return places

    def _step(self, places: _Places, key: str) -> _Places:
        if len(places) > _MOST_PLACES:
            return self._note(places)
        deeper = frozenset(None if place is None else (*place, key) for place in places)
        self._stepped.update(place for place in deeper if place is not None)
        return deeper

    def _follow(self, node: Node, here: _Places, variables: _Variables) -> _Places:
        match node:
            case ("identity",):
                return here
            case ("var", name):
                return variables.get(name, _COMPUTED)
            case ("field", base, key):
                return self._step(self._follow(base, here, variables), key)
            case ("pipe", left, right):
                return self._follow(right, self._follow(left, here, variables), variables)
            case ("comma", left, right):
                return self._follow(left, here, variables) | self._follow(right, here, variables)
            case ("alt", left, right):
                return self._look(left, here, variables) | self._follow(right, here, variables)
            case ("if", branches, otherwise):
                places: _Places = frozenset()
                for condition, branch in branches:
                    self._look(condition, here, variables)
                    places |= self._follow(branch, here, variables)
                return places | self._follow(otherwise, here, variables)
            case ("try", body, handler):
                places = self._follow(body, here, variables)
                return places | self._follow(handler, _COMPUTED, variables) if handler else places
            case ("label", _, body):
                return self._follow(body, here, variables)
            case ("as", source, patterns, body):
                return self._follow(body, here, self._bind(source, patterns, here, variables))
            case ("reduce" | "foreach", source, patterns, start, *steps):
                inner = self._bind(source, patterns, here, variables)
                self._look(start, here, variables)
                for step in filter(None, steps):
                    self._look(step, _COMPUTED, inner)
            case ("binop", operator, left, right) if operator in COMPARISONS:
                self._compare(left, operator, right, here, variables)
                self._compare(right, _MIRRORED[operator], left, here, variables)
            case ("assign", operator, place, value):
                self._note(here)
                self._look(place, here, variables)
                self._look(value, here if operator == "=" else _COMPUTED, variables)
            case ("format", _):
                self._note(here)
            case ("call", "has", [("const", str(key))]):
                self._note(self._step(here, key))
            case ("call", name, arguments):
                native = NATIVES[name, len(arguments)]
                if native.reads_input:
                    self._note(here)
                for argument, role in zip(arguments, native.arguments, strict=True):
                    self._look(argument, _COMPUTED if role == "e" else here, variables)
                if name == "select":
                    return here
            case _:
                for child in children(node):
                    self._look(child, here, variables)
        return _COMPUTED

    def _bind(
        self, source: Node, patterns: list[Node], here: _Places, variables: _Variables
    ) -> _Variables:
        places = self._follow(source, here, variables)
        if len(patterns) == 1 and patterns[0][0] == "pvar":
            return {**variables, patterns[0][1]: places}
        self._note(places)
        for pattern in patterns:
            self._look(pattern, _COMPUTED, variables)
        return {**variables, **dict.fromkeys(pattern_variables(patterns), _COMPUTED)}

    def _compare(
        self, side: Node, operator: str, other: Node, here: _Places, variables: _Variables
    ) -> None:
        places = self._look(side, here, variables)
        start = start_of_path(side)
        if len(places) == 1 and (start == IDENTITY or (start[0] == "var" and side[0] == "field")):
            [path] = places
            if path is not None:
                self.comparisons.append(Comparison(path, operator, *_constant(other)))


def reads_by_key(tree: Node, root: Path) -> PathSet:
    """As `Reading.paths`, but `.a[$key]` reads one member of `.a`, which is called `EACH_KEY`."""

    def keyed(node: Node) -> Node:
        if node[0] == "index" and node[2] == ("var", "key"):
            return ("field", keyed(node[1]), EACH_KEY)
        return rebuild(node, keyed)

    is_rebound = any("key" in pattern_variables(level) for level in levels(tree))
    return Reading(tree if is_rebound else keyed(tree), root).paths


def _constant(node: Node) -> tuple[bool, Json]:
    match node:
        case ("const", value):
            return True, value
        case ("emptyarray",):
            return True, []
        case ("collect", elements):
            found = [_constant(element) for element in _listed(elements)]
            if all(known for known, _ in found):
                return True, [value for _, value in found]
        case ("object", entries):
            members = {key[1]: _constant(value) for key, value in entries if key[0] == "const"}
            if len(members) == len(entries) and all(known for known, _ in members.values()):
                return True, {key: value for key, (_, value) in members.items()}
    return False, None


def _listed(node: Node) -> list[Node]:
    return [*_listed(node[1]), *_listed(node[2])] if node[0] == "comma" else [node]
