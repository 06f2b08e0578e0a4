"""Work whose worker is absent goes to one that is present."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from casehub.case.model import commands
from casehub.case.model.jobs import Job, worker_address
from casehub.commit.committer import Committer
from casehub.commit.roster import Roster
from casehub.errors import Conflict, Damaged, NotFound
from casehub.storage.database import JobQueue
from casehub.storage.tables.backlog import Backlog

_AT_A_TIME = 200


class Adoption:
    def __init__(
        self, committer: Committer, roster: Roster, backlog: Backlog, queue: JobQueue
    ) -> None:
        self._committer = committer
        self._roster = roster
        self._backlog = backlog
        self._queue = queue
        self._refused: set[tuple[str, str]] = set()
        """Jobs that have to wait for their own worker, unless someone new has come since."""
        self._refused_among: object = None

    async def sweep(self, capabilities: Collection[str]) -> None:
        """Look for orphans of these capabilities."""
        stems = tuple(worker_address(capability, "") for capability in capabilities)
        addresses = [each for each in await self._backlog.addresses() if each.startswith(stems)]
        for address in set(addresses) - await self._queue.present(addresses):
            while await self.offer(
                await self._backlog.at_address(address, len(self._refused) + _AT_A_TIME)
            ):
                pass

    async def offer(self, jobs: Collection[Job]) -> bool:
        """Try to move these jobs of absent workers. True if any had not been tried before."""
        await self._roster.refresh()
        routes = self._roster.routes
        if routes != self._refused_among:
            self._refused, self._refused_among = set(), routes
        stems = tuple(
            worker_address(capability, "")
            for capability, candidates in routes.items()
            if any(candidate.present for candidate in candidates)
        )
        untried = [
            job
            for job in jobs
            if job.address.startswith(stems) and (job.case_id, job.name) not in self._refused
        ]
        await asyncio.gather(*map(self._adopt, untried))
        return bool(untried)

    async def _adopt(self, job: Job) -> None:
        with suppress(NotFound, Conflict, Damaged):
            draft = await self._committer.submit(
                job.tenant, job.case_id, commands.Adopt(job.number)
            )
            if draft and job.number in draft.state.touched:
                return
        self._refused.add((job.case_id, job.name))
