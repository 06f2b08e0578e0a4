"""The workers and observers that processes have brought, whether or not they are running now."""

from collections.abc import Sequence
from typing import NamedTuple

from casehub.case.model.jobs import MEMORY, observer_address, worker_address
from casehub.storage.database import Database
from casehub.storage.statements import Statement, named_statements

SQL = named_statements("casehub.storage", "sql/roster.sql")

NEXT_EPOCH: Statement = SQL["next_epoch"], ()
"""Put it first in a transaction: it waits for commits under way, and makes later ones stale."""


class Member(NamedTuple):
    kind: str
    """`worker`, `observer`, or `memory` for a memory that is not in the hub's own database."""
    name: str
    offers: str = ""
    observes: str = ""
    """Event types, with spaces between."""
    rank: int = 0

    @property
    def address(self) -> str:
        if self.kind == "worker":
            return worker_address(self.offers, self.name)
        return observer_address(self.name) if self.kind == "observer" else MEMORY


class Members:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def read(self) -> tuple[int, list[Member]]:
        """The epoch, and the members in that epoch."""
        rows = await self._database.fetch(SQL["members"])
        return rows[0][0], [Member(*row[1:]) for row in rows if row[1] is not None]

    async def enrol(self, members: Sequence[Member]) -> None:
        _, known = await self.read()
        if new := [member for member in members if member not in known]:
            await self._database.write(NEXT_EPOCH, *((SQL["enrol"], member) for member in new))

    async def retire(self, members: Sequence[Member]) -> None:
        """An observer's calls go with it. A worker's items wait for another worker."""
        statements = [NEXT_EPOCH]
        for member in members:
            statements.append((SQL["retire"], member[:3]))
            if member.kind == "observer":
                statements.append((SQL["drop_jobs"], (member.address,)))
        await self._database.write(*statements)
