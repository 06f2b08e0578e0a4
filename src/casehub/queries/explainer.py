"""Gathers what an explanation needs from outside the case's own log."""

from collections.abc import Callable

from casehub.case.explain.explanation import Explanation
from casehub.case.explain.stalls import is_stalled
from casehub.case.explain.summary import explain, explain_erased
from casehub.case.explain.waits import StoredJob, Surroundings
from casehub.case.model.instants import Instant
from casehub.case.model.jobs import ENGINE, Job
from casehub.case.model.state import State
from casehub.commit.loader import Loader
from casehub.commit.roster import Roster
from casehub.errors import Damaged, NotFound
from casehub.storage.storage import Storage
from casehub.storage.tables.log import Stored


class Explainer:
    def __init__(
        self, storage: Storage, loader: Loader, roster: Roster, now: Callable[[], Instant]
    ) -> None:
        self._backlog = storage.backlog
        self._definitions = storage.definitions
        self._directory = storage.directory
        self._queue = storage.queue
        self._loader = loader
        self._roster = roster
        self._now = now

    async def explain(self, stored: Stored) -> Explanation:
        state = stored.state
        if stored.erased:
            _, name = await self._directory.names(stored.number)
            return explain_erased(name, state)
        await self._roster.refresh()
        rows = await self._backlog.of_case(state.case_id)
        served = await self._queue.present(list({ENGINE, *(row.address for row in rows)}))
        jobs = [
            StoredJob(
                Job(state.tenant, row.case_id, row.name, row.address, row.due or 0, row.failures),
                parked=row.due is None,
                error=(row.error or b"").decode(errors="replace"),
                served=row.address in served,
            )
            for row in rows
        ]
        children = await self._children(state)
        in_line = {each.job.number for each in jobs if each.job.is_in_line}
        routes = self._roster.routes
        around = Surroundings(self._now(), routes, jobs, in_line, children, ENGINE in served)
        return explain(await self._definitions.get(state.definition), state, around)

    async def _children(self, parent: State) -> dict[str, str]:
        statuses = {}
        for child in [item.child.id for item in parent.live.values() if item.child]:
            try:
                statuses[child] = await self._status(await self._loader.read(parent.tenant, child))
            except NotFound:
                continue  # It has not started yet.
            except Damaged:
                statuses[child] = "damaged"
        return statuses

    async def _status(self, child: Stored) -> str:
        if child.erased:
            return "erased"
        definition = await self._definitions.get(child.state.definition)
        return "stalled" if is_stalled(definition, child.state) else child.state.status.lower()
