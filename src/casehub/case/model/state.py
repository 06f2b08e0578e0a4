"""A case as its log leaves it."""

from enum import StrEnum
from functools import reduce
from typing import Self

from msgspec import Struct, structs

from casehub.case.model.facts import CaseRevised, ResultKept
from casehub.case.model.instants import Instant
from casehub.case.model.ledger import Ledger
from casehub.case.model.panels import Panels
from casehub.case.model.progress import OpenWait, Progress
from casehub.case.model.records import Offer, Parent, Record, Route
from casehub.expr import Path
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
    WAITING = "waiting"
    """Its worker is unwound until a message, an answer or a time comes."""
    DELEGATED = "delegated"
    STUCK = "stuck"
    COMPLETED = "completed"
    EXHAUSTED = "exhausted"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


LIVE = frozenset({Phase.WORKING, Phase.WAITING, Phase.ASKING, Phase.DELEGATED, Phase.STUCK})
_WORKING, _ASKING = Phase.WORKING, Phase.ASKING

REJECTED_AT_GATE = ""
"""Stands in `State.resting` for an item that no change of input brings back."""


class Child(Record, frozen=True):
    id: str
    started: int
    released: bool = False


class Answerer(Record, frozen=True):
    """Someone who has answered for a binding and key, and the `seq`s between which that counted."""

    person: str
    given: int
    voided: int = 0
    """0 while the answer stands."""
    signalled: bool = False


class Deed(Record, frozen=True):
    """Work that has an `undo` and has been called."""

    item: int
    binding: str
    key: str
    definition: str = ""
    """The one under which its worker got its input."""
    result: Json = None
    finished: int = 0
    """The `seq` at which its result came, or 0 while there is none."""
    reason: str | None = None
    """Why it no longer counts."""


class Item(Record, frozen=True):
    """The latest plan item of one binding and key, or one that is `aside`."""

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
    postponements: int = 0
    """How often its present worker has asked to be called later."""
    run: int = 0
    """Counts attempts, routes and children, so that an answer to an earlier one shows as late."""
    resumed_run: int | None = None
    """The latest run that goes on from a wait."""
    due: Instant = 0
    reason: str | None = None
    """Why it last went wrong, or was withdrawn."""
    kept: ResultKept | None = None
    offer: Offer | None = None
    overdue: bool = False
    child: Child | None = None
    progress: Progress | None = None
    answerers: tuple[Answerer, ...] = ()
    """Of this item and the earlier ones."""
    undoable: bool = False
    called_run: int | None = None
    """For undoable work, the latest run that has begun."""
    undone: bool = False
    aside: bool = False
    """It is live, yet stands for its binding nowhere, and outlasts the case. It is an undo, or
    *late work*: undoable work that was under way when its item ended."""
    undoes: Deed | None = None

    @property
    def is_late(self) -> bool:
        return self.aside and self.undoes is None

    @property
    def is_under_way(self) -> bool:
        """Known only of undoable work."""
        return self.called_run == self.run and self.phase is _WORKING


class Slot(Record, frozen=True):
    """What a task shares with the one that replaces it."""

    binding: str
    key: str
    title: str | None = None
    """Only of a worker's question, since a worker may ask several."""


class Assignee(Record, frozen=True):
    """The one person who may answer a task."""

    person: str
    slot: Slot
    audiences: tuple[str, ...] = ()
    """Those of the task to which the person belongs. Only a claim tells."""


class Tally(Record, frozen=True):
    """How many of a binding's items stand, and what has become of those."""

    standing: int = 0
    completed: int = 0
    lost: int = 0
    awaited: int = 0
    """They have a child that has not been released."""

    def counting(self, item: Item | None, times: int = 1) -> "Tally":
        if item is None or not item.stands:
            return self
        return Tally(
            self.standing + times,
            self.completed + times * (item.phase is Phase.COMPLETED),
            self.lost + times * (item.phase in (Phase.EXHAUSTED, Phase.STUCK)),
            self.awaited + times * (item.child is not None and not item.child.released),
        )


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
    awaits_erasure: bool = False
    erased: bool = False

    panels: Panels = {}
    panel_seqs: dict[str, int] = {}
    """When each panel last changed."""
    ledger: Ledger = {}
    provisional: dict[str, tuple[Path, ...]] = {}
    """By binding, wherever its `contextWrite` has written."""
    subjects: tuple[str, ...] = ()
    entered: tuple[str, ...] = ()
    """Milestones whose `entryCriteria` have held."""
    finished_after_end: tuple[int, ...] = ()
    """Items whose results came when the case had ended."""

    items: dict[str, dict[str, Item]] = {}
    tallies: dict[str, Tally] = {}
    """Of the bindings that have started a child, so that a group is not counted for each."""
    resting: dict[str, dict[str, str]] = {}
    """By binding and key, the digest of the input that must change before it fires again."""
    delayed: tuple[str, ...] = ()
    """Bindings whose guard has held for as long as their `after` asks."""
    timers: dict[str, Instant] = {}
    assignees: dict[int, Assignee] = {}
    """By task. A withdrawn task keeps its own, for the task that replaces it."""
    comments: tuple[int, ...] = ()
    """The `seq` of each. Their text is in the log alone."""
    stopped_schedules: dict[str, Instant] = {}
    """By timer, the last tick of each schedule that rests until its guard holds."""

    deeds: dict[int, Deed] = {}
    """By item, those that count."""
    unwanted: dict[int, Deed] = {}
    """Those that do not, and have no result. One that gets a result after all is owed."""
    owed: dict[int, Deed] = {}
    """Those that wait for their undo, in the order of their results."""
    owed_counts: dict[str, dict[str, int]] = {}
    """By binding and key."""
    aside: dict[int, Item] = {}
    """An undo opens only when nothing else is aside, and so comes first."""

    live: dict[int, Item] = {}
    asking: dict[int, Item] = {}
    asking_counts: dict[str, int] = {}
    """By binding."""
    working_count: int = 0
    work_withdrawn_at: Instant | None = None
    """When a worker's item was last withdrawn. That worker may still be cleaning up."""
    seen: dict[int, Panels] = {}
    """The context at each live item's firing, from which its input is derived."""
    touched: set[int] = set()
    """The items that have changed since this copy was made."""
    waits_changed: bool = False
    """Likewise, whether any worker's waits have."""
    owned: set[str | tuple[str, ...]] = set()
    """The parts that this copy no longer shares with another."""

    def copy(self) -> Self:
        """It shares each large part until one of the `own_` methods is asked for it."""
        self.owned.clear()
        return structs.replace(
            self, panel_seqs=self.panel_seqs.copy(), touched=set(), waits_changed=False, owned=set()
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
        return Status.RUNNING if self.working_count else Status.WAITING

    @property
    def is_undoing(self) -> bool:
        """An undo or late work is live. Whatever else is owed waits behind those."""
        return bool(self.aside)

    def item(self, binding: str, key: str) -> Item | None:
        items = self.items.get(binding)
        return items.get(key) if items else None

    def assignee_of(self, task: int) -> str | None:
        assignee = self.assignees.get(task)
        return assignee.person if assignee else None

    def tally(self, binding: str) -> Tally:
        known = self.tallies.get(binding)
        return known or reduce(Tally.counting, self.items.get(binding, {}).values(), Tally())

    def keep(self, item: Item) -> None:
        """Store `item` as the latest of its binding and key, or as one aside, and index it."""
        if item.progress and item.phase not in LIVE:
            item = structs.replace(item, progress=None)
        if ("items", item.binding) not in self.owned:
            self._own_items(item.binding)
        if item.aside:
            self._keep_aside(item)
        else:
            if item.binding in self.tallies:
                tally = self.tallies[item.binding].counting(self.item(item.binding, item.key), -1)
                self.tallies = {**self.tallies, item.binding: tally.counting(item)}
            self.items[item.binding][item.key] = item
            if item.id in self.aside:
                return  # What is live under this id is its late work.
        self.touched.add(item.id)
        past = self.live.get(item.id)
        was, phase = past.phase if past else None, item.phase
        self.working_count += (phase is _WORKING) - (was is _WORKING)
        if phase in LIVE:
            self.live[item.id] = item
        elif past:
            del self.live[item.id]
            self.seen.pop(item.id, None)
            if was is _WORKING and phase is Phase.WITHDRAWN:
                self.work_withdrawn_at = self.updated_at
        if phase is _ASKING or was is _ASKING:
            self._index_task(item, was_asking=was is _ASKING)
        if item.id in self.assignees and phase not in (_ASKING, Phase.WITHDRAWN):
            del self.own_assignees()[item.id]
        if item.progress or (past and past.progress):
            self._index_waits(item, waits_of(past), waits_of(item))

    def own_timers(self) -> dict[str, Instant]:
        if "timers" not in self.owned:
            self.owned.add("timers")
            self.timers = self.timers.copy()
        return self.timers

    def own_assignees(self) -> dict[int, Assignee]:
        if "assignees" not in self.owned:
            self.owned.add("assignees")
            self.assignees = self.assignees.copy()
        return self.assignees

    def own_deeds(self) -> dict[int, Deed]:
        if "deeds" not in self.owned:
            self.owned.add("deeds")
            self.deeds = self.deeds.copy()
        return self.deeds

    def own_unwanted(self) -> dict[int, Deed]:
        if "unwanted" not in self.owned:
            self.owned.add("unwanted")
            self.unwanted = self.unwanted.copy()
        return self.unwanted

    def own_owed(self) -> dict[int, Deed]:
        """`owed_counts` may then be changed in place too."""
        if "owed" not in self.owned:
            self.owned.add("owed")
            self.owed = self.owed.copy()
            self.owed_counts = {name: keys.copy() for name, keys in self.owed_counts.items()}
        return self.owed

    def own_resting(self, binding: str) -> dict[str, str]:
        if ("resting", binding) not in self.owned or binding not in self.resting:
            self.owned.add(("resting", binding))
            self.resting = {**self.resting, binding: self.resting.get(binding, {}).copy()}
        return self.resting[binding]

    def own_ledger(self, root: Path | None = None) -> Ledger:
        """With `root`, the layers under that key may be changed in place too."""
        if "ledger" not in self.owned:
            self.owned.add("ledger")
            self.ledger = self.ledger.copy()
        if root in self.ledger and ("ledger", *root) not in self.owned:
            self.owned.add(("ledger", *root))
            self.ledger[root] = self.ledger[root].copy()
        return self.ledger

    def _own_items(self, binding: str) -> None:
        if "items" not in self.owned:
            self.owned.add("items")
            self.items, self.live, self.seen = self.items.copy(), self.live.copy(), self.seen.copy()
        self.owned.add(("items", binding))
        self.items[binding] = self.items[binding].copy() if binding in self.items else {}

    def _keep_aside(self, item: Item) -> None:
        self.aside = {**self.aside, item.id: item}
        if item.phase not in LIVE:
            del self.aside[item.id]

    def _index_task(self, item: Item, *, was_asking: bool) -> None:
        self._own_asking()
        asks = item.phase is _ASKING
        if count := self.asking_counts.pop(item.binding, 0) + asks - was_asking:
            self.asking_counts[item.binding] = count
        if asks:
            self.asking[item.id] = item
        else:
            del self.asking[item.id]
            if (deadline := timer("task", item.id)) in self.timers:
                del self.own_timers()[deadline]

    def _index_waits(
        self, item: Item, before: tuple[OpenWait, ...], after: tuple[OpenWait, ...]
    ) -> None:
        """A worker's question is among `asking`, as an item that is listed nowhere else."""
        if before is after:
            return
        self.waits_changed = True
        were, are = ({wait.id: wait for wait in waits} for waits in (before, after))
        for id in sorted(were.keys() | are.keys()):
            wait, name = are.get(id), timer("wait", f"{item.id}/{id}")
            if wait is were.get(id):
                continue
            if wait and wait.due is not None and not wait.overdue:
                self.own_timers()[name] = wait.due
            elif name in self.timers:
                del self.own_timers()[name]
            if (wait or were[id]).offer:
                self._own_asking()
                self.touched.add(id)
                self.asking.pop(id, None)
                if wait:
                    question = Item(id, item.binding, item.key, _ASKING, offer=wait.offer)
                    self.asking[id] = structs.replace(question, overdue=wait.overdue)
                elif id in self.assignees and item.phase is not Phase.WITHDRAWN:
                    del self.own_assignees()[id]

    def _own_asking(self) -> None:
        if "asking" not in self.owned:
            self.owned.add("asking")
            self.asking, self.asking_counts = self.asking.copy(), self.asking_counts.copy()


def slot_of(task: Item) -> Slot:
    title = task.offer.title if task.offer and task.offer.asker else None
    return Slot(task.binding, task.key, title)


def waits_of(item: Item | None) -> tuple[OpenWait, ...]:
    return item.progress.waits if item and item.progress else ()


def timer(kind: str, name: str | int) -> str:
    """A key of `State.timers`. The kinds are `task`, `milestone`, `after`, `schedule`, `wait`."""
    return f"{kind}:{name}"
