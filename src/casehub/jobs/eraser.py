"""One erasure: an entity goes from history, from memory and from what was learned.

It is written down before it begins and has three stages, each harmless when repeated. So one that
is cut short, by a crash or by a backend that is down, is finished by whichever hub comes next.
A case that has work to undo is left to a *sequel*: an erasure that waits, and then does the same.
"""

import asyncio
import logging
import secrets
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress

from casehub.case.model import commands, facts
from casehub.case.model.jobs import MEMORY, Job, Kind
from casehub.case.model.state import State, Status
from casehub.commit.committer import Committer
from casehub.commit.loader import Loader
from casehub.commit.memory import HubMemory
from casehub.commit.requests import Erased
from casehub.commit.roster import Roster
from casehub.errors import (
    CasehubError,
    Damaged,
    InvalidInput,
    MemoryUnavailable,
    NotFound,
    StorageError,
)
from casehub.queries.views import Receipt
from casehub.storage.storage import Storage
from casehub.storage.tables.directory import subject_digest
from casehub.storage.tables.erasures import Erasure
from casehub.values import check_name

logger = logging.getLogger("casehub")

_KINDS = "cases", "memories", "queued_writes", "precedents", "recalled_copies", "trust_records"
_SEQUEL = "awaiting undo"
"""A stage. Stages are in alphabetical order."""
_AT_A_TIME = 100
_WAIT_FOR_WRITES = 2.0
_OUT_OF_REACH = (
    "Backups and replicas of the database.",
    "Text that a worker, a task's title or a sub-case's output copied into a case which is not "
    "about this entity, such as text from a precedent.",
    "Whatever workers and observers have sent elsewhere.",
    "Messages that no worker has received. They belong to no case, and expire.",
)


class _Unfinished(CasehubError):
    """A stage has to wait for something."""


class Eraser:
    def __init__(
        self,
        storage: Storage,
        loader: Loader,
        committer: Committer,
        roster: Roster,
        memory: HubMemory,
        *,
        worker_kinds: Collection[str],
        drop_caches: Callable[[], None],
    ) -> None:
        """An entity `KIND:NAME` with one of `worker_kinds` stands for the worker `NAME`."""
        self._rows = storage.erasures
        self._backlog = storage.backlog
        self._directory = storage.directory
        self._queue = storage.queue
        self._loader = loader
        self._committer = committer
        self._roster = roster
        self._memory = memory
        self._worker_kinds = worker_kinds
        self._drop_caches = drop_caches
        self._under_way = asyncio.Lock()

    async def erase(self, tenant: str, entity: str, *, dry_run: bool) -> Receipt:
        rows, subject = self._rows, subject_digest(tenant, entity)
        pending: list[str] = []
        async with self._under_way:
            cases = [case for case in await rows.cases(subject) if not case.erased]
            precedents = await rows.precedents(subject)
            copies = await rows.copies([subject, *precedents])
            going = {case.id for case in cases if not case.held}
            counts = Counter(
                queued_writes=sum(job.case_id in going for job in await rows.memory_jobs(subject))
                + len(await self._held_writes(tenant, entity)),
                precedents=len(precedents),
                recalled_copies=sum(not held for _, held in copies),
                trust_records=await rows.count_trust(tenant, self._worker_named_by(entity)),
            )
            if dry_run:
                rest = self._count_memories(tenant, entity, counts)
            else:
                erasure = Erasure(secrets.token_hex(12), tenant, entity, "log")
                await rows.begin(erasure)
                rest = self._carry_out(erasure, counts, pending)
            try:
                await rest
            except (_Unfinished, MemoryUnavailable) as reason:
                pending.append(str(reason))
        if not dry_run:
            # A hold may have come since they were counted.
            left = {case.id: case for case in await rows.cases(subject) if not case.erased}
            cases = [left.get(case.id, case) for case in cases]
            going = {case.id for case in cases} - left.keys()
        held = [case.id for case in cases if case.held and case.id not in going]
        return Receipt(
            dry_run=dry_run,
            counts={**{kind: counts[kind] for kind in _KINDS}, "cases": len(going)},
            cases=[case.id for case in cases if case.id in going],
            held=list(dict.fromkeys([*held, *(case_id for case_id, kept in copies if kept)])),
            pending=pending,
            unreachable=self._out_of_reach(),
        )

    async def resume(self) -> bool:
        """Go on with erasures that were cut short. False if any is still unfinished."""
        finished = True
        async with self._under_way:
            for erasure in await self._rows.unfinished():
                try:
                    if erasure.stage == _SEQUEL and await self._has_to_wait(erasure):
                        finished = False
                    else:
                        await self._carry_out(erasure, Counter(), [])
                except CasehubError as reason:
                    finished = False
                    logger.warning("An erasure is not finished yet. %s", reason)
        return finished

    async def _carry_out(self, erasure: Erasure, counts: Counter[str], pending: list[str]) -> None:
        """`pending` gets a line for each case that is left to a sequel."""
        if entity := erasure.entity:
            from_log = erasure.stage in (_SEQUEL, "log")
            if from_log:
                undoing = await self._erase_from_log(erasure, entity, counts)
                pending += (f"Case {id} is erased once it has undone its work." for id in undoing)
            try:
                await self._erase_memories(erasure, entity, counts)
            except (_Unfinished, MemoryUnavailable, StorageError) as reason:
                if from_log:
                    await self._scrub()  # What has just gone should not wait for the rest.
                raise _Unfinished(str(reason)) from reason
        await self._scrub()
        await self._rows.finish(erasure)

    async def _has_to_wait(self, sequel: Erasure) -> bool:
        """Whether it has cases left, and none that can go yet. Asking writes nothing."""
        undoing = [await self._is_undoing(sequel.tenant, id) for id in await self._left(sequel)]
        return bool(undoing) and all(undoing)

    async def _is_undoing(self, tenant: str, case_id: str) -> bool:
        state = await self._state(tenant, case_id)
        return state is not None and state.awaits_erasure and state.is_undoing

    async def _state(self, tenant: str, case_id: str) -> State | None:
        with suppress(NotFound, Damaged):
            return (await self._loader.read(tenant, case_id)).state
        return None

    async def _left(self, erasure: Erasure) -> list[str]:
        """The cases that it has yet to erase. A sequel spares those that were started since."""
        assert erasure.entity
        cases = await self._rows.cases(subject_digest(erasure.tenant, erasure.entity))
        due = {case.id for case in cases if case.erased or erasure.stage != _SEQUEL}
        for case in [each for each in cases if each.id not in due]:
            state = await self._state(erasure.tenant, case.id)
            if not state or state.awaits_erasure or (state.parent and state.parent.case_id in due):
                due.add(case.id)
        return [case.id for case in cases if case.id in due and not (case.held or case.erased)]

    async def _erase_from_log(
        self, erasure: Erasure, entity: str, counts: Counter[str]
    ) -> list[str]:
        """Gives the cases that are left to a sequel."""
        tenant = erasure.tenant
        subject = subject_digest(tenant, entity)
        if undoing := await self._erase_cases(erasure):
            await self._rows.begin(Erasure(secrets.token_hex(12), tenant, entity, _SEQUEL))
        await self._rows.withhold(subject)
        for job in await self._held_writes(tenant, entity):
            await self._backlog.finish(job)
        await self._roster.refresh()
        # The database may hold memories from before they were kept elsewhere.
        if _is_name(entity):
            for own in self._memory.left_behind(tenant, self._roster.members):
                counts["memories"] += await own.erase_entity(entity, tenant_id=tenant)
        await self._rows.unlearn(erasure, subject, self._worker_named_by(entity))
        self._drop_caches()
        return undoing

    async def _erase_cases(self, erasure: Erasure) -> list[str]:
        """Until, after a fence, none is left: a child's start may have been in flight.

        Gives those that have work to undo first.
        """
        tenant, fenced = erasure.tenant, False
        while True:
            ids = await self._left(erasure)
            if fenced and all([await self._is_undoing(tenant, each) for each in ids]):
                return ids
            going = set(ids)
            for start in range(0, len(ids), _AT_A_TIME):
                page = ids[start : start + _AT_A_TIME]
                await asyncio.gather(*(self._erase_case(tenant, each, going) for each in page))
            await self._rows.fence()
            fenced = True

    async def _erase_case(self, tenant: str, case_id: str, going: set[str]) -> None:
        with suppress(NotFound, Erased):
            try:
                parent = (await self._loader.read(tenant, case_id)).state.parent
                if parent and parent.waits and parent.case_id not in going:
                    await self._release_parent(tenant, parent.case_id, parent.item, case_id)
                await self._committer.submit(tenant, case_id, commands.Erase())
            except Damaged:
                await self._erase_damaged(tenant, case_id, going)

    async def _erase_damaged(self, tenant: str, case_id: str, going: set[str]) -> None:
        """No command can be decided for it, so its rows are all there is to go by."""
        parent_id = (await self._directory.listing(tenant, case_id)).parent_id
        if parent_id and parent_id not in going:
            with suppress(NotFound, Damaged):
                for item in (await self._loader.read(tenant, parent_id)).state.live.values():
                    if item.child and item.child.id == case_id:
                        await self._release_parent(tenant, parent_id, item.id, case_id)
        await self._rows.erase_damaged(case_id)

    async def _release_parent(self, tenant: str, parent_id: str, item: int, child: str) -> None:
        """A tombstone cannot report, and its parent would wait for ever."""
        with suppress(NotFound, Erased, Damaged):
            ended = commands.EndChild(item, child, Status.CANCELLED, {})
            await self._committer.submit(tenant, parent_id, ended)

    async def _erase_memories(self, erasure: Erasure, entity: str, counts: Counter[str]) -> None:
        tenant = erasure.tenant
        subject = subject_digest(tenant, entity)
        await self._roster.refresh()
        if not self._memory.is_primary(self._roster.members):
            raise _Unfinished(
                "Memories are kept outside this database. They go when a hub that has that "
                "memory is next open."
            )
        quiet = await self._no_write_in_flight(subject)
        memory = self._memory.of_tenant(tenant)
        precedents = await self._rows.blank_precedents(tenant)
        for case_id, domain, case_type in precedents:
            await memory.erase_by_key(case_id, entity_id=case_type, domain=domain, tenant_id=tenant)
        if _is_name(entity):
            counts["memories"] += await memory.erase_entity(entity, tenant_id=tenant)
        if not quiet:
            raise _Unfinished("A write to memory is still in flight. It is erased when it ends.")
        await self._rows.unlink(erasure, subject, (case_id for case_id, _, _ in precedents))

    async def _no_write_in_flight(self, subject: str) -> bool:
        give_up = time.monotonic() + _WAIT_FOR_WRITES
        self._queue.wake()
        while any(job.case_erased for job in await self._rows.memory_jobs(subject)):
            if time.monotonic() > give_up:
                return False
            await asyncio.sleep(0.01)
        return True

    async def _held_writes(self, tenant: str, entity: str) -> list[Job]:
        """A hold keeps a case's record. It does not let the case write about the entity again."""
        subject, found = subject_digest(tenant, entity), []
        held = {case.id for case in await self._rows.cases(subject) if case.held}
        for case_id, name, erased in await self._rows.memory_jobs(subject):
            job = Job(tenant, case_id, name, MEMORY, 0)
            if job.kind == Kind.REMEMBER and case_id in held and not erased:
                try:
                    fact = (await self._loader.entry(tenant, case_id, job.number)).fact
                except Damaged:
                    found.append(job)  # It may be about the entity, and can never be written.
                else:
                    if isinstance(fact, facts.MemoryQueued) and fact.entity == entity:
                        found.append(job)
        return found

    async def _count_memories(self, tenant: str, entity: str, counts: Counter[str]) -> None:
        memory, roster = self._memory, self._roster
        if not _is_name(entity):
            return
        await roster.refresh()
        for own in memory.left_behind(tenant, roster.members):
            counts["memories"] += await own.count(entity, tenant_id=tenant)
        if not memory.is_primary(roster.members):
            raise _Unfinished("Memories are kept outside this database, and were not counted.")
        counts["memories"] += await memory.of_tenant(tenant).count(entity, tenant_id=tenant)

    async def _scrub(self) -> None:
        try:
            await self._rows.scrub()
        except StorageError as error:
            raise _Unfinished(str(error)) from error

    def _out_of_reach(self) -> list[str]:
        return [*self._memory.out_of_reach, *self._rows.out_of_reach, *_OUT_OF_REACH]

    def _worker_named_by(self, entity: str) -> str:
        kind, _, name = entity.partition(":")
        worker = name if kind in self._worker_kinds else entity
        return worker if _is_name(worker) else ""


def _is_name(entity: str) -> bool:
    """A case's subject can be any text. Only a name can have memories or a trust record."""
    try:
        check_name(entity, "an entity")
    except InvalidInput:
        return False
    return True
