"""Memory in a self-hosted Mem0 server.

Mem0 lists by three ids only, at most 1,000 rows, with no order and no next page. So `agent_id`
stands for the tenant, `user_id` for the entity, and `run_id` is one of 64 shelves: a list that
comes back full is read again shelf by shelf. A key always has the same shelf, so one list finds it.
"""

import math
import secrets
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from casehub.memory.backend import Capability, MemoryBackend, NewMemory, Selection
from casehub.memory.backends import remote
from casehub.memory.backends.fan_out import fan_out
from casehub.memory.backends.mem0_rest import LIST_CAP, Mem0Server, Row
from casehub.memory.backends.remote import opaque
from casehub.memory.backends.request_queue import RequestQueue
from casehub.memory.records import Memory, MemoryQuery

_SHELVES = [f"casehub-{number}" for number in range(64)]
_ENVELOPE = "casehub"


class Mem0Backend(MemoryBackend):
    """`url` is mem0+http://… or mem0+https://…, and the key is in `CASEHUB_MEM0_API_KEY`.

    Each request has `deadline` seconds, however many an operation takes.
    """

    name = "mem0"
    deadline = None
    capabilities = frozenset({Capability.EXPORT, Capability.ERASE_BY_CASE})
    out_of_reach = (
        "Mem0's history table, which keeps the text of erased and replaced memories.",
        "The Mem0 server's logs and backups, and text that it sent to its embedding provider.",
    )

    def __init__(self, url: str, *, deadline: float = 10.0) -> None:
        self._server = Mem0Server(url, RequestQueue(self.name, deadline))
        self.secrets = (self._server.key,)

    async def write(self, memories: Sequence[NewMemory]) -> list[str]:
        [memory] = memories
        if memory.key is None:
            return [str(await self._add(memory, secrets.choice(_SHELVES)))]
        return [str(await self._replace(memory, _shelf(memory.domain, memory.key)))]

    async def query(self, query: MemoryQuery) -> list[Memory]:
        if query.question is None:
            return remote.best(await self._candidates(query), query.limit)
        hits = await self._search(query, query.question)
        if len(hits) < query.limit:
            # Mem0's vector index is approximate and filters afterwards, so beside other tenants'
            # memories a search can come back short or empty. A list cannot.
            hits = _with_missed(hits, await self._candidates(query), query.question)
        return remote.best(hits, query.limit)

    async def scan(self, selection: Selection) -> AsyncIterator[list[Memory]]:
        async for rows in self._whole_lists(_ids(selection)):
            yield list(filter(selection.matches, _current(rows)))

    async def erase(self, selection: Selection) -> list[str]:
        # An empty answer ends the erasure, so a page that someone else erased first is not one.
        absent: set[UUID] = set()
        while doomed := await self._selected(selection):
            if absent.issuperset(doomed):
                raise self._server.failure("lists memories that it then cannot find")
            went = await fan_out(self._server.delete, doomed)
            if any(went):
                return [str(id) for id, gone in zip(doomed, went, strict=True) if gone]
            absent.update(doomed)
        return []

    async def close(self) -> None:
        await self._server.close()

    async def _add(self, memory: NewMemory, shelf: str) -> UUID:
        ids = _entity_ids(memory.tenant_id, memory.entity_id) | {"run_id": shelf}
        return await self._server.add(remote.indexable(memory.text), ids, _metadata(memory))

    async def _replace(self, memory: NewMemory, shelf: str) -> UUID:
        twins = await self._twins(memory, shelf)
        if not twins or not await self._overwrite(twins[-1], memory):
            added = await self._add(memory, shelf)
            # Mem0 stores duplicates. Writers that add together all see the same last one, or are
            # seen by a later writer, so one row stays.
            if not (twins := await self._twins(memory, shelf)):
                return added
        await fan_out(self._server.delete, [row.id for row in twins[:-1]])
        return twins[-1].id

    async def _overwrite(self, row: Row, memory: NewMemory) -> bool:
        if remote.is_repeat(memory, _memory(row)):
            return True
        cleared = dict.fromkeys(row.metadata or {}, "")
        text = remote.indexable(memory.text)
        return await self._server.update(row.id, text, cleared | _metadata(memory))

    async def _twins(self, memory: NewMemory | Memory, shelf: str) -> list[Row]:
        """The rows with this memory's key, oldest first."""
        slot = Selection(
            tenant_id=memory.tenant_id,
            entity_id=memory.entity_id,
            domain=memory.domain,
            key=memory.key,
        )
        rows = await self._whole_shelf(_ids(slot), shelf)
        return [row for row in _oldest_first(rows) if slot.matches(_memory(row))]

    async def _candidates(self, query: MemoryQuery) -> list[Memory]:
        async def of_entity(entity_id: str) -> list[Memory]:
            lists = self._whole_lists(_entity_ids(query.tenant_id, entity_id))
            return [m async for rows in lists for m in _current(rows) if remote.passes(m, query)]

        return [memory for found in await fan_out(of_entity, query.entity_ids) for memory in found]

    async def _search(self, query: MemoryQuery, question: str) -> list[Memory]:
        # One request for all entities, since scores of different requests do not compare.
        # Mem0 takes OR only beside a top-level id, and no `in` on an id.
        users = [_entity_ids(query.tenant_id, entity_id) for entity_id in query.entity_ids]
        filters: dict[str, Any] = {
            "agent_id": users[0]["agent_id"],
            "OR": [{"user_id": ids["user_id"]} for ids in users],
            **_tags(query),
        }
        if query.since:
            filters["casehub_second"] = {"gte": math.floor(query.since.timestamp())}
        limit = min(query.limit, LIST_CAP)
        rows = await self._server.search(remote.indexable(question), filters, limit)
        scores = {str(row.id): row.score for row in rows}
        hits = (replace(m, score=scores[m.id]) for m in _current(rows))
        return [hit for hit in hits if hit.score and remote.passes(hit, query)]

    async def _selected(self, selection: Selection) -> list[UUID]:
        """Some of the selected rows, and none only if there are none."""
        if selection.id is not None:
            return await self._by_id(selection, selection.id)

        def among(rows: list[Row]) -> list[UUID]:
            return [row.id for row in _oldest_first(rows) if selection.matches(_memory(row))]

        ids = _ids(selection)
        rows = await self._server.rows(ids)
        # What a full list shows can go at once, which also empties a shelf that is overfull.
        if (found := among(rows)) or len(rows) < LIST_CAP:
            return found
        return [id async for rows in self._shelves(ids) for id in among(rows)]

    async def _by_id(self, selection: Selection, id: str) -> list[UUID]:
        try:
            uuid = UUID(id)
        except ValueError:
            # Mem0 would answer 502, as if it were down.
            return []
        row = await self._server.get(uuid)
        if row is None or row.agent_id != _ids(selection)["agent_id"]:
            return []
        memory = _memory(row)
        if not selection.matches(memory):
            return []
        if memory.key is not None:
            # A twin that a crash left would otherwise come to light.
            twins = await self._twins(memory, _shelf(memory.domain, memory.key))
            await fan_out(self._server.delete, [twin.id for twin in twins if twin.id != uuid])
        return [uuid]

    async def _whole_lists(self, ids: dict[str, str]) -> AsyncIterator[list[Row]]:
        rows = await self._server.rows(ids)
        if len(rows) < LIST_CAP:
            yield rows
        else:
            async for rows in self._shelves(ids):
                yield rows

    async def _shelves(self, ids: dict[str, str]) -> AsyncIterator[list[Row]]:
        for start in range(0, len(_SHELVES), 8):
            some = _SHELVES[start : start + 8]
            for rows in await fan_out(lambda shelf: self._whole_shelf(ids, shelf), some):
                yield rows

    async def _whole_shelf(self, ids: dict[str, str], shelf: str) -> list[Row]:
        rows = await self._server.rows(ids | {"run_id": shelf})
        if len(rows) >= LIST_CAP:
            whose = "entity" if "user_id" in ids else "tenant"
            raise self._server.failure(
                f"cannot list all the memories of this {whose}: it lists {LIST_CAP:,} at a time, "
                f"so about {LIST_CAP * (len(_SHELVES) - 8):,} are the most that can be read"
            )
        return rows


def _ids(selection: Selection) -> dict[str, str]:
    if selection.entity_id is None:
        return {"agent_id": f"casehub-{opaque(selection.tenant_id)}"}
    return _entity_ids(selection.tenant_id, selection.entity_id)


def _entity_ids(tenant_id: str, entity_id: str) -> dict[str, str]:
    return {
        "agent_id": f"casehub-{opaque(tenant_id)}",
        "user_id": f"casehub-{opaque(tenant_id, entity_id)}",
    }


def _shelf(domain: str, key: str) -> str:
    return _SHELVES[int(opaque(domain, key), 16) % len(_SHELVES)]


def _metadata(memory: NewMemory) -> dict[str, Any]:
    """No key is the caller's: Mem0 drops some, and obeys `created_at` and `expiration_date`."""
    second = math.floor(memory.created_at.timestamp())
    return {_ENVELOPE: remote.seal(memory), "casehub_second": second, **_tags(memory)}


def _tags(subject: NewMemory | MemoryQuery) -> dict[str, str]:
    """What a search filters by. Values are hashed, since `*` matches anything."""
    tags = {"casehub_domain": opaque(subject.domain)}
    if subject.case_id is not None:
        tags["casehub_case"] = opaque(subject.case_id)
    return tags | {f"casehub_{opaque(k)}": opaque(v) for k, v in subject.attributes.items()}


def _memory(row: Row) -> Memory:
    return remote.unseal(str(row.id), row.memory, str((row.metadata or {}).get(_ENVELOPE)))


def _oldest_first(rows: list[Row]) -> list[Row]:
    """By what no update changes, so that two writers never each delete the other's row."""
    return sorted(rows, key=lambda row: (row.created_at or "", row.id))


def _current(rows: list[Row]) -> list[Memory]:
    return remote.current(map(_memory, _oldest_first(rows)))


def _with_missed(hits: list[Memory], candidates: list[Memory], question: str) -> list[Memory]:
    """All the candidates. Those that the search missed score by words, below its hits."""
    scores = {hit.id: hit.score for hit in hits if hit.score}
    ceiling = min(scores.values(), default=1.0) / 2
    by_words = remote.word_scores(question, candidates)
    return [replace(m, score=scores.get(m.id, ceiling * by_words[m.id])) for m in candidates]
