"""What a case recalls at its start: memories, and precedents with their suggestion."""

import asyncio
import logging

from casehub.case.model import commands, facts
from casehub.case.model.fold import fold
from casehub.case.model.instants import instant, iso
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
from casehub.storage.tables.directory import subject_digest
from casehub.storage.tables.log_rows import Recall

logger = logging.getLogger("casehub")

RECALL_SECONDS = 5.0


class Recaller:
    def __init__(self, library: Library, memory: HubMemory, roster: Roster) -> None:
        self._library = library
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
        try:
            async with asyncio.timeout(RECALL_SECONDS):
                return "ok", await self._memories(tenant, definition.recall, panels) + precedents
        except (CasehubError, TimeoutError) as error:
            cause = str(error) or f"No answer came in {RECALL_SECONDS:g} s."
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
        return [
            Recall(
                "memory",
                _source(memory),
                {
                    "text": memory.text,
                    "attributes": memory.attributes,
                    "createdAt": iso(instant(memory.created_at)),
                },
            )
            for memory in await self._memory.of_tenant(tenant).query(query)
        ]


def _source(memory: Memory) -> str:
    """What a recalled copy goes with: its entity, or for a precedent its case."""
    if memory.case_id and memory.key == memory.case_id and "solution" in memory.attributes:
        return memory.case_id
    return subject_digest(memory.tenant_id, memory.entity_id)


def _opening_context(
    tenant: str, case_id: str, definition: Definition, start: commands.Start
) -> Panels:
    semantic = dict(definition.semantic)
    started = facts.CaseStarted(
        definition.hash, start.actor, start.input, semantic, start.overlay, definition.panels
    )
    return fold(State(case_id, tenant), [facts.Entry(1, 0, None, started)]).panels
