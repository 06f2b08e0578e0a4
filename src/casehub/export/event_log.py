"""Many cases as one CSV file, with the column names of XES, which process-mining tools read."""

import asyncio
import codecs
import logging
import sys
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing, suppress
from datetime import datetime
from typing import TypeAlias

from casehub.case.model.instants import CALENDAR, moment
from casehub.errors import CasehubError, Damaged, NotFound
from casehub.export.activities import NOBODY, Activity, activity_of
from casehub.export.cells import cell, lines
from casehub.queries.filters import CaseFilter
from casehub.queries.lists import CaseLists
from casehub.storage.search.finder import Description, fields_in
from casehub.storage.search.selection import Found
from casehub.storage.storage import Storage
from casehub.storage.tables.whole_logs import AT_ONCE, WholeLog

logger = logging.getLogger("casehub")

_COLUMNS = (
    *("case:concept:name", "concept:name", "lifecycle:transition", "time:timestamp"),
    *("org:resource", "concept:instance", "casehub:event"),
    *("case:casehub:definition", "case:casehub:status", "case:casehub:parent"),
)
_UNREADABLE = Activity("(unreadable)", "unknown", NOBODY, None)

_Step: TypeAlias = tuple[Activity, datetime, str]
"""With its time, and the type of its event."""


class EventLog:
    def __init__(self, storage: Storage, lists: CaseLists, tenant: str) -> None:
        self._storage = storage
        self._lists = lists
        self._tenant = tenant

    async def pieces(
        self, wanted: CaseFilter, progress: Callable[[int, int], object] | None
    ) -> AsyncGenerator[bytes, None]:
        """The header, and then a few whole cases at a time, newest first."""
        selection = await self._lists.select(self._tenant, wanted)
        fields = await self._lists.field_names(self._tenant)
        done, total = 0, await selection.count(sys.maxsize) if progress else 0
        # Without the mark, Excel reads UTF-8 as the computer's own code page.
        yield codecs.BOM_UTF8 + lines([[*_COLUMNS, *(cell(f"case:{name}") for name in fields)]])
        async with aclosing(selection.batches()) as batches:
            async for batch in batches:
                for first in range(0, len(batch), AT_ONCE):
                    few = batch[first : first + AT_ONCE]
                    yield await self._lines_of(few, fields)
                    done += len(few)
                    if progress:
                        progress(done, max(done, total))
                    await asyncio.sleep(0)  # SQLite is read on the event loop.

    async def _lines_of(self, found: Sequence[Found], fields: Sequence[str]) -> bytes:
        # The rows come first, so that a case that they show as ended has its end in the log.
        cases = await self._storage.finder.descriptions([case.number for case in found])
        logs = await self._storage.whole_logs.read(self._tenant, [case.id for case in cases])
        rows: list[list[str | float]] = []
        for case in cases:
            with suppress(NotFound):  # It has been pruned meanwhile.
                rows += _rows(case, fields, await self._steps(case, logs.get(case.id)))
        return lines(rows)

    async def _steps(self, case: Description, log: WholeLog | CasehubError | None) -> list[_Step]:
        if log is None:
            return []
        if isinstance(log, CasehubError):
            return _unreadable(case, log)
        if not log.erased:
            return list(_logged(log))
        try:
            stored = await self._storage.log.load(self._tenant, case.id)
            outlines = await self._storage.log.outlines(stored, 0, sys.maxsize)
        except Damaged as damage:
            return _unreadable(case, damage)
        return [
            (activity, moment(each.at), each.type)
            for each in outlines
            if (activity := activity_of(each.type, each.seq, each.binding, None))
        ]


def _logged(log: WholeLog) -> Iterator[_Step]:
    for commit in log.commits:
        for entry in commit:
            kind = type(entry.fact).__name__
            if activity := activity_of(kind, entry.seq, entry.binding, entry.fact):
                yield activity, moment(entry.at), kind


def _unreadable(case: Description, problem: CasehubError) -> list[_Step]:
    logger.warning("%s The export has one row for it, as %s.", problem, _UNREADABLE.name)
    is_dated = type(case.created_at) is int and case.created_at in CALENDAR
    return [(_UNREADABLE, moment(case.created_at if is_dated else 0), "")]


def _rows(
    case: Description, fields: Sequence[str], steps: Sequence[_Step]
) -> Iterator[list[str | float]]:
    about = [f"{case.namespace}/{case.name}", case.status, case.parent_id]
    id, *same = map(cell, [case.id, *about, *map(fields_in(case.fields).get, fields)])
    for (name, transition, resource, instance), at, kind in steps:
        time = at.isoformat(timespec="microseconds")
        yield [id, cell(name), transition, time, cell(resource), cell(instance), kind, *same]
