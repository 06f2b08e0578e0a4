"""purejq's syntax tree: tuples that begin with a tag, as in `("pipe", left, right)`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

Node: TypeAlias = tuple[Any, ...]

IDENTITY: Node = ("identity",)
NOT: Node = ("call", "not", [])

_LEAVES = frozenset({"identity", "const", "var", "break", "format", "emptyarray"})


def rebuild(node: Node, change: Callable[[Node], Node]) -> Node:
    """The same node over changed children. A pattern counts as a node."""
    return node if node[0] in _LEAVES else tuple(_changed(node, change))


def _changed(parts: Sequence[Any], change: Callable[[Node], Node]) -> list[Any]:
    changed = list(parts)
    for index, part in enumerate(parts):
        if type(part) is list:
            changed[index] = _changed(part, change)
        elif type(part) is tuple:
            changed[index] = change(part) if type(part[0]) is str else tuple(_changed(part, change))
    return changed


def children(node: Node) -> list[Node]:
    return [] if node[0] in _LEAVES else _nodes_in(node)


def _nodes_in(parts: Sequence[Any]) -> list[Node]:
    nodes = []
    for part in parts:
        if type(part) is tuple and type(part[0]) is str:
            nodes.append(part)
        elif type(part) in (tuple, list):
            nodes += _nodes_in(part)
    return nodes


def levels(tree: Node) -> Iterator[list[Node]]:
    """The nodes at each depth, without recursion."""
    level = [tree]
    while level:
        yield level
        level = [child for node in level for child in children(node)]


def balanced(head: Node, operands: Sequence[Node]) -> Node:
    """Join operands by an associative operator, so that a long list is no deep tree."""
    if len(operands) == 1:
        return operands[0]
    middle = len(operands) // 2
    return (*head, balanced(head, operands[:middle]), balanced(head, operands[middle:]))


def bind(name: str, value: Node, body: Node) -> Node:
    """`value as $name | body`. Our own names hold a space, so no author can write one."""
    return ("as", value, [("pvar", name)], body)


def pattern_variables(patterns: Sequence[Node]) -> set[str]:
    names: set[str] = set()
    for pattern in patterns:
        match pattern:
            case ("pvar", name):
                names.add(name)
            case ("parray", elements):
                names |= pattern_variables(elements)
            case ("pobject", entries):
                names |= pattern_variables([inner for _, inner, _ in entries])
                names |= {name for _, _, name in entries if name is not None}
    return names


def start_of_path(node: Node) -> Node:
    """What a chain of keys hangs on: `.` for `.a.b`, and `$x` for `$x.a`."""
    while node[0] == "field":
        node = node[1]
    return node
