"""People's tasks: listing them, and finding the one that an id names."""

import logging
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import get_args

from msgspec.structs import replace

from casehub.case.explain.captions import case_label
from casehub.case.model import facts
from casehub.case.model.ids import task_id
from casehub.case.model.instants import moment
from casehub.case.model.people import candidates
from casehub.case.model.people.seats import Seats
from casehub.case.model.reader import Reader
from casehub.case.model.state import Item, Phase, State, slot_of
from casehub.commit.loader import Loader
from casehub.commit.requests import Erased
from casehub.errors import CasehubError, ClosedTask, Damaged, InvalidInput
from casehub.identity import Principal
from casehub.learning.track_record import TrackRecord
from casehub.queries.filters import CaseFilter
from casehub.queries.lists import CaseLists
from casehub.queries.prefixes import check_id, the_one
from casehub.queries.views import Task
from casehub.storage.tables.definitions import Definitions
from casehub.storage.tables.inbox import Inbox, Order, TaskRow, Urgency, assignee_label
from casehub.values import check_name, copy

logger = logging.getLogger("casehub")

_LARGEST_PAGE = 500
_HELD_BACK = "The case has a fault. This task can be answered once the case has been retried."


@dataclass(frozen=True, kw_only=True)
class TaskFilter:
    order: Order
    scope: str | None
    type: str | None
    search: str | None
    assignee: str | None
    assigned: bool | None

    def __post_init__(self) -> None:
        if self.order not in get_args(Order):
            orders = " and ".join(get_args(Order))
            raise InvalidInput(f"There is no order {self.order!r:.80}. The orders are {orders}.")
        if self.assignee is not None:
            check_name(self.assignee, "an assignee")
        object.__setattr__(self, "search", CaseFilter(search=self.search).search)

    def audiences(self, person: Principal) -> list[str]:
        if self.assignee or self.assigned:
            return [assignee_label(self.assignee)]
        return [*candidates.audiences_of_person(person), assignee_label(person.id)]

    def admits(self, task: Item, assignee: str | None) -> bool:
        assert task.offer
        return (
            self.scope in (None, task.offer.scope)
            and (self.type is None or self.type in task.offer.types)
            and self.assignee in (None, assignee)
            and (self.assigned is None or bool(self.assigned) == (assignee is not None))
        )


class TaskQueries:
    def __init__(
        self,
        loader: Loader,
        definitions: Definitions,
        inbox: Inbox,
        lists: CaseLists,
        track_record: TrackRecord,
        *,
        id_prefixes: bool,
    ) -> None:
        self._id_prefixes = id_prefixes
        self._loader = loader
        self._definitions = definitions
        self._inbox = inbox
        self._lists = lists
        self._track_record = track_record

    async def find(self, tenant: str, id: str) -> TaskRow:
        """Open or closed."""
        prefix = check_id(id, "task", prefixes=self._id_prefixes)
        return the_one(await self._inbox.with_prefix(tenant, prefix), prefix, "task")

    async def one(self, person: Principal, id: str) -> Task:
        row = await self.find(person.tenant, id)
        seats = await self._seats(person, row.case_id)
        if row.item not in seats.state.asking:
            raise await self.why_closed(person.tenant, row.id)
        return await self._with_refusal(seats, seats.state.asking[row.item])

    async def replacement(self, person: Principal, id: str) -> Task | None:
        """The open task that takes this one's place for `person`."""
        row = await self.find(person.tenant, id)
        seats = await self._seats(person, row.case_id)
        if task := seats.state.asking.get(row.item):
            found: Item | None = seats.for_open(task)[0]
        else:
            row = row if row.closed else await self.find(person.tenant, row.id)
            task = await self.as_opened(person.tenant, row)
            found = seats.in_place_of(task) or _successor(seats.state, row, task)
        return None if found is None or found is task else await self._with_refusal(seats, found)

    async def as_opened(self, tenant: str, row: TaskRow) -> Item:
        """From the log, since a state keeps little of a closed task."""
        entry = await self._loader.entry(tenant, row.case_id, row.item)
        opened = owner = entry.fact
        if isinstance(opened, facts.WaitOpened):
            owner = (await self._loader.entry(tenant, row.case_id, opened.item)).fact
        assert entry.binding
        assert isinstance(opened, facts.PlanItemOpened | facts.WaitOpened)
        assert isinstance(owner, facts.PlanItemOpened)
        asked = Item(row.item, entry.binding, owner.key, Phase.ASKING, offer=opened.offer)
        return replace(asked, evidence=owner.evidence)

    async def why_closed(self, tenant: str, id: str) -> ClosedTask:
        row, advice = await self.find(tenant, id), "Only an open task can be completed."
        if row.was_withdrawn:
            state = (await self._loader.read(tenant, row.case_id)).state
            if successor := _successor(state, row, await self.as_opened(tenant, row)):
                advice += f" Task {task_id(row.case_id, successor.id)} has replaced it."
        cause = f"{row.closed.decode() if row.closed else 'its case has ended'}."
        closed = ClosedTask(f"Task {id} is closed: {cause} {advice}")
        closed.cause = cause
        return closed

    async def listed(
        self,
        person: Principal,
        case: State | None,
        wanted: TaskFilter,
        after: str | None,
        page: int,
    ) -> AsyncGenerator[Task, None]:
        """In one case or in all. Unless assignees are asked for, those that `person` may answer."""
        if wanted.order == "urgency" or wanted.search:
            await self._index_earlier_tasks(person.tenant)
        last = await self.find(person.tenant, after) if after is not None else None
        if case and not wanted.search:
            offered = _in_case(case, wanted.order, last)
        else:
            offered = self._offered(person, case, wanted, last, min(page, _LARGEST_PAGE))
        read, seats, label = Reader(), None, None
        async for state, item_id in offered:
            item = state.asking.get(item_id)
            if item is None or not wanted.admits(item, state.assignee_of(item_id)):
                continue
            if seats is None or seats.state is not state:
                seats = Seats(read, await self._definitions.get(state.definition), state, person)
                label = case_label(seats.definition, state.panels)
            if wanted.assignee or wanted.assigned:
                yield await self._task(seats, item, label, _refusal(seats, item))
            elif seats.is_shown(item) and not candidates.is_held_back(state, item):
                yield await self._task(seats, item, label)

    async def _offered(
        self,
        person: Principal,
        case: State | None,
        wanted: TaskFilter,
        after: TaskRow | None,
        page: int,
    ) -> AsyncIterator[tuple[State, int]]:
        tenant, audiences = person.tenant, wanted.audiences(person)
        scope = None
        if wanted.search:
            scope = await self._lists.scope_of_tasks(tenant, wanted.search)
            scope = scope.within(case.case_id) if case else scope
        while rows := await self._inbox.offered(
            tenant, audiences, wanted.order, after, page, scope
        ):
            async for row, state in self._with_states(tenant, rows):
                yield state, row.item
            after = rows[-1]

    async def _index_earlier_tasks(self, tenant: str) -> None:
        """Their deadlines and titles are in their cases' logs, which no migration can read."""
        while rows := await self._inbox.unranked(tenant, _LARGEST_PAGE):
            tasks: dict[TaskRow, Item | None] = dict.fromkeys(rows)
            async for row, state in self._with_states(tenant, rows):
                tasks[row] = state.asking.get(row.item)
            await self._inbox.catch_up(tenant, tasks)

    async def _with_states(
        self, tenant: str, rows: list[TaskRow]
    ) -> AsyncIterator[tuple[TaskRow, State]]:
        for case_id, group in groupby(rows, key=lambda row: row.case_id):
            of_one_case = list(group)
            try:
                stored = await self._loader.read(tenant, case_id)
                if not stored.erased:
                    await self._definitions.get(stored.state.definition)
            except Damaged as damage:
                for row in of_one_case:
                    logger.warning("Task %s is left out. %s", row.id, damage)
            else:
                for row in of_one_case:
                    yield row, stored.state

    async def _seats(self, person: Principal, case_id: str) -> Seats:
        stored = await self._loader.read(person.tenant, case_id)
        if stored.erased:
            raise Erased.case(case_id)
        return Seats(
            Reader(), await self._definitions.get(stored.state.definition), stored.state, person
        )

    async def _with_refusal(self, seats: Seats, item: Item) -> Task:
        label = case_label(seats.definition, seats.state.panels)
        return await self._task(seats, item, label, _refusal(seats, item))

    async def _task(
        self, seats: Seats, item: Item, label: str | None, refusal: str | None = None
    ) -> Task:
        state, read, offer = seats.state, seats.read, item.offer
        assert offer
        definition = await self._definitions.get(offer.definition)
        shown = offer.shows
        # An input that read something recalled fails once that has been erased.
        with suppress(CasehubError):
            if not offer.asker:
                shown = read.shown(definition.bindings[item.binding], item, state.seen[item.id])
        escalated = offer.escalate_to if item.overdue and (offer.groups or offer.users) else ()
        return Task(
            id=task_id(state.case_id, item.id),
            case_id=state.case_id,
            binding=item.binding,
            title=offer.title,
            input=copy(shown),
            outcomes=list(offer.outcomes),
            form=copy(offer.form),
            candidate_groups=list(dict.fromkeys((*offer.groups, *escalated))),
            candidate_users=list(offer.users),
            due=None if offer.due is None else moment(offer.due),
            overdue=item.overdue,
            scope=offer.scope,
            types=list(offer.types),
            priority=offer.priority,
            key=item.key or None,
            assignee=state.assignee_of(item.id),
            refusal=refusal,
            case_label=label,
            suggestion=await self._track_record.beside(
                state.tenant, definition.cbr, state.panels["episodic"]["suggestion"]
            ),
        )


async def _in_case(
    state: State, order: Order, after: TaskRow | None
) -> AsyncIterator[tuple[State, int]]:
    start = after.urgency.place(order, after.item) if after else ()
    places = ((Urgency.of(task).place(order, id), id) for id, task in state.asking.items())
    for at, id in sorted(places):
        if at > start:
            yield state, id


def _refusal(seats: Seats, item: Item) -> str | None:
    _, refusal = seats.for_open(item)
    if refusal:
        return refusal.plain
    return _HELD_BACK if candidates.is_held_back(seats.state, item) else None


def _successor(state: State, row: TaskRow, closed: Item) -> Item | None:
    """The task that now asks what a withdrawn one did."""
    if not row.was_withdrawn:
        return None
    later = (task for task in state.asking.values() if task.id > closed.id)
    return next((task for task in later if slot_of(task) == slot_of(closed)), None)
