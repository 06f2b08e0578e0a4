"""Reading a case: from the cache as far as that is current, and the rest from the log."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from casehub.case.model.facts import Entry
from casehub.case.model.reader import Reader
from casehub.commit.cache import Cache
from casehub.commit.recent_log import RecentLog
from casehub.commit.requests import Erased
from casehub.storage.tables.log import Log, Stored
from casehub.wakeup import Wakeup

_OWN_COMMIT_SECONDS = 1.0


class Loader:
    def __init__(self, cache: Cache, log: Log) -> None:
        self._cache = cache
        self._log = log

    async def read(self, tenant: str, case_id: str) -> Stored:
        """The case as it is on disk now."""
        case = self._cache.hold(tenant, case_id)
        try:
            head = await self._log.head(tenant, case_id)
            if case.committing and not head.is_in(case.stored):
                # What is new is most likely this process's own commit, about to be answered.
                case.landed = case.landed or Wakeup()
                await case.landed.wait(case.landed.count, _OWN_COMMIT_SECONDS)
            if case.stored and head.is_in(case.stored):
                return case.stored
            case.loading = case.loading or asyncio.Lock()
            async with case.loading:
                known = case.stored
                if known and head.is_in(known):
                    return known
                stored = await self._log.load_at(head, known)
                if case.stored is known and not case.deciding:
                    case.update(stored)
                return stored
        finally:
            self._cache.release(case)

    async def entry(self, tenant: str, case_id: str, seq: int) -> Entry:
        """One event. One that this process has just committed is not read back."""
        case = self._cache.hold(tenant, case_id)
        recent = case.just_committed
        self._cache.release(case)
        if recent and recent[0].seq <= seq <= recent[-1].seq:
            return recent[seq - recent[0].seq]
        stored = await self.read(tenant, case_id)
        if stored.erased:
            raise Erased.case(case_id)
        with self.past(stored) as (log, _):
            [entry] = await log.entries(stored, seq - 1, 1)
        return entry

    @contextmanager
    def past(self, stored: Stored) -> Iterator[tuple[RecentLog, Reader]]:
        """The means to read a case's log and derive its inputs, shared by all who do."""
        case = self._cache.hold(stored.state.tenant, stored.state.case_id)
        try:
            if case.stored and case.stored.epoch == stored.epoch and not case.stored.erased:
                case.recent = case.recent or RecentLog(self._log)
                yield case.recent, case.reader
            else:
                yield RecentLog(self._log), Reader()
        finally:
            self._cache.release(case)
