"""What cases write to memory. It is logged first, and leaves through the outbox."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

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
        await self._store(job, memory)

    async def retain(self, job: Job) -> None:
        """Copy a case's precedent into memory, again if it was revised meanwhile."""
        copied = None
        while True:
            stored = await self._loader.read(job.tenant, job.case_id)
            precedent = (await self._library.precedents([job.case_id])).get(job.case_id)
            if stored.erased or precedent is None or precedent == copied:
                return
            cbr = (await self._definitions.get(stored.state.definition)).cbr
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
            if isinstance(outcomes[0], Erased):
                raise outcomes[0]
            return outcomes

        return write

    async def _write(self, tenant: str, writes: Sequence[_Write]) -> list[str | CasehubError]:
        """Each one's id, or why it has none. Those of a case that is erased meanwhile go again."""
        find_erased = partial(self._erasures.erased_among, {case_id for case_id, _ in writes})
        skipped = await find_erased()
        kept = [memory for case_id, memory in writes if case_id not in skipped]
        written = iter(await self._memory.write(tenant, kept))
        erased = skipped | await find_erased()
        outcomes: list[str | CasehubError] = []
        for case_id, _ in writes:
            outcome = None if case_id in skipped else next(written)
            if outcome is None or case_id in erased:
                if isinstance(outcome, str):
                    await self._memory.of_tenant(tenant).erase_by_id(outcome, tenant_id=tenant)
                outcome = Erased(f"Case {case_id} has been erased, so its memories are not kept.")
            outcomes.append(outcome)
        return outcomes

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


def _with_rounded_confidence(attributes: dict[str, str]) -> dict[str, str]:
    """Memory takes four decimals, and an expression gives as many as it has."""
    with suppress(KeyError, ValueError):
        if len(attributes["confidence"]) > len("0.0000") or "e" in attributes["confidence"]:
            return {**attributes, "confidence": f"{float(attributes['confidence']):.4f}"}
    return attributes
