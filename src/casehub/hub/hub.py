"""`Hub`: the services, as one principal may use them. `BlockingHub` is the same without `await`.

Each of the two gives the other, so they share a module. A method checks the caller's role and
hands the work on.
"""

from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from datetime import datetime, timedelta
from enum import Enum
from typing import Any, Literal, Self, Unpack

from casehub.bridge import blocking
from casehub.case.model import commands
from casehub.case.model.instants import later, moment
from casehub.commit.trust import scores
from casehub.definition import Definition
from casehub.errors import InvalidInput, NotFound, PermissionDenied
from casehub.export.event_log import EventLog
from casehub.hub.arguments import (
    admit_answer,
    admit_object,
    check_limit,
    command_key,
    conversion_for,
)
from casehub.hub.blocking import BlockingTokens, BlockingView, immediate, iterated
from casehub.hub.bulk import BulkRun, Progress
from casehub.hub.case import BlockingCase, Case, giving_case, giving_case_or_none
from casehub.hub.catalog import DefinitionSource
from casehub.hub.operations.messages import send_message
from casehub.hub.operations.names import case_started_with
from casehub.hub.operations.replays import WorkerSources, replay_all
from casehub.hub.operations.revisions import revision_of
from casehub.hub.operations.stats import stats_of
from casehub.hub.operations.task_commands import submit_to_task
from casehub.hub.services import Services, on_hub_loop
from casehub.identity import ADMIN, LOCAL, OPERATOR, Principal
from casehub.jobs.conversion import plain_model
from casehub.learning import TrustScore
from casehub.limits import Limits
from casehub.memory import BlockingMemoryStore, MemoryStore
from casehub.memory.operations import Outbox
from casehub.memory.store import writing_to
from casehub.plans.plan import CasePlan, Input
from casehub.queries.events import Event
from casehub.queries.filters import CaseFilter, Filters, combined
from casehub.queries.roster import roster_entries
from casehub.queries.stats.results import Stats
from casehub.queries.tasks import TaskFilter
from casehub.queries.views import (
    BulkResult,
    CaseSummary,
    CaseView,
    FaultGroup,
    Pruning,
    Receipt,
    RosterEntry,
    Task,
)
from casehub.replay.results import Replay
from casehub.storage.tables.backlog import JobCounts
from casehub.storage.tables.tokens import Tokens
from casehub.values import check_name, check_text


class Hub:
    """`open_hub` gives one. Another tenant's case does not exist for it."""

    def __init__(
        self, services: Services, principal: Principal, outbox: Outbox | None = None
    ) -> None:
        self._services = services
        self._principal = principal
        self._outbox = outbox

    @property
    def principal(self) -> Principal:
        return self._principal

    @property
    def memory(self) -> MemoryStore:
        """In an observer, what is stored here leaves through the outbox of the event's case."""
        store = self._services.memory.as_seen_by(self._principal)
        return writing_to(self._outbox, store) if self._outbox else store

    @property
    def limits(self) -> Limits:
        return self._services.limits

    @property
    def definitions(self) -> list[Definition]:
        """Those that it was opened with, and so can start, from the lowest version up."""
        return list(self._services.catalog.definitions)

    @property
    def tokens(self) -> Tokens:
        """The secrets with which people and services sign in to a server."""
        self._require_local("manage them", "The tokens are")
        self._services.home.refuse_fork()
        return self._services.storage.tokens

    def definition(self, name: str, *, version: str | None = None) -> Definition:
        """The one that `start` would use."""
        version = None if version is None else check_text(version, "A version")
        return self._services.catalog.find(check_text(name, "A definition's name"), version)

    def now(self) -> datetime:
        """By the hub's clock."""
        return moment(self._services.now())

    def cursor(self) -> str:
        """The present place among all events. Give it to `subscribe` as `after` to miss none."""
        return self._services.home.call(self._services.subscriptions.cursor)

    def acting_as(self, principal: Principal) -> "Hub":
        """The same hub for another principal. Only the hub that `open_hub` gave may ask."""
        if self._principal is not LOCAL:
            raise PermissionDenied(f'"{self._principal.id}" cannot act as someone else.')
        if not isinstance(principal, Principal):
            raise InvalidInput(f"Expected a Principal, not {principal!r:.80}.")
        return Hub(self._services, principal)

    def blocking(self) -> "BlockingHub":
        """The same hub as plain calls, for any thread but the one that runs its event loop."""
        return BlockingHub(self, lambda: self._services)

    def case(self, id: str) -> Case:
        """By its id or a unique prefix. If there is no such case, using it raises `NotFound`."""
        return Case(self._services, self._principal, id)

    @on_hub_loop
    async def start(
        self,
        name: str | CasePlan[Input],
        input: Input | Mapping[str, Any] | None = None,
        *,
        key: str | None = None,
        semantic: object = None,
        version: str | None = None,
    ) -> Case:
        """Start a case, and return when it is on disk. A repeat of `key` gives the same case."""
        services, principal = self._services, self._principal
        principal.require_role(OPERATOR, "start a case")
        if isinstance(name, CasePlan):
            definition = services.catalog.of_plan(name)
        else:
            definition = self.definition(name, version=version)
        convert = conversion_for(definition)
        given, size = admit_object(plain_model(input), "The input", services.limits, convert)
        overlay: dict[str, Any] = {}
        if semantic is not None:
            overlay, more = admit_object(semantic, "The semantic data", services.limits, convert)
            size += more
        if overlay and definition.strict:
            principal.require_role(ADMIN, "change the semantic data of a strict case")
        pins = services.catalog.pins(definition)
        start = commands.Start(principal.id, given, overlay, pins, size=size)
        key = None if key is None else check_text(key, "A key")
        return self.case(await services.starter.start(principal.tenant, definition, start, key))

    @on_hub_loop
    async def find(self, name: str | CasePlan[Any], key: str) -> Case | None:
        """The case that was started with this key."""
        name = name.definition.qualified_name if isinstance(name, CasePlan) else name
        name, key = check_name(name, "a definition's name"), check_text(key, "A key")
        found = await case_started_with(self._services, self._principal.tenant, name, key)
        return None if found is None else self.case(found)

    @on_hub_loop
    async def cases(
        self,
        filter: CaseFilter | None = None,
        *,
        limit: int | None = 100,
        after: str | None = None,
        **filters: Unpack[Filters],
    ) -> list[CaseView]:
        """Newest first, with all their data. `after` is the last id of the previous page.

        Here and below, the filter is a `CaseFilter`, its fields as keywords, or both.
        """
        services, tenant = self._services, self._principal.tenant
        page = await services.lists.page(
            tenant, combined(filter, filters), check_limit(limit), after
        )
        return await services.cases.views(tenant, [case.id for case in page])

    @on_hub_loop
    async def summaries(
        self,
        filter: CaseFilter | None = None,
        *,
        limit: int | None = 100,
        after: str | None = None,
        **filters: Unpack[Filters],
    ) -> list[CaseSummary]:
        """The same cases as `cases` gives, as rows for a list. It loads none of them."""
        lists, tenant = self._services.lists, self._principal.tenant
        page = await lists.page(tenant, combined(filter, filters), check_limit(limit), after)
        return await lists.summaries(tenant, page)

    @on_hub_loop
    async def count(
        self,
        filter: CaseFilter | None = None,
        *,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> int:
        """How many cases `cases` would list. Counting stops at `limit`, and so does its cost."""
        found = await self._services.lists.select(self._principal.tenant, combined(filter, filters))
        return await found.count(check_limit(limit))

    def case_ids(
        self, filter: CaseFilter | None = None, **filters: Unpack[Filters]
    ) -> AsyncGenerator[list[str], None]:
        """The ids of all that match, newest first, in batches of up to 1,024."""
        services, wanted = self._services, combined(filter, filters)
        return services.home.iterate(services.lists.ids(self._principal.tenant, wanted))

    @on_hub_loop
    async def fault_groups(
        self, filter: CaseFilter | None = None, **filters: Unpack[Filters]
    ) -> list[FaultGroup]:
        """The faults of the cases that match, counted by cause, the commonest first."""
        wanted = combined(filter, filters)
        return await self._services.lists.fault_groups(self._principal.tenant, wanted)

    @on_hub_loop
    async def stats(
        self,
        definition: str | Definition | CasePlan[Any] | None = None,
        /,
        filter: CaseFilter | None = None,
        *,
        progress: Callable[[int, int], object] | None = None,
        **filters: Unpack[Filters],
    ) -> Stats:
        """How the cases of a definition ended, and where their time went, in all its versions.

        The filter may name the definition instead. `progress` gets how many are counted, of all.
        """
        wanted = combined(filter, filters)
        return await stats_of(self._services, self._principal.tenant, definition, wanted, progress)

    @on_hub_loop
    async def field_names(self) -> list[str]:
        """Those that `where` takes: of the hub's definitions, and of the tenant's cases."""
        return await self._services.lists.field_names(self._principal.tenant)

    @on_hub_loop
    async def act_on_cases(
        self,
        action: str,
        filter: CaseFilter | None = None,
        *,
        dry_run: bool = False,
        progress: Progress | None = None,
        **filters: Unpack[Filters],
    ) -> BulkResult:
        """`retry`, `cancel`, `suspend` or `resume` all that match. It is safe to repeat.

        `progress` is called with the result so far, before each batch and at the end.
        """
        bulk = BulkRun(self._services, self._principal, action)
        return await bulk.run(combined(filter, filters), progress, dry_run=dry_run)

    @on_hub_loop
    async def count_jobs(self) -> dict[str, JobCounts]:
        """By address, how many of the tenant's jobs are `due`, `scheduled` and `parked`."""
        return await self._services.storage.backlog.counts_of_tenant(
            self._principal.tenant, self._services.now()
        )

    @on_hub_loop
    async def tasks(
        self,
        *,
        case_id: str | None = None,
        scope: str | None = None,
        type: str | None = None,
        search: str | None = None,
        assignee: str | None = None,
        assigned: bool | None = None,
        order: Literal["oldest", "urgency"] = "oldest",
        limit: int | None = 100,
        after: str | None = None,
    ) -> list[Task]:
        """The open tasks that the caller could complete. `after` is a task's id.

        With `assignee` or `assigned=True`, those that someone has, whoever asks. By `urgency`,
        overdue tasks come first, then the higher priority, then the earlier deadline. `search`
        is as for cases, and its words may also be in the task's title.
        """
        wanted = TaskFilter(
            order=order, scope=scope, type=type, search=search, assignee=assignee, assigned=assigned
        )
        most, found = check_limit(limit), []
        case = None if case_id is None else (await self.case(case_id)._read()).state
        listed = self._services.tasks.listed(self._principal, case, wanted, after, most)
        async with aclosing(listed):
            async for task in listed:
                found.append(task)
                if len(found) == most:
                    break
        return found

    @on_hub_loop
    async def task(self, id: str) -> Task:
        """One open task, whomever it is for. A closed one is a `Conflict` that says why."""
        return await self._services.tasks.one(self._principal, id)

    @on_hub_loop
    async def replacement_task(self, id: str) -> Task | None:
        """The open task that has replaced a withdrawn one, or a free seat for one that is taken."""
        return await self._services.tasks.replacement(self._principal, id)

    @on_hub_loop
    async def claim_task(self, id: str) -> Task:
        """Take a task, so that nobody else can answer it. Gives it, or the seat that was free."""
        services, person = self._services, self._principal
        row = await services.tasks.find(person.tenant, id)
        await submit_to_task(services, row, commands.ClaimTask(person, row.item))
        return await self.replacement_task(row.id) or await self.task(row.id)

    @on_hub_loop
    async def assign_task(self, id: str, user: str) -> None:
        """Give a task to one of its candidates. Whoever has it may, and so may an operator."""
        services, person = self._services, self._principal
        row = await services.tasks.find(person.tenant, id)
        command = commands.AssignTask(person, row.item, check_name(user, "an assignee"))
        await submit_to_task(services, row, command)

    @on_hub_loop
    async def release_task(self, id: str) -> None:
        """Offer a task to all its candidates again. Whoever has it may, and so may an operator."""
        services, person = self._services, self._principal
        row = await services.tasks.find(person.tenant, id)
        await submit_to_task(services, row, commands.ReleaseTask(person, row.item))

    @on_hub_loop
    async def complete_task(
        self,
        id: str,
        outcome: str | Enum | None = None,
        *,
        data: object = None,
        key: str | None = None,
    ) -> Case:
        """Answer a task or a gate, and return its case. A repeat of `key` changes nothing.

        `data` is a dict, a Pydantic model or a dataclass.
        """
        services, person = self._services, self._principal
        row = await services.tasks.find(person.tenant, id)
        outcome, answer, size = admit_answer(outcome, data, services.limits)
        command = commands.CompleteTask(person, row.item, outcome, answer, size)
        used = command_key(key, row.id, person.id, outcome, answer)
        await submit_to_task(services, row, command, used)
        return self.case(row.case_id)

    @on_hub_loop
    async def send(self, reference: str, value: Any, *, key: str | None = None) -> Case | None:
        """Store a message for one call of `work.receive(reference)` in the caller's tenant.

        Messages to one reference are received in order. A repeat of `key` adds nothing.
        Gives the case that was first in line for the reference, if any was waiting.
        """
        self._principal.require_role(OPERATOR, "send a message")
        first_in_line = await send_message(self._services, self._principal, reference, value, key)
        return None if first_in_line is None else self.case(first_in_line)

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
        home, subscriptions = self._services.home, self._services.subscriptions
        if case_id is not None:
            return home.iterate(self._follow(self.case(case_id), panel, str(after or 0)))
        cursor = self.cursor() if after is None else str(after)
        return home.iterate(subscriptions.of_tenant(self._principal.tenant, panel, cursor))

    @on_hub_loop
    async def revise(
        self, case_id: str, *, success: bool, solution: Any = None, note: str = ""
    ) -> None:
        """Record whether a closed case's outcome proved right, and if known the right `solution`.

        It corrects the case's precedent, and the trust in its workers. Only the latest counts.
        """
        case, actor = self.case(case_id), self._principal.id
        stored = await case._steerable(OPERATOR, "revise a case")
        revision = await revision_of(
            self._services, stored, actor, success=success, solution=solution, note=note
        )
        await case._submit(revision)

    @on_hub_loop
    async def replay(
        self,
        definition: DefinitionSource,
        /,
        filter: CaseFilter | None = None,
        *,
        workers: WorkerSources = (),
        progress: Callable[[int, int], object] | None = None,
        **filters: Unpack[Filters],
    ) -> Replay:
        """What past cases would have done under `definition`. Nothing is stored.

        Unless the filter names a definition, they are those of its name. `workers` are really
        called, for inputs that the log has no answer to. `progress` gets how many are done, of all.
        """
        services, wanted = self._services, combined(filter, filters)
        return await replay_all(services, self._principal, definition, wanted, workers, progress)

    def export_csv(
        self,
        filter: CaseFilter | None = None,
        *,
        progress: Callable[[int, int], object] | None = None,
        **filters: Unpack[Filters],
    ) -> AsyncGenerator[bytes, None]:
        """The pieces of a CSV file: an event log of the cases that match, for process mining.

        `progress` gets how many cases are done, of all.
        """
        self._principal.require_role(OPERATOR, "export cases")
        services, wanted = self._services, combined(filter, filters)
        log = EventLog(services.storage, services.lists, self._principal.tenant)
        return services.home.iterate(log.pieces(wanted, progress))

    @on_hub_loop
    async def trust(self) -> list[TrustScore]:
        """The trust in each worker for each capability, in the caller's tenant."""
        services = self._services
        return await scores(services.storage.trust, self._principal.tenant, services.now())

    @on_hub_loop
    async def erase_subject(self, entity_id: str, *, dry_run: bool = False) -> Receipt:
        """Erase an entity from the caller's tenant: its cases' data, its memories, and what was
        learned from them. Cases under a hold are skipped."""
        self._principal.require_role(ADMIN, "erase a subject")
        entity, tenant = check_text(entity_id, "An entity's id"), self._principal.tenant
        return await self._services.eraser.erase(tenant, entity, dry_run=dry_run)

    @on_hub_loop
    async def erasure_mark(self) -> str:
        """A text that changes with each erasure in the tenant, for whoever keeps copies of data."""
        return await self._services.storage.erasures.mark(self._principal.tenant)

    @on_hub_loop
    async def prune(self, *, older_than: timedelta, dry_run: bool = False) -> Pruning:
        """Delete the tenant's final cases whose last event is this old, except those held."""
        self._principal.require_role(ADMIN, "prune cases")
        if not isinstance(older_than, timedelta) or older_than < timedelta(0):
            raise InvalidInput(f"older_than is a timedelta, 0 or more, not {older_than!r:.80}.")
        services, tenant = self._services, self._principal.tenant
        before = services.now() - later(0, older_than) + 1
        pruned, held = await services.storage.pruner.prune(tenant, before, dry_run=dry_run)
        return Pruning(dry_run=dry_run, pruned=pruned, held=held)

    @on_hub_loop
    async def roster(self) -> list[RosterEntry]:
        """The workers and observers that processes have brought. They serve every tenant."""
        self._require_local("see the roster")
        return await roster_entries(self._services.storage)

    @on_hub_loop
    async def retire(self, name: str) -> None:
        """Take a name off the roster. An observer's waiting calls are dropped."""
        self._require_local("change the roster")
        _, members = await self._services.storage.members.read()
        named = [member for member in members if member.name == name]
        if not named:
            raise NotFound(f"Nothing on the roster is called {name!r:.80}.")
        await self._services.storage.members.retire(named)
        await self._services.roster.refresh()

    def _require_local(self, action: str, what: str = "The roster is") -> None:
        if self._principal is not LOCAL:
            raise PermissionDenied(
                f"{what} shared by all tenants, so only whoever opened the hub may {action}."
            )

    async def _follow(
        self, case: Case, panel: str | None, after: str
    ) -> AsyncGenerator[Event, None]:
        tenant, case_id = self._principal.tenant, await case._whole_id()
        async with aclosing(
            self._services.subscriptions.of_case(tenant, case_id, panel, after)
        ) as log:
            async for event in log:
                yield event


class BlockingHub(BlockingView[Hub]):
    """`Hub`, as plain calls for any thread. `open_hub_blocking` and `Hub.blocking` give one."""

    def __init__(
        self, hub: Hub, services: Callable[[], Services], close: Callable[[], None] | None = None
    ) -> None:
        super().__init__(hub, services)
        self._close = close

    start = giving_case(Hub.start)
    find = giving_case_or_none(Hub.find)
    cases = blocking(Hub.cases)
    count = blocking(Hub.count)
    summaries = blocking(Hub.summaries)
    case_ids = iterated(Hub.case_ids)
    fault_groups = blocking(Hub.fault_groups)
    stats = blocking(Hub.stats)
    field_names = blocking(Hub.field_names)
    act_on_cases = blocking(Hub.act_on_cases)
    count_jobs = blocking(Hub.count_jobs)
    tasks = blocking(Hub.tasks)
    task = blocking(Hub.task)
    replacement_task = blocking(Hub.replacement_task)
    claim_task = blocking(Hub.claim_task)
    assign_task = blocking(Hub.assign_task)
    release_task = blocking(Hub.release_task)
    complete_task = giving_case(Hub.complete_task)
    send = giving_case_or_none(Hub.send)
    revise = blocking(Hub.revise)
    replay = blocking(Hub.replay)
    export_csv = iterated(Hub.export_csv)
    trust = blocking(Hub.trust)
    erase_subject = blocking(Hub.erase_subject)
    erasure_mark = blocking(Hub.erasure_mark)
    prune = blocking(Hub.prune)
    roster = blocking(Hub.roster)
    retire = blocking(Hub.retire)
    subscribe = iterated(Hub.subscribe)
    definition = immediate(Hub.definition)
    now = immediate(Hub.now)

    @property
    def principal(self) -> Principal:
        return self._target.principal

    @property
    def limits(self) -> Limits:
        return self._target.limits

    @property
    def definitions(self) -> list[Definition]:
        return self._target.definitions

    @property
    def memory(self) -> BlockingMemoryStore:
        return BlockingMemoryStore(
            lambda: ((hub := self._present()).memory, hub._services.home.loop)
        )

    @property
    def tokens(self) -> BlockingTokens:
        return BlockingTokens(self)

    def cursor(self) -> str:
        return self._present().cursor()

    def acting_as(self, principal: Principal) -> "BlockingHub":
        return BlockingHub(self._target.acting_as(principal), self._services)

    def case(self, id: str) -> BlockingCase:
        return BlockingCase(self._target.case(id), self._services)

    def asynchronous(self) -> Hub:
        """The same hub to await, on any event loop of this process."""
        return self._present()

    def open(self) -> Self:
        """Begin to run jobs in this process now, instead of at its first call."""
        self._present()
        return self

    def close(self) -> None:
        """Give running work `drain` seconds, and close the hub. It is also done at exit."""
        if self._close is None:
            raise InvalidInput("Only the hub that open_hub_blocking gave can be closed.")
        self._close()

    def __enter__(self) -> Self:
        return self.open()

    def __exit__(self, *_: object) -> None:
        self.close()
