"""Why a condition is false: the smallest parts of it that make it so."""

from collections.abc import Callable
from dataclasses import dataclass

from casehub.expr.paths import Path
from casehub.expr.syntax.parser import Syntax
from casehub.expr.syntax.tree import IDENTITY, NOT, Node, start_of_path
from casehub.values import Json


@dataclass(frozen=True, slots=True)
class Clause:
    """A part of a condition that does not hold, and the value at each path that it read.

    The values are the data's own, not copies.
    """

    text: str
    seen: dict[Path, Json]


@dataclass(frozen=True, slots=True)
class _Junction:
    needs_all: bool
    parts: "tuple[_Junction | str, _Junction | str]"


class Condition:
    """An expression as `and` and `or` over clauses. Each clause is the text of an expression."""

    def __init__(self, syntax: Syntax) -> None:
        self._text = syntax.text
        self._formula = self._split(syntax.tree, "", negated=False)

    def blame(self, holds: Callable[[str], bool | None]) -> list[str]:
        """The clauses that make it false. `holds` gives None for a clause that fails to run."""
        return list(dict.fromkeys(_blame(self._formula, holds)))

    def _split(self, node: Node, prefix: str, *, negated: bool) -> _Junction | str:
        match node:
            case ("and" | "or" as tag, left, right):
                one, other = (self._split(each, prefix, negated=negated) for each in (left, right))
                return _Junction((tag == "and") != negated, (one, other))
            case ("pipe", left, right) if right == NOT and (negated or _has_parts(left)):
                return self._split(left, prefix, negated=not negated)
            case ("pipe", left, right) if start_of_path(left) == IDENTITY and _has_parts(right):
                return self._split(right, f"{prefix}{self._text(left)} | ", negated=negated)
        text = self._text(node)
        if negated:
            text = f"{text} | not" if node[0] in ("field", "call") else f"({text}) | not"
        return prefix + text


def _has_parts(node: Node) -> bool:
    match node:
        case ("pipe", left, right) if right == NOT:
            return _has_parts(left)
        case ("pipe", left, right):
            return start_of_path(left) == IDENTITY and _has_parts(right)
    return node[0] in ("and", "or")


def _blame(formula: _Junction | str, holds: Callable[[str], bool | None]) -> list[str]:
    if isinstance(formula, str):
        return [] if holds(formula) else [formula]
    first, second = (_blame(part, holds) for part in formula.parts)
    if not formula.needs_all:
        broken = [text for text in first if holds(text) is None]
        return first + second if first and second else broken
    # `.a != null and (.a | keys) == []` never runs its second half on null.
    return first + [text for text in second if not first or holds(text) is not None]
