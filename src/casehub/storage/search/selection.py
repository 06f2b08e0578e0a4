"""The cases that meet some criteria, newest first.

One condition leads, and proposes cases. The others are probed for each. A condition that few cases
meet leads by its index. Where all are common, walking the cases finds a page sooner than sorting
all that match would. Either way a page costs about the same in a database of any size.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from typing import NamedTuple

from casehub.storage.fragments import all_of, filled, listed
from casehub.storage.search.attention import Attention
from casehub.storage.search.criteria import FEW, SQL, Criteria, Lookup, row_conditions
from casehub.storage.search.windows import LARGEST_WINDOW, PAST_ALL, Fetch, window_sizes
from casehub.storage.statements import Statement
from casehub.storage.tables.inbox import CaseScope


class Found(NamedTuple):
    number: int
    id: str


class Selection:
    def __init__(
        self,
        fetch: Fetch,
        tenant: str,
        wanted: Criteria,
        lookups: Sequence[Lookup],
        attention: Attention | None,
    ) -> None:
        """`attention` is given if the criteria ask about it."""
        self._fetch = fetch
        self._tenant = tenant
        lookups = sorted(lookups, key=lambda each: (each.size, not each.is_sorted))
        of_row = row_conditions(wanted)
        others: list[Statement] = [(SQL["always"], ()), *of_row, *(each.probe for each in lookups)]
        self._conditions = self._unless_led = all_of(others)
        if attention:
            probe = attention.probe
            probe = probe if wanted.attention else filled(SQL["not"], condition=probe)
            self._conditions = all_of([*others, probe])
        self._leader: Lookup | Attention | None = None
        if lookups and lookups[0].size < FEW:
            self._leader = lookups[0]
        elif wanted.attention:
            self._leader = attention
        elif lookups and lookups[0].is_sorted and not of_row:
            self._leader = lookups[0]
        self._is_of_rows_alone = not (lookups or attention)

    @property
    def scope(self) -> CaseScope:
        leader = self._leader
        few = leader.source if isinstance(leader, Lookup) and leader.size < FEW else None
        return CaseScope(self._conditions, few)

    async def batches(
        self, *, before: int = PAST_ALL, size: int = LARGEST_WINDOW
    ) -> AsyncGenerator[list[Found], None]:
        """All whose numbers are below `before`. `size` is about how many are needed."""
        async for found in self._led(before, size) if self._leader else self._walked(before, size):
            if found:
                yield found
            await asyncio.sleep(0)  # SQLite is read on the event loop.

    async def newest(self, limit: int, *, before: int = PAST_ALL) -> list[Found]:
        found: list[Found] = []
        async with aclosing(self.batches(before=before, size=limit)) as batches:
            async for batch in batches:
                found += batch
                if len(found) >= limit:
                    break
        return found[:limit]

    async def count(self, limit: int) -> int:
        if self._is_of_rows_alone:
            query = filled(SQL["count"], self._tenant, limit, conditions=self._conditions)
            return int((await self._fetch(query))[0][0])
        count = 0
        async with aclosing(self.batches(size=limit)) as batches:
            async for batch in batches:
                if (count := count + len(batch)) >= limit:
                    break
        return min(count, limit)

    async def causes(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        async for batch in self.batches():
            numbers = listed([each.number for each in batch])
            rows = await self._fetch(filled(SQL["causes"], numbers=numbers))
            counts.update({row[0]: row[1] for row in rows})
        return counts

    async def among(self, numbers: Sequence[int]) -> list[Found]:
        """Those of up to a window of cases that meet the criteria now."""
        return await self._among(numbers, self._conditions)

    async def _among(self, numbers: Sequence[int], conditions: Statement) -> list[Found]:
        query = filled(SQL["among"], self._tenant, numbers=listed(numbers), conditions=conditions)
        return [Found(*row) for row in await self._fetch(query)] if numbers else []

    async def _walked(self, before: int, size: int) -> AsyncIterator[list[Found]]:
        for most in window_sizes(size):
            query = filled(SQL["newest"], self._tenant, before, most, conditions=self._conditions)
            found = [Found(*row) for row in await self._fetch(query)]
            yield found
            if len(found) < most:
                return
            before = found[-1].number

    async def _led(self, before: int, size: int) -> AsyncIterator[list[Found]]:
        if isinstance(self._leader, Attention):
            windows, conditions = self._leader.windows(before, size), self._unless_led
        else:
            assert self._leader
            windows, conditions = self._windows(self._leader, before, size), self._conditions
        async for numbers in windows:
            for start in range(0, len(numbers) or 1, LARGEST_WINDOW):
                yield await self._among(numbers[start : start + LARGEST_WINDOW], conditions)

    async def _windows(self, lookup: Lookup, before: int, size: int) -> AsyncIterator[list[int]]:
        for most in window_sizes(size):
            rows = await self._fetch(filled(SQL["window"], before, most, source=lookup.source))
            yield [number for [number] in rows]
            if len(rows) < most:
                return
            [before] = rows[-1]
