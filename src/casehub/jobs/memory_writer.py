"""Memory in a case: recall at the start, and writes that leave through the outbox."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from casehub.case.model import commands, facts
from casehub.case.model.fold import fold
from casehub.case.model.instants import instant, iso, moment
from casehub.case.model.jobs import Job
from casehub.case.model.panels import Panels
from casehub.case.model.reader import names, text_of
from casehub.case.model.state import State
from casehub.commit.committer import Erased, Executor
from casehub.commit.memory import HubMemory
from casehub.commit.roster import Roster
from casehub.definition import Definition
from casehub.definition import Recall as RecallRule
from casehub.errors import CasehubError, MemoryUnavailable, NotFound
from casehub.learning.library import Library
from casehub.memory import Memory, MemoryInput, MemoryQuery, NewMemory
from casehub.memory.store import Outbox, write_past_outbox, writing_to
from casehub.storage.tables.directory import subject_digest
from casehub.storage.tables.log import Recall
from casehub.values import digest

logger = logging.getLogger("casehub")

RECALL_SECONDS = 5.0


class Recollection:
    def __init__(
        self, executor: Executor, library: Library, memory: HubMemory, roster: Roster
    ) -> None:
        self._executor = executor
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

    async def remember(self, job: Job) -> None:
        """Write one queued memory, under a key that makes a repeat add nothing."""
        stored = await self._executor.read(job.tenant, job.case_id)
        if stored.erased:
            return
        [entry] = await self._executor.log.entries(stored, job.number - 1, 1)
        queued = entry.fact
        assert isinstance(queued, facts.MemoryQueued)
        memory = MemoryInput(
            entity_id=queued.entity,
            domain=queued.domain,
            tenant_id=job.tenant,
            text=queued.text,
            case_id=queued.case_id or job.case_id,
            attributes=_with_rounded_confidence(queued.attributes),
            created_at=moment(entry.at if queued.created_at is None else queued.created_at),
            key=queued.key or f"{job.case_id}/{entry.seq}",
        )
        await self._store(job, memory)

    async def retain(self, job: Job) -> None:
        """Copy a case's precedent into memory, again if it was revised meanwhile."""
        copied = None
        while True:
            stored = await self._executor.read(job.tenant, job.case_id)
            precedent = (await self._library.precedents([job.case_id])).get(job.case_id)
            if stored.erased or precedent is None or precedent == copied:
                return
            cbr = (await self._executor.definitions.get(stored.state.definition)).cbr
            assert cbr
            memory = precedent.entry().to_memory_input(
                entity_id=cbr.case_type,
                domain=cbr.domain,
                tenant_id=job.tenant,
                case_id=job.case_id,
            )
            await self._store(job, replace(memory, created_at=moment(stored.state.updated_at)))
            copied = precedent

    async def _store(self, job: Job, memory: MemoryInput) -> None:
        store = self._memory.of_tenant(job.tenant)
        with suppress(Erased):
            await writing_to(self.unless_erased(job.tenant, job.case_id), store).store(memory)

    def unless_erased(self, tenant: str, case_id: str) -> Outbox:
        """Writes straight to memory for a case, and undoes that if the case is erased meanwhile."""

        async def is_erased() -> bool:
            with suppress(NotFound):
                return bool((await self._executor.log.head(tenant, case_id)).erased)
            return False

        async def write(memories: Sequence[NewMemory]) -> Sequence[str | CasehubError]:
            store = self._memory.of_tenant(tenant)
            outcomes = () if await is_erased() else await write_past_outbox(store, memories)
            if not await is_erased():
                return outcomes
            for outcome in outcomes:
                if isinstance(outcome, str):
                    await store.erase_by_id(outcome, tenant_id=tenant)
            raise Erased(f"Case {case_id} has been erased, so its memories are not kept.")

        return write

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


def _with_rounded_confidence(attributes: dict[str, str]) -> dict[str, str]:
    """Memory takes four decimals, and an expression gives as many as it has."""
    with suppress(KeyError, ValueError):
        if len(attributes["confidence"]) > len("0.0000") or "e" in attributes["confidence"]:
            return {**attributes, "confidence": f"{float(attributes['confidence']):.4f}"}
    return attributes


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
