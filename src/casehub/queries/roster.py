"""The roster as an operator sees it."""

from casehub.queries.views import RosterEntry
from casehub.storage.storage import Storage


async def roster_entries(storage: Storage) -> list[RosterEntry]:
    _, members = await storage.members.read()
    present = await storage.queue.present([member.address for member in members])
    counts = await storage.backlog.counts()
    return [
        RosterEntry(
            kind=member.kind,
            name=member.name,
            capability=member.offers or None,
            events=member.observes.split(),
            present=member.address in present,
            waiting=counts.get(member.address, (0, 0))[0],
            parked=counts.get(member.address, (0, 0))[1],
        )
        for member in members
    ]
