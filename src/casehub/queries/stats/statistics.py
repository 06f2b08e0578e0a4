"""One pass over the cases that a filter finds, in slices that leave the event loop to others."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import replace

from casehub.case.model.instants import Instant
from casehub.definition import Definition
from casehub.errors import Damaged
from casehub.learning.track_record import ConfidenceBand, TrackRecord
from casehub.queries.filters import CaseFilter
from casehub.queries.lists import CaseLists
from casehub.queries.stats.results import Stats
from casehub.queries.stats.tally import CaseTally
from casehub.queries.stats.totals import Totals
from casehub.storage.search.selection import Selection
from casehub.storage.search.traces import Trace
from casehub.storage.storage import Storage

_COMMITS_AT_ONCE = 512


class Statistics:
    def __init__(
        self,
        storage: Storage,
        lists: CaseLists,
        track_record: TrackRecord,
        now: Callable[[], Instant],
    ) -> None:
        self._traces = storage.traces
        self._definitions = storage.definitions
        self._lists = lists
        self._track_record = track_record
        self._now = now

    async def of(
        self,
        tenant: str,
        name: str,
        definition: Definition | None,
        wanted: CaseFilter,
        progress: Callable[[int, int], object] | None,
    ) -> Stats:
        """Without a `definition`, that of the newest case says which names to expect."""
        selection = await self._lists.select(tenant, replace(wanted, definition=name))
        expected = await _count(selection) if progress else 0
        totals, now = Totals(), self._now()
        async with aclosing(self._slices(tenant, selection)) as slices:
            async for traces in slices:
                for trace in traces:
                    if (hash := await _add(trace, totals, now)) and definition is None:
                        definition = await self._stored(hash)
                if progress:
                    progress(totals.cases, max(totals.cases, expected))
                await asyncio.sleep(0)
        weeks = []
        for week in totals.weeks():
            weeks.append(week)
            await asyncio.sleep(0)
        return totals.result(name, definition, weeks, await self._suggestions(tenant, definition))

    async def _slices(self, tenant: str, selection: Selection) -> AsyncGenerator[list[Trace], None]:
        reader = self._traces.reader(tenant)
        async with aclosing(selection.batches()) as batches:
            async for batch in batches:
                async with aclosing(reader.read([case.number for case in batch])) as slices:
                    async for traces in slices:
                        yield traces

    async def _stored(self, hash: str) -> Definition | None:
        with suppress(Damaged):
            return await self._definitions.get(hash)
        return None

    async def _suggestions(
        self, tenant: str, definition: Definition | None
    ) -> list[ConfidenceBand]:
        if definition and definition.cbr and definition.cbr.similarity == "learned":
            return await self._track_record.bands(tenant, definition.cbr)
        return []


async def _count(selection: Selection) -> int:
    """In batches, since one statement for all would hold up the event loop."""
    async with aclosing(selection.batches()) as batches:
        return sum([len(batch) async for batch in batches])


async def _add(trace: Trace, totals: Totals, now: Instant) -> str | None:
    """Gives the hash of the case's definition, unless it is erased or damaged."""
    commits = trace.commits
    if not commits:
        totals.add_case(trace.status, trace.created_at, None)
        totals.erased += bool(trace.erased)
        totals.damaged += not trace.erased
        return None
    tally = CaseTally(totals, started=commits[0][1])
    for start in range(0, len(commits), _COMMITS_AT_ONCE):
        if start:
            await asyncio.sleep(0)
        tally.follow(commits[start : start + _COMMITS_AT_ONCE])
    tally.finish(trace.status, now)
    return tally.definition
