"""The values that facts, commands and the state share.

They are stored inside facts, so add a field with a default; never rename or remove one.
"""

from typing import Literal, TypeAlias

from msgspec import Struct

from casehub.case.model.instants import Instant
from casehub.expr import Path
from casehub.values import Json

Via: TypeAlias = Literal["worker", "task", "subcase", "signal"]
WaitKind: TypeAlias = Literal["receive", "ask", "sleep"]


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """Immutable data that is stored without its default values."""


class Parent(Record, frozen=True):
    case_id: str
    item: int
    waits: bool
    lineage: tuple[str, ...]
    """The names of the ancestors' definitions."""


class Route(Record, frozen=True):
    capability: str
    worker: str = ""
    """Empty while nobody offers the capability."""
    scores: Json = None
    """What trust routing knew when it chose."""


class Offer(Record, frozen=True):
    """A task or a gate, as it was put to people. Its input is derived under `definition`."""

    definition: str
    title: str
    input_digest: str
    gate: bool = False
    outcomes: tuple[str, ...] = ()
    form: Json = None
    groups: tuple[str, ...] = ()
    users: tuple[str, ...] = ()
    escalate_to: tuple[str, ...] = ()
    due: Instant | None = None
    scope: str | None = None
    types: tuple[str, ...] = ()
    priority: float = 0
    asker: int = 0
    """The plan item whose worker asks. Such a question brings the next two with it."""
    shows: Json = None
    excluded: tuple[str, ...] = ()


class Claim(Record, frozen=True):
    """The part of a signal that counts as a binding's result."""

    binding: str
    key: str
    path: Path


class Signature(Record, frozen=True):
    """A write that says who gave a signalled answer."""

    binding: str
    key: str
    person: str
    """The sender, unless an admin named someone else."""
    path: Path
    value: Json
