"""How far a worker has come within one plan item: what it has recorded, and what it waits for."""

from typing import Literal, TypeAlias

from casehub.case.model.instants import Instant
from casehub.case.model.records import Offer, Record
from casehub.values import Json

CallKind: TypeAlias = Literal["step", "receive", "ask", "sleep"]
CallKey: TypeAlias = tuple[CallKind, str, int]
"""A call's kind, its name, and how often these have occurred before in the run."""


class Recorded(Record, frozen=True):
    """What a call gave, and gives again each time that the worker runs."""

    key: CallKey
    value: Json = None
    timed_out: bool = False


class OpenWait(Record, frozen=True):
    id: int
    key: CallKey
    due: Instant | None = None
    overdue: bool = False
    offer: Offer | None = None

    @property
    def kind(self) -> str:
        return self.key[0]


class Progress(Record, frozen=True):
    worker: str
    """It is this worker's. Another starts with none."""
    lease: str
    records: tuple[Recorded, ...] = ()
    waits: tuple[OpenWait, ...] = ()
    cancelled: tuple[CallKey, ...] = ()
    """Waits that a later run is expected to cancel too, and so does not open."""

    def wait(self, id: int) -> OpenWait | None:
        return next((wait for wait in self.waits if wait.id == id), None)
