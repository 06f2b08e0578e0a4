"""People's tasks: listing them, and finding the one that an id names."""

import logging
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress

from casehub.case.model import candidates
from casehub.case.model.ids import task_id
from casehub.case.model.instants import moment
from casehub.case.model.reader import Reader
from casehub.case.model.state import Item, State
from casehub.commit.loader import Loader
from casehub.errors import CasehubError, Conflict, Damaged
from casehub.identity import Principal
from casehub.learning.track_record import TrackRecord
from casehub.queries.prefixes import check_id, the_one
from casehub.queries.views import Task
from casehub.storage.tables.definitions import Definitions
from casehub.storage.tables.inbox import Inbox, TaskRow
from casehub.values import copy

logger = logging.getLogger("casehub")

_LARGEST_PAGE = 500


class TaskQueries:
    def __init__(
        self,
        loader: Loader,
        definitions: Definitions,
        inbox: Inbox,
        track_record: TrackRecord,
        *,
        id_prefixes: bool,
    ) -> None:
        self._id_prefixes = id_prefixes
        self._loader = loader
        self._definitions = definitions
        self._inbox = inbox
        self._track_record = track_record

    async def find(self, tenant: str, id: str) -> TaskRow:
        """Open or closed."""
        prefix = check_id(id, "task", prefixes=self._id_prefixes)
        return the_one(await self._inbox.with_prefix(tenant, prefix), prefix, "task")

    async def one(self, tenant: str, id: str) -> Task:
        row = await self.find(tenant, id)
        state = (await self._loader.read(tenant, row.case_id)).state
        if row.item not in state.asking:
            raise await self.why_closed(tenant, row.id)
        return await self._task(state, state.asking[row.item], Reader())

    async def why_closed(self, tenant: str, id: str) -> Conflict:
        how = (await self.find(tenant, id)).closed or b"its case has ended"
        return Conflict(f"Task {id} is closed: {how.decode()}. Only an open task can be completed.")

    async def open_to(
        self, person: Principal, case: State | None, after: str | None, page: int
    ) -> AsyncGenerator[Task, None]:
        """The tasks that `person` could complete, oldest first, in one case or in all."""
        last = await self.find(person.tenant, after) if after is not None else None
        read = Reader()
        if case is None:
            offered = self._offered(person, last.number if last else 0, min(page, _LARGEST_PAGE))
        else:
            offered = _in_case(case, last.item if last else 0)
        async for state, item_id in offered:
            if (item := state.asking.get(item_id)) and not candidates.is_held_back(state, item):
                definition = await self._definitions.get(state.definition)
                if candidates.refusal_of_open(read, definition, state, item, person) is None:
                    yield await self._task(state, item, read)

    async def _offered(
        self, person: Principal, after: int, page: int
    ) -> AsyncIterator[tuple[State, int]]:
        audiences = candidates.audiences_of_person(person)
        while rows := await self._inbox.offered(person.tenant, audiences, after, page):
            for row in rows:
                try:
                    stored = await self._loader.read(person.tenant, row.case_id)
                    if not stored.erased:
                        await self._definitions.get(stored.state.definition)
                except Damaged as damage:
                    logger.warning("Task %s is left out. %s", row.id, damage)
                else:
                    yield stored.state, row.item
            after = rows[-1].number

    async def _task(self, state: State, item: Item, read: Reader) -> Task:
        offer = item.offer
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
            suggestion=await self._track_record.beside(
                state.tenant, definition.cbr, state.panels["episodic"]["suggestion"]
            ),
        )


async def _in_case(state: State, after: int) -> AsyncIterator[tuple[State, int]]:
    for item_id in sorted(state.asking):
        if item_id > after:
            yield state, item_id
