"""People's tasks: listing them, and finding the one that an id names."""

from collections.abc import AsyncGenerator, AsyncIterator
from typing import TYPE_CHECKING

from casehub.case.model import candidates, commands
from casehub.case.model.reader import Reader
from casehub.case.model.state import State
from casehub.case.rules.tasks import TaskClosed
from casehub.errors import Conflict
from casehub.hub.arguments import check_id, the_one
from casehub.identity import Principal
from casehub.queries.cases import task_of
from casehub.queries.views import Task
from casehub.storage.tables.inbox import TaskRow

if TYPE_CHECKING:
    from casehub.hub.engine import Engine

_LARGEST_PAGE = 500


async def find(engine: "Engine", tenant: str, task_id: str) -> TaskRow:
    rows = await engine.inbox.with_prefix(tenant, check_id(task_id, "task"))
    return the_one(rows, task_id, "task")


async def open_to(
    engine: "Engine", person: Principal, case: State | None, after: str | None, page: int
) -> AsyncGenerator[Task, None]:
    """The tasks that `person` could complete, oldest first, in one case or in all."""
    last = await find(engine, person.tenant, after) if after is not None else None
    read = Reader()
    if case is None:
        offered = _offered(engine, person, last.number if last else 0, min(page, _LARGEST_PAGE))
    else:
        offered = _in_case(case, last.item if last else 0)
    async for state, item_id in offered:
        if item := state.asking.get(item_id):
            definition = await engine.executor.definitions.get(state.definition)
            binding = definition.bindings[item.binding]
            if candidates.refusal(read, binding, item.key, state, person) is None:
                yield await task_of(engine, state, item, read)


async def _in_case(state: State, after: int) -> AsyncIterator[tuple[State, int]]:
    for item_id in sorted(state.asking):
        if item_id > after:
            yield state, item_id


async def _offered(
    engine: "Engine", person: Principal, after: int, page: int
) -> AsyncIterator[tuple[State, int]]:
    audiences = candidates.audiences_of_person(person)
    while rows := await engine.inbox.offered(person.tenant, audiences, after, page):
        for row in rows:
            yield (await engine.executor.read(person.tenant, row.case_id)).state, row.item
        after = rows[-1].number


async def one(engine: "Engine", tenant: str, task_id: str) -> Task:
    row = await find(engine, tenant, task_id)
    state = (await engine.executor.read(tenant, row.case_id)).state
    if row.item not in state.asking:
        raise await _closed(engine, tenant, row)
    return await task_of(engine, state, state.asking[row.item], Reader())


async def complete(
    engine: "Engine", row: TaskRow, command: commands.CompleteTask, key: tuple[str, str] | None
) -> None:
    tenant = command.person.tenant
    try:
        await engine.executor.submit(tenant, row.case_id, command, key=key)
    except TaskClosed:
        raise await _closed(engine, tenant, row) from None


async def _closed(engine: "Engine", tenant: str, row: TaskRow) -> Conflict:
    how = (await find(engine, tenant, row.id)).closed or b"its case has ended"
    return Conflict(f"Task {row.id} is closed: {how.decode()}. Only an open task can be completed.")
