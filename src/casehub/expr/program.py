"""Tree to function.

purejq's compiler does most nodes. It is given one node at a time, with the children wrapped so
that they come back here. That lets us take over where it differs from jq, and keeps us off its
table of defined functions, which it fills lazily and through a global.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from purejq import JqError, compiler, ops
from purejq.compiler import ArgClosure

from casehub.expr.arithmetic import OPERATORS
from casehub.expr.direct import Direct, direct
from casehub.expr.natives import NATIVES
from casehub.expr.tree import IDENTITY, Node, bind, rebuild
from casehub.values import Json

Stream: TypeAlias = Callable[[Json, Any], Iterator[Json]]
"""From an input and a scope to the values that jq gives."""
_Paths: TypeAlias = Callable[[Json, list[Json], Any], Iterator[tuple[list[Json], Json]]]

FAILURES = (JqError, ArithmeticError, ValueError, TypeError, LookupError, AttributeError, OSError)
"""Where jq raises an error of its own, purejq at times lets one of Python's through."""

_OURS = "casehub"


def single(node: Node) -> Direct | None:
    """A plain function, if the node always gives exactly one value."""
    return direct(node, _call)


def stream(node: Node) -> Stream:
    if (one := single(node)) is not None:
        return lambda value, scope: iter((one(value, scope),))
    match node:
        case ("call", name, arguments):
            return _call(name, arguments)
        case ("binop", operator, left, right):
            return _operation(OPERATORS[operator], stream(left), stream(right))
        case ("alt", left, right):
            return _alternative(stream(left), stream(right), ops.truthy)
        case ("try", body, handler):
            return _attempt(stream(body), stream(handler or ("call", "empty", [])))
    compiled: Stream = compiler.compile_v(_for_purejq(node))
    return compiled


def _paths(node: Node) -> _Paths:
    match node:
        case ("call", name, arguments) if run := NATIVES[name, len(arguments)].paths:
            streams = [stream(argument) for argument in arguments]
            return lambda value, path, scope: run(
                value, path, scope, *[ArgClosure(each, None, scope) for each in streams]
            )
        case ("alt", left, right):
            return _alternative(_paths(left), _paths(right), lambda found: ops.truthy(found[1]))
    if node[0] == "call" or node[0] not in compiler._P:
        return _no_path(stream(node))
    compiled: _Paths = compiler.compile_p(_for_purejq(node))
    return compiled


compiler._V[_OURS] = lambda wrapped: stream(wrapped[1])
compiler._P[_OURS] = lambda wrapped: _paths(wrapped[1])


def _for_purejq(node: Node) -> Node:
    match node:
        # jq runs through the keys in the outer loop, and purejq in the inner.
        case ("index", base, key) if base != IDENTITY and key[0] not in ("const", "var"):
            node = bind(" key", key, ("index", base, ("var", " key")))

    def wrap(child: Node) -> Node:
        if child[0] in ("const", "pvar", "parray", "pobject"):
            return rebuild(child, wrap)
        return (_OURS, child)

    return rebuild(node, wrap)


def _call(name: str, arguments: list[Node]) -> Stream:
    native = NATIVES[name, len(arguments)]
    run = native.values
    if not arguments:
        return run
    compiled = [
        (None, _paths(argument)) if role == "p" else (stream(argument), None)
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


def _attempt(body: Stream, handler: Stream) -> Stream:
    def run(value: Json, scope: Any) -> Iterator[Json]:
        try:
            yield from body(value, scope)
        except FAILURES as error:
            yield from handler(error.value if isinstance(error, JqError) else str(error), scope)

    return run


def _no_path(values: Stream) -> _Paths:
    def run(value: Json, _path: list[Json], scope: Any) -> Iterator[tuple[list[Json], Json]]:
        for output in values(value, scope):
            raise JqError(f"Invalid path expression with result {ops.describe(output)}")
        yield from ()

    return run
