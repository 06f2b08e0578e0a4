"""A text that fits a pattern, to show a person in place of the pattern."""

from re import _parser  # type: ignore[attr-defined]
from typing import Any

_LONGEST = 60
_OF_CATEGORY = {"CATEGORY_DIGIT": "0", "CATEGORY_SPACE": " "}
_USUAL_REPEATS = 3


def sample_of(pattern: str) -> str:
    """It is a guess, which looks past lookarounds and references. The caller checks it."""
    return _sample(_parser.parse(pattern))


def _sample(items: Any) -> str:
    return "".join(_piece(str(operation), argument) for operation, argument in items)[:_LONGEST]


def _piece(operation: str, argument: Any) -> str:
    match operation:
        case "LITERAL":
            return chr(argument)
        case "RANGE":
            return chr(argument[0])
        case "CATEGORY":
            return _OF_CATEGORY.get(str(argument), "a")
        case "ANY" | "NOT_LITERAL" | "NEGATE":
            return "a"
        case "IN":
            return _sample(argument[:1])
        case "SUBPATTERN":
            return _sample(argument[-1])
        case "BRANCH":
            return _sample(argument[1][0])
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, items = argument
            return _sample(items) * min(max(int(least), min(most, _USUAL_REPEATS)), _LONGEST)
        case _:
            return ""
