"""What the log holds.

Class and field names here are the stored format. Add a class, or a field with a default; never
rename or remove one. `item` is a plan item's id, which is the `seq` of the event that opened it.
`key` names an element of a fan-out, and is empty for any other binding.
"""

# ruff: noqa: RUF012 (msgspec gives each instance its own copy of an empty default)

from msgspec import UNSET, Struct

from casehub.case.model.instants import Instant
from casehub.case.model.records import Claim, Offer, Parent, Record, Route, Signature, Via, WaitKind
from casehub.expr import Path
from casehub.values import Json


class Fact(Record, frozen=True):
    """Something that happened to a case."""


class Entry(Struct, gc=False):
    """One event in a case's log. All but `fact` is outline, which an erasure leaves."""

    seq: int
    at: Instant
    binding: str | None
    fact: Fact
    changed_panels: tuple[str, ...] = ()


# The case as a whole


class CaseStarted(Fact, frozen=True):
    definition: str
    actor: str
    input: dict[str, Json]
    semantic: dict[str, Json] = {}
    overlay: dict[str, Json] = {}
    panels: tuple[str, ...] = ()
    pins: dict[str, str] = {}
    """The definitions of its sub-cases, and of theirs, by reference."""
    parent: Parent | None = None
    memory_status: str = "none"


class Signalled(Fact, frozen=True):
    actor: str
    path: Path
    value: Json
    claims: tuple[Claim, ...] = ()
    signatures: tuple[Signature, ...] = ()


class CaseSuspended(Fact, frozen=True):
    actor: str


class CaseResumed(Fact, frozen=True):
    actor: str


class CaseFaulted(Fact, frozen=True):
    reason: str
    item: int | None = None
    """The item that waits for `retry`."""
    undecided_since: int | None = None
    """Set by the fault that halts the case: changes after this `seq` have not been acted on."""


class CaseRetried(Fact, frozen=True):
    actor: str


class CaseMigrated(Fact, frozen=True):
    actor: str
    definition: str
    semantic: dict[str, Json] = {}
    panels: tuple[str, ...] = ()
    pins: dict[str, str] = {}
    dropped_timers: tuple[str, ...] = ()


class CaseEnded(Fact, frozen=True):
    status: str
    actor: str | None = None


class CaseRevised(Fact, frozen=True):
    """How a closed case really turned out."""

    actor: str
    success: bool
    solution: Json = None
    note: str = ""
    completions: tuple[tuple[str, str, Instant], ...] = ()
    """The worker, capability and time of each result that this judges."""


class CaseHeld(Fact, frozen=True):
    actor: str
    reason: str


class CaseReleased(Fact, frozen=True):
    actor: str


class CaseErased(Fact, frozen=True):
    """The last event. Its commit removes the data of them all."""


class ErasureDeferred(Fact, frozen=True):
    """The case is erased once it has undone its work."""


class SubjectsNoted(Fact, frozen=True):
    entities: tuple[str, ...]


class MemoryQueued(Fact, frozen=True):
    entity: str
    domain: str
    text: str
    attributes: dict[str, str] = {}
    key: str | None = None
    created_at: Instant | None = None
    case_id: str | None = None
    """The case that the memory names, if not this one."""


class GoalReached(Fact, frozen=True):
    goal: str


class GoalLost(Fact, frozen=True):
    goal: str


class MilestoneEntered(Fact, frozen=True):
    milestone: str
    due: Instant | None = None


class MilestoneReached(Fact, frozen=True):
    milestone: str


class MilestoneLost(Fact, frozen=True):
    milestone: str


class MilestoneOverdue(Fact, frozen=True):
    milestone: str


# Bindings


class BindingRested(Fact, frozen=True):
    """Its item has ended while its guard still holds, and its input is what it was."""

    input_digest: str
    key: str = ""


class GuardHeld(Fact, frozen=True):
    """The delay of `after` begins."""

    due: Instant


class GuardDropped(Fact, frozen=True):
    """The guard is false, which re-arms the binding and breaks its delay."""


class EmptyListNoted(Fact, frozen=True):
    """A fan-out is done with no result, and so writes `{}` at `path`; or that is no longer so."""

    path: Path
    is_empty: bool


class DelayElapsed(Fact, frozen=True):
    pass


class Scheduled(Fact, frozen=True):
    due: Instant


class Ticked(Fact, frozen=True):
    next_due: Instant | None


class ScheduleStopped(Fact, frozen=True):
    """It does not tick while the guard is false."""

    last_tick: Instant | None = None
    """What it goes on counting from, unless it counts from its guard."""


class EvidenceRead(Fact, frozen=True):
    evidence: str | None
    key: str = ""


class BindingRetracted(Fact, frozen=True):
    reason: str
    keys: tuple[str, ...] = ("",)


class RetractionWaived(Fact, frozen=True):
    """Work marked `once` keeps its result, and answers to this evidence from now on."""

    evidence: str | None
    key: str = ""
    listed: bool = True


# Plan items


class PlanItemOpened(Fact, frozen=True):
    key: str = ""
    once: bool = False
    context_write: dict[str, Json] = {}
    evidence: str | None = None
    route: Route | None = None
    offer: Offer | None = None
    undoable: bool = False


class PlanItemRebased(Fact, frozen=True):
    """A live item, as a new definition sees it."""

    item: int
    once: bool
    input_digest: str | None = None
    undoable: bool = False


class PlanItemCompleted(Fact, frozen=True):
    item: int | None
    """None for a signalled result that no live item was waiting for."""
    actor: str
    output: dict[str, Json]
    via: Via = "worker"
    key: str = ""
    panel: str = "working"
    deep: bool = False
    skipped: tuple[str, ...] = ()
    """Keys of `output` that an earlier writer keeps."""
    evidence: str | None = None
    usage: Json = None
    raw_at: Path | None = None
    """Where `output` holds the result as it was before its projection."""
    raw: Json = UNSET
    """That result, if `output` does not hold it."""


class PlanItemDeclined(Fact, frozen=True):
    item: int
    actor: str
    reason: str


class PlanItemFailed(Fact, frozen=True):
    item: int
    actor: str
    reason: str
    via: Via = "worker"


class PlanItemWithdrawn(Fact, frozen=True):
    item: int
    reason: str


class ReroutesExhausted(Fact, frozen=True):
    item: int
    output: dict[str, Json]
    panel: str = "working"
    evidence: str | None = None


class ResultKept(Fact, frozen=True):
    """A result that could not be merged. `retry` projects it again."""

    item: int
    actor: str
    result: Json
    via: Via = "worker"
    usage: Json = None


class ResultRefused(Fact, frozen=True):
    """A late result. It is logged, and never merged."""

    item: int
    actor: str
    result: Json


class WorkAssigned(Fact, frozen=True):
    item: int
    route: Route
    fresh: bool = False
    """Workers that have been tried may be tried again."""


class WorkerCalled(Fact, frozen=True):
    """On disk before work marked `once` begins, and before each run of work that has an `undo`."""

    item: int


class AttemptFailed(Fact, frozen=True):
    item: int
    actor: str
    reason: str
    next_due: Instant


class WorkPostponed(Fact, frozen=True):
    """Its worker has asked to be called again later, which is no attempt."""

    item: int
    actor: str
    reason: str
    next_due: Instant


class TaskExpired(Fact, frozen=True):
    item: int
    key: str | None = None
    """In a fan-out, the key under which `system` also keeps this. Format 1 has none."""


class GateAnswered(Fact, frozen=True):
    item: int
    actor: str
    approved: bool
    data: dict[str, Json] = {}
    key: str | None = None
    """As in `TaskExpired`."""


class ChildStarted(Fact, frozen=True):
    item: int
    child: str
    definition: str
    waits: bool = True


class ChildReleased(Fact, frozen=True):
    """Its group has enough results, so the child may outlive this case."""

    item: int


class ChildCancelled(Fact, frozen=True):
    child: str
    started: int
    """The `seq` of its `ChildStarted`."""


# Who has a task, and what people say. `task` is the id of a plan item, or of a worker's question.


class TaskClaimed(Fact, frozen=True):
    task: int
    actor: str
    audiences: tuple[str, ...]
    """Those of the task to which the actor belongs."""


class TaskAssigned(Fact, frozen=True):
    task: int
    actor: str
    assignee: str


class TaskInherited(Fact, frozen=True):
    """A task goes to whoever had the withdrawn one that it replaces."""

    task: int
    replaces: int
    assignee: str


class TaskReleased(Fact, frozen=True):
    task: int
    assignee: str
    actor: str | None = None
    reason: str = ""
    """Why the engine has released it, where no actor has."""


class Commented(Fact, frozen=True):
    actor: str
    text: str


# Undo. Its item has attempts, steps and waits, which are logged like those of any other.


class LateWorkEnded(Fact, frozen=True):
    """A call that was under way when its item ended, and was left to finish, is over."""

    item: int
    reason: str = ""
    """Why it gave no result."""


class UndoOpened(Fact, frozen=True):
    """Its `seq` is the id of an item that takes back the result of the item `of`."""

    of: int
    route: Route
    reason: str
    key: str = ""


class UndoCompleted(Fact, frozen=True):
    item: int
    actor: str
    result: Json = None
    key: str = ""
    usage: Json = None


class UndoFailed(Fact, frozen=True):
    """A worker has declined it, or has used up its attempts."""

    item: int
    actor: str
    reason: str


class UndoParked(Fact, frozen=True):
    """Nobody is left to try. It waits for `retry`."""

    item: int
    reason: str


# Inside a worker. A call is known by its kind, its name, and how often that has occurred before.


class RunClaimed(Fact, frozen=True):
    """From here on, only the run with this `lease` may record for the item."""

    item: int
    lease: str


class StepRecorded(Fact, frozen=True):
    item: int
    name: str
    occurrence: int
    result: Json


class WaitOpened(Fact, frozen=True):
    """Its `seq` is the wait's id. The name of a `receive` is the digest of its reference."""

    item: int
    kind: WaitKind
    name: str
    occurrence: int
    due: Instant | None = None
    offer: Offer | None = None


class WaitOverdue(Fact, frozen=True):
    """A question stays open. A `receive` times out next, unless a message has come in time."""

    item: int
    wait: int
    kind: WaitKind


class WaitEnded(Fact, frozen=True):
    item: int
    wait: int
    kind: WaitKind
    value: Json = None
    actor: str | None = None
    """Who sent the message, or gave the answer."""
    timed_out: bool = False


class WaitCancelled(Fact, frozen=True):
    """Its worker no longer waits for it, as when it has lost a race. It may never have opened."""

    item: int
    kind: WaitKind
    name: str
    occurrence: int


class WorkerUnwound(Fact, frozen=True):
    """It runs again from its top when a wait ends, or at once if one has ended meanwhile."""

    item: int
    at_once: bool = False


FACTS: dict[str, type[Fact]] = {fact.__name__: fact for fact in Fact.__subclasses__()}
