"""A case as its log leaves it."""

from enum import StrEnum
from typing import Any, Self

from msgspec import Struct, structs

from casehub.case.model.facts import CaseRevised, Offer, Parent, Record, ResultKept, Route
from casehub.case.model.instants import Instant
from casehub.case.model.ledger import Ledger
from casehub.case.model.panels import Panels
from casehub.values import Json


class Status(StrEnum):
    RUNNING = "RUNNING"
    WAITING = "WAITING"
    SUSPENDED = "SUSPENDED"
    FAULTED = "FAULTED"
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"


FINAL = frozenset({Status.COMPLETED, Status.FAILED, Status.CANCELLED})


class Phase(StrEnum):
    WORKING = "working"
    ASKING = "asking"
    DELEGATED = "delegated"
    STUCK = "stuck"
    COMPLETED = "completed"
    EXHAUSTED = "exhausted"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


LIVE = frozenset({Phase.WORKING, Phase.ASKING, Phase.DELEGATED, Phase.STUCK})

REJECTED_AT_GATE = ""
"""Stands in `State.resting` for an item that no change of input brings back."""


class Child(Record, frozen=True):
    id: str
    started: int
    released: bool = False


class Item(Record, frozen=True):
    """The latest plan item of one binding and key."""

    id: int
    binding: str
    key: str
    phase: Phase
    streak: int = 0
    """Firings with no input from outside between them."""
    once: bool = False
    called: bool = False
    stands: bool = True
    """There is something to retract."""
    has_result: bool = False
    evidence: str | None = None
    evidence_seq: int = 0
    route: Route | None = None
    tried: tuple[str, ...] = ()
    attempt: int = 1
    run: int = 0
    """Counts attempts, routes and children, so that an answer to an earlier one shows as late."""
    due: Instant = 0
    reason: str | None = None
    """Why it last went wrong, or was withdrawn."""
    kept: ResultKept | None = None
    offer: Offer | None = None
    overdue: bool = False
    child: Child | None = None


class State(Struct, gc=False):
    """Only `fold` changes a state, and only on a copy that nobody else has seen yet."""

    case_id: str
    tenant: str
    recalled: dict[str, Json] = {}
    """Keys of the episodic panel that are stored apart from the log, so that they can be erased."""

    seq: int = 0
    definition: str = ""
    pins: dict[str, str] = {}
    parent: Parent | None = None
    overlay: dict[str, Json] = {}
    created_at: Instant = 0
    updated_at: Instant = 0

    ended: Status | None = None
    suspended: bool = False
    faults: tuple[str, ...] = ()
    halted_seq: int = 0
    outside_seq: int = 0
    """The last input from outside."""

    hold: str | None = None
    revision: CaseRevised | None = None
    revised_at: Instant = 0
    erased: bool = False

    panels: Panels = {}
    panel_seqs: dict[str, int] = {}
    """When each panel last changed."""
    ledger: Ledger = {}
    subjects: tuple[str, ...] = ()
    entered: tuple[str, ...] = ()
    """Milestones whose `entryCriteria` have held."""

    items: dict[str, dict[str, Item]] = {}
    resting: dict[str, dict[str, str]] = {}
    """By binding and key, the digest of the input that must change before it fires again."""
    delayed: tuple[str, ...] = ()
    """Bindings whose guard has held for as long as their `after` asks."""
    timers: dict[str, Instant] = {}

    live: dict[int, Item] = {}
    asking: dict[int, Item] = {}
    seen: dict[int, Panels] = {}
    """The context at each live item's firing, from which its input is derived."""
    touched: set[int] = set()
    """The items that have changed since this copy was made."""

    def copy(self) -> Self:
        return structs.replace(
            self,
            panel_seqs=self.panel_seqs.copy(),
            ledger=_two_deep(self.ledger),
            items=_two_deep(self.items),
            resting=_two_deep(self.resting) if self.resting else {},
            timers=self.timers.copy(),
            live=self.live.copy(),
            asking=self.asking.copy(),
            seen=self.seen.copy(),
            touched=set(),
        )

    @property
    def halted(self) -> bool:
        return self.suspended or bool(self.faults)

    @property
    def status(self) -> Status:
        if self.ended:
            return self.ended
        if self.suspended:
            return Status.SUSPENDED
        if self.faults:
            return Status.FAULTED
        for item in self.live.values():
            if item.phase is Phase.WORKING:
                return Status.RUNNING
        return Status.WAITING

    def item(self, binding: str, key: str) -> Item | None:
        items = self.items.get(binding)
        return items.get(key) if items else None

    def keep(self, item: Item) -> None:
        """Store `item` as the latest of its binding and key, and index it."""
        self.items.setdefault(item.binding, {})[item.key] = item
        self.touched.add(item.id)
        if item.phase in LIVE:
            self.live[item.id] = item
        else:
            self.live.pop(item.id, None)
            self.seen.pop(item.id, None)
        if item.phase is Phase.ASKING:
            self.asking[item.id] = item
        elif self.asking.pop(item.id, None):
            self.timers.pop(timer("task", item.id), None)


def timer(kind: str, name: str | int) -> str:
    """A key of `State.timers`. The kinds are `task`, `milestone`, `after` and `schedule`."""
    return f"{kind}:{name}"


def _two_deep(outer: dict[Any, dict[Any, Any]]) -> dict[Any, dict[Any, Any]]:
    return {key: inner.copy() for key, inner in outer.items()}
