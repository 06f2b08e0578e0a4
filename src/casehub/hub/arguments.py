"""Checks on what callers hand to a hub."""

from collections.abc import Iterable
from enum import Enum
from typing import TypeVar

from casehub.definition import Definition
from casehub.errors import InvalidInput
from casehub.jobs.conversion import plain_model, plain_typed
from casehub.limits import Limits
from casehub.values import Convert, Json, admit, check_text, digest, show

_LARGEST = 2**62
_LONGEST_COMMENT = 10_000

T = TypeVar("T")


def admit_object(
    value: object, what: str, limits: Limits, convert: Convert | None = None
) -> tuple[dict[str, Json], int]:
    admitted, size = admit({} if value is None else value, what, limits, convert=convert)
    if type(admitted) is not dict:
        raise InvalidInput(f"{what} must be an object, not {show(admitted, 40)}.")
    return admitted, size


def conversion_for(definition: Definition) -> Convert | None:
    """With no schema to check it, a decimal's text could be taken for a number."""
    return plain_typed if definition.strict and definition.input else None


def admit_answer(
    outcome: object, data: object, limits: Limits
) -> tuple[str | None, dict[str, Json], int]:
    """A model of the answer, as a plan's task has one, may hold the outcome itself."""
    if plain_model(outcome) is not outcome:
        raise InvalidInput(f"A whole answer is given as data={type(outcome).__name__}(…).")
    written = plain_model(data)
    answer, size = admit_object(written, "The task's data", limits)
    chosen = outcome.value if isinstance(outcome, Enum) else outcome
    if written is not data and "outcome" in answer:
        own = answer.pop("outcome")
        if chosen not in (None, own):
            raise InvalidInput(f"The outcome is {chosen!r:.80}, but that of the data is {own!r}.")
        chosen = own
    return None if chosen is None else check_text(chosen, "An outcome"), answer, size


def command_key(key: str | None, *used_with: Json) -> tuple[str, Json] | None:
    return None if key is None else (digest(check_text(key, "A key")), used_with)


def comment_key(key: str | None, author: str, text: str) -> tuple[str, Json] | None:
    """Each author has their own: anyone may comment, and must not use up the key of a signal."""
    return None if key is None else (digest([author, check_text(key, "A key")]), text)


def check_count(count: object, what: str, least: int) -> int:
    if type(count) is not int or count < least:
        raise InvalidInput(f"{what} must be a whole number, {least} or more, not {count!r:.80}.")
    return min(count, _LARGEST)


def check_limit(limit: int | None) -> int:
    """None is no limit."""
    return _LARGEST if limit is None else check_count(limit, "A limit", 1)


def check_seq(after: int | str | None) -> int:
    """An event's `seq`, or its `cursor` within one case. None is the beginning."""
    if isinstance(after, str) and after.isdecimal() and len(after) < 20:
        after = int(after)
    return check_count(after or 0, "after", 0)


def check_comment(text: object) -> str:
    comment = check_text(text, "A comment")
    if comment.isspace():
        raise InvalidInput("A comment cannot be blank.")
    if len(comment) > _LONGEST_COMMENT:
        raise InvalidInput(
            f"The comment has {len(comment):,} characters, and may have {_LONGEST_COMMENT:,}."
        )
    return comment


def listed(values: Iterable[T], what: str) -> list[T]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InvalidInput(f"{what}= takes a list, as in {what}=[{values!r:.60}].")
    return list(values)
