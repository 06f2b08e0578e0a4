"""What cases write to memory. It is logged first, and leaves through the outbox."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from weakref import WeakValueDictionary

from casehub.case.model import commands, facts
from casehub.case.model.instants import instant, moment
from casehub.case.model.jobs import Job
from casehub.commit.committer import Committer
from casehub.commit.loader import Loader
from casehub.commit.memory import HubMemory
from casehub.commit.requests import Erased
from casehub.errors import CasehubError, InvalidInput
from casehub.jobs.batches import Batches
from casehub.learning.library import Library
from casehub.memory import MemoryInput, NewMemory
from casehub.memory.operations import Outbox
from casehub.storage.storage import Storage
from casehub.storage.tables.directory import subject_digest
from casehub.storage.tables.erasures import WHOLE_CASE
from casehub.values import digest

_Write = tuple[str, NewMemory]
"""A memory, and the id of the case that writes it."""


class MemoryWriter:
    def __init__(
        self,
        storage: Storage,
        loader: Loader,
        committer: Committer,
        library: Library,
        memory: HubMemory,
    ) -> None:
        self._erasures = storage.erasures
        self._definitions = storage.definitions
        self._loader = loader
        self._committer = committer
        self._library = library
        self._memory = memory
        self._batches = Batches(self._write)
        self._replacing: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()

    async def remember(self, job: Job) -> None:
        """Write one queued memory, under a key that makes a repeat add nothing."""
        entry = await self._loader.entry(job.tenant, job.case_id, job.number)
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
        keyed_by_rule = queued.key and queued.created_at is None
        await (self._replace if keyed_by_rule else self._store)(job, memory)

    async def _replace(self, job: Job, memory: MemoryInput) -> None:
        """A write that has been held up must not replace what a later case has stored meanwhile."""
        slot = memory.tenant_id, memory.entity_id, memory.domain, memory.key
        async with self._replacing.setdefault(slot, asyncio.Lock()):
            if not await self._memory.holds_later(memory):
                await self._store(job, memory)

    async def retain(self, job: Job) -> None:
        """Copy a case's precedent into memory, again if it was revised meanwhile."""
        copied = None
        while True:
            stored = await self._loader.read(job.tenant, job.case_id)
            precedent = (await self._library.precedents([job.case_id])).get(job.case_id)
            if stored.erased or (precedent is not None and precedent == copied):
                return
            cbr = (await self._definitions.get(stored.state.definition)).cbr
            assert cbr
            if precedent is None:
                # The subject of a held case has been erased, perhaps while the copy was in flight.
                await self._memory.of_tenant(job.tenant).erase_by_key(
                    job.case_id, entity_id=cbr.case_type, domain=cbr.domain, tenant_id=job.tenant
                )
                return
            self._library.note_change(job.tenant, cbr)
            memory = precedent.entry().to_memory_input(
                entity_id=cbr.case_type,
                domain=cbr.domain,
                tenant_id=job.tenant,
                case_id=job.case_id,
            )
            await self._store(job, replace(memory, created_at=moment(stored.state.updated_at)))
            copied = precedent

    async def _store(self, job: Job, memory: MemoryInput) -> None:
        write = job.case_id, self._memory.admit(memory)
        outcome = None if job.failures else await self._batches.add(job.tenant, write)
        if outcome is None or isinstance(outcome, InvalidInput):
            # It goes alone, so that one which the backend always refuses takes no other with it.
            [outcome] = await self._write(job.tenant, [write])
        if isinstance(outcome, CasehubError):
            raise outcome

    def unless_erased(self, tenant: str, case_id: str) -> Outbox:
        """Where a worker writes: straight to memory, as long as its case is not erased."""

        async def write(memories: Sequence[NewMemory]) -> Sequence[str | CasehubError]:
            outcomes = await self._write(tenant, [(case_id, memory) for memory in memories])
            refusals = [outcome for outcome in outcomes if isinstance(outcome, Erased)]
            if len(refusals) == len(outcomes):
                raise refusals[0]
            return outcomes

        return write

    async def _write(self, tenant: str, writes: Sequence[_Write]) -> list[str | CasehubError]:
        """Each one's id, or why it has none. Those that an erasure overtakes go again."""
        before = await self._refusals(writes)
        kept = [memory for (_, memory), refusal in zip(writes, before, strict=True) if not refusal]
        written = iter(await self._memory.write(tenant, kept))
        outcomes: list[str | CasehubError] = []
        for early, late in zip(before, await self._refusals(writes), strict=True):
            outcome = early or next(written)
            if late and isinstance(outcome, str):
                await self._memory.of_tenant(tenant).erase_by_id(outcome, tenant_id=tenant)
            outcomes.append(late or outcome)
        return outcomes

    async def _refusals(self, writes: Sequence[_Write]) -> list[Erased | None]:
        erased = await self._erasures.erased_among({case_id for case_id, _ in writes})
        return [_refusal(*write, erased) if erased else None for write in writes]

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
            await self._committer.submit(job.tenant, job.case_id, commands.Remember(queued))
            return keys

        return queue


def _refusal(case_id: str, memory: NewMemory, erased: set[tuple[str, str]]) -> Erased | None:
    if (case_id, WHOLE_CASE) in erased:
        return Erased(f"Case {case_id} has been erased, so its memories are not kept.")
    if (case_id, subject_digest(memory.tenant_id, memory.entity_id)) in erased:
        return Erased(f"Case {case_id} may store nothing about a subject that has been erased.")
    return None


def _with_rounded_confidence(attributes: dict[str, str]) -> dict[str, str]:
    """Memory takes four decimals, and an expression gives as many as it has."""
    with suppress(KeyError, ValueError):
        if len(attributes["confidence"]) > len("0.0000") or "e" in attributes["confidence"]:
            return {**attributes, "confidence": f"{float(attributes['confidence']):.4f}"}
    return attributes
