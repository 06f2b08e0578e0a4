"""The traces of many cases. A *trace* is what happened in a case and when, without its data.

Each read is short, however long a case or large a commit, so a caller can give way between them.
"""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import TypeAlias

from msgspec import DecodeError, Struct
from msgspec.json import Decoder

from casehub.case.model.codec import Outline, decode_outlines
from casehub.case.model.instants import CALENDAR, Instant
from casehub.storage.checksums import matches
from casehub.storage.database import Database, MalformedRow, Row
from casehub.storage.fragments import filled, listed
from casehub.storage.statements import named_statements
from casehub.storage.tables.log_rows import BadRow
from casehub.values import Json

SQL = named_statements("casehub.storage", "sql/traces.sql")

_HEADS_AT_ONCE = 256
_FEWEST_EVENTS, _MOST_EVENTS = 16, 256
_BYTES_AT_ONCE = 500_000
_LONGEST_COMMON = 1024

_NUMBER = itemgetter(0)


class Detail(Struct, gc=False):
    """The few fields of a fact that a trace keeps. The decoder skips the others unbuilt."""

    item: int | None = None
    key: str | None = ""
    keys: tuple[str, ...] = ("",)
    kind: str = ""
    approved: bool = False
    goal: str = ""
    milestone: str = ""
    definition: str = ""
    usage: Json = None


_decode_details = Decoder(list[Detail]).decode
_decode_common = lru_cache(maxsize=256)(decode_outlines)
"""The cases of a definition mostly have the same few outlines."""

TracedCommit: TypeAlias = tuple[int, Instant, list[Outline], list[Detail]]
"""The `seq` of its first event, its time, and its events."""


class Trace(Struct, gc=False):
    number: int
    id: str
    seq: int
    status: str
    created_at: Instant
    erased: bool
    commits: list[TracedCommit] = []
    """All up to `seq`. It is empty if the case is erased or damaged."""
    reached: int = 0
    """The `seq` up to which it has been read."""


class Traces:
    def __init__(self, database: Database) -> None:
        self._database = database

    def reader(self, tenant: str) -> "TraceReader":
        return TraceReader(self._database, tenant)


class TraceReader:
    """For one pass over a tenant's cases. It learns how many events to read at a time."""

    def __init__(self, database: Database, tenant: str) -> None:
        self._fetch = database.fetch
        self._tenant = tenant
        self._events_at_once = _FEWEST_EVENTS

    async def read(self, numbers: Sequence[int]) -> AsyncGenerator[list[Trace], None]:
        """A few at a time, newest first. One that has been pruned meanwhile is left out."""
        for start in range(0, len(numbers), _HEADS_AT_ONCE):
            few: list[Trace] = []
            events = 0
            for row in await self._heads(numbers[start : start + _HEADS_AT_ONCE]):
                trace = Trace(*row)
                length = trace.seq if type(trace.seq) is int else 0
                if few and events + length > self._events_at_once:
                    yield await self._filled(few)
                    few, events = [], 0
                few.append(trace)
                events += length
            yield await self._filled(few)

    async def _heads(self, numbers: Sequence[int]) -> Sequence[Row]:
        sql, values = filled(SQL["heads"], self._tenant, numbers=listed(numbers))
        return await self._fetch(sql, *values)

    async def _filled(self, traces: list[Trace]) -> list[Trace]:
        """Most cases are whole after one statement for all. The others are read alone."""
        readable = {trace.number: trace for trace in traces if not trace.erased}
        if len(readable) > 1:
            with suppress(MalformedRow):
                for number, rows in groupby(await self._commits(list(readable), 0), _NUMBER):
                    with suppress(BadRow):
                        self._extend(readable[number], rows)
        for trace in readable.values():
            is_whole = trace.commits and trace.reached == trace.seq
            if not is_whole and not await self._fill_alone(trace):
                traces.remove(trace)
        return traces

    async def _fill_alone(self, trace: Trace) -> bool:
        """Whether the case is still there."""
        with suppress(BadRow, MalformedRow):
            while rows := await self._commits([trace.number], trace.reached):
                self._extend(trace, rows)
                if trace.reached == trace.seq:
                    return True
                await asyncio.sleep(0)
        trace.commits = []
        # Only an erasure or pruning since its head was read excuses a bad row.
        for row in await self._heads([trace.number]):
            now = Trace(*row)
            trace.status, trace.erased = now.status, now.erased
            return True
        return False

    async def _commits(self, numbers: Sequence[int], after: int) -> Sequence[Row]:
        most = self._events_at_once
        sql, values = filled(SQL["commits"], after, most, numbers=listed(numbers))
        rows = await self._fetch(sql, *values)
        size = sum([len(row[4]) for row in rows if type(row[4]) is bytes])
        if size > _BYTES_AT_ONCE:
            self._events_at_once = max(most * _BYTES_AT_ONCE // size, _FEWEST_EVENTS)
        elif 2 * size < _BYTES_AT_ONCE:
            self._events_at_once = min(2 * most, _MOST_EVENTS)
        return rows

    def _extend(self, trace: Trace, rows: Iterable[Row]) -> None:
        """Commits that came after the case's head was read are left out."""
        tenant, case_id = self._tenant, trace.id
        for _, seq, at, outline, data, checksum in rows:
            if trace.reached == trace.seq:
                return
            if data is None or not matches(checksum, tenant, case_id, seq, at, outline, data):
                raise BadRow
            try:
                decode = _decode_common if len(outline) < _LONGEST_COMMON else decode_outlines
                outlines, details = decode(outline), _decode_details(data)
            except (DecodeError, ValueError, RecursionError):
                raise BadRow from None
            if not seq - trace.reached == len(outlines) == len(details) > 0 or at not in CALENDAR:
                raise BadRow
            trace.commits.append((trace.reached + 1, at, outlines, details))
            trace.reached = seq
