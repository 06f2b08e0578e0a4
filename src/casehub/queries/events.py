"""Events, as observers, subscribers and readers of a log see them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from casehub.case.model.state import Status
from casehub.values import copy

_DERIVE = "_derive_input"


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that happened to a case. Types with no class of their own are plain events."""

    type: str
    case_id: str
    tenant: str
    seq: int
    """From 1, in its case, with no gaps."""
    at: datetime
    binding: str | None
    changed_panels: tuple[str, ...]
    data: dict[str, Any] = field(repr=False)
    """What was logged, which depends on the type. Empty once the case has been erased."""
    cursor: str = field(default="", repr=False, compare=False)
    """Pass it as `after` to go on from here: in its tenant's stream if it came from that, and
    otherwise in its case."""


@dataclass(frozen=True, kw_only=True)
class PlanItemEvent(Event):
    binding: str
    capability: str | None
    """None for a task or a sub-case."""
    actor: str
    """The worker, the person, or the sub-case's id."""
    via: str
    """`worker`, `task`, `subcase` or `signal`."""
    input: Any = field(repr=False)
    """It is not logged, but derived from the log when it is first asked for."""

    if not TYPE_CHECKING:  # A type checker would take any misspelt name for an attribute.

        def __getattr__(self, name):
            derive = vars(self).get(_DERIVE)
            if name != "input" or derive is None:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            return vars(self).setdefault(name, derive())

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != _DERIVE}
        return {**state, "input": self.input}


@dataclass(frozen=True, kw_only=True)
class PlanItemCompleted(PlanItemEvent):
    output: dict[str, Any]
    """The result after its projection: what the binding writes to its panel."""
    usage: dict[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class PlanItemDeclined(PlanItemEvent):
    reason: str


@dataclass(frozen=True, kw_only=True)
class PlanItemFailed(PlanItemEvent):
    """A worker has used up its attempts, or a sub-case has ended badly."""

    reason: str


@dataclass(frozen=True, kw_only=True)
class CaseEnded(Event):
    status: Status


E = TypeVar("E", bound=Event)


def with_input_from(event: E, derive: Callable[[], Any]) -> E:
    """`event` itself, which nobody has seen yet, and whose input is now left until it is read."""
    del vars(event)["input"]
    vars(event)[_DERIVE] = derive
    return event


def copy_of(event: E, cursor: str) -> E:
    """One that a subscriber may change. An input that is still to be derived stays so."""
    twin = object.__new__(type(event))
    members = {name: copy(each) for name, each in vars(event).items() if type(each) is dict}
    vars(twin).update(vars(event), **members, cursor=cursor)
    return twin
