"""Tree to function.

purejq's compiler does most nodes. It is given one node at a time, with the children wrapped so
that they come back here. That lets us take over where it differs from jq, and keeps us off its
table of defined functions, which it fills lazily and through a global.

Every loop runs through here, so this is also where steps are spent: whenever a node is run for a
value. Builtins add what the size of their data costs. A simple guard never comes here.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeAlias

from purejq import JqError, compiler, ops
from purejq.compiler import ArgClosure

from casehub.budget.meter import breadth, spend
from casehub.expr.builtins import containers
from casehub.expr.builtins.arithmetic import OPERATORS
from casehub.expr.builtins.edits import Edit, without_paths
from casehub.expr.builtins.natives import NATIVES
from casehub.expr.evaluation.direct import Direct, Stream, direct, is_single
from casehub.expr.syntax.tree import Node, children, rebuild
from casehub.values import Json

_Paths: TypeAlias = Callable[[Json, list[Json], Any], Iterator[tuple[list[Json], Json]]]

# Where jq raises an error of its own, purejq at times lets one of Python's through.
_FAILURES = (JqError, ArithmeticError, ValueError, TypeError, LookupError, AttributeError)
_EMPTY: Node = ("call", "empty", [])
_NULL: Node = ("const", None)
_OURS = "casehub"
_STEPS_A_STREAM = 5
_STEPS_OF = {"identity": 0, "const": 0, "var": 2, "object": 2, "index": 4, "binop": 4}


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
    if is_single(node):
        one, steps = direct(node, _general), 1 + _steps(node)

        def once(value: Json, scope: Any) -> Iterator[Json]:
            spend(steps)
            return iter((one(value, scope),))

        return once
    values = _general(node)

    def run(value: Json, scope: Any) -> Iterator[Json]:
        spend(_STEPS_A_STREAM)
        return values(value, scope)

    return run


def _steps(node: Node) -> int:
    """For running once a node that `is_single`, without the streams in it, which pay themselves."""
    if node[0] in ("collect", "call", "slice", "neg", "as"):
        return _STEPS_A_STREAM + sum(_steps(each) for each in children(node) if is_single(each))
    return _STEPS_OF.get(node[0], 1) + sum(map(_steps, children(node)))


def _general(node: Node) -> Stream:
    match node:
        case ("scope",):
            return lambda value, scope: iter((scope,))
        case ("call", name, arguments):
            return _call(name, arguments)
        case ("pipe", left, right) if is_single(right):
            return _each(_stream(left), direct(right, _general), 1 + _steps(right))
        case ("iterate", base) if is_single(base):
            one = direct(base, _general)
            return lambda value, scope: containers.members(one(value, scope))
        case ("iterate", base):
            return _general(("pipe", base, ("iterate", ("identity",))))
        case ("str", name, parts):
            return _text(("format", name or "text"), parts)
        case ("assign", "=", place, given):
            return _assignment(_paths(place), _stream(given))
        case ("assign", "|=", place, change):
            return _update(_paths(place), _stream(change))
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


def _each(inputs: Stream, one: Direct, steps: int) -> Stream:
    def run(value: Json, scope: Any) -> Iterator[Json]:
        for each in inputs(value, scope):
            spend(steps)
            yield one(each, scope)

    return run


def _text(format: Node, parts: list[str | Node]) -> Stream:
    pieces = [each if type(each) is str else (_OURS, ("pipe", each, format)) for each in parts]
    texts = compiler.compile_v(("str", None, pieces))

    def run(value: Json, scope: Any) -> Iterator[Json]:
        for text in texts(value, scope):
            spend(len(parts) * (4 + breadth(text) // 2))
            yield text

    return run


def _assignment(places: _Paths, given: Stream) -> Stream:
    def run(value: Json, scope: Any) -> Iterator[Json]:
        for member in given(value, scope):
            edit = Edit(value)
            for path, _ in places(value, [], scope):
                edit.set(path, member)
            yield edit.value

    return run


def _update(places: _Paths, change: Stream) -> Stream:
    """A place for which `change` gives nothing is deleted, once the others have been changed."""

    def run(value: Json, scope: Any) -> Iterator[Json]:
        edit, emptied = Edit(value), []
        for path, _ in places(value, [], scope):
            if changed := list(islice(change(edit.get(path), scope), 1)):
                edit.set(path, changed[0])
            else:
                emptied.append(path)
        yield without_paths(edit.value, emptied) if emptied else edit.value

    return run


def _paths(node: Node) -> _Paths:
    places = _unpaid_paths(node)
    may_copy = node[0] == "slice" or node[:2] == ("call", "getpath")

    def run(value: Json, path: list[Json], scope: Any) -> Iterator[tuple[list[Json], Json]]:
        spend(_STEPS_A_STREAM)
        for found in places(value, path, scope):
            spend(2 + breadth(found[0]) + (breadth(found[1]) if may_copy else 0))
            yield found

    return run


def _unpaid_paths(node: Node) -> _Paths:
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
                spend(4)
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
            spend(40 + len(str(error)) // 8)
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
                spend(_STEPS_A_STREAM)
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
