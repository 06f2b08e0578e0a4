"""From the log to public events, deriving the inputs that are not logged."""

from typing import Any

from casehub.case import facts
from casehub.case.facts import Entry
from casehub.case.instants import moment
from casehub.case.reading import Reader
from casehub.case.state import Status
from casehub.definition import Capability
from casehub.errors import CasehubError
from casehub.runtime import events
from casehub.runtime.events import Event
from casehub.storage.definitions import Definitions
from casehub.storage.log import Glimpse, Log, Stored
from casehub.values import copy

_Ending = facts.PlanItemCompleted | facts.PlanItemDeclined | facts.PlanItemFailed


class History:
    def __init__(self, log: Log, definitions: Definitions) -> None:
        self._log = log
        self._definitions = definitions

    async def events(self, stored: Stored, after: int, limit: int) -> list[Event]:
        state = stored.state
        if stored.erased:
            return [
                Event(
                    **{**each._asdict(), "at": moment(each.at)},
                    case_id=state.case_id,
                    tenant=state.tenant,
                    data={},
                )
                for each in await self._log.outlines(stored, after, limit)
            ]
        entries = await self._log.entries(stored, after, limit)
        endings = [(each.seq, each.fact) for each in entries if isinstance(each.fact, _Ending)]
        past = await self._log.glimpses(
            stored, {seq for end, fact in endings for seq in (end, fact.item or end)}
        )
        read = Reader()
        return [await self._event(stored, entry, past, read) for entry in entries]

    async def _event(
        self, stored: Stored, entry: Entry, past: dict[int, Glimpse], read: Reader
    ) -> Event:
        fact = entry.fact
        fields: dict[str, Any] = {
            "type": type(fact).__name__,
            "case_id": stored.state.case_id,
            "tenant": stored.state.tenant,
            "seq": entry.seq,
            "at": moment(entry.at),
            "binding": entry.binding,
            "changed_panels": entry.changed_panels,
            "data": copy(fact),
        }
        if isinstance(fact, facts.CaseEnded):
            return events.CaseEnded(**fields, status=Status(fact.status))
        if not isinstance(fact, _Ending):
            return Event(**fields)

        fields.update(await self._firing(past[entry.seq], past[fact.item or entry.seq], read))
        fields.update(actor=fact.actor, via=getattr(fact, "via", "worker"))
        if isinstance(fact, facts.PlanItemCompleted):
            return events.PlanItemCompleted(
                **fields, output=copy(fact.output), usage=copy(fact.usage)
            )
        if isinstance(fact, facts.PlanItemDeclined):
            return events.PlanItemDeclined(**fields, reason=fact.reason)
        return events.PlanItemFailed(**fields, reason=fact.reason)

    async def _firing(self, ending: Glimpse, opening: Glimpse, read: Reader) -> dict[str, Any]:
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
