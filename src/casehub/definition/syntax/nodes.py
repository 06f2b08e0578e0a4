"""A YAML document as it was written: every value with its line and its text.

What a scalar means depends on its place (`1.10` is a number in data and text as a version), so
types are settled late, by YAML 1.2's core schema.
"""

import math
import re
from dataclasses import dataclass, field

from casehub.definition.report import Report
from casehub.values import Json, show

_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_DECIMAL = re.compile(r"[-+]?[0-9]+")
_OCTAL_OR_HEX = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_MOST_DIGITS = 4000
_MOST_HEX_DIGITS = 3000


@dataclass(slots=True, eq=False)
class Node:
    line: int
    text: str = ""
    """A scalar's text, or the source of a list or map that is written in brackets."""
    size: int = 2
    """Roughly its bytes as JSON, with aliases expanded."""
    depth: int = 0


@dataclass(slots=True, eq=False)
class ScalarNode(Node):
    quoted: bool = False
    comment: str = ""
    """The start of a comment that follows it on its line."""

    @property
    def is_null(self) -> bool:
        return not self.quoted and _CONSTANTS.get(self.text, False) is None

    def value(self) -> Json:
        """Raises ValueError for a number that JSON cannot hold."""
        text = self.text
        if self.quoted:
            return text
        if text in _CONSTANTS:
            return _CONSTANTS[text]
        if _DECIMAL.fullmatch(text):
            return self._integer(10, _MOST_DIGITS)
        if _OCTAL_OR_HEX.fullmatch(text):
            return self._integer(0, _MOST_HEX_DIGITS)
        if _FLOAT.fullmatch(text) and math.isfinite(float(text)):
            return float(text)
        if _FLOAT.fullmatch(text) or _NOT_FINITE.fullmatch(text):
            raise ValueError(f"{text:.40} is not a finite number. If it is text, quote it.")
        return text

    def _integer(self, radix: int, most_digits: int) -> int:
        if len(self.text.lstrip("+-")) > most_digits:
            raise ValueError(f"an integer may have {most_digits:,} digits at most.")
        return int(self.text, radix)


@dataclass(slots=True, eq=False)
class ListNode(Node):
    elements: list[Node] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class MapNode(Node):
    members: dict[str, Node] = field(default_factory=dict)
    key_lines: dict[str, int] = field(default_factory=dict)


def to_json(node: Node, what: str, report: Report) -> Json:
    """The node as data. A value that JSON cannot hold is reported."""
    if isinstance(node, MapNode):
        return {key: to_json(member, what, report) for key, member in node.members.items()}
    if isinstance(node, ListNode):
        return [to_json(element, what, report) for element in node.elements]
    assert isinstance(node, ScalarNode)
    try:
        return node.value()
    except ValueError as error:
        report.error(node.line, f"{what}: {error}")
        return None


def describe(node: Node) -> str:
    """What a message calls a value that it refuses."""
    if not isinstance(node, ScalarNode):
        return "a list" if isinstance(node, ListNode) else "a map"
    if node.quoted:
        return show(node.text)
    return "nothing" if node.is_null else f"{node.text:.60}"
