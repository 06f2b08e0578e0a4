"""The fast path: a node that always gives exactly one value becomes a plain function.

Nearly every guard and projection is such a node from top to bottom, and runs without a generator.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from purejq import ops
from purejq.compiler import Env

from casehub.expr.builtins import containers
from casehub.expr.builtins.arithmetic import OPERATORS
from casehub.expr.builtins.natives import NATIVES
from casehub.expr.syntax.tree import IDENTITY, Node, children
from casehub.values import Json

Direct: TypeAlias = Callable[[Json, Any], Json]
"""From an input and a scope to the one value."""
Stream: TypeAlias = Callable[[Json, Any], Iterator[Json]]
"""From an input and a scope to all the values that jq gives."""
_General: TypeAlias = Callable[[Node], Stream]

_SINGLE_IF_CHILDREN_ARE = frozenset(
    {"identity", "const", "var", "format", "field", "index", "slice", "pipe", "binop", "neg"}
    | {"and", "or", "alt", "if", "object", "emptyarray"}
)


def is_single(node: Node) -> bool:
    match node:
        case ("collect", _):
            return True
        case ("as", source, [("pvar", _)], body):
            return is_single(source) and is_single(body)
        case ("call", name, arguments):
            native = NATIVES[name, len(arguments)]
            roles = zip(arguments, native.arguments, strict=True)
            return native.single and all(role != "v" or is_single(each) for each, role in roles)
    return node[0] in _SINGLE_IF_CHILDREN_ARE and all(map(is_single, children(node)))


def direct(node: Node, general: _General) -> Direct:
    """Compile a node that `is_single`. `general` compiles the kinds that have no shortcut."""
    match node:
        case ("identity",):
            return lambda value, scope: value
        case ("const", constant):
            return lambda value, scope: constant
        case ("var", name):
            return lambda value, scope: scope.lookup_var(name)
        case ("format", name):
            return lambda value, scope: containers.formatted(name, value)
        case ("field", _, _):
            return _keys(node, general)
        case ("call", "not", []):
            return lambda value, scope: value is None or value is False
        case ("call", name, arguments) if function := NATIVES[name, len(arguments)].function:
            given = [direct(argument, general) for argument in arguments]
            return lambda value, scope: function(value, *[each(value, scope) for each in given])
        case ("object", entries) if all(_is_text(key) for key, _ in entries):
            return _object([(key[1], member) for key, member in entries], general)
        case ("object", entries):
            pairs = [(direct(key, general), direct(member, general)) for key, member in entries]
            return lambda value, scope: {
                containers.as_key(key(value, scope)): member(value, scope) for key, member in pairs
            }
        case ("if", branches, otherwise):
            cases = [(direct(test, general), direct(then, general)) for test, then in branches]
            return _choice(cases, direct(otherwise, general))
        case ("as", source, [("pvar", name)], body):
            bound, inner = direct(source, general), direct(body, general)
            return lambda value, scope: inner(value, Env(scope, {name: bound(value, scope)}))
        case ("binop", "==" | "!=" as operator, left, ("const", None | True | False as constant)):
            return _is(left, constant, operator == "==", general)
        case ("binop", operator, left, right):
            return _operation(OPERATORS[operator], direct(left, general), direct(right, general))
        case ("and" | "or" as tag, _, _):
            return _chain([direct(each, general) for each in _operands(tag, node)], tag == "or")
        case ("index" | "pipe" | "alt" as tag, left, right):
            return _pair(tag, direct(left, general), direct(right, general))
    run = general(node)
    return lambda value, scope: next(run(value, scope))


def _is_text(node: Node) -> bool:
    return node[0] == "const" and isinstance(node[1], str)


def _keys(node: Node, general: _General) -> Direct:
    keys: list[str] = []
    while node[0] == "field":
        keys.insert(0, node[2])
        node = node[1]
    start = None if node == IDENTITY else direct(node, general)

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


def _object(entries: list[tuple[str, Node]], general: _General) -> Direct:
    members = [(key, direct(member, general)) for key, member in entries]

    def run(value: Json, scope: Any) -> Json:
        made = {}
        for key, member in members:
            made[key] = member(value, scope)
        return made

    return run


def _is(node: Node, constant: bool | None, wanted: bool, general: _General) -> Direct:
    subject = direct(node, general)
    if node[:2] != ("field", IDENTITY):
        return lambda value, scope: (subject(value, scope) is constant) is wanted
    key = node[2]  # `.key == null` is most of most guards.

    def run(value: Json, scope: Any) -> Json:
        found = value.get(key) if type(value) is dict else subject(value, scope)
        return (found is constant) is wanted

    return run


def _operands(tag: str, node: Node) -> list[Node]:
    return [*_operands(tag, node[1]), *_operands(tag, node[2])] if node[0] == tag else [node]


def _chain(operands: list[Direct], decisive: bool) -> Direct:
    """`a or b or c` stops at the first that is true, and `a and b and c` at the first false."""

    def run(value: Json, scope: Any) -> Json:
        for operand in operands:
            found = operand(value, scope)
            if (found is not None and found is not False) is decisive:
                return decisive
        return not decisive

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
            return _operation(containers.index, left, right)
        case "pipe":
            return lambda value, scope: right(left(value, scope), scope)
    return lambda value, scope: one if truthy(one := left(value, scope)) else right(value, scope)
