"""`Case`: a handle on one case, for one caller."""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from casehub.case.model import commands
from casehub.case.model.commands import Command
from casehub.case.model.ids import ID_LENGTH
from casehub.case.rules.migration import evidence_seqs
from casehub.commit.committer import Erased
from casehub.definition import split_path
from casehub.hub.arguments import (
    check_count,
    check_id,
    check_limit,
    check_text,
    command_key,
    on_hub_loop,
    the_one,
)
from casehub.hub.catalog import DefinitionSource, loaded
from casehub.identity import ADMIN, OPERATOR, Principal
from casehub.jobs.worker import Seconds, seconds
from casehub.queries import waiter
from casehub.queries.cases import migration_of, view_of
from casehub.queries.events import Event
from casehub.queries.views import CaseView, Migration
from casehub.storage.tables.log import Stored
from casehub.values import admit

if TYPE_CHECKING:
    from casehub.case.explain.explanation import Explanation
    from casehub.hub.engine import Engine


class Case:
    """`Hub.start`, `Hub.find` and `Hub.case` give one. It holds no data of its own."""

    def __init__(self, engine: "Engine", principal: Principal, id: str) -> None:
        self._engine = engine
        self._principal = principal
        self._id = id

    @property
    def id(self) -> str:
        """A prefix becomes the whole id at the first use."""
        return self._id

    def __repr__(self) -> str:
        return f"<Case {self._id}>"

    @on_hub_loop
    async def view(self) -> CaseView:
        return await view_of(self._engine, await self._read())

    @on_hub_loop
    async def wait(self, *, timeout: Seconds | None = None) -> CaseView:
        """Until the case is final or faulted. Raises `TimeoutError` after `timeout` seconds."""
        engine, case_id = self._engine, await self._whole_id()
        over = waiter.until_over(engine, self._principal.tenant, case_id)
        return await view_of(engine, await _within(timeout, over))

    @on_hub_loop
    async def settle(self, *, timeout: Seconds | None = None) -> CaseView:
        """Until no job that a live process can run, in this case or under it, is running, due or
        awaiting a retry. Raises `TimeoutError` after `timeout` seconds."""
        engine, case_id = self._engine, await self._whole_id()
        settled = waiter.until_settled(engine, self._principal.tenant, case_id)
        return await view_of(engine, await _within(timeout, settled))

    @on_hub_loop
    async def explain(self) -> "Explanation":
        """Why the case is where it is: data that also prints well."""
        from casehub.queries.explain import explain

        return await explain(self._engine, await self._read())

    @on_hub_loop
    async def events(self, *, limit: int | None = None, after: int | None = None) -> list[Event]:
        """The log, oldest first, beginning after the event whose `seq` is `after`."""
        after, limit = check_count(after or 0, "after", 0), check_limit(limit)
        return await self._engine.history.events(await self._read(), after, limit)

    @on_hub_loop
    async def signal(
        self, path: str | Sequence[str], value: Any, *, key: str | None = None
    ) -> None:
        """Write `value` at a dotted path or a list of keys. A repeat of `key` changes nothing."""
        stored = await self._steerable(OPERATOR, "signal a case")
        engine = self._engine
        definition = await engine.executor.definitions.get(stored.state.definition)
        steps = split_path(path, definition.panels)
        value, size = admit(value, "The signal's value", engine.limits, depth=len(steps) - 1)
        signal = commands.Signal(self._principal, steps, value, size + sum(map(len, steps)))
        await self._submit(signal, command_key(key, steps, value))

    @on_hub_loop
    async def cancel(self) -> None:
        """End the case, with its work, tasks and timers and the children that it waits for."""
        await self._steerable(OPERATOR, "cancel a case")
        await self._submit(commands.Cancel(self._principal.id))

    @on_hub_loop
    async def suspend(self) -> None:
        """Start nothing more until `resume`. Results and signals that arrive are kept."""
        await self._steerable(OPERATOR, "suspend a case")
        await self._submit(commands.Suspend(self._principal.id))

    @on_hub_loop
    async def resume(self) -> None:
        await self._steerable(OPERATOR, "resume a case")
        await self._submit(commands.Resume(self._principal.id))

    @on_hub_loop
    async def retry(self) -> None:
        """Go on from a fault, and give parked observers and memory writes fresh attempts."""
        stored, engine = await self._steerable(OPERATOR, "retry a case"), self._engine
        if any(job.failures for job in await engine.backlog.of_case(self._id)):
            await engine.backlog.revive(self._id, engine.now())
            if stored.state.ended:
                return
        await self._submit(commands.Retry(self._principal.id))

    @on_hub_loop
    async def migrate(self, definition: DefinitionSource, *, dry_run: bool = False) -> Migration:
        """Move the case to another definition. A dry run only says what that would do."""
        stored, engine = await self._steerable(ADMIN, "migrate a case"), self._engine
        executor, target = engine.executor, loaded(definition, engine.limits)
        pins = engine.catalog.with_first(target).pins(target, stored.state.pins)
        past = await executor.log.past_contexts(stored, evidence_seqs(stored.state))
        contexts = {seq: glimpse.after for seq, glimpse in past.items()}
        command = commands.Migrate(self._principal.id, target, pins, contexts)
        draft = await executor.rehearse(stored, command)
        if not dry_run:
            await executor.definitions.pin([*engine.catalog.definitions, target])
            draft = await executor.submit(self._principal.tenant, self._id, command) or draft
        return migration_of(draft, dry_run=dry_run)

    @on_hub_loop
    async def hold(self, reason: str) -> None:
        """Keep the case and its sub-cases from erasure and pruning until `release`."""
        await self._steerable(ADMIN, "hold a case")
        reason, _ = admit(check_text(reason, "A hold's reason"), "The reason", self._engine.limits)
        await self._submit(commands.Hold(self._principal.id, reason))

    @on_hub_loop
    async def release(self) -> None:
        await self._steerable(ADMIN, "release a case")
        await self._submit(commands.Hold(self._principal.id, None))

    async def _whole_id(self) -> str:
        if len(check_id(self._id, "case")) < ID_LENGTH:
            matches = await self._engine.directory.with_prefix(self._principal.tenant, self._id)
            self._id = the_one(matches, self._id, "case")
        return self._id

    async def _read(self) -> Stored:
        return await self._engine.executor.read(self._principal.tenant, await self._whole_id())

    async def _steerable(self, role: str, action: str) -> Stored:
        """In this order, since another tenant's case does not exist, whatever the caller's role."""
        stored = await self._read()
        self._principal.require_role(role, action)
        if stored.erased:
            raise Erased(f"Case {self._id} has been erased.")
        return stored

    async def _submit(self, command: Command, key: tuple[str, str] | None = None) -> None:
        await self._engine.executor.submit(self._principal.tenant, self._id, command, key=key)


async def _within(timeout: Seconds | None, wait: Coroutine[Any, Any, Stored]) -> Stored:
    if timeout is None:
        return await wait
    with closing(wait):
        async with asyncio.timeout(seconds(timeout, "A timeout")):
            return await wait
