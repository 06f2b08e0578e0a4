"""What comes of reading a person's text."""

from collections.abc import Iterable
from typing import NamedTuple

from casehub.forms.fields import Option
from casehub.values import Json


class Reading(NamedTuple):
    value: Json
    words: str = ""
    """To read it back by."""


class Unreadable(Exception):
    """With `meanings`, the text could be any of them, and its author has to say which."""

    def __init__(self, problem: str, meanings: Iterable[Option] = ()) -> None:
        super().__init__(problem)
        self.meanings = list(meanings)
