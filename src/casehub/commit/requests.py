"""A command on its way to a commit, and the ways in which it can be turned back."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from msgspec import Struct

from casehub.case.model.commands import Command
from casehub.case.rules.draft import Draft
from casehub.definition import Definition
from casehub.errors import Conflict
from casehub.storage.database import CaseHeader
from casehub.storage.tables.log_rows import Recall
from casehub.values import Json

Answer: TypeAlias = Draft | Exception | None
"""The decision that is now on disk, why there is none, or None for a key that was used before."""


class Erased(Conflict):
    """The case is a tombstone, and takes no command."""

    @classmethod
    def case(cls, case_id: str) -> "Erased":
        return cls(f"Case {case_id} has been erased.")


class StartAgain(Exception):
    """Another case has just taken the key, or what the start has read may have been erased."""


class NewCase(Struct, frozen=True, gc=False):
    """What a start needs if its case does not exist yet."""

    definition: Definition
    header: CaseHeader
    recalls: Sequence[Recall] = ()
    certainly_new: bool = False
    epoch: int | None = None
    """Where the start carries data from elsewhere, the epoch in which that was read."""


class Request(Struct):
    command: Command
    answer: Callable[[Answer], None]
    """Called once, on the event loop. It must not raise."""
    key: tuple[str, Json] | None = None
    """The digest of the caller's key, and what it is used with."""
    new_case: NewCase | None = None
