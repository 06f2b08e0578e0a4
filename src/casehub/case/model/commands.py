"""The ways to change a case. Values in a command are already admitted, and belong to it."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from casehub.case.model.facts import CaseRevised, MemoryQueued
from casehub.case.model.panels import Panels
from casehub.case.model.records import Offer, Parent, WaitKind
from casehub.case.model.state import Item, Status
from casehub.definition import Definition
from casehub.expr import Path
from casehub.identity import Principal
from casehub.values import Json


class Command(Struct, frozen=True, gc=False):
    pass


class Start(Command, frozen=True):
    actor: str
    input: dict[str, Json]
    overlay: dict[str, Json] = {}
    pins: dict[str, str] = {}
    parent: Parent | None = None
    memory_status: str = "none"
    size: int = 0
    strict: bool = False
    """Its parent is strict, so its input may hold no result, whatever its own definition says."""
    cancelled: bool = False
    """The case ends as it starts, before any binding can fire."""


class Signal(Command, frozen=True):
    sender: Principal
    path: Path
    value: Json
    size: int = 0
    inside: tuple[str | int, ...] = ()
    """The way on from the list at `path` to where the value goes, if it goes into a list."""


class OnTask(Command, frozen=True):
    person: Principal
    item: int


class CompleteTask(OnTask, frozen=True):
    outcome: str | None
    data: dict[str, Json]
    size: int = 0
    closed: Item | None = None
    """The task as it was opened, if it has closed since. A seat like it may still be free."""


class ClaimTask(OnTask, frozen=True):
    closed: Item | None = None
    """As in `CompleteTask`."""


class AssignTask(OnTask, frozen=True):
    assignee: str


class ReleaseTask(OnTask, frozen=True):
    pass


class Comment(Command, frozen=True):
    actor: str
    text: str


class Suspend(Command, frozen=True):
    actor: str


class Resume(Command, frozen=True):
    actor: str


class Retry(Command, frozen=True):
    actor: str
    accepts: frozenset[str] | None = None
    """Faults about the old evidence of `once` work. Any other is a `Conflict`. None accepts all."""


class Cancel(Command, frozen=True):
    actor: str


class Migrate(Command, frozen=True):
    actor: str
    definition: Definition
    pins: dict[str, str]
    contexts: Mapping[int, Panels]
    """The context after each event at which evidence was read, by `seq`."""


class Revise(Command, frozen=True):
    revision: CaseRevised


class Hold(Command, frozen=True):
    actor: str
    reason: str | None
    """None releases the case."""


class Erase(Command, frozen=True):
    """Does nothing to a case under a hold, and only ends one that has work to undo."""


class Tick(Command, frozen=True):
    """Fire the timers that are due."""


class Remember(Command, frozen=True):
    memories: tuple[MemoryQueued, ...]


class Call(Command, frozen=True):
    """Work that is marked `once`, or has an `undo`, is about to begin."""

    item: int
    run: int


class Adopt(Command, frozen=True):
    """Move an item from an absent worker to one that is present."""

    item: int


class Succeed(Command, frozen=True):
    item: int
    run: int
    binding: str
    worker: str
    result: Json
    usage: Json = None


class Fail(Command, frozen=True):
    item: int
    run: int
    how: Literal["declined", "failed", "expired"]
    reason: str
    retry_in: timedelta | None = None
    """None when this worker has no attempts left."""


class Postpone(Command, frozen=True):
    """The worker asks to be called again later."""

    item: int
    run: int
    reason: str
    pause: timedelta


class InRun(Command, frozen=True):
    """From a worker that is running. `lease` tells this run from another process's."""

    item: int
    run: int
    lease: str


class ClaimRun(InRun, frozen=True):
    previous: str
    """The lease that the run saw when it began."""


class RecordStep(InRun, frozen=True):
    name: str
    occurrence: int
    result: Json
    repeated: bool = False
    """An earlier try may have been stored."""


class OpenWait(InRun, frozen=True):
    kind: WaitKind
    name: str
    occurrence: int
    until: timedelta | datetime | None = None
    offer: Offer | None = None


class CancelWait(InRun, frozen=True):
    kind: WaitKind
    name: str
    occurrence: int


class Unwind(InRun, frozen=True):
    waits: tuple[int, ...]
    """Those that the worker cannot go on without. With none, it runs again at once."""


class Receive(Command, frozen=True):
    """Hand a message to a wait. With no `sender` there is none, and an overdue wait times out."""

    item: int
    wait: int
    sender: str | None = None
    value: Json = None


class EndChild(Command, frozen=True):
    item: int
    child: str
    status: Status
    working: dict[str, Json]
    refusal: str | None = None
    """Why the child could not even start."""
