"""From the log to public events, deriving the inputs that are not logged."""

from bisect import bisect_right
from collections.abc import AsyncIterator
from datetime import datetime
from functools import partial
from typing import Any

from msgspec.structs import replace

from casehub.case.model import facts
from casehub.case.model.facts import Entry
from casehub.case.model.instants import Instant, moment
from casehub.case.model.panels import ABSENT, Panels
from casehub.case.model.reader import Reader
from casehub.case.model.state import State, Status
from casehub.commit.loader import Loader
from casehub.definition import Binding, Capability
from casehub.errors import CasehubError, Damaged, NotFound
from casehub.queries import events
from casehub.queries.events import Event
from casehub.queries.views import Comment, RecalledMemory
from casehub.storage.tables.definitions import Definitions
from casehub.storage.tables.log import Log, PastContext, Stored
from casehub.storage.tables.log_rows import ORIGIN
from casehub.values import Json, copy

_PAGE = 100
_Ending = facts.PlanItemCompleted | facts.PlanItemDeclined | facts.PlanItemFailed


class History:
    def __init__(self, loader: Loader, log: Log, definitions: Definitions) -> None:
        self._log = log
        self._definitions = definitions
        self._loader = loader

    async def read(
        self, tenant: str, case_id: str, after: int, limit: int
    ) -> tuple[list[Event], State]:
        """Events of the case as it is now. An erasure that comes between leaves their outlines."""
        stored = await self._loader.read(tenant, case_id)
        if after >= stored.state.seq:
            return [], stored.state
        try:
            return await self.events(stored, after, limit), stored.state
        except NotFound:
            stored = await self._loader.read(tenant, case_id)
            return await self.events(stored, after, limit), stored.state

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
        with self._loader.past(stored) as (log, read):
            entries = await log.entries(stored, after, limit)
            firings = {
                each.seq: each.fact.item or each.seq
                for each in entries
                if isinstance(each.fact, _Ending)
            }
            past = await log.contexts(stored, firings.values())
            # An item may have begun under one definition and ended under another.
            now = state.definition
            moved = [end for end, firing in firings.items() if past[firing].definition != now]
            then = await log.definitions(stored, moved)
        return [
            await self._event(stored, entry, past, then.get(entry.seq, now), read)
            for entry in entries
        ]

    async def recalled(self, stored: Stored) -> list[RecalledMemory]:
        if "memory" not in stored.state.recalled:
            return []
        pieces = await self._log.recalls(stored)
        return [_recalled_memory(each.value) for each in pieces if each.kind == "memory"]

    async def comments(self, stored: Stored, after: int, limit: int) -> list[Comment]:
        seqs, found = stored.state.comments, []
        first = bisect_right(seqs, after)
        with self._loader.past(stored) as (log, _):
            for seq in seqs[first : first + limit]:
                [entry] = await log.entries(stored, seq - 1, 1)
                said = entry.fact
                assert isinstance(said, facts.Commented)
                found.append(
                    Comment(seq=seq, at=moment(entry.at), author=said.actor, text=said.text)
                )
        return found

    async def completions(self, stored: Stored) -> tuple[tuple[str, str, Instant], ...]:
        """The worker, capability and time of each result that a worker gave in a case."""
        found, definition = [], None
        async for entry in self._entries(stored):
            fact = entry.fact
            if isinstance(fact, facts.CaseStarted | facts.CaseMigrated):
                definition = await self._definitions.get(fact.definition)
            elif isinstance(fact, facts.PlanItemCompleted) and fact.via == "worker":
                assert definition
                action = definition.bindings[entry.binding or ""].action
                assert isinstance(action, Capability)
                found.append((fact.actor, action.name, entry.at))
        return tuple(found)

    async def _entries(self, stored: Stored) -> AsyncIterator[Entry]:
        for after in range(0, stored.state.seq, _PAGE):
            with self._loader.past(stored) as (log, _):
                entries = await log.entries(stored, after, _PAGE)
            for entry in entries:
                yield entry

    async def _event(
        self, stored: Stored, entry: Entry, past: dict[int, PastContext], hash: str, read: Reader
    ) -> Event:
        """`hash` is that of the case's definition, if the event ends an item."""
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
        opened = opening.entry.fact
        if not isinstance(opened, facts.PlanItemOpened | facts.PlanItemCompleted):
            # Only a commit of format 1, which has no checksum, can be this wrong.
            raise Damaged.case(stored.state.case_id, f"event {entry.seq} ends what never began")
        assert entry.binding
        binding = (await self._definitions.get(hash)).bindings[entry.binding]
        capability = binding.action.name if isinstance(binding.action, Capability) else None
        if capability is None:
            # People and children keep the input that they were given, through any migration.
            binding = (await self._definitions.get(opening.definition)).bindings[binding.name]
        fields.update(capability=capability, actor=fact.actor, via=getattr(fact, "via", "worker"))
        derive = partial(_input, read, binding, opened.key, opening.before)
        return events.with_input_from(_ending(fact, fields), derive)


def _ending(fact: _Ending, fields: dict[str, Any]) -> Event:
    if isinstance(fact, facts.PlanItemCompleted):
        output, usage = copy(fact.output), copy(fact.usage)
        return events.PlanItemCompleted(**fields, input=None, output=output, usage=usage)
    if isinstance(fact, facts.PlanItemDeclined):
        return events.PlanItemDeclined(**fields, input=None, reason=fact.reason)
    return events.PlanItemFailed(**fields, input=None, reason=fact.reason)


def _input(read: Reader, binding: Binding, key: str, panels: Panels) -> Json:
    try:
        return copy(read.input(binding, key, panels))
    except CasehubError:
        return None


def _without_raw_result(fact: facts.Fact) -> facts.Fact:
    """What a projection leaves out is for replay, and not for every reader of the log."""
    return replace(fact, raw_at=None, raw=ABSENT) if type(fact) is facts.PlanItemCompleted else fact


def _recalled_memory(piece: Json) -> RecalledMemory:
    entity_id, domain, case_id = piece.get(ORIGIN) or (None, None, None)
    return RecalledMemory(
        text=piece["text"],
        attributes=piece["attributes"],
        created_at=datetime.fromisoformat(piece["createdAt"]),
        entity_id=entity_id,
        domain=domain,
        case_id=case_id,
    )
