"""purejq's syntax tree: tuples that begin with a tag, as in `("pipe", left, right)`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

Node: TypeAlias = tuple[Any, ...]

IDENTITY: Node = ("identity",)
NOT: Node = ("call", "not", [])

_LEAVES = frozenset({"identity", "const", "var", "break", "format", "emptyarray"})


def rebuild(node: Node, change: Callable[[Node], Node]) -> Node:
    """The same node over changed children. A pattern counts as a node."""
    if node[0] in _LEAVES:
        return node

    def part(old: Any) -> Any:
        if isinstance(old, list):
            return [part(element) for element in old]
        if isinstance(old, tuple):
            return change(old) if isinstance(old[0], str) else tuple(map(part, old))
        return old

    return tuple(map(part, node))


def children(node: Node) -> list[Node]:
    found: list[Node] = []

    def note(child: Node) -> Node:
        found.append(child)
        return child

    rebuild(node, note)
    return found


def descend(tree: Node) -> Iterator[tuple[Node, int]]:
    """Every node with its depth, without recursion."""
    pending = [(tree, 1)]
    while pending:
        node, depth = pending.pop()
        yield node, depth
        pending.extend((child, depth + 1) for child in children(node))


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
