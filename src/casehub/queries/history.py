"""From the log to public events, deriving the inputs that are not logged."""

from typing import Any

from msgspec.structs import replace

from casehub.case.model import facts
from casehub.case.model.facts import Entry
from casehub.case.model.instants import Instant, moment
from casehub.case.model.panels import ABSENT
from casehub.case.model.reader import Reader
from casehub.case.model.state import Status
from casehub.commit.cache import Cache
from casehub.definition import Capability
from casehub.errors import CasehubError, Damaged
from casehub.queries import events
from casehub.queries.events import Event
from casehub.storage.tables.definitions import Definitions
from casehub.storage.tables.log import Log, PastContext, Stored
from casehub.values import copy

_CONTEXTS_KEPT = 500
_Ending = facts.PlanItemCompleted | facts.PlanItemDeclined | facts.PlanItemFailed


class History:
    def __init__(self, cache: Cache, log: Log, definitions: Definitions) -> None:
        self._log = log
        self._definitions = definitions
        self._cache = cache

    async def events(self, stored: Stored, after: int, limit: int) -> list[Event]:
        state = stored.state
        if stored.erased:
            return [
                Event(
                    **{**each._asdict(), "at": moment(each.at)},
                    case_id=state.case_id,
                    tenant=state.tenant,
                    data={},
                    cursor=str(each.seq),
                )
                for each in await self._log.outlines(stored, after, limit)
            ]
        entries = await self._log.entries(stored, after, limit)
        case = self._cache.hold(state.tenant, state.case_id)
        try:
            # An observer asks for one event at a time, so what has been replayed is kept.
            shared = case.stored is not None and case.stored.epoch == stored.epoch
            if len(case.past) > max(_CONTEXTS_KEPT, 2 * sum(map(len, state.items.values()))):
                case.past = {}
            past, read = (case.past, case.reader) if shared else ({}, Reader())
            await self._replay(stored, entries, past)
            return [await self._event(stored, entry, past, read) for entry in entries]
        finally:
            self._cache.release(case)

    async def completions(self, stored: Stored) -> tuple[tuple[str, str, Instant], ...]:
        """The worker, capability and time of each result that a worker gave in a case."""
        found, definition = [], None
        for entry in await self._log.entries(stored, 0, stored.state.seq):
            fact = entry.fact
            if isinstance(fact, facts.CaseStarted | facts.CaseMigrated):
                definition = await self._definitions.get(fact.definition)
            elif isinstance(fact, facts.PlanItemCompleted) and fact.via == "worker":
                assert definition
                action = definition.bindings[entry.binding or ""].action
                assert isinstance(action, Capability)
                found.append((fact.actor, action.name, entry.at))
        return tuple(found)

    async def _replay(
        self, stored: Stored, entries: list[Entry], past: dict[int, PastContext]
    ) -> None:
        """Add each ending's firing to `past`, and the ending itself if the case has migrated."""
        firings = {
            each.seq: each.fact.item or each.seq
            for each in entries
            if isinstance(each.fact, _Ending)
        }
        past.update(await self._log.past_contexts(stored, set(firings.values()) - past.keys()))
        now = stored.state.definition
        moved = {end for end, firing in firings.items() if past[firing].definition != now}
        past.update(await self._log.past_contexts(stored, moved - past.keys()))

    async def _event(
        self, stored: Stored, entry: Entry, past: dict[int, PastContext], read: Reader
    ) -> Event:
        fact = entry.fact
        fields: dict[str, Any] = {
            "type": type(fact).__name__,
            "case_id": stored.state.case_id,
            "tenant": stored.state.tenant,
            "seq": entry.seq,
            "cursor": str(entry.seq),
            "at": moment(entry.at),
            "binding": entry.binding,
            "changed_panels": entry.changed_panels,
            "data": copy(_without_raw_result(fact)),
        }
        if isinstance(fact, facts.CaseEnded):
            return events.CaseEnded(**fields, status=Status(fact.status))
        if not isinstance(fact, _Ending):
            return Event(**fields)

        opening = past[fact.item or entry.seq]
        if not isinstance(opening.entry.fact, facts.PlanItemOpened | facts.PlanItemCompleted):
            # Only a commit of format 1, which has no checksum, can be this wrong.
            raise Damaged.case(stored.state.case_id, f"event {entry.seq} ends what never began")
        fields.update(await self._firing(past.get(entry.seq, opening), opening, read))
        fields.update(actor=fact.actor, via=getattr(fact, "via", "worker"))
        if isinstance(fact, facts.PlanItemCompleted):
            return events.PlanItemCompleted(
                **fields, output=copy(fact.output), usage=copy(fact.usage)
            )
        if isinstance(fact, facts.PlanItemDeclined):
            return events.PlanItemDeclined(**fields, reason=fact.reason)
        return events.PlanItemFailed(**fields, reason=fact.reason)

    async def _firing(
        self, ending: PastContext, opening: PastContext, read: Reader
    ) -> dict[str, Any]:
        """A result that no item was waiting for is its own opening."""
        opened = opening.entry.fact
        assert isinstance(opened, facts.PlanItemOpened | facts.PlanItemCompleted)
        assert ending.entry.binding
        definition = await self._definitions.get(ending.definition)
        binding = definition.bindings[ending.entry.binding]
        capability = binding.action.name if isinstance(binding.action, Capability) else None
        if capability is None:
            # People and children keep the input that they were given, through any migration.
            binding = (await self._definitions.get(opening.definition)).bindings[binding.name]
        try:
            given = copy(read.input(binding, opened.key, opening.before))
        except CasehubError:
            given = None
        return {"capability": capability, "input": given}


def _without_raw_result(fact: facts.Fact) -> facts.Fact:
    """What a projection leaves out is for replay, and not for every reader of the log."""
    return replace(fact, raw_at=None, raw=ABSENT) if type(fact) is facts.PlanItemCompleted else fact
