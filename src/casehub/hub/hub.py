"""`Hub`: the engine, as one principal may use it."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from casehub.case.model import commands
from casehub.case.model.facts import CaseRevised
from casehub.case.model.instants import later
from casehub.case.model.state import Status
from casehub.commit import trust
from casehub.commit.starter import start_key
from casehub.errors import InvalidInput, NotFound, PermissionDenied
from casehub.hub.arguments import (
    admit_object,
    check_id,
    check_limit,
    check_text,
    command_key,
    on_hub_loop,
)
from casehub.hub.case import Case
from casehub.identity import ADMIN, LOCAL, OPERATOR, Principal
from casehub.learning import TrustScore
from casehub.memory import MemoryStore
from casehub.memory.store import Outbox, writing_to
from casehub.queries import feed, tasks
from casehub.queries.events import Event
from casehub.queries.views import CaseView, Pruning, Receipt, RosterEntry, Task
from casehub.values import admit, check_name

if TYPE_CHECKING:
    from casehub.hub.engine import Engine


class Hub:
    """`open_hub` gives one. Another tenant's case does not exist for it."""

    def __init__(
        self, engine: "Engine", principal: Principal, outbox: Outbox | None = None
    ) -> None:
        self._engine = engine
        self._principal = principal
        self._outbox = outbox

    @property
    def principal(self) -> Principal:
        return self._principal

    @property
    def memory(self) -> MemoryStore:
        """In an observer, what is stored here leaves through the outbox of the event's case."""
        store = self._engine.memory.as_seen_by(self._principal)
        return writing_to(self._outbox, store) if self._outbox else store

    def acting_as(self, principal: Principal) -> "Hub":
        """The same hub for another principal. Only the hub that `open_hub` gave may ask."""
        if self._principal is not LOCAL:
            raise PermissionDenied(f'"{self._principal.id}" cannot act as someone else.')
        if not isinstance(principal, Principal):
            raise InvalidInput(f"Expected a Principal, not {principal!r:.80}.")
        return Hub(self._engine, principal)

    def case(self, id: str) -> Case:
        """By its id or a unique prefix. If there is no such case, using it raises `NotFound`."""
        return Case(self._engine, self._principal, id)

    @on_hub_loop
    async def start(
        self,
        name: str,
        input: Mapping[str, Any] | None = None,
        *,
        key: str | None = None,
        semantic: Mapping[str, Any] | None = None,
        version: str | None = None,
    ) -> Case:
        """Start a case, and return when it is on disk. A repeat of `key` gives the same case."""
        engine, principal = self._engine, self._principal
        principal.require_role(OPERATOR, "start a case")
        version = None if version is None else check_text(version, "A version")
        definition = engine.catalog.find(check_text(name, "A definition's name"), version)
        given, size = admit_object(input, "The input", engine.limits)
        overlay: dict[str, Any] = {}
        if semantic is not None:
            overlay, more = admit_object(semantic, "The semantic data", engine.limits)
            size += more
        pins = engine.catalog.pins(definition)
        start = commands.Start(principal.id, given, overlay, pins, size=size)
        key = None if key is None else check_text(key, "A key")
        return self.case(await engine.starter.start(principal.tenant, definition, start, key))

    @on_hub_loop
    async def find(self, name: str, key: str) -> Case | None:
        """The case that was started with this key."""
        engine, tenant = self._engine, self._principal.tenant
        found = []
        for namespace, bare in await self._meanings(check_name(name, "a definition's name")):
            hashed = start_key(tenant, namespace, bare, check_text(key, "A key"))
            if started := await engine.directory.started_with(hashed):
                found.append(self.case(started[0]))
        if len(found) > 1:
            raise InvalidInput(f'The name "{name}" is ambiguous. Write it as namespace/name.')
        return found[0] if found else None

    @on_hub_loop
    async def cases(
        self,
        *,
        status: Status | str | None = None,
        definition: str | None = None,
        subject: str | None = None,
        stalled: bool | None = None,
        limit: int | None = 100,
        after: str | None = None,
    ) -> list[CaseView]:
        """Newest first. `after` is the id of the last case of the previous page."""
        namespace, name = None, None
        if definition is not None:
            namespace, _, name = check_name(definition, "a definition's name").rpartition("/")
        ids = await self._engine.directory.newest(
            self._principal.tenant,
            limit=check_limit(limit),
            after=None if after is None else check_id(after, "case"),
            status=None if status is None else _status(status).value,
            stalled=None if stalled is None else bool(stalled),
            namespace=namespace or None,
            name=name,
            subject=None if subject is None else check_text(subject, "A subject"),
        )
        views = []
        for case_id in ids:
            with suppress(NotFound):  # It has been pruned meanwhile.
                views.append(await self.case(case_id).view())
        return views

    @on_hub_loop
    async def tasks(
        self,
        *,
        case_id: str | None = None,
        scope: str | None = None,
        type: str | None = None,
        limit: int | None = 100,
        after: str | None = None,
    ) -> list[Task]:
        """The open tasks that the caller could complete, oldest first. `after` is a task's id."""
        most, found = check_limit(limit), []
        case = None if case_id is None else (await self.case(case_id)._read()).state
        async with aclosing(
            tasks.open_to(self._engine, self._principal, case, after, most)
        ) as open:
            async for task in open:
                if scope in (None, task.scope) and (type is None or type in task.types):
                    found.append(task)
                if len(found) == most:
                    break
        return found

    @on_hub_loop
    async def task(self, id: str) -> Task:
        """One open task, whomever it is for. A closed one is a `Conflict` that says why."""
        return await tasks.one(self._engine, self._principal.tenant, id)

    @on_hub_loop
    async def complete_task(
        self,
        id: str,
        outcome: str | None = None,
        *,
        data: Mapping[str, Any] | None = None,
        key: str | None = None,
    ) -> Case:
        """Answer a task or a gate, and return its case. A repeat of `key` changes nothing."""
        engine, person = self._engine, self._principal
        row = await tasks.find(engine, person.tenant, id)
        outcome = None if outcome is None else check_text(outcome, "An outcome")
        answer, size = admit_object(data, "The task's data", engine.limits)
        command = commands.CompleteTask(person, row.item, outcome, answer, size)
        await tasks.complete(
            engine, row, command, command_key(key, row.id, person.id, outcome, answer)
        )
        return self.case(row.case_id)

    def subscribe(
        self,
        *,
        case_id: str | None = None,
        panel: str | None = None,
        after: int | str | None = None,
    ) -> AsyncGenerator[Event, None]:
        """Events as they are stored, by any process; with `panel`, those that change it.

        One case is followed from its start to its end. A whole tenant is followed from now on.
        `after` is an event's `cursor`, for one case also its `seq`, or 0 for the very beginning.
        """
        if case_id is not None:
            return self._follow(self.case(case_id), panel, str(after or 0))
        cursor = self._engine.storage.feed.cursor() if after is None else str(after)
        return feed.of_tenant(self._engine, self._principal.tenant, panel, cursor)

    @on_hub_loop
    async def revise(
        self, case_id: str, *, success: bool, solution: Any = None, note: str = ""
    ) -> None:
        """Record whether a closed case's outcome proved right, and if known the right `solution`.

        It corrects the case's precedent, and the trust in its workers. Only the latest counts.
        """
        engine, case = self._engine, self.case(case_id)
        stored = await case._steerable(OPERATOR, "revise a case")
        if type(success) is not bool or not isinstance(note, str):
            raise InvalidInput("A revision takes success=True or False, and text as its note.")
        solution, _ = admit(solution, "The solution", engine.limits)
        note, _ = admit(note, "The note", engine.limits)
        completions = await trust.completions(engine.executor, stored)
        revision = CaseRevised(self._principal.id, success, solution, note, completions)
        if not stored.state.ended:
            # It may end before the command's turn, with results that were not counted.
            await engine.executor.rehearse(stored, commands.Revise(revision))
        await case._submit(commands.Revise(revision))

    @on_hub_loop
    async def trust(self) -> list[TrustScore]:
        """The trust in each worker for each capability, in the caller's tenant."""
        engine = self._engine
        return await trust.scores(engine.storage.trust, self._principal.tenant, engine.now())

    @on_hub_loop
    async def erase_subject(self, entity_id: str, *, dry_run: bool = False) -> Receipt:
        """Erase an entity from the caller's tenant: its cases' data, its memories, and what was
        learned from them. Cases under a hold are skipped."""
        self._principal.require_role(ADMIN, "erase a subject")
        entity, tenant = check_text(entity_id, "An entity's id"), self._principal.tenant
        return await self._engine.forgetting.erase(tenant, entity, dry_run=dry_run)

    @on_hub_loop
    async def prune(self, *, older_than: timedelta, dry_run: bool = False) -> Pruning:
        """Delete the tenant's final cases whose last event is this old, except those held."""
        self._principal.require_role(ADMIN, "prune cases")
        if not isinstance(older_than, timedelta) or older_than < timedelta(0):
            raise InvalidInput(f"older_than is a timedelta, 0 or more, not {older_than!r:.80}.")
        engine, tenant = self._engine, self._principal.tenant
        before = engine.now() - later(0, older_than) + 1
        pruned, held = await engine.storage.pruner.prune(tenant, before, dry_run=dry_run)
        return Pruning(dry_run=dry_run, pruned=pruned, held=held)

    @on_hub_loop
    async def roster(self) -> list[RosterEntry]:
        """The workers and observers that processes have brought. They serve every tenant."""
        self._require_local("see the roster")
        engine = self._engine
        _, members = await engine.storage.members.read()
        present = await engine.storage.queue.present([member.address for member in members])
        counts = await engine.backlog.counts()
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

    @on_hub_loop
    async def retire(self, name: str) -> None:
        """Take a name off the roster. An observer's waiting calls are dropped."""
        self._require_local("change the roster")
        _, members = await self._engine.storage.members.read()
        named = [member for member in members if member.name == name]
        if not named:
            raise NotFound(f"Nothing on the roster is called {name!r:.80}.")
        await self._engine.storage.members.retire(named)
        await self._engine.roster.refresh()

    def _require_local(self, action: str) -> None:
        if self._principal is not LOCAL:
            raise PermissionDenied(
                f"The roster is shared by all tenants, so only whoever opened the hub may {action}."
            )

    async def _follow(
        self, case: Case, panel: str | None, after: str
    ) -> AsyncGenerator[Event, None]:
        tenant, case_id = self._principal.tenant, await case._whole_id()
        async with aclosing(feed.of_case(self._engine, tenant, case_id, panel, after)) as log:
            async for event in log:
                yield event

    async def _meanings(self, name: str) -> list[tuple[str, str]]:
        """The namespaces and names that `name` could stand for, with or without a definition."""
        namespace, _, bare = name.rpartition("/")
        if namespace:
            return [(namespace, bare)]
        with suppress(NotFound):
            return [(self._engine.catalog.find(name).namespace, name)]
        stored = await self._engine.directory.namespaces(self._principal.tenant, name)
        return [(each, name) for each in stored]


def _status(status: Status | str) -> Status:
    try:
        return Status(str(status).upper())
    except ValueError:
        raise InvalidInput(
            f"There is no status {status!r:.80}. The statuses are {', '.join(Status)}."
        ) from None
