"""What a case recalls at its start: memories, and precedents with their suggestion."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace

from casehub.case.model import commands, facts
from casehub.case.model.fold import fold
from casehub.case.model.instants import Instant, instant, iso, moment
from casehub.case.model.panels import Panels
from casehub.case.model.reader import names, text_of
from casehub.case.model.state import State
from casehub.commit.memory import HubMemory
from casehub.commit.roster import Roster
from casehub.definition import Definition
from casehub.definition import Recall as RecallRule
from casehub.errors import CasehubError, MemoryUnavailable
from casehub.learning.library import Library
from casehub.memory import Memory, MemoryQuery
from casehub.memory.validity import is_valid_at
from casehub.storage.tables.directory import subject_digest
from casehub.storage.tables.log_rows import ORIGIN, Recall
from casehub.storage.tables.precedents import Precedents, shelf_of

logger = logging.getLogger("casehub")

RECALL_SECONDS = 5.0
_MOST_PASSED_OVER = 20_000


class Recaller:
    def __init__(
        self,
        library: Library,
        precedents: Precedents,
        memory: HubMemory,
        roster: Roster,
        now: Callable[[], Instant],
    ) -> None:
        self._now = now
        self._library = library
        self._precedents = precedents
        self._memory = memory
        self._roster = roster

    async def recall(
        self, tenant: str, case_id: str, definition: Definition, start: commands.Start
    ) -> tuple[str, list[Recall]]:
        """The `memoryStatus`, and what was found. Memory never keeps a case from starting."""
        panels = _opening_context(tenant, case_id, definition, start)
        cbr = definition.cbr
        precedents = await self._library.retrieve(tenant, cbr, panels) if cbr else []
        if definition.recall is None:
            return "none", precedents
        seconds = RECALL_SECONDS + self._memory.patience
        try:
            async with asyncio.timeout(seconds):
                return "ok", await self._memories(tenant, definition.recall, panels) + precedents
        except (CasehubError, TimeoutError) as error:
            cause = str(error) or f"No answer came in {seconds:g} s."
            logger.warning("Case %s starts without its memory. %s", case_id, cause)
            return "unavailable", precedents

    async def _memories(self, tenant: str, rule: RecallRule, panels: Panels) -> list[Recall]:
        if not self._memory.is_primary(self._roster.members):
            raise MemoryUnavailable(
                "Other processes keep memory outside the database. Open this hub with it too."
            )
        entities = names(rule.entity, panels)
        if not entities:
            return []
        question = rule.question.value(panels) if rule.question else None
        query = MemoryQuery(
            entity_ids=entities,
            domain=rule.domain,
            tenant_id=tenant,
            question=None if question is None else text_of(question),
            limit=rule.recent,
        )
        found = await self._first_usable(query, distinct=rule.distinct)
        return [
            Recall(
                "memory",
                await self._source(memory),
                {
                    "text": memory.text,
                    "attributes": memory.attributes,
                    "createdAt": iso(instant(memory.created_at)),
                    ORIGIN: [memory.entity_id, memory.domain, memory.case_id],
                },
            )
            for memory in found
        ]

    async def _source(self, memory: Memory) -> str:
        """What a recalled copy goes with: its entity, or for a precedent its case."""
        case_id = memory.case_id
        # A `remember` whose key is the case's id looks the same.
        if case_id and memory.key == case_id and "solution" in memory.attributes:
            shelf = shelf_of(memory.tenant_id, memory.domain, memory.entity_id)
            if await self._precedents.is_on(shelf, case_id):
                return case_id
        return subject_digest(memory.tenant_id, memory.entity_id)

    async def _first_usable(self, query: MemoryQuery, *, distinct: bool) -> list[Memory]:
        """Backends know nothing of validity or repeats, so more is asked for until enough pass."""
        store, now = self._memory.of_tenant(query.tenant_id), moment(self._now())
        wanted, most = query.limit, query.limit + _MOST_PASSED_OVER
        while True:
            found = await store.query(query)
            usable = [memory for memory in found if is_valid_at(now, memory)]
            if distinct:
                usable = _first_of_each_text(usable)
            if len(usable) >= wanted or len(found) < query.limit or query.limit == most:
                return usable[:wanted]
            query = replace(query, limit=min(8 * query.limit, most))


def _first_of_each_text(memories: list[Memory]) -> list[Memory]:
    first: dict[str, Memory] = {}
    for memory in memories:
        first.setdefault(memory.text, memory)
    return list(first.values())


def _opening_context(
    tenant: str, case_id: str, definition: Definition, start: commands.Start
) -> Panels:
    semantic = dict(definition.semantic)
    started = facts.CaseStarted(
        definition.hash, start.actor, start.input, semantic, start.overlay, definition.panels
    )
    return fold(State(case_id, tenant), [facts.Entry(1, 0, None, started)]).panels
