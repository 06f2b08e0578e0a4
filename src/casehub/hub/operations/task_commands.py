"""Commands that are addressed to a task, which may have closed since its sender saw it."""

from contextlib import suppress

from msgspec.structs import replace

from casehub.case.model import commands
from casehub.case.rules.items.tasks import TaskClosed
from casehub.hub.services import Services
from casehub.storage.tables.inbox import TaskRow
from casehub.values import Json


async def submit_to_task(
    services: Services, row: TaskRow, command: commands.OnTask, key: tuple[str, Json] | None = None
) -> None:
    """For a seat that has closed, another may do. Otherwise the `Conflict` says why it closed."""
    tenant = command.person.tenant

    async def is_taken(command: commands.OnTask) -> bool:
        with suppress(TaskClosed):
            await services.committer.submit(tenant, row.case_id, command, key=key)
            return True
        return False

    if await is_taken(command):
        return
    if isinstance(command, commands.CompleteTask | commands.ClaimTask):
        closed = await services.tasks.as_opened(tenant, row)
        if closed.key and await is_taken(replace(command, closed=closed)):
            return
    raise await services.tasks.why_closed(tenant, row.id)
