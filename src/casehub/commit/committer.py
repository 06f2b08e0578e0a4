"""Runs commands: find the grounds, decide, commit, and only then answer.

A case takes one turn at a time, and the commands that gather meanwhile share its next. A turn goes

    _begin ──► _decide ──► _landed ──► _end
       │        ▲   │         │
       └► _read ┘◄──┴─────────┘   when something has to be read first, or read again

These are callbacks and not one coroutine, since a task for each turn costs more than most turns.
"""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from casehub.case.model.commands import Command
from casehub.case.model.instants import Instant
from casehub.case.rules.decide import decide
from casehub.case.rules.draft import Draft, Memo
from casehub.commit import telemetry
from casehub.commit.cache import Cache, OpenCase
from casehub.commit.grounds import Grounds, GroundsReader
from casehub.commit.requests import Answer, NewCase, Request
from casehub.commit.roster import Roster
from casehub.commit.turn import Turn, next_turn
from casehub.errors import StorageError
from casehub.learning import trust
from casehub.learning.library import precedent_to_write
from casehub.limits import Limits
from casehub.storage.commits import prepare_commit
from casehub.storage.database import Stale
from casehub.storage.storage import Storage
from casehub.storage.tables.log import Stored
from casehub.values import Json
from casehub.wakeup import Wakeup

_DRAIN_SECONDS = 5
_TURNS_IN_A_PASS = 20
"""Of the event loop. So the disk gets the first commits while the later ones are decided."""


class Committer:
    def __init__(
        self,
        storage: Storage,
        cache: Cache,
        roster: Roster,
        committed: Wakeup,
        now: Callable[[], Instant],
        limits: Limits,
    ) -> None:
        """`committed` is set off after each commit."""
        self._append = storage.append
        self._grounds = GroundsReader(storage, roster, now)
        self._cache = cache
        self._roster = roster
        self._committed = committed
        self._now = now
        self._limits = limits
        self._loop = asyncio.get_running_loop()
        self._ready: list[OpenCase] = []
        self._reading: set[asyncio.Task[None]] = set()
        self._cases_deciding = 0

    def submit(
        self,
        tenant: str,
        case_id: str,
        command: Command,
        *,
        key: tuple[str, Json] | None = None,
        new_case: NewCase | None = None,
    ) -> "asyncio.Future[Draft | None]":
        """Done when the command's events are on disk. A repeated key gives None."""
        done: asyncio.Future[Draft | None] = self._loop.create_future()
        self.send(tenant, case_id, Request(command, partial(_settle, done), key, new_case))
        return done

    def send(self, tenant: str, case_id: str, request: Request) -> None:
        """`submit`, for a caller that would rather be called back."""
        case = self._cache.hold(tenant, case_id)
        case.requests.append(request)
        if case.deciding:
            self._cache.release(case)
        else:
            case.deciding = True
            self._cases_deciding += 1
            self._line_up(case)

    async def rehearse(self, stored: Stored, command: Command) -> Draft:
        """What a command would do. Nothing is stored."""
        _, definition, routes = await self._grounds.of_stored(stored)
        draft = Draft(definition, stored.state, self._now(), routes, self._limits)
        decide(draft, command)
        return draft

    async def drain(self) -> None:
        """Until every command has been answered, or the database has stopped answering."""
        count, progressed_at = self._committed.count, self._loop.time()
        while self._cases_deciding and self._loop.time() < progressed_at + _DRAIN_SECONDS:
            await self._committed.wait(count, 0.01)
            if count != self._committed.count:
                count, progressed_at = self._committed.count, self._loop.time()

    def _line_up(self, case: OpenCase) -> None:
        # Waiting for the loop's next pass lets results that come together share a commit.
        if not self._ready:
            self._loop.call_soon(self._begin)
        self._ready.append(case)

    def _begin(self) -> None:
        ready, self._ready = self._ready[:_TURNS_IN_A_PASS], self._ready[_TURNS_IN_A_PASS:]
        more = bool(self._ready)
        for case in ready:
            turn = next_turn(case)
            if grounds := self._grounds.at_hand(turn):
                self._decide(turn, grounds)
            else:
                self._read(turn)
        if more:
            self._loop.call_soon(self._begin)

    def _read(self, turn: Turn, *, reload: bool = False, refresh: bool = False) -> None:
        async def read_and_decide() -> None:
            try:
                grounds = await self._grounds.read(turn, reload=reload, refresh=refresh)
            except Exception as error:
                self._fail(turn, error)
            else:
                self._decide(turn, grounds)

        def ended(task: "asyncio.Task[None]") -> None:
            self._reading.discard(task)
            if task.cancelled():  # As `asyncio.run` does to all tasks when it ends.
                self._fail(turn, StorageError("The hub is closing, so this was not stored."))

        task = self._loop.create_task(read_and_decide())
        self._reading.add(task)
        task.add_done_callback(ended)

    def _decide(self, turn: Turn, grounds: Grounds) -> None:
        case, (stored, definition, routes) = turn.case, grounds
        memo, case.memo = case.memo or Memo(case.reader), None
        try:
            draft = Draft(definition, stored.state, self._now(), routes, self._limits, memo)
            answers, keys = turn.decide(draft)
            if draft.entries:
                return self._commit(turn, stored, draft, answers, keys)
        except Exception as error:
            return self._fail(turn, error)
        if not turn.reloaded:
            # No commit will prove that a refusal, or nothing to do, rests on the latest state.
            return self._read(turn, reload=True)
        case.memo = memo
        return self._end(turn, answers)

    def _commit(
        self,
        turn: Turn,
        stored: Stored,
        draft: Draft,
        answers: Sequence[Answer],
        keys: Sequence[tuple[str, str]],
    ) -> None:
        new = None if stored.state.seq else turn.new_case
        commit, after = prepare_commit(
            stored,
            draft,
            self._roster.observers,
            header=new.header if new else None,
            recalls=new.recalls if new else (),
            keys=keys,
            precedent=precedent_to_write(draft),
            outcomes=trust.outcomes(draft),
        )
        self._append(commit).add_done_callback(partial(self._landed, turn, draft, after, answers))
        turn.case.committing = True

    def _landed(
        self,
        turn: Turn,
        draft: Draft,
        after: Stored,
        answers: Sequence[Answer],
        appended: "asyncio.Future[int]",
    ) -> None:
        case = turn.case
        case.committing = False
        if case.landed:
            case.landed.set_off()
        try:
            number = appended.result()
        except Stale:
            return self._read(turn, reload=True, refresh=True)
        except Exception as error:
            return self._fail(turn, error)
        after = after if after.number else replace(after, number=number)
        case.update(after, draft.memo, draft.entries)
        if draft.state.erased:
            case.update(None)
        self._end(turn, answers)
        self._committed.set_off()
        if telemetry.is_on():
            telemetry.committed(draft, len(answers))
        return None

    def _fail(self, turn: Turn, error: Exception) -> None:
        # A commit that failed may yet be on disk. Only the log can say.
        turn.case.update(None)
        self._end(turn, [error] * len(turn.requests))

    def _end(self, turn: Turn, answers: Sequence[Answer]) -> None:
        case = turn.case
        for request, answer in zip(turn.requests, answers, strict=True):
            request.answer(answer)
        if case.requests:
            self._line_up(case)
        else:
            case.deciding = False
            self._cases_deciding -= 1
            self._cache.release(case)


def _settle(done: "asyncio.Future[Draft | None]", answer: Answer) -> None:
    if done.cancelled():
        return
    if isinstance(answer, Exception):
        done.set_exception(answer)
    else:
        done.set_result(answer)
