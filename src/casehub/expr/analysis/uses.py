"""What an expression does with the values that it reaches, for warnings to its author.

`reads` must miss no dependency, and so is coarse. This follows only what is plain to see, but into
lists as well, and gives up on anything else.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from casehub.expr.builtins.natives import NATIVES
from casehub.expr.syntax.panels import CONTEXT
from casehub.expr.syntax.tree import Node, children, pattern_variables
from casehub.values import Json

Trail: TypeAlias = tuple[str | None, ...]
"""A path in which None stands for any element of a list or an object."""
Kind: TypeAlias = Literal["read", "compared", "needed", "joined"]

NULL: Trail = ("\x00null",)
"""Where a literal `null` lies."""

_SAMPLES: tuple[Json, ...] = ("1", 1, [], {})


@dataclass(frozen=True, slots=True)
class Use:
    """A value is `compared` with a constant, `needed` by what fails on null, `joined` to text."""

    kind: Kind
    trail: Trail
    tested: frozenset[Trail]
    """What the conditions on the way here have read."""
    constant: Json = None


class _ListOf(NamedTuple):
    element: "_Source"


_Source: TypeAlias = Trail | _ListOf | None
"""Where a value comes from. None if it is computed."""
_Variables: TypeAlias = Mapping[str, _Source]


class Usage:
    def __init__(self, tree: Node, root: Trail, fails: Callable[[Node, Json], bool]) -> None:
        """`fails` says whether a node without variables fails on a value."""
        self.uses: list[Use] = []
        self._fails = fails
        self._tested: frozenset[Trail] = frozenset()
        self._catches = False
        self._follow(tree, root, {CONTEXT: ()})

    def _follow(self, node: Node, here: _Source, variables: _Variables) -> _Source:
        match node:
            case ("identity",):
                return here
            case ("const", None):
                return NULL
            case ("var", name):
                return variables.get(name)
            case ("field", base, key):
                return self._step(self._follow(base, here, variables), key)
            case ("index", base, key):
                self._follow(key, here, variables)
                return self._step(self._follow(base, here, variables), None)
            case ("iterate", base):
                source = self._follow(base, here, variables)
                self._note("needed", source)
                return self._step(source, None)
            case ("collect", inner):
                return _ListOf(self._follow(inner, here, variables))
            case ("pipe", left, right):
                with self._scope():
                    return self._follow(right, self._piped(left, here, variables), variables)
            case ("as", source, [("pvar", name)], body):
                bound = {**variables, name: self._follow(source, here, variables)}
                return self._follow(body, here, bound)
            case ("try", body, _) | ("alt", body, _):
                with self._scope(catches=True):
                    source = self._follow(body, here, variables)
                if node[0] == "try":
                    return source
                self._follow(node[2], here, variables)
            case ("call", name, arguments):
                return self._call(name, arguments, here, variables)
            case _:
                self._compute(node, here, variables)
        return None

    def _compute(self, node: Node, here: _Source, variables: _Variables) -> None:
        match node:
            case ("and" | "or", left, right):
                with self._scope():
                    self._test(left, here, variables)
                    self._follow(right, here, variables)
            case ("if", branches, otherwise):
                with self._scope():
                    for condition, branch in branches:
                        self._test(condition, here, variables)
                        self._follow(branch, here, variables)
                    self._follow(otherwise, here, variables)
            case ("binop", operator, left, right):
                self._operand(operator, self._follow(left, here, variables), right)
                self._operand(operator, self._follow(right, here, variables), left)
            case ("format", _):
                self._note("joined", here)
            case ("as", source, patterns, body):
                self._follow(source, here, variables)
                self._follow(
                    body, here, {**variables, **dict.fromkeys(pattern_variables(patterns))}
                )
            case ("reduce" | "foreach" | "assign", *_):
                pass  # They change what `.` or a variable means.
            case _:
                for child in children(node):
                    self._follow(child, here, variables)

    def _call(
        self, name: str, arguments: list[Node], here: _Source, variables: _Variables
    ) -> _Source:
        if name == "select":
            self._test(arguments[0], here, variables)
            return here
        native = NATIVES[name, len(arguments)]
        if native.reads_input and _is_trail(here) and self._fails_on_null(name, arguments):
            self._note("needed", here)
        results = []
        for argument, role in zip(arguments, native.arguments, strict=True):
            each = self._step(here, None) if name.endswith(("map", "_by")) else None
            with self._scope():
                results.append(self._follow(argument, each if role == "e" else here, variables))
        return _ListOf(results[0]) if name == "map" else None

    def _fails_on_null(self, name: str, arguments: list[Node]) -> bool:
        stand_ins = [("const", "1"), *[("const", None)] * len(arguments)]
        plain = [
            each if each[0] == "const" else other
            for each, other in zip(arguments, stand_ins, strict=False)
        ]
        call = ("call", name, plain)
        return self._fails(call, None) and not all(self._fails(call, each) for each in _SAMPLES)

    def _operand(self, operator: str, source: _Source, other: Node) -> None:
        if operator in ("==", "!="):
            for constant in _constants(other):
                self._note("compared", source, constant)
        elif operator == "+" and _has_text(other):
            self._note("joined", source)
        elif operator in ("-", "*", "/", "%"):
            self._note("needed", source)

    def _piped(self, node: Node, here: _Source, variables: _Variables) -> _Source:
        """A `select` anywhere in a pipe speaks for all that follows it."""
        if node[0] == "pipe":
            return self._piped(node[2], self._piped(node[1], here, variables), variables)
        return self._follow(node, here, variables)

    def _test(self, condition: Node, here: _Source, variables: _Variables) -> None:
        known = len(self.uses)
        self._follow(condition, here, variables)
        read = {use.trail for use in self.uses[known:]}
        # As in `.a | select(. != null)`. All of working says nothing about one key.
        if isinstance(here, tuple) and not isinstance(here, _ListOf) and len(here) > 1:
            read.add(here)
        self._tested |= read

    def _step(self, source: _Source, key: str | None) -> _Source:
        if isinstance(source, _ListOf):
            return source.element if key is None else None
        if source is None or source == NULL:
            return source
        self._note("read", (*source, key))
        return (*source, key)

    def _note(self, kind: Kind, source: _Source, constant: Json = None) -> None:
        if source is None or isinstance(source, _ListOf) or (kind == "needed" and self._catches):
            return
        self.uses.append(Use(kind, source, self._tested, constant))

    @contextmanager
    def _scope(self, *, catches: bool = False) -> Iterator[None]:
        outer = self._tested, self._catches
        self._catches |= catches
        yield
        self._tested, self._catches = outer


def _is_trail(source: _Source) -> bool:
    return source is not None and not isinstance(source, _ListOf)


def _constants(node: Node) -> list[Json]:
    if node[0] == "comma":
        return [*_constants(node[1]), *_constants(node[2])]
    return [node[1]] if node[0] == "const" and node[1] is not None else []


def _has_text(node: Node) -> bool:
    if node[:2] == ("binop", "+"):
        return _has_text(node[2]) or _has_text(node[3])
    return node[0] == "const" and isinstance(node[1], str)
