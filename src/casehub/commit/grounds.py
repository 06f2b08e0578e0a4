"""What a decision rests on besides its commands: the case, its definition and the roster."""

from collections.abc import Callable
from typing import NamedTuple

from casehub.case.model.instants import Instant
from casehub.case.model.state import State
from casehub.case.rules.routing import Routes
from casehub.commit.requests import Erased, StartAgain
from casehub.commit.roster import Roster
from casehub.commit.trust import with_trust
from casehub.commit.turn import Turn
from casehub.definition import Definition
from casehub.errors import NotFound
from casehub.storage.storage import Storage
from casehub.storage.tables.log import Stored, recalled


class Grounds(NamedTuple):
    stored: Stored
    """For a case that does not exist yet, a blank one."""
    definition: Definition
    routes: Routes


class GroundsReader:
    """Nothing here need be current: a commit that rests on old grounds is refused as `Stale`."""

    def __init__(self, storage: Storage, roster: Roster, now: Callable[[], Instant]) -> None:
        self._log = storage.log
        self._definitions = storage.definitions
        self._directory = storage.directory
        self._trust = storage.trust
        self._roster = roster
        self._now = now

    def at_hand(self, turn: Turn) -> Grounds | None:
        """The grounds, if they can be had without reading. For most turns they can."""
        roster, stored, new = self._roster, turn.case.stored, turn.new_case
        if turn.keys or turn.reroutes or not roster.is_good_for(0):
            return None
        if stored and stored.epoch == roster.epoch and not stored.erased:
            definition = self._definitions.known(stored.state.definition)
        elif not stored and new and new.certainly_new and new.epoch in (None, roster.epoch):
            stored, definition = self._blank(turn), new.definition
        else:
            return None
        if definition is None or definition.routes_by_trust:
            return None
        return Grounds(stored, definition, roster.routes)

    async def read(self, turn: Turn, *, reload: bool, refresh: bool) -> Grounds:
        """`reload` reads the case even if it is in memory, and `refresh` the roster."""
        case, new = turn.case, turn.new_case
        if refresh or turn.reroutes:
            await self._roster.refresh()
        if reload or not (case.stored or (new and new.certainly_new)):
            await self._reload(turn)
        if stored := await self._in_present_epoch(turn):
            definition = await self._definitions.get(stored.state.definition)
        else:
            assert new
            if new.epoch not in (None, self._roster.epoch):
                raise StartAgain
            stored, definition = self._blank(turn), new.definition
        for key in turn.keys:
            turn.keys[key] = await self._log.command_digest(stored, key)
        return Grounds(stored, definition, await self._routes(case.tenant, definition))

    async def of_stored(self, stored: Stored) -> Grounds:
        await self._roster.refresh()
        definition = await self._definitions.get(stored.state.definition)
        return Grounds(stored, definition, await self._routes(stored.state.tenant, definition))

    async def _in_present_epoch(self, turn: Turn) -> Stored | None:
        """The case and the roster, brought to one epoch. None if the case does not exist yet."""
        case, new, roster = turn.case, turn.new_case, self._roster
        while True:
            stored = case.stored
            if stored and stored.erased:
                raise Erased.case(case.id)
            if not roster.is_good_for((stored.epoch if stored else new and new.epoch) or 0):
                await roster.refresh()
            if stored is None or stored.epoch == roster.epoch:
                return stored
            await self._reload(turn)

    async def _reload(self, turn: Turn) -> None:
        case, new = turn.case, turn.new_case
        try:
            stored = await self._log.load(case.tenant, case.id, case.stored)
        except NotFound:
            if new is None or case.stored:
                raise
            key = new.header.start_key
            if key and await self._directory.started_with(key):
                raise StartAgain from None
        else:
            if stored is not case.stored:
                case.update(stored)
        turn.reloaded = True

    def _blank(self, turn: Turn) -> Stored:
        case, new = turn.case, turn.new_case
        assert new
        return Stored(State(case.id, case.tenant, recalled(new.recalls)), 0, self._roster.epoch)

    async def _routes(self, tenant: str, definition: Definition) -> Routes:
        routes = self._roster.routes
        if definition.routes_by_trust:
            return await with_trust(self._trust, routes, tenant, definition, self._now())
        return routes
