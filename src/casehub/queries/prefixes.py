"""An id may be cut short, as long as it still names one thing."""

import re
from typing import TypeVar

from casehub.case.model.ids import ID_LENGTH
from casehub.errors import InvalidInput, NotFound
from casehub.values import show, storable

R = TypeVar("R")

_ID = re.compile(f"[0-9a-f]{{1,{ID_LENGTH}}}")


def check_id(id: object, what: str, *, prefixes: bool = True) -> str:
    """An id, or with `prefixes` the beginning of one. Any other text names nothing."""
    if not isinstance(id, str):
        raise InvalidInput(f"The id of a {what} is text, not {id!r:.80}.")
    if not _ID.fullmatch(id) or not (prefixes or len(id) == ID_LENGTH):
        raise NotFound(f"There is no {what} {show(storable(id))}.")
    return id


def the_one(matches: list[R], prefix: str, what: str) -> R:
    if not matches:
        raise NotFound(f'There is no {what} "{prefix}".')
    if len(matches) > 1:
        raise InvalidInput(f'"{prefix}" begins the id of more than one {what}. Give more of it.')
    return matches[0]
