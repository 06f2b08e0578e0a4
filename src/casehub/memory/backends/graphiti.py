"""Memory in Graphiti, the library, on FalkorDB.

A memory is an episode, and is returned as it was given. The facts that Graphiti extracts from it
help a question find it, and say when it held.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from weakref import WeakValueDictionary

from graphiti_core import Graphiti
from graphiti_core.driver.falkordb_driver import FalkorDriver

from casehub.memory.backend import Capability, MemoryBackend, NewMemory, Selection
from casehub.memory.backends import remote
from casehub.memory.backends.fan_out import fan_out
from casehub.memory.backends.graphiti_connection import GivenGraphiti, GraphitiAtUrl, taking_turns
from casehub.memory.backends.graphiti_group import Group, GroupName
from casehub.memory.backends.remote import opaque
from casehub.memory.backends.request_queue import RequestQueue
from casehub.memory.guard import DeadlineMissed
from casehub.memory.records import Memory, MemoryQuery

# Another form of a word makes a memory an answer, though a weaker one than the word itself.
_STEM_SCORE = 0.1


class GraphitiBackend(MemoryBackend):
    """`source` is a graphiti+falkordb://… URL, or a `Graphiti` object that the caller closes.

    Each request has `deadline` seconds. A write asks a language model several times, so that part
    has `extraction_deadline` seconds.
    """

    name = "graphiti"
    deadline = None
    capabilities = frozenset({Capability.EXPORT, Capability.ERASE_BY_CASE})
    out_of_reach = (
        "Text that Graphiti sent to its language model and embedder, or wrote to a log or cache.",
        "FalkorDB's query logs, its dump and append-only files until rewritten, and backups.",
    )

    def __init__(
        self, source: str | Graphiti, *, deadline: float = 10.0, extraction_deadline: float = 120.0
    ) -> None:
        self._connection = (
            GraphitiAtUrl(source, deadline) if isinstance(source, str) else GivenGraphiti(source)
        )
        self._requests = RequestQueue(self.name, deadline)
        self._extraction_deadline = extraction_deadline
        self._locks: WeakValueDictionary[GroupName, asyncio.Lock] = WeakValueDictionary()

    async def write(self, memories: Sequence[NewMemory]) -> list[str]:
        [memory] = memories
        graphiti = await self._requests.in_time(self._connection.graphiti())
        group = await self._group(GroupName.of(memory.tenant_id, memory.entity_id, memory.domain))
        # A silent database is found out here, within the shorter deadline.
        await group.ping()
        timeout = asyncio.timeout(self._extraction_deadline)
        try:
            async with timeout, self._lock(group):
                return [await _add(group, graphiti, memory)]
        except TimeoutError:
            if not timeout.expired():
                raise
        raise DeadlineMissed(
            f"Graphiti did not finish extracting facts in {self._extraction_deadline:g} s."
        )

    async def query(self, query: MemoryQuery) -> list[Memory]:
        names = [GroupName.of(query.tenant_id, entity, query.domain) for entity in query.entity_ids]
        groups = [await self._group(name) for name in names]
        found = await fan_out(lambda group: _candidates(group, query), groups)
        candidates = [memory for memories in found for memory in memories]
        if query.question is not None and candidates:
            groups = [group for group, memories in zip(groups, found, strict=True) if memories]
            candidates = await self._relevant(candidates, groups, query.question)
        return remote.best(candidates, query.limit)

    async def scan(self, selection: Selection) -> AsyncIterator[list[Memory]]:
        for group in await self._groups(selection):
            yield list(filter(selection.matches, remote.current(await group.memories())))

    async def erase(self, selection: Selection) -> list[str]:
        async def erase_in(group: Group) -> list[str]:
            async with self._lock(group):
                if (selection.case_id, selection.key, selection.id) == (None, None, None):
                    return await group.drop()
                selected = filter(selection.matches, await group.memories(key=selection.key))
                return await group.remove([memory.id for memory in selected], wording_too=True)

        return [id for ids in await fan_out(erase_in, await self._groups(selection)) for id in ids]

    async def close(self) -> None:
        await self._requests.in_time(self._connection.close())

    async def _relevant(
        self, candidates: list[Memory], groups: list[Group], question: str
    ) -> list[Memory]:
        """Half by facts and half by words, since Graphiti finds no fact in some memories."""
        graphiti = await self._requests.in_time(self._connection.graphiti())
        asked = remote.indexable(question)
        vector = await self._requests.in_time(graphiti.embedder.create(input_data=[asked]))
        by_facts: dict[str, float] = {}
        for scores in await fan_out(lambda g: g.fact_scores(graphiti, asked, vector), groups):
            by_facts |= scores
        by_words = remote.word_scores(question, candidates)
        by_stems = set().union(*await fan_out(lambda g: g.sharing_stems(asked), groups))

        def score(id: str) -> float:
            words = max(by_words[id], _STEM_SCORE if id in by_stems else 0)
            return (by_facts.get(id, 0) + words) / 2

        return [
            replace(memory, score=score(memory.id)) for memory in candidates if score(memory.id)
        ]

    async def _driver(self) -> FalkorDriver:
        return taking_turns(await self._requests.in_time(self._connection.driver()), self._requests)

    async def _group(self, name: GroupName) -> Group:
        return Group(await self._driver(), name)

    async def _groups(self, selection: Selection) -> list[Group]:
        tenant_id, entity_id, domain = selection.tenant_id, selection.entity_id, selection.domain
        if selection.id is not None:
            name = GroupName.of_memory(tenant_id, selection.id)
            return [await self._group(name)] if name else []
        if entity_id is not None and domain is not None:
            return [await self._group(GroupName.of(tenant_id, entity_id, domain))]
        driver = await self._driver()
        graphs = await self._requests.send(driver.client.list_graphs)
        return [
            Group(driver, name)
            for name in map(GroupName.of_graph, graphs)
            if name
            and name.tenant == opaque(tenant_id)
            and (entity_id is None or name.entity == opaque(tenant_id, entity_id))
            and (domain is None or name.domain == opaque(domain))
        ]

    def _lock(self, group: Group) -> asyncio.Lock:
        """Changes queue, since Graphiti reads a group, asks its model, and writes it back."""
        return self._locks.setdefault(group.name, asyncio.Lock())


async def _add(group: Group, graphiti: Graphiti, memory: NewMemory) -> str:
    if memory.key is None:
        return await group.add(graphiti, memory)
    twins = await group.memories(key=memory.key)
    if not twins or not remote.is_repeat(memory, twins[-1]):
        added = await group.add(graphiti, memory)
        if not (twins := await group.memories(key=memory.key)):
            return added
    # The old one goes only once the new one is in. Writers in all processes keep the same last one.
    await group.remove([twin.id for twin in twins[:-1]], wording_too=False)
    return twins[-1].id


async def _candidates(group: Group, query: MemoryQuery) -> list[Memory]:
    memories = remote.current(await group.memories())
    validity = await group.validity() if memories else {}
    dated = (
        replace(m, attributes=validity[m.id] | m.attributes) if m.id in validity else m
        for m in memories
    )
    return [memory for memory in dated if remote.passes(memory, query)]
