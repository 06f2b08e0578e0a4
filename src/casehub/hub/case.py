"""`Case`: a handle on one case, for one caller."""

import asyncio
import functools
from collections.abc import AsyncGenerator, Callable, Coroutine, Sequence
from contextlib import closing
from typing import Any, Concatenate, ParamSpec

from casehub.bridge import blocking
from casehub.case.explain.explanation import Explanation
from casehub.case.model import commands
from casehub.case.model.commands import Command
from casehub.case.model.instants import moment
from casehub.case.rules.draft import Draft
from casehub.case.rules.migration import evidence_seqs
from casehub.case.rules.reversal import undo
from casehub.commit.requests import Erased
from casehub.definition import Definition
from casehub.definition.paths import split_place
from casehub.errors import InvalidInput
from casehub.export.dossier import Dossier
from casehub.hub.arguments import (
    check_comment,
    check_limit,
    check_seq,
    command_key,
    comment_key,
    conversion_for,
)
from casehub.hub.blocking import BlockingView, iterated
from casehub.hub.catalog import DefinitionSource, family_of
from casehub.hub.operations.replays import WorkerSources, replayer
from casehub.hub.services import Services, on_hub_loop
from casehub.identity import ADMIN, OPERATOR, Principal
from casehub.jobs.conversion import plain_model
from casehub.jobs.options import Seconds, seconds
from casehub.queries.cases import migration_of
from casehub.queries.events import Event
from casehub.queries.outcomes import outcome_of
from casehub.queries.views import CaseView, Comment, Migration, Outcome, RecalledMemory
from casehub.replay.results import Comparison
from casehub.storage.tables.log import Stored
from casehub.values import admit, check_text

P = ParamSpec("P")


class Case:
    """`Hub.start`, `Hub.find` and `Hub.case` give one. It holds no data of its own."""

    def __init__(self, services: Services, principal: Principal, id: str) -> None:
        self._services = services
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
        return await self._services.cases.view(await self._read())

    @on_hub_loop
    async def definition(self) -> Definition | None:
        """The one that it runs under, which this hub may not have been given. None once erased."""
        stored, definitions = await self._read(), self._services.storage.definitions
        return None if stored.erased else await definitions.get(stored.state.definition)

    @on_hub_loop
    async def wait(self, *, timeout: Seconds | None = None) -> CaseView:
        """Until the case is final or faulted. Raises `TimeoutError` after `timeout` seconds."""
        services, case_id = self._services, await self._whole_id()
        over = services.waiter.until_over(self._principal.tenant, case_id)
        return await services.cases.view(await _within(timeout, over))

    @on_hub_loop
    async def settle(self, *, timeout: Seconds | None = None) -> CaseView:
        """Until no job that a live process can run, in this case or under it, is running, due or
        awaiting a retry. Raises `TimeoutError` after `timeout` seconds."""
        services, case_id = self._services, await self._whole_id()
        settled = services.waiter.until_settled(self._principal.tenant, case_id)
        return await services.cases.view(await _within(timeout, settled))

    @on_hub_loop
    async def explain(self) -> Explanation:
        """Why the case is where it is: data that also prints well."""
        return await self._services.explainer.explain(await self._read())

    @on_hub_loop
    async def events(
        self, *, limit: int | None = None, after: int | str | None = None
    ) -> list[Event]:
        """The log, oldest first, beginning after the event whose `seq` or `cursor` is `after`."""
        after, limit = check_seq(after), check_limit(limit)
        tenant, id = self._principal.tenant, await self._whole_id()
        events, _ = await self._services.history.read(tenant, id, after, limit)
        return events

    @on_hub_loop
    async def recalled(self) -> list[RecalledMemory]:
        """The memories in `.episodic.memory`, each with where it came from."""
        return await self._services.history.recalled(await self._read())

    @on_hub_loop
    async def outcome(self) -> Outcome | None:
        """How it turned out, under its latest revision. None unless it can be revised."""
        stored, definitions = await self._read(), self._services.storage.definitions
        if stored.erased:
            return None
        return outcome_of(await definitions.get(stored.state.definition), stored.state)

    @on_hub_loop
    async def comments(
        self, *, limit: int | None = None, after: int | str | None = None
    ) -> list[Comment]:
        """Oldest first, beginning after the one whose `seq` is `after`."""
        after, limit = check_seq(after), check_limit(limit)
        return await self._services.history.comments(await self._read(), after, limit)

    @on_hub_loop
    async def comment(self, text: str, *, key: str | None = None) -> None:
        """Leave a note on the timeline, of a closed case too. A repeat of `key` adds nothing."""
        author, text = self._principal.id, check_comment(text)
        await self._whole_id()
        await self._submit(commands.Comment(author, text), comment_key(key, author, text))

    @on_hub_loop
    async def signal(
        self, path: str | Sequence[str], value: Any, *, key: str | None = None
    ) -> None:
        """Write `value` at a path such as `lines[0].sku`, or at a list of keys.

        A repeat of `key` changes nothing.
        """
        stored = await self._steerable(OPERATOR, "signal a case")
        limits = self._services.limits
        definition = await self._services.storage.definitions.get(stored.state.definition)
        keys, inside = split_place(path, definition.panels, limits.nesting)
        steps = keys + inside
        depth, convert = len(steps) - 1, conversion_for(definition)
        value, size = admit(
            plain_model(value), "The signal's value", limits, depth=depth, convert=convert
        )
        size += sum(len(str(step)) for step in steps)
        signal = commands.Signal(self._principal, keys, value, size, inside)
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
        """Go on from a fault, and give parked undos, observers and memory writes fresh attempts."""
        await self._retry(accepts=None)

    async def _retry(self, *, accepts: frozenset[str] | None) -> None:
        stored = await self._steerable(OPERATOR, "retry a case")
        backlog = self._services.storage.backlog
        if any(job.failures for job in await backlog.of_family(self._id)):
            await backlog.revive(self._id, self._services.now())
            if stored.state.ended and not undo.parked(stored.state):
                return
        await self._submit(commands.Retry(self._principal.id, accepts))

    @on_hub_loop
    async def migrate(self, definition: DefinitionSource, *, dry_run: bool = False) -> Migration:
        """Move the case to another definition. A dry run only says what that would do."""
        stored, services = await self._steerable(ADMIN, "migrate a case"), self._services
        storage, catalog = services.storage, services.catalog
        target, *sub_cases = family_of(definition, services.limits)
        pins = catalog.with_first(target, *sub_cases).pins(target, stored.state.pins)
        past = await storage.log.past_contexts(stored, evidence_seqs(stored.state))
        contexts = {seq: context.after for seq, context in past.items()}
        command = commands.Migrate(self._principal.id, target, pins, contexts)
        draft = await services.committer.rehearse(stored, command)
        if not dry_run:
            await storage.definitions.pin([*catalog.definitions, target, *sub_cases])
            draft = await self._submit(command) or draft
        return migration_of(draft, dry_run=dry_run)

    @on_hub_loop
    async def replay(
        self, definition: DefinitionSource, *, workers: WorkerSources = ()
    ) -> Comparison:
        """As `Hub.replay`, for this case, with the events of both runs. Nothing is stored."""
        services, case_id = self._services, await self._whole_id()
        async with replayer(services, self._principal, definition, workers) as replay:
            return await replay.one(case_id)

    def export_json(self) -> AsyncGenerator[bytes, None]:
        """The pieces of one JSON document for an auditor: the events of the case and its
        sub-cases, who did what, and the definitions."""
        return self._services.home.iterate(self._dossier())

    @on_hub_loop
    async def hold(self, reason: str) -> None:
        """Keep the case and its sub-cases from erasure and pruning until `release`."""
        await self._steerable(ADMIN, "hold a case")
        reason, _ = admit(
            check_text(reason, "A hold's reason"), "The reason", self._services.limits
        )
        if reason.isspace():
            raise InvalidInput("A hold's reason is blank. Say why the case must be kept.")
        await self._submit(commands.Hold(self._principal.id, reason))

    @on_hub_loop
    async def release(self) -> None:
        await self._steerable(ADMIN, "release a case")
        await self._submit(commands.Hold(self._principal.id, None))

    async def _dossier(self) -> AsyncGenerator[bytes, None]:
        services, stored = self._services, await self._read()
        definitions = services.storage.definitions
        dossier = Dossier(
            services.loader, services.cases, services.lists, services.history, definitions
        )
        async for piece in dossier.pieces(stored, self._principal, moment(services.now())):
            yield piece

    async def _whole_id(self) -> str:
        self._id = await self._services.cases.whole_id(self._principal.tenant, self._id)
        return self._id

    async def _read(self) -> Stored:
        return await self._services.loader.read(self._principal.tenant, await self._whole_id())

    async def _steerable(self, role: str, action: str) -> Stored:
        """In this order, since another tenant's case does not exist, whatever the caller's role."""
        stored = await self._read()
        self._principal.require_role(role, action)
        if stored.erased:
            raise Erased.case(self._id)
        return stored

    async def _submit(self, command: Command, key: tuple[str, Any] | None = None) -> Draft | None:
        committer = self._services.committer
        return await committer.submit(self._principal.tenant, self._id, command, key=key)


class BlockingCase(BlockingView[Case]):
    """`Case`, as plain calls for any thread. A `BlockingHub` gives one."""

    @property
    def id(self) -> str:
        return self._target.id

    def __repr__(self) -> str:
        return f"<BlockingCase {self.id}>"

    view = blocking(Case.view)
    definition = blocking(Case.definition)
    wait = blocking(Case.wait)
    settle = blocking(Case.settle)
    explain = blocking(Case.explain)
    events = blocking(Case.events)
    recalled = blocking(Case.recalled)
    outcome = blocking(Case.outcome)
    comments = blocking(Case.comments)
    comment = blocking(Case.comment)
    signal = blocking(Case.signal)
    cancel = blocking(Case.cancel)
    suspend = blocking(Case.suspend)
    resume = blocking(Case.resume)
    retry = blocking(Case.retry)
    migrate = blocking(Case.migrate)
    replay = blocking(Case.replay)
    export_json = iterated(Case.export_json)
    hold = blocking(Case.hold)
    release = blocking(Case.release)


def giving_case_or_none(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, Case | None]],
) -> Callable[Concatenate[BlockingView[Any], P], BlockingCase | None]:
    """`blocking`, for a method that may give a `Case`."""
    wait_for = blocking(method)

    @functools.wraps(method)
    def call(view: BlockingView[Any], /, *args: P.args, **kwargs: P.kwargs) -> BlockingCase | None:
        case = wait_for(view, *args, **kwargs)
        return None if case is None else BlockingCase(case, view._services)

    return call


def giving_case(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, Case]],
) -> Callable[Concatenate[BlockingView[Any], P], BlockingCase]:
    """`blocking`, for a method that always gives a `Case`."""
    return giving_case_or_none(method)  # type: ignore[return-value]


async def _within(timeout: Seconds | None, wait: Coroutine[Any, Any, Stored]) -> Stored:
    if timeout is None:
        return await wait
    with closing(wait):
        async with asyncio.timeout(seconds(timeout, "A timeout")):
            return await wait
