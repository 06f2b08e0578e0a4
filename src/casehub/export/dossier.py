"""A case and its sub-cases as one JSON document, which can be read without casehub."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from datetime import datetime

from casehub.case.model.event_times import with_times
from casehub.case.model.instants import Instant, moment
from casehub.commit.loader import Loader
from casehub.errors import Damaged, NotFound
from casehub.identity import Principal
from casehub.queries.cases import CaseQueries
from casehub.queries.events import Event, PlanItemEvent
from casehub.queries.filters import CaseFilter
from casehub.queries.history import History
from casehub.queries.lists import CaseLists
from casehub.storage.tables.definitions import Definitions
from casehub.storage.tables.log import Stored
from casehub.values import Json, decode, encode

_PAGE = 100


class Dossier:
    """Good for one document. It holds a page of events at a time, and prints one to a line."""

    def __init__(
        self,
        loader: Loader,
        cases: CaseQueries,
        lists: CaseLists,
        history: History,
        definitions: Definitions,
    ) -> None:
        self._loader = loader
        self._cases = cases
        self._lists = lists
        self._history = history
        self._definitions = definitions
        self._hashes: dict[str, None] = {}
        self._sub_cases: deque[str] = deque()

    async def pieces(
        self, root: Stored, by: Principal, now: datetime
    ) -> AsyncGenerator[bytes, None]:
        tenant, missing = root.state.tenant, {}
        head = {"case_id": root.state.case_id, "tenant": tenant}
        yield b'{%s,\n"cases":[\n' % _members({**head, "exported_by": by.id, "exported_at": now})
        async for piece in self._case(root):
            yield piece
        while self._sub_cases:
            case_id = self._sub_cases.popleft()
            try:
                stored = await self._loader.read(tenant, case_id)
            except NotFound:
                missing[case_id] = "It has been pruned, or has not begun yet."
            except Damaged as damage:
                missing[case_id] = str(damage)
            else:
                yield b",\n"
                async for piece in self._case(stored):
                    yield piece
        definitions = {hash: await self._definition(hash) for hash in self._hashes}
        yield b"],\n%s}\n" % _members({"missing": missing, "definitions": definitions})

    async def _case(self, stored: Stored) -> AsyncIterator[bytes]:
        view = decode(encode(await self._cases.view(stored)))
        yield b'{%s,\n"events":[\n' % _members(view)
        acts: list[bytes] = []
        children: dict[str, None] = {}
        for after in range(0, stored.state.seq, _PAGE):
            for event in await self._history.events(stored, after, _PAGE):
                yield b",\n" * (event.seq > 1) + encode(_record(event))
                if "actor" in event.data:
                    acts.append(encode(_act(event)))
                if event.type in ("CaseStarted", "CaseMigrated") and event.data:
                    self._hashes[event.data["definition"]] = None
                elif event.type == "ChildStarted" and event.data:
                    children[event.data["child"]] = None
            await asyncio.sleep(0)  # SQLite is read on the event loop.
        yield b'],\n"acts":[\n%s]}' % b",\n".join(acts)
        self._sub_cases += await self._orphans(stored) if stored.erased else children

    async def _orphans(self, erased: Stored) -> list[str]:
        """Its log no longer names its sub-cases, but they still name it."""
        state = erased.state
        batches = self._lists.ids(state.tenant, CaseFilter(parent=state.case_id))
        return [id async for batch in batches for id in batch][::-1]

    async def _definition(self, hash: str) -> dict[str, Json]:
        definition = await self._definitions.get(hash)
        names = "namespace", "name", "version", "source"
        return {name: getattr(definition, name) for name in names}


def _record(event: Event) -> dict[str, Json]:
    return {
        "seq": event.seq,
        "at": event.at,
        "type": event.type,
        "binding": event.binding,
        "data": with_times(event.data, _spelt),
        **({"input": event.input} if isinstance(event, PlanItemEvent) else {}),
    }


def _act(event: Event) -> dict[str, Json]:
    who = {"actor": event.data["actor"], "type": event.type, "binding": event.binding}
    return {**who, "at": event.at, "seq": event.seq}


def _spelt(at: Instant) -> str:
    return moment(at).isoformat().replace("+00:00", "Z")


def _members(values: Mapping[str, object]) -> bytes:
    return b",\n".join(b"%s:%s" % (encode(key), encode(value)) for key, value in values.items())
