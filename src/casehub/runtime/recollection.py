"""Memory in a case: recall at the start, and writes that leave through the outbox."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from casehub.case import commands, facts
from casehub.case.fold import fold
from casehub.case.instants import instant, iso, moment
from casehub.case.jobs import Job
from casehub.case.panels import Panels
from casehub.case.reading import names, text_of
from casehub.case.state import State
from casehub.definition import Definition
from casehub.definition import Recall as RecallRule
from casehub.errors import CasehubError
from casehub.memory import MemoryInput, MemoryQuery, MemoryStore, NewMemory
from casehub.memory.store import Outbox
from casehub.runtime.executor import Executor
from casehub.storage.directory import subject_digest
from casehub.storage.log import Recall
from casehub.values import digest

logger = logging.getLogger("casehub")

RECALL_SECONDS = 5.0


class Recollection:
    def __init__(self, executor: Executor, memory_of: Callable[[str], MemoryStore]) -> None:
        """`memory_of` takes a tenant."""
        self._executor = executor
        self._memory_of = memory_of

    async def recall(
        self, tenant: str, case_id: str, definition: Definition, start: commands.Start
    ) -> tuple[str, list[Recall]]:
        """The `memoryStatus`, and what was found. Memory never keeps a case from starting."""
        if definition.recall is None:
            return "none", []
        panels = _opening_context(tenant, case_id, definition, start)
        try:
            async with asyncio.timeout(RECALL_SECONDS):
                return "ok", await self._memories(tenant, definition.recall, panels)
        except (CasehubError, TimeoutError) as error:
            cause = str(error) or f"No answer came in {RECALL_SECONDS:g} s."
            logger.warning("Case %s starts without its memory. %s", case_id, cause)
            return "unavailable", []

    async def _memories(self, tenant: str, rule: RecallRule, panels: Panels) -> list[Recall]:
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
                subject_digest(tenant, memory.entity_id),
                {
                    "text": memory.text,
                    "attributes": memory.attributes,
                    "createdAt": iso(instant(memory.created_at)),
                },
            )
            for memory in await self._memory_of(tenant).query(query)
        ]

    async def remember(self, job: Job) -> None:
        """Write one queued memory, under a key that makes a repeat add nothing."""
        stored = await self._executor.read(job.tenant, job.case_id)
        [entry] = await self._executor.log.entries(stored, job.number - 1, 1)
        queued = entry.fact
        assert isinstance(queued, facts.MemoryQueued)
        await self._memory_of(job.tenant).store(
            MemoryInput(
                entity_id=queued.entity,
                domain=queued.domain,
                tenant_id=job.tenant,
                text=queued.text,
                case_id=queued.case_id or job.case_id,
                attributes=queued.attributes,
                created_at=moment(queued.created_at or entry.at),
                key=queued.key or f"{job.case_id}/{entry.seq}",
            )
        )

    def outbox(self, job: Job) -> Outbox:
        """Where one call of an observer writes. A repeat of the call gives the same keys."""
        written = 0

        async def queue(memories: Sequence[NewMemory]) -> list[str]:
            nonlocal written
            keys = [
                memory.key or digest([job.case_id, job.name, position])
                for position, memory in enumerate(memories, written)
            ]
            written += len(memories)
            queued = tuple(
                facts.MemoryQueued(
                    memory.entity_id,
                    memory.domain,
                    memory.text,
                    memory.attributes,
                    key,
                    instant(memory.created_at),
                    memory.case_id,
                )
                for memory, key in zip(memories, keys, strict=True)
            )
            await self._executor.submit(job.tenant, job.case_id, commands.Remember(queued))
            return keys

        return queue


def _opening_context(
    tenant: str, case_id: str, definition: Definition, start: commands.Start
) -> Panels:
    semantic = dict(definition.semantic)
    started = facts.CaseStarted(
        definition.hash, start.actor, start.input, semantic, start.overlay, definition.panels
    )
    return fold(State(case_id, tenant), [facts.Entry(1, 0, None, started)]).panels
