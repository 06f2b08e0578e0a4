"""The cases that this process holds in memory: those in use, and a few that were of late."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from casehub.case.model.reader import Reader
from casehub.case.model.state import State
from casehub.case.rules.draft import Memo
from casehub.storage.tables.log import PastContext, Stored
from casehub.wakeup import Wakeup

if TYPE_CHECKING:
    from casehub.commit.committer import Request

Watcher: TypeAlias = Callable[[State | None], None]
"""Hears of each new state, or with None that another process may have changed the case."""

_IDLE_CASES = 256
_IDLE_BYTES = 16 * 1024 * 1024


@dataclass(slots=True, eq=False)
class OpenCase:
    tenant: str
    id: str
    stored: Stored | None = None
    """Never ahead of the disk. It may be behind."""
    memo: Memo | None = None
    requests: list["Request"] = field(default_factory=list)
    deciding: "asyncio.Task[None] | None" = None
    watchers: list[Watcher] = field(default_factory=list)
    announced: Collection[str] = ()
    """Jobs that its last commit added. `stored` is new enough to run them."""
    users: int = 0
    committing: bool = False
    landed: Wakeup | None = None
    """Rings when the commit that is under way has been answered."""
    loading: asyncio.Lock | None = None
    reader: Reader = field(default_factory=Reader)
    past: dict[int, PastContext] = field(default_factory=dict)
    """What has been replayed of late, by `seq`."""


class Cache:
    def __init__(self) -> None:
        self._cases: dict[tuple[str, str], OpenCase] = {}
        self._idle: OrderedDict[OpenCase, int] = OrderedDict()
        self._idle_bytes = 0
        self.on_change: Callable[[OpenCase, State | None], None] = lambda case, state: None
        """A watcher of every case."""

    def hold(self, tenant: str, case_id: str) -> OpenCase:
        """The case stays in memory until it is released."""
        case = self._cases.get((tenant, case_id))
        if case is None:
            case = self._cases[tenant, case_id] = OpenCase(tenant, case_id)
        elif not case.users:
            self._idle_bytes -= self._idle.pop(case)
        case.users += 1
        return case

    def release(self, case: OpenCase) -> None:
        case.users -= 1
        if case.users:
            return
        weight = case.stored.base_bytes + case.stored.tail_bytes if case.stored else 0
        self._idle[case] = weight
        self._idle_bytes += weight
        # The latest stays whatever its size, since a case is let go between any two of its steps.
        while len(self._idle) > _IDLE_CASES or (
            self._idle_bytes > _IDLE_BYTES and len(self._idle) > 1
        ):
            self._evict()

    def replace(self, case: OpenCase, stored: Stored | None, memo: Memo | None = None) -> None:
        was, case.stored, case.memo = case.stored, stored, memo
        if was and (stored is None or stored.erased or stored.epoch != was.epoch):
            case.reader, case.past = Reader(), {}
        self._tell(case, stored.state if stored else None)

    def doubt(self, case_ids: Collection[str] | None) -> None:
        """Another process has changed these cases, or with None perhaps any."""
        for case in list(self._cases.values()):
            if case_ids is None or case.id in case_ids:
                self._tell(case, None)

    def forget_idle(self) -> None:
        while self._idle:
            self._evict()

    def deciding(self) -> list["asyncio.Task[None]"]:
        return [case.deciding for case in self._cases.values() if case.deciding]

    def _tell(self, case: OpenCase, state: State | None) -> None:
        case.announced = ()
        self.on_change(case, state)
        for watcher in tuple(case.watchers):
            watcher(state)

    def _evict(self) -> None:
        case, weight = self._idle.popitem(last=False)
        self._idle_bytes -= weight
        del self._cases[case.tenant, case.id]
