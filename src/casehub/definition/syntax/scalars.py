"""The kinds of single value in a definition: text, names, numbers, choices and times."""

from datetime import timedelta

from casehub.definition.duration import parse_duration
from casehub.definition.report import listing
from casehub.definition.schedule import parse_cron, parse_zone
from casehub.definition.syntax.nodes import ScalarNode
from casehub.definition.syntax.shapes import Scalar
from casehub.errors import InvalidInput
from casehub.values import check_name, show

# Counts reach SQL as 32-bit integers.
_LARGEST_COUNT = 2**31 - 1


def choice(*words: str) -> Scalar:
    by_case = {word.casefold(): word for word in words}
    return Scalar(
        listing(words), {"enum": [*words]}, lambda node: by_case.get(node.text.casefold())
    )


def count(least: int) -> Scalar:
    def convert(node: ScalarNode) -> int | None:
        value = _number(node)
        if value is None or value != int(value) or value < least:
            return None
        if value > _LARGEST_COUNT:
            raise ValueError(f"the largest number allowed is {_LARGEST_COUNT:,}.")
        return int(value)

    schema = {"type": "integer", "minimum": least, "maximum": _LARGEST_COUNT}
    return Scalar(f"a whole number, {least} or more", schema, convert)


def number(most: float) -> Scalar:
    def convert(node: ScalarNode) -> float | None:
        value = _number(node)
        return float(value) if value is not None and 0 <= value <= most else None

    schema = {"type": "number", "minimum": 0, "maximum": most}
    return Scalar(f"a number from 0 to {most:,}", schema, convert)


def _number(node: ScalarNode) -> float | None:
    value = _unquoted(node)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _flag(node: ScalarNode) -> bool | None:
    value = _unquoted(node)
    return value if isinstance(value, bool) else None


def _unquoted(node: ScalarNode) -> object:
    """Templates and generators quote everything, and `"3"` can only mean 3 here."""
    return ScalarNode(node.line, node.text).value()


def _name(node: ScalarNode) -> str | None:
    try:
        return check_name(node.text, "a name") if node.text.strip() else None
    except InvalidInput:
        return None


def _reference_part(node: ScalarNode) -> str | None:
    if "/" in node.text or "@" in node.text:
        raise ValueError(
            f'{show(node.text)} may not hold "/" or "@", which set apart namespace/name@version.'
        )
    return _name(node)


def _candidate(node: ScalarNode) -> str | None:
    if node.text.startswith("."):
        raise ValueError(f"{show(node.text)} looks like an expression, but only names go here.")
    return _name(node)


def _title(node: ScalarNode) -> str:
    if node.comment.startswith("#{"):
        raise ValueError('YAML reads " #{" as the start of a comment. Put the text in quotes.')
    return node.text


def _interval(node: ScalarNode) -> timedelta:
    every = parse_duration(node.text)
    if not every:
        raise ValueError("an interval must be longer than zero, as in PT30S.")
    return every


_TEXT = {"type": ["string", "number"]}
_NAME = {**_TEXT, "minLength": 1, "maxLength": 512}
_A_NAME = "a name of 1 to 512 printable characters"
_DURATION = {"type": "string", "pattern": "^[Pp]", "examples": ["PT30M", "P3D"]}
_A_DURATION = "an ISO 8601 duration, such as PT30M or P3D"

TEXT = Scalar("text", _TEXT, lambda node: node.text)
TITLE = Scalar("text", _TEXT, _title)
NAME = Scalar(_A_NAME, _NAME, _name)
REFERENCE_PART = Scalar(_A_NAME, {**_NAME, "pattern": "^[^/@]*$"}, _reference_part)
CANDIDATE = Scalar(_A_NAME, _NAME, _candidate)
FLAG = Scalar("true or false", {"type": "boolean"}, _flag)
SHARE = number(1)
DURATION = Scalar(_A_DURATION, _DURATION, lambda node: parse_duration(node.text))
INTERVAL = Scalar(_A_DURATION, _DURATION, _interval)
CRON = Scalar("a cron line", {"type": "string"}, lambda node: parse_cron(node.text))
ZONE = Scalar("a time zone", {"type": "string"}, lambda node: parse_zone(node.text))
