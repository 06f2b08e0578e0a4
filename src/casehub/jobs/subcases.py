"""The jobs between a case and its sub-cases."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from casehub.case.model import commands, facts
from casehub.case.model.jobs import Job
from casehub.case.model.state import State, Status
from casehub.case.rules.items import subcases
from casehub.case.rules.items.subcases import PARENT
from casehub.commit.committer import Committer
from casehub.commit.loader import Loader
from casehub.commit.requests import StartAgain
from casehub.commit.starter import Starter
from casehub.definition import Definition
from casehub.errors import Conflict, InvalidInput, NotFound
from casehub.storage.storage import Storage
from casehub.storage.tables.log import Stored
from casehub.values import Json

_MOOT = Conflict, InvalidInput, NotFound


class SubCaseRunner:
    def __init__(
        self, storage: Storage, loader: Loader, committer: Committer, starter: Starter
    ) -> None:
        self._definitions = storage.definitions
        self._directory = storage.directory
        self._loader = loader
        self._committer = committer
        self._starter = starter

    async def start_child(self, job: Job) -> None:
        """Also the job that cancels a child, which may overtake the one that starts it.

        It then starts the child itself, already cancelled.
        """
        while True:
            parent = await self._loader.read(job.tenant, job.case_id)
            if parent.erased:
                return None
            with self._loader.past(parent) as (log, _):
                [entry] = await log.entries(parent, job.number - 1, 1)
            with suppress(StartAgain):
                if isinstance(entry.fact, facts.ChildCancelled):
                    return await self._start(parent, entry.fact.started, cancelled=True)
                return await self._start(parent, entry.seq, cancelled=False)

    async def report(self, job: Job) -> None:
        child = (await self._loader.read(job.tenant, job.case_id)).state
        if child.parent and child.ended:
            ended = subcases.end_command(child)
            await self._committer.submit(job.tenant, child.parent.case_id, ended)

    async def _is_cut_off(self, parent: State, started: facts.ChildStarted, recurs: bool) -> bool:
        """Whether an ancestor's cancellation forbids this child.

        Jobs carry a cancellation down one generation at a time, and so never catch up with a
        family that grows as fast. A child that nobody waits for is spared, unless it recurs.
        """
        if not (parent.parent or parent.ended):
            return False
        if not await self._directory.is_under_cancellation(parent.case_id):
            return False
        return (started.waits and await self._cancel_down_to(parent)) or recurs

    async def _cancel_down_to(self, case: State) -> bool:
        """Whether a cancellation reaches it. From the top, so that none faults for a lost child."""
        below = []
        while not case.ended and case.parent and case.parent.waits:
            below.append(case.case_id)
            case = (await self._loader.read(case.tenant, case.parent.case_id)).state
        if case.ended is not Status.CANCELLED or case.erased:
            return False
        for case_id in reversed(below):
            with suppress(*_MOOT):
                await self._committer.submit(case.tenant, case_id, commands.Cancel(PARENT))
        return True

    async def _firing(
        self, parent: Stored, seq: int
    ) -> tuple[facts.ChildStarted, Definition, Json]:
        """The event that starts a child, the parent's definition then, and the child's input."""
        state = parent.state
        with self._loader.past(parent) as (log, read):
            [entry] = await log.entries(parent, seq - 1, 1)
            started = entry.fact
            assert isinstance(started, facts.ChildStarted)
            assert entry.binding
            if (item := state.live.get(started.item)) and item.child and item.child.started == seq:
                key, seen, hash = item.key, state.seen[item.id], state.definition
            else:
                opening = (await log.contexts(parent, [started.item]))[started.item]
                assert isinstance(opening.entry.fact, facts.PlanItemOpened)
                key, seen = opening.entry.fact.key, opening.before
                hash = (await log.definitions(parent, [seq]))[seq]
        definition = await self._definitions.get(hash)
        return started, definition, read.input(definition.bindings[entry.binding], key, seen)

    async def _start(self, parent: Stored, seq: int, *, cancelled: bool) -> None:
        committer, state = self._committer, parent.state
        started, definition, given = await self._firing(parent, seq)
        start = subcases.start_command(definition, state, started, given)
        child = await self._definitions.get(started.definition)
        recurs = child.name in subcases.lineage(definition.name, state.parent)
        cancelled = cancelled or await self._is_cut_off(state, started, recurs)
        if recurs and await self._directory.is_under_erasure(state.tenant, state.case_id):
            # It would never catch up. The job comes again, in case a hold has kept this parent.
            raise Conflict("A sub-case that recurs waits while its family is being erased.")
        start = replace(start, cancelled=cancelled)
        new_case, start = await self._starter.prepare(
            state.tenant, started.child, child, start, epoch=parent.epoch
        )
        born = committer.submit(state.tenant, started.child, start, new_case=new_case)
        if cancelled:
            # For a child that exists already. One that has ended by itself, or cannot start,
            # needs no cancelling.
            ended = committer.submit(state.tenant, started.child, commands.Cancel(PARENT))
            for outcome in await asyncio.gather(born, ended, return_exceptions=True):
                if isinstance(outcome, BaseException) and not isinstance(outcome, _MOOT):
                    raise outcome
            return
        try:
            await born
        except InvalidInput as refusal:
            if not started.waits:
                raise
            failed = subcases.refusal_command(started, refusal)
            await committer.submit(state.tenant, state.case_id, failed)
