"""What callers are shown. All of it is a copy, and changing it changes nothing."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from casehub.case.model.state import Status
from casehub.learning.track_record import Suggestion


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseView:
    id: str
    definition: str
    """Its name."""
    namespace: str
    version: str
    status: Status
    stalled: bool
    """Waiting, with no task, timer, child or expected signal."""
    fault: str | None
    working: dict[str, Any]
    semantic: dict[str, Any] = field(repr=False)
    episodic: dict[str, Any] = field(repr=False)
    system: dict[str, Any] = field(repr=False)
    panels: dict[str, dict[str, Any]] = field(repr=False)
    """The declared ones."""
    parent_id: str | None = field(repr=False)
    seq: int = field(repr=False)
    """Of its last event."""
    created_at: datetime = field(repr=False)
    updated_at: datetime = field(repr=False)
    hold: str | None = field(repr=False)
    """The reason, while the case is kept from erasure and pruning."""
    erased: bool = field(repr=False)
    label: str | None = field(default=None, repr=False)
    fields: dict[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseSummary:
    """What a list shows of a case. Its cost does not depend on the case's data or history."""

    id: str
    definition: str
    """Its name."""
    namespace: str
    status: Status
    stalled: bool
    label: str | None
    fields: dict[str, Any]
    fault: str | None
    attention: list[str]
    """Why it needs any: `faulted`, `stalled`, `no worker`, `parked job` or `sub-case`."""
    parent_id: str | None = field(repr=False)
    parent_binding: str | None = field(repr=False)
    """The binding that started it."""
    parent_key: str | None = field(repr=False)
    """Under `forEach`, the key of its element."""
    seq: int = field(repr=False)
    created_at: datetime = field(repr=False)
    updated_at: datetime = field(repr=False)
    held: bool = field(repr=False)
    erased: bool = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class FaultGroup:
    cause: str
    """A fault's text without its ids, numbers and values. The filter `cause` finds its cases."""
    count: int


@dataclass(frozen=True, slots=True, kw_only=True)
class BulkResult:
    """What an action on many cases has done, or in a dry run would do."""

    action: str
    dry_run: bool
    matched: int
    """At the end, the sum of the next three."""
    changed: int = 0
    skipped: int = 0
    """The action would not change them, or they no longer matched when their turn came."""
    failed: int = 0
    errors: dict[str, str] = field(default_factory=dict)
    """Why, by the ids of the first 100 that failed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """A question to people: a human task, or a gate before a worker."""

    id: str
    case_id: str
    binding: str
    title: str
    input: Any
    outcomes: list[str]
    form: dict[str, Any] | None
    """A JSON Schema for `data`, or a map from outcome to one."""
    candidate_groups: list[str]
    """With those that it has been escalated to."""
    candidate_users: list[str]
    due: datetime | None
    overdue: bool
    scope: str | None
    types: list[str]
    priority: float = 0
    case_label: str | None = None
    suggestion: Suggestion | None = None
    """Under `similarity: learned`, what the case's precedents suggest."""
    key: str | None = None
    """Of its element, in a fan-out."""
    assignee: str | None = None
    """Who has it. Nobody else may answer."""
    refusal: str | None = field(default=None, compare=False)
    """Why the caller may not answer it now, in words for them. None if they may."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Comment:
    seq: int
    """Of its event in the case's log."""
    at: datetime
    author: str
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class RecalledMemory:
    """The last three are None in a case that was started before they were kept."""

    text: str
    attributes: dict[str, str]
    created_at: datetime
    entity_id: str | None
    domain: str | None
    case_id: str | None
    """Of the case that wrote it, if one did."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """What a closed case decided, and what its latest revision says of that."""

    solution: Any
    """By the definition's `cbr`. None if it has none."""
    success: bool | None = None
    """None until it is revised."""
    right_solution: Any = None
    note: str = ""
    revised_by: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Migration:
    """What moving a case to another definition does at once. The lists name bindings."""

    case_id: str
    dry_run: bool
    changed: bool
    """False where the case already has that definition."""
    fires: list[str]
    retracted: list[str]
    withdrawn: list[str]
    ends: Status | None
    status: Status
    fault: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class RosterEntry:
    kind: str
    """`worker`, `observer`, or `memory` for a memory outside the hub's database."""
    name: str
    capability: str | None
    events: list[str]
    present: bool
    """A live process has it."""
    waiting: int
    """Its jobs, in all tenants."""
    parked: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """What an erasure removed, or would remove. It holds none of the erased text."""

    dry_run: bool
    counts: dict[str, int]
    """Of `cases`, `memories`, `queued_writes`, `precedents`, `recalled_copies`, `trust_records`."""
    cases: list[str]
    held: list[str]
    """Cases that were skipped. Erase again once they are released."""
    pending: list[str]
    """Why the erasure has not finished. An open hub keeps trying, and so does the next."""
    unreachable: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Pruning:
    dry_run: bool
    pruned: int
    held: list[str]
    """Cases that are old enough, but under a hold."""
