"""The turns of workers that have a rate, and the jobs that stand in line for one."""

import secrets

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Job, in_line
from casehub.storage.database import Database, hop_through
from casehub.storage.statements import named_statements

_PARTS = named_statements("casehub.storage", "sql/turns.sql")
SQL = {
    name: sql.format(latest=_PARTS["latest"], is_in_line=_PARTS["is_in_line"])
    for name, sql in _PARTS.items()
}


class Turns:
    """`calls` is how many turns of an address may count at once."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def take(self, address: str, calls: int, now: Instant, until: Instant) -> str | None:
        """The name of a turn that counts until then, or None if none is free."""
        holder = secrets.token_hex(12)
        await self._database.write(
            (SQL["take"], (address, calls, holder, now, until)),
            (SQL["drop_old"], (address, calls)),
        )
        return holder if await self._database.fetch(SQL["taken"], holder) else None

    async def count_until(self, holder: str, until: Instant) -> None:
        await self._database.write((SQL["count_until"], (holder, until)))

    async def shorten(self, address: str, until: Instant) -> None:
        """No turn counts for longer than that."""
        await self._database.write((SQL["shorten"], (address, until)))

    async def free(
        self, address: str, calls: int, now: Instant, most: int
    ) -> tuple[int, Instant | None]:
        """How many can be taken now, up to `most`, and if known when one more can."""
        rows = await self._database.fetch(SQL["first_busy"], address, calls, now, most)
        return (rows[0][0], rows[0][1]) if rows else (min(calls, most), None)

    async def join_line(self, job: Job, place: int) -> None:
        await self._database.write((SQL["join_line"], (job.case_id, job.name, in_line(place))))

    async def front(self, address: str) -> int | None:
        """The lowest place in the line, if there is a line."""
        [[due]] = await self._database.fetch(SQL["front"], address)
        return None if due is None else int(due - in_line(0))

    async def lines(self) -> list[str]:
        """The addresses that have one."""
        return await hop_through(self._database, SQL["next_line"])

    async def call_up(self, address: str, count: int) -> None:
        """Make the first jobs of the line due."""
        await self._database.write((SQL["call_up"], (address, count)))
