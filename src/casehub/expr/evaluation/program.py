"""Tree to function.

purejq's compiler does most nodes. It is given one node at a time, with the children wrapped so
that they come back here. That lets us take over where it differs from jq, and keeps us off its
table of defined functions, which it fills lazily and through a global.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeAlias

from purejq import JqError, compiler, ops
from purejq.compiler import ArgClosure

from casehub.expr.builtins import containers
from casehub.expr.builtins.arithmetic import OPERATORS
from casehub.expr.builtins.natives import NATIVES
from casehub.expr.evaluation.direct import Direct, Stream, direct, is_single
from casehub.expr.syntax.tree import Node, rebuild
from casehub.values import Json

_Paths: TypeAlias = Callable[[Json, list[Json], Any], Iterator[tuple[list[Json], Json]]]

# Where jq raises an error of its own, purejq at times lets one of Python's through.
_FAILURES = (JqError, ArithmeticError, ValueError, TypeError, LookupError, AttributeError)
_EMPTY: Node = ("call", "empty", [])
_NULL: Node = ("const", None)
_OURS = "casehub"


def program(tree: Node) -> Direct:
    """A function that gives the tree's one value, or None if it has none."""
    if is_single(tree):
        return direct(tree, _general)
    values = _general(tree)

    def run(value: Json, scope: Any) -> Json:
        first = list(islice(values(value, scope), 2))
        if len(first) > 1:
            raise JqError("it gave several values; put it in [ ] to make a list of them")
        return first[0] if first else None

    return run


def _stream(node: Node) -> Stream:
    if not is_single(node):
        return _general(node)
    one = direct(node, _general)
    return lambda value, scope: iter((one(value, scope),))


def _general(node: Node) -> Stream:
    match node:
        case ("scope",):
            return lambda value, scope: iter((scope,))
        case ("call", name, arguments):
            return _call(name, arguments)
        case ("pipe", left, right) if is_single(right):
            inputs, one = _stream(left), direct(right, _general)
            return lambda value, scope: (one(each, scope) for each in inputs(value, scope))
        case ("iterate", base) if is_single(base):
            one = direct(base, _general)
            return lambda value, scope: ops.iterate_value(one(value, scope))
        case ("binop", operator, left, right):
            return _operation(OPERATORS[operator], _stream(left), _stream(right))
        case ("index", base, key):
            return _operation(containers.index, _stream(base), _stream(key))
        case ("slice", base, start, end):
            return _slice(_stream(base), _stream(start or _NULL), _stream(end or _NULL))
        case ("object", [_, *_] as entries):
            return _object(entries)
        case ("alt", left, right):
            return _alternative(_stream(left), _stream(right), ops.truthy)
        case ("try", body, handler):
            return _attempt(_stream(body), _stream(handler or _EMPTY))
        case ("reduce" | "foreach", *_):
            return _fold(*node)
    compiled: Stream = compiler.compile_v(rebuild(node, _wrapped))
    return compiled


def _paths(node: Node) -> _Paths:
    match node:
        case ("call", name, arguments) if run := NATIVES[name, len(arguments)].paths:
            streams = [_stream(argument) for argument in arguments]
            return lambda value, path, scope: run(
                value, path, scope, *[ArgClosure(each, None, scope) for each in streams]
            )
        case ("alt", left, right):
            return _alternative(_paths(left), _paths(right), lambda found: ops.truthy(found[1]))
        case ("try", body, handler):
            return _attempt(_paths(body), _no_path(_stream(handler or _EMPTY)))
    if node[0] == "call" or node[0] not in compiler._P:
        return _no_path(_stream(node))
    compiled: _Paths = compiler.compile_p(rebuild(node, _wrapped))
    return compiled


def _wrapped(child: Node) -> Node:
    if child[0] in ("const", "pvar", "parray", "pobject"):
        return rebuild(child, _wrapped)
    return (_OURS, child)


# One more kind of node changes nothing for others who use purejq in this process.
compiler._V[_OURS] = lambda wrapped: _stream(wrapped[1])
compiler._P[_OURS] = lambda wrapped: _paths(wrapped[1])


def _call(name: str, arguments: list[Node]) -> Stream:
    native = NATIVES[name, len(arguments)]
    run = native.values
    if not arguments:
        return run
    compiled = [
        (None, _paths(argument)) if role == "p" else (_stream(argument), None)
        for argument, role in zip(arguments, native.arguments, strict=True)
    ]
    return lambda value, scope: run(
        value, scope, *[ArgClosure(values, paths, scope) for values, paths in compiled]
    )


def _operation(apply: Callable[[Json, Json], Json], left: Stream, right: Stream) -> Stream:
    def run(value: Json, scope: Any) -> Iterator[Json]:
        for other in right(value, scope):
            for one in left(value, scope):
                yield apply(one, other)

    return run


def _alternative(
    left: Callable[..., Iterator[Any]],
    right: Callable[..., Iterator[Any]],
    counts: Callable[[Any], bool],
) -> Callable[..., Iterator[Any]]:
    """Unlike purejq's `//`, jq's lets an error on its left through."""

    def run(*arguments: Any) -> Iterator[Any]:
        found = False
        for output in filter(counts, left(*arguments)):
            found = True
            yield output
        if not found:
            yield from right(*arguments)

    return run


def _attempt(
    body: Callable[..., Iterator[Any]], handler: Callable[..., Iterator[Any]]
) -> Callable[..., Iterator[Any]]:
    def run(value: Json, *others: Any) -> Iterator[Any]:
        try:
            yield from body(value, *others)
        except _FAILURES as error:
            yield from handler(error.value if isinstance(error, JqError) else str(error), *others)

    return run


def _slice(bases: Stream, starts: Stream, ends: Stream) -> Stream:
    return lambda value, scope: (
        containers.part(base, start, end)
        for start in starts(value, scope)
        for end in ends(value, scope)
        for base in bases(value, scope)
    )


def _object(entries: list[tuple[Node, Node]]) -> Stream:
    if middle := len(entries) // 2:
        early, late = _object(entries[:middle]), _object(entries[middle:])
        return lambda value, scope: (
            one | other for one in early(value, scope) for other in late(value, scope)
        )
    keys, members = map(_stream, entries[0])

    def run(value: Json, scope: Any) -> Iterator[Json]:
        for key in keys(value, scope):
            for member in members(value, scope):
                yield {containers.as_key(key): member}

    return run


def _fold(
    tag: str,
    source: Node,
    patterns: list[Node],
    start: Node,
    update: Node,
    extract: Node | None = None,
) -> Stream:
    """`reduce` and `foreach`. In jq an update that gives nothing leaves the state null."""
    scopes = _general(("as", source, patterns, ("scope",)))
    starts, updates = _stream(start), _stream(update)
    extracts = _stream(_EMPTY if tag == "reduce" else extract or ("identity",))

    def run(value: Json, scope: Any) -> Iterator[Json]:
        for state in starts(value, scope):
            for inner in scopes(value, scope):
                previous, state = state, None
                for state in updates(previous, inner):
                    yield from extracts(state, inner)
            if tag == "reduce":
                yield state

    return run


def _no_path(values: Stream) -> _Paths:
    def run(value: Json, _path: list[Json], scope: Any) -> Iterator[tuple[list[Json], Json]]:
        for output in values(value, scope):
            raise JqError(f"Invalid path expression with result {ops.describe(output)}")
        yield from ()

    return run
