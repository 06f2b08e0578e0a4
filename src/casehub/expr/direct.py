"""The fast path: a node that always gives exactly one value becomes a plain function.

Nearly every guard and projection is such a node from top to bottom, and runs without a generator.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from purejq import ops
from purejq.builtins import apply_format

from casehub.expr.arithmetic import OPERATORS
from casehub.expr.natives import NATIVES
from casehub.expr.tree import IDENTITY, Node, children
from casehub.values import Json

Direct: TypeAlias = Callable[[Json, Any], Json]
"""From an input and a scope to the one value."""
_Call: TypeAlias = Callable[[str, list[Node]], Callable[[Json, Any], Iterator[Json]]]

_AS_THEIR_CHILDREN = frozenset(
    {
        "identity",
        "const",
        "var",
        "format",
        "field",
        "index",
        "pipe",
        "binop",
        "and",
        "or",
        "alt",
        "if",
    }
)


def direct(node: Node, call: _Call) -> Direct | None:
    """None if the node may give no value, or several. `call` compiles a call to a native."""
    return _compile(node, call) if _is_single(node) else None


def _is_single(node: Node) -> bool:
    match node:
        case ("call", name, arguments):
            native = NATIVES[name, len(arguments)]
            roles = zip(arguments, native.arguments, strict=True)
            return native.single and all(role != "v" or _is_single(each) for each, role in roles)
        case ("object", entries):
            return all(
                key[0] == "const" and isinstance(key[1], str) and _is_single(member)
                for key, member in entries
            )
    return node[0] in _AS_THEIR_CHILDREN and all(map(_is_single, children(node)))


def _compile(node: Node, call: _Call) -> Direct:
    match node:
        case ("identity",):
            return lambda value, scope: value
        case ("const", constant):
            return lambda value, scope: constant
        case ("var", name):
            return lambda value, scope: scope.lookup_var(name)
        case ("format", name):
            return lambda value, scope: apply_format(name, value)
        case ("field", _, _):
            return _keys(node, call)
        case ("call", "not", []):
            return lambda value, scope: value is None or value is False
        case ("call", name, arguments):
            run = call(name, arguments)
            return lambda value, scope: next(run(value, scope))
        case ("object", entries):
            members = [(key[1], _compile(member, call)) for key, member in entries]
            return lambda value, scope: {key: member(value, scope) for key, member in members}
        case ("if", branches, otherwise):
            cases = [(_compile(test, call), _compile(branch, call)) for test, branch in branches]
            return _choice(cases, _compile(otherwise, call))
        case ("binop", "==" | "!=" as operator, left, ("const", None | True | False as constant)):
            subject, wanted = _compile(left, call), operator == "=="
            return lambda value, scope: (subject(value, scope) is constant) is wanted
        case ("binop", operator, left, right):
            return _operation(OPERATORS[operator], _compile(left, call), _compile(right, call))
    tag, left, right = node
    return _pair(tag, _compile(left, call), _compile(right, call))


def _keys(node: Node, call: _Call) -> Direct:
    keys: list[str] = []
    while node[0] == "field":
        keys.insert(0, node[2])
        node = node[1]
    start = None if node == IDENTITY else _compile(node, call)

    def run(value: Json, scope: Any) -> Json:
        if start is not None:
            value = start(value, scope)
        for key in keys:
            if type(value) is dict:
                value = value.get(key)
            elif value is not None:
                value = ops.index_value(value, key)
        return value

    return run


def _choice(cases: list[tuple[Direct, Direct]], otherwise: Direct) -> Direct:
    def run(value: Json, scope: Any) -> Json:
        for test, branch in cases:
            if ops.truthy(test(value, scope)):
                return branch(value, scope)
        return otherwise(value, scope)

    return run


def _operation(apply: Callable[[Json, Json], Json], left: Direct, right: Direct) -> Direct:
    def run(value: Json, scope: Any) -> Json:
        # jq begins on the right, which decides whose error is seen.
        other = right(value, scope)
        return apply(left(value, scope), other)

    return run


def _pair(tag: str, left: Direct, right: Direct) -> Direct:
    truthy = ops.truthy
    match tag:
        case "index":
            return _operation(ops.index_value, left, right)
        case "pipe":
            return lambda value, scope: right(left(value, scope), scope)
        case "and":
            return lambda value, scope: truthy(left(value, scope)) and truthy(right(value, scope))
        case "or":
            return lambda value, scope: truthy(left(value, scope)) or truthy(right(value, scope))
    return lambda value, scope: one if truthy(one := left(value, scope)) else right(value, scope)
