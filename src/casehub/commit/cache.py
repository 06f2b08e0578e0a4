"""The cases that this process holds in memory: those in use, and a few that were of late."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeAlias

from casehub.case.model.facts import Entry
from casehub.case.model.reader import Reader
from casehub.case.model.state import State
from casehub.case.rules.draft import Memo
from casehub.commit.recent_log import RecentLog
from casehub.commit.requests import Request
from casehub.limits import MB
from casehub.storage.tables.log import Stored
from casehub.wakeup import Wakeup

_LARGE_BYTES = 32 * 1024

Watcher: TypeAlias = Callable[[State | None], None]
"""Hears of each new state, or with None that another process may have changed the case."""


@dataclass(slots=True, eq=False)
class OpenCase:
    tenant: str
    id: str
    stored: Stored | None = None
    """Never ahead of the disk. It may be behind."""
    just_committed: Sequence[Entry] = ()
    """The events that led to `stored`, if this process wrote them and has heard nothing since."""
    watchers: list[Watcher] = field(default_factory=list)
    users: int = 0
    workers: int = 0
    """How many of this process's workers are at it."""

    requests: list[Request] = field(default_factory=list)
    deciding: bool = False
    committing: bool = False
    landed: Wakeup | None = None
    """Set off when the commit that is under way has been answered."""
    loading: asyncio.Lock | None = None

    memo: Memo | None = None
    reader: Reader = field(default_factory=Reader)
    recent: RecentLog | None = None
    idle_among: "_IdleCases | None" = None

    def update(
        self, stored: Stored | None, memo: Memo | None = None, events: Sequence[Entry] = ()
    ) -> None:
        """Take a newer state, or with None forget it. `events` are this process's own."""
        was, self.stored, self.memo, self.just_committed = self.stored, stored, memo, events
        if was and (stored is None or stored.erased or stored.epoch != was.epoch):
            self.reader, self.recent = Reader(), None
        for watcher in tuple(self.watchers):
            watcher(stored.state if stored else None)

    def invalidate(self) -> None:
        """Another process may have changed it."""
        self.just_committed = ()
        for watcher in tuple(self.watchers):
            watcher(None)


class _IdleCases:
    """Cases that nobody holds, the least recently used first."""

    def __init__(self, most: int, most_bytes: int) -> None:
        self._most, self._most_bytes = most, most_bytes
        self._weights: OrderedDict[OpenCase, int] = OrderedDict()
        self._bytes = 0

    def add(self, case: OpenCase, weight: int) -> list[OpenCase]:
        """Gives those that have to make room."""
        self._weights[case], case.idle_among = weight, self
        self._bytes += weight
        evicted = []
        # The latest stays whatever its size, since a case is let go between any two of its steps.
        while len(self._weights) > (1 if self._bytes > self._most_bytes else self._most):
            oldest, weight = self._weights.popitem(last=False)
            self._bytes -= weight
            evicted.append(oldest)
        return evicted

    def discard(self, case: OpenCase) -> None:
        self._bytes -= self._weights.pop(case, 0)


class Cache:
    def __init__(self) -> None:
        self._cases: dict[tuple[str, str], OpenCase] = {}
        self._idle = _IdleCases(256, 16 * MB)
        # One that has ended is read once or twice more. Keeping many only burdens the collector.
        self._ended = _IdleCases(8, 4 * MB)
        # A large case is slow to load again, so its many small children do not push it out.
        self._large = _IdleCases(256, 16 * MB)

    def hold(self, tenant: str, case_id: str) -> OpenCase:
        """The case stays in memory until it is released."""
        case = self._cases.get((tenant, case_id))
        if case is None:
            case = self._cases[tenant, case_id] = OpenCase(tenant, case_id)
        elif not case.users and case.idle_among:
            case.idle_among.discard(case)
        case.users += 1
        return case

    def release(self, case: OpenCase) -> None:
        case.users -= 1
        if not case.users:
            stored, weight = case.stored, case.recent.size if case.recent else 0
            weight += stored.base_bytes + stored.tail_bytes if stored else 0
            idle = self._ended if stored and stored.state.ended else self._idle
            for evicted in (self._large if weight > _LARGE_BYTES else idle).add(case, weight):
                del self._cases[evicted.tenant, evicted.id]

    @contextmanager
    def watching(self, tenant: str, case_id: str, watcher: Watcher) -> Iterator[OpenCase]:
        case = self.hold(tenant, case_id)
        case.watchers.append(watcher)
        try:
            yield case
        finally:
            case.watchers.remove(watcher)
            self.release(case)

    def invalidate(self, case_ids: Collection[str] | None) -> None:
        """Another process has changed these cases, or with None perhaps any."""
        if case_ids is None or case_ids:
            for case in list(self._cases.values()):
                if case_ids is None or case.id in case_ids:
                    case.invalidate()

    def forget_idle(self) -> None:
        for case in [case for case in self._cases.values() if not case.users]:
            if case.idle_among:
                case.idle_among.discard(case)
            del self._cases[case.tenant, case.id]
