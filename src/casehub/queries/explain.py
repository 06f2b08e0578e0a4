"""Gathers what an explanation needs from outside the case's own log."""

from contextlib import suppress
from typing import TYPE_CHECKING

from casehub.case.explain.explanation import Explanation
from casehub.case.explain.stalls import is_stalled
from casehub.case.explain.summary import explain as explain_state
from casehub.case.explain.summary import explain_erased
from casehub.case.explain.waits import StoredJob, Surroundings
from casehub.case.model.jobs import ENGINE, Job
from casehub.case.model.state import State
from casehub.errors import NotFound
from casehub.storage.tables.log import Stored

if TYPE_CHECKING:
    from casehub.hub.engine import Engine


async def explain(engine: "Engine", stored: Stored) -> Explanation:
    state = stored.state
    if stored.erased:
        _, name = await engine.directory.names(stored.number)
        return explain_erased(name, state)
    await engine.roster.refresh()
    rows = await engine.backlog.of_case(state.case_id)
    served = await engine.storage.queue.present(list({ENGINE, *(row.address for row in rows)}))
    errands = [
        StoredJob(
            Job(state.tenant, row.case_id, row.name, row.address, row.due or 0, row.failures),
            parked=row.due is None,
            error=(row.error or b"").decode(errors="replace"),
            served=row.address in served,
        )
        for row in rows
    ]
    children = await _children(engine, state)
    around = Surroundings(engine.now(), engine.roster.routes, errands, children, ENGINE in served)
    return explain_state(await engine.executor.definitions.get(state.definition), state, around)


async def _children(engine: "Engine", parent: State) -> dict[str, str]:
    statuses = {}
    for child in [item.child.id for item in parent.live.values() if item.child]:
        with suppress(NotFound):  # It has not started yet.
            stored = await engine.executor.read(parent.tenant, child)
            if stored.erased:
                statuses[child] = "erased"
                continue
            definition = await engine.executor.definitions.get(stored.state.definition)
            stalled = is_stalled(definition, stored.state)
            statuses[child] = "stalled" if stalled else stored.state.status.lower()
    return statuses
