"""Reading a case: from the cache as far as that is current, and the rest from the log."""

import asyncio

from casehub.case.model.facts import Entry
from casehub.commit.cache import Cache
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
            raise Erased(f"Case {case_id} has been erased.")
        [entry] = await self._log.entries(stored, seq - 1, 1)
        return entry
