"""Runs commands: load, decide, commit, and only then answer.

Commands for one case wait their turn, and those that have gathered meanwhile share a commit.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from casehub.case.model import commands
from casehub.case.model.commands import Command
from casehub.case.model.instants import Instant
from casehub.case.model.state import State
from casehub.case.rules.decide import decide
from casehub.case.rules.draft import Draft, Memo
from casehub.case.rules.routing import Routes
from casehub.commit import telemetry
from casehub.commit.cache import Cache, OpenCase
from casehub.commit.roster import Roster
from casehub.commit.trust import with_trust
from casehub.definition import Definition
from casehub.errors import CasehubError, Conflict, NotFound, StorageError
from casehub.learning import trust
from casehub.learning.library import precedent_to_write
from casehub.limits import Limits
from casehub.storage.commits import prepare_commit
from casehub.storage.port import CaseHeader, Stale
from casehub.storage.storage import Storage
from casehub.storage.tables import log
from casehub.storage.tables.log import Recall, Stored
from casehub.wakeup import Wakeup

_MOST_IN_A_COMMIT = 200
_OWN_COMMIT_SECONDS = 1.0
_ALONE = (commands.Migrate, commands.Erase)
"""A migration's caller is told what it caused, and nothing may follow an erasure."""


class Erased(Conflict):
    """The case is a tombstone, and takes no command."""


class StartAgain(Exception):
    """Another case has just taken the key, or what the start has read may have been erased."""


class _Unchecked(Exception):
    """A decision with no events, which no commit will prove to be up to date."""


class NewCase(Struct, frozen=True):
    """What a start needs if its case does not exist yet."""

    definition: Definition
    header: CaseHeader
    recalls: Sequence[Recall] = ()
    certainly_new: bool = False
    epoch: int | None = None
    """Where the start carries data from elsewhere, the epoch in which that was read."""


class Request(Struct):
    command: Command
    done: "asyncio.Future[Draft | None]"
    key: tuple[str, str] | None = None
    """Digests of the caller's key, and of what it is used with."""
    newborn: NewCase | None = None


class Executor:
    def __init__(
        self, storage: Storage, roster: Roster, now: Callable[[], Instant], limits: Limits
    ) -> None:
        self.cache = Cache()
        self.log = storage.log
        self.definitions = storage.definitions
        self.committed = Wakeup()
        self._storage = storage
        self._roster = roster
        self._now = now
        self._limits = limits
        self._loop = asyncio.get_running_loop()

    @property
    def epoch(self) -> int:
        """The latest that this process knows of."""
        return self._roster.epoch

    def submit(
        self,
        tenant: str,
        case_id: str,
        command: Command,
        *,
        key: tuple[str, str] | None = None,
        newborn: NewCase | None = None,
    ) -> Awaitable[Draft | None]:
        """Done when the command's events are on disk. A repeated key gives None."""
        case = self.cache.hold(tenant, case_id)
        request = Request(command, self._loop.create_future(), key, newborn)
        case.requests.append(request)
        if case.deciding is None:
            case.deciding = self._loop.create_task(self._work_off(case))
        else:
            self.cache.release(case)
        return request.done

    async def read(self, tenant: str, case_id: str) -> Stored:
        """The case as it is on disk now."""
        case = self.cache.hold(tenant, case_id)
        try:
            head = await self.log.head(tenant, case_id)
            if case.committing and not head.is_in(case.stored):
                # What is new is most likely this process's own commit, about to be answered.
                case.landed = case.landed or Wakeup()
                await case.landed.wait(case.landed.rings, _OWN_COMMIT_SECONDS)
            if case.stored and head.is_in(case.stored):
                return case.stored
            case.loading = case.loading or asyncio.Lock()
            async with case.loading:
                known = case.stored
                if known and head.is_in(known):
                    return known
                stored = await self.log.load_at(head, known)
                if case.stored is known and case.deciding is None:
                    self.cache.replace(case, stored)
                return stored
        finally:
            self.cache.release(case)

    async def rehearse(self, stored: Stored, command: Command) -> Draft:
        """What a command would do. Nothing is stored."""
        await self._roster.refresh()
        definition = await self.definitions.get(stored.state.definition)
        routes = await self._routes(stored.state.tenant, definition)
        draft = Draft(definition, stored.state, self._now(), routes, self._limits)
        decide(draft, command)
        return draft

    async def drain(self) -> None:
        while deciding := self.cache.deciding():
            await asyncio.wait(deciding)

    async def _work_off(self, case: OpenCase) -> None:
        try:
            while case.requests:
                requests = _next_batch(case.requests)
                try:
                    outcomes = await self._decide_until_stored(case, requests)
                except Exception as error:
                    # A commit that failed may yet be on disk. Only the log can say.
                    self.cache.replace(case, None)
                    outcomes = [error] * len(requests)
                for request, outcome in zip(requests, outcomes, strict=True):
                    if request.done.cancelled():
                        continue
                    if isinstance(outcome, Exception):
                        request.done.set_exception(outcome)
                    else:
                        request.done.set_result(outcome)
        finally:
            case.deciding = None
            self.cache.release(case)

    async def _decide_until_stored(
        self, case: OpenCase, requests: list[Request]
    ) -> Sequence[Draft | Exception | None]:
        newborn, checked = None, False
        for request in requests:
            newborn = newborn or request.newborn
        if case.stored is None and not (newborn and newborn.certainly_new):
            checked = await self._reload(case, newborn)
        while True:
            stored = case.stored
            if stored and stored.erased:
                return [Erased(f"Case {case.id} has been erased.") for _ in requests]
            read_in = stored.epoch if stored else (newborn and newborn.epoch)
            if not self._roster.is_good_for(read_in or 0):
                await self._roster.refresh()
            if stored and stored.epoch != self._roster.epoch:
                checked = await self._reload(case, newborn)
                continue
            try:
                outcomes = await self._decide(case, requests, newborn, checked=checked)
            except _Unchecked:
                checked = await self._reload(case, newborn)
            except Stale:
                await self._roster.refresh()
                checked = await self._reload(case, newborn)
            else:
                return outcomes

    async def _reload(self, case: OpenCase, newborn: NewCase | None) -> bool:
        try:
            stored = await self.log.load(case.tenant, case.id, case.stored)
        except NotFound:
            if newborn is None or case.stored:
                raise
            key = newborn.header.start_key
            if key and await self._storage.directory.started_with(key):
                raise StartAgain from None
        else:
            if stored is not case.stored:
                self.cache.replace(case, stored)
        return True

    async def _decide(
        self, case: OpenCase, requests: list[Request], newborn: NewCase | None, *, checked: bool
    ) -> list[Draft | Exception | None]:
        """`checked` says that the state was read after these requests were made."""
        stored, header = case.stored, None
        used: list[tuple[str, str]] = []
        recalls: Sequence[Recall] = ()
        epoch, observers = self._roster.epoch, self._roster.observers
        if stored:
            definition = await self.definitions.get(stored.state.definition)
        else:
            assert newborn
            if newborn.epoch not in (None, epoch):
                raise StartAgain
            definition, header = newborn.definition, newborn.header
            stored = Stored(State(case.id, case.tenant, log.recalled(newborn.recalls)), 0, epoch)
            recalls = newborn.recalls
        keys = {}
        for request in requests:
            if request.key:
                keys[request.key[0]] = await self.log.command_digest(stored, request.key[0])
        routes = await self._routes(case.tenant, definition)

        memo, case.memo = case.memo or Memo(), None
        memo.reader = case.reader
        draft = Draft(definition, stored.state, self._now(), routes, self._limits, memo)
        outcomes = [_take(draft, request, keys, used) for request in requests]
        if not draft.entries:
            # A refusal, or nothing to do, may rest on a state that another process has left behind.
            if not checked:
                raise _Unchecked
            case.memo = draft.memo
            return outcomes

        learned = trust.outcomes(draft)
        commit, after = prepare_commit(
            stored,
            draft,
            observers,
            header=header,
            recalls=recalls,
            keys=used,
            precedent=precedent_to_write(draft),
            outcomes=learned,
        )
        case.committing = True
        try:
            number = await self._storage.append(commit)
        finally:
            case.committing = False
            if case.landed:
                case.landed.ring()
        self.cache.replace(case, replace(after, number=number) if header else after, draft.memo)
        if draft.state.erased:
            self.cache.replace(case, None)
        else:
            case.announced = {job.name for job in commit.add_jobs}
        if telemetry.is_on():
            telemetry.committed(draft, len(requests))
        self.committed.ring()
        return outcomes

    async def _routes(self, tenant: str, definition: Definition) -> Routes:
        routes = self._roster.routes
        for capability in definition.capabilities.values():
            if capability.routing:
                return await with_trust(
                    self._storage.trust, routes, tenant, definition, self._now()
                )
        return routes


def _next_batch(waiting: list[Request]) -> list[Request]:
    size = 1
    if type(waiting[0].command) not in _ALONE:
        most = min(len(waiting), _MOST_IN_A_COMMIT)
        while size < most and type(waiting[size].command) not in _ALONE:
            size += 1
    batch = waiting[:size]
    del waiting[:size]
    return batch


def _take(
    draft: Draft, request: Request, keys: dict[str, str | None], used: list[tuple[str, str]]
) -> Draft | Exception | None:
    case_id = draft.state.case_id
    if request.key and (used_with := keys[request.key[0]]):
        if used_with == request.key[1]:
            return None
        return Conflict(f"This key was already used on case {case_id}, for something else.")
    seq = draft.state.seq
    if not seq and type(request.command) is not commands.Start:
        return NotFound(f'There is no case "{case_id}".')
    try:
        decide(draft, request.command)
    except CasehubError as refusal:
        if draft.state.seq != seq:
            raise StorageError(f"A command on case {case_id} was cut short: {refusal}") from refusal
        return refusal
    if request.key:
        keys[request.key[0]] = request.key[1]
        used.append(request.key)
    return draft
