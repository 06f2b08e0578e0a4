"""The world outside one case, as its log shows it. Nothing here changes during a replay."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from enum import Enum
from operator import attrgetter
from typing import Any, TypeAlias

from msgspec import Struct

from casehub.case.model.commands import Command
from casehub.case.model.facts import CaseMigrated, CaseStarted, Entry
from casehub.case.model.instants import Instant
from casehub.case.model.panels import Panels
from casehub.case.model.progress import CallKey
from casehub.case.model.state import Item, State
from casehub.case.rules.draft import Draft
from casehub.case.rules.routing import Candidate
from casehub.replay.agenda import Moment
from casehub.replay.past.rosters import Takers


class Unreplayable(Exception):
    """The log lacks what a replay needs. The rules would take a `CasehubError` for a fault."""


class NoCommand(Enum):
    NOT_YET = "the case is not ready for it"
    NEVER_CAME = "the item had gone before any answer came"


Input: TypeAlias = Callable[[Draft], Command | None]
"""What came to the case unasked, as a command for the case that is being replayed."""


class Reply(Struct, gc=False):
    """What came for a plan item."""

    when: Moment
    command: Callable[[Draft, Item, Any], Command | NoCommand | None]
    """Of the draft, the item as it was when it asked, and `detail`."""
    detail: Any = None
    takers: Takers | None = None
    """Where the reply leads to a choice of worker."""


class Response(Struct, gc=False):
    """The replies to one request: a task, one run of a worker, or one of its waits."""

    asked: Instant
    begun: Instant
    """Later than `asked` if the case was halted then."""
    replies: list[Reply] = []


class Relay(Struct, gc=False):
    """What passed between a case and one sub-case."""

    child: str
    reported: Moment | None = None
    """When the parent heard of the child's end, or stopped listening."""
    failed: bool = False
    """What it heard is that the child had failed, or could not start."""
    cancelled: Instant | None = None


class Exchange(Struct, gc=False, eq=False):
    """All that followed from putting one input to one worker, to people, or to a sub-case."""

    at: Instant
    definition: str
    seen: Panels
    evidence: str | None
    worker: str
    taken_over: bool
    """Another worker had had the item first."""
    first_run: int
    runs: dict[int, Response] = {}
    """Counted from 0. A task has one."""
    waits: dict[CallKey, Response] = {}
    relay: Relay | None = None
    undoes: "Exchange | None" = None
    repeatable: bool = False
    """It ran to its end, and nobody's answer or message was part of it."""


Request: TypeAlias = tuple[str, str, str]
"""A binding, a key, and whom it asks: see `addressee`."""


def addressee(item: Item) -> str:
    if item.child:
        return "a sub-case"
    if item.route:
        return f"{'an undo by' if item.undoes else 'a worker for'} {item.route.capability}"
    return "a gate" if item.offer and item.offer.gate else "a task"


class Lag(Struct, frozen=True, gc=False):
    """A stretch in which a timer was due, and no process had got round to it."""

    since: Instant
    until: Moment


class Recording(Struct, gc=False):
    entries: list[Entry]
    state: State
    """As the log leaves it."""
    start: CaseStarted
    started: Moment
    latest: Instant = 0
    """The latest time in the log, which a wrong clock may have put in the future."""
    definitions: list[str] = []
    """The hashes of all that it names: its own, and those of its sub-cases."""
    inputs: list[tuple[Moment, Input]] = []
    migrations: list[tuple[Moment, CaseMigrated]] = []
    exchanges: dict[Request, list[Exchange]] = {}
    routes: dict[str, Sequence[Candidate]] = {}
    """The first workers that the case met."""
    lags: list[Lag] = []
    children: list[str] = []
    completed_children: list[str] = []
    """Those whose results it took."""
    ended: Instant | None = None
    """When it ended, unless its parent cancelled it."""
    cancelled_by_parent: Moment | None = None

    @property
    def born_cancelled(self) -> bool:
        return self.cancelled_by_parent is not None and self.cancelled_by_parent.order == 2

    def when_timer_fires(self, due: Instant) -> Moment:
        """A timer of the replay is as late as the real ones were."""
        when, lags = Moment(due, due), self.lags
        for index in range(bisect_left(lags, due, key=_END), len(lags)):
            if lags[index].since > when.turn:
                break
            when = lags[index].until
        return when


_END = attrgetter("until.turn")
