"""The workers and observers that processes have brought, whether or not they are running now."""

from collections.abc import Sequence
from typing import NamedTuple

from casehub.case.jobs import MEMORY, observer_address, worker_address
from casehub.storage.port import Database, Statement
from casehub.storage.statements import named_statements

SQL = named_statements("casehub.storage", "roster.sql")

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


async def read_roster(database: Database) -> tuple[int, list[Member]]:
    """The epoch, and the members in that epoch."""
    rows = await database.fetch(SQL["members"])
    return rows[0][0], [Member(*row[1:]) for row in rows if row[1] is not None]


async def enrol(database: Database, members: Sequence[Member]) -> None:
    _, known = await read_roster(database)
    if new := [member for member in members if member not in known]:
        await database.write(NEXT_EPOCH, *((SQL["enrol"], member) for member in new))


async def retire(database: Database, members: Sequence[Member]) -> None:
    """An observer's calls go with it. A worker's items wait for another worker."""
    statements = [NEXT_EPOCH]
    for member in members:
        statements.append((SQL["retire"], member[:3]))
        if member.kind == "observer":
            statements.append((SQL["drop_jobs"], (member.address,)))
    await database.write(*statements)
