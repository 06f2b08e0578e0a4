"""One entity's memories in one domain: a Graphiti group, which FalkorDB keeps as a graph."""

import copy
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from graphiti_core import Graphiti
from graphiti_core.driver.falkordb import STOPWORDS
from graphiti_core.driver.falkordb_driver import FalkorDriver
from graphiti_core.nodes import EpisodeType
from graphiti_core.search.search_config_recipes import EDGE_HYBRID_SEARCH_RRF
from redis.exceptions import ResponseError

from casehub.memory.backend import NewMemory
from casehub.memory.backends import remote
from casehub.memory.backends.remote import opaque
from casehub.memory.records import Memory
from casehub.memory.words import accented_words, terms

_ID = re.compile(r"([0-9a-f]{32})-([0-9a-f]{32})\.[0-9a-f-]{36}")
# Graphiti leaves out the keyword half of a search that has many more words.
_MOST_WORDS = 60
_FACTS_PER_SEARCH = 100

_ROWS_PER_PAGE = 2_000
_REMOVALS_PER_STATEMENT = 200

# FalkorDB cuts a result off at RESULTSET_SIZE rows, and does not say so. A page is therefore one
# row that holds a list. Each statement that is paged yields a `place` to order by, and a `row`.
_PAGE = """
    WHERE place > $after WITH place, row ORDER BY place LIMIT $size
    RETURN collect([place, row])"""

# The revisions of a key lie side by side, so one that replaces another mid-read is not missed.
_EPISODES = """
    MATCH (e:Episodic) WHERE e.name STARTS WITH $prefix
    WITH e.name + ' ' + e.uuid AS place, [e.uuid, e.content, e.source_description] AS row"""

_EPISODE_IDS = "MATCH (e:Episodic) WITH e.uuid AS place, e.uuid AS row"

_LAST_NAME = "MATCH (e:Episodic) WHERE e.name STARTS WITH $prefix RETURN max(e.name)"

_BY_STEMS = """
    CALL db.idx.fulltext.queryNodes('Episodic', $search) YIELD node
    WITH node.uuid AS place, node.uuid AS row"""

_FACTS = """
    MATCH ()-[f:RELATES_TO]->()
    WITH f.uuid AS place, [f.episodes, f.valid_at, f.invalid_at] AS row"""

_FACT_INDEX = """
    CALL db.indexes() YIELD label, properties
    WITH label, properties WHERE label = 'RELATES_TO' AND 'fact' IN properties RETURN label"""

# Graphiti's own `remove_episode` takes many steps, needs the language model, and keeps the old
# summary of an entity if that fails. This is one statement, so it happens wholly or not at all.
_REMOVE = """
    MATCH (e:Episodic) WHERE e.uuid IN $uuids
    WITH collect(e) AS episodes
    WITH episodes, [e IN episodes | e.uuid] AS gone,
         reduce(all = [], e IN episodes | all + e.entity_edges) AS touched
    OPTIONAL MATCH ()-[f:RELATES_TO]->()
    WHERE f.uuid IN touched OR any(id IN f.episodes WHERE id IN gone)
    WITH episodes, gone, collect(f) AS facts
    WITH episodes, gone,
         [f IN facts WHERE none(id IN f.episodes WHERE id IN gone)] AS contradicted,
         [f IN facts WHERE any(id IN f.episodes WHERE id IN gone)] AS stated,
         [f IN facts WHERE all(id IN f.episodes WHERE id IN gone)
                        OR ($wording_too AND f.episodes[0] IN gone)] AS doomed
    FOREACH (f IN contradicted | SET f.invalid_at = NULL, f.expired_at = NULL)
    FOREACH (f IN stated | SET f.episodes = [id IN f.episodes WHERE NOT id IN gone])
    FOREACH (f IN doomed | DELETE f)
    WITH episodes, gone
    OPTIONAL MATCH (n:Entity)
    OPTIONAL MATCH (other:Episodic)-[:MENTIONS]->(n) WHERE NOT other.uuid IN gone
    WITH episodes, gone, n, count(other) AS mentions
    WITH episodes, gone, collect(n) AS entities,
         collect(CASE WHEN mentions = 0 THEN n END) AS orphans
    FOREACH (n IN entities | SET n.summary = '')
    FOREACH (n IN orphans + episodes | DELETE n)
    RETURN gone"""


@dataclass(frozen=True, slots=True)
class GroupName:
    """Hashes, since a group id may hold only letters, digits, `_` and `-`."""

    tenant: str
    entity: str
    domain: str

    @classmethod
    def of(cls, tenant_id: str, entity_id: str, domain: str) -> Self:
        return cls(opaque(tenant_id), opaque(tenant_id, entity_id), opaque(domain))

    @classmethod
    def of_graph(cls, graph: str) -> Self | None:
        match = re.fullmatch("casehub" + "_([0-9a-f]{32})" * 3, graph)
        return cls(*match.groups()) if match else None

    @classmethod
    def of_memory(cls, tenant_id: str, id: str) -> Self | None:
        """An id leaves out the tenant, so it can lead only to a group of the caller's."""
        match = _ID.fullmatch(id)
        return cls(opaque(tenant_id), *match.groups()) if match else None

    def __str__(self) -> str:
        return f"casehub_{self.tenant}_{self.entity}_{self.domain}"


class Group:
    def __init__(self, driver: FalkorDriver, name: GroupName) -> None:
        self.name = name
        # `clone` would also start building indexes, in a task that nobody waits for.
        self._driver = driver.with_database(str(name))
        self._graph = driver.client.select_graph(str(name))

    async def memories(self, *, key: str | None = None) -> list[Memory]:
        """Those with the same key come in the order of their revisions."""
        rows = await self._read_all(_EPISODES, prefix="" if key is None else opaque(key))
        return [remote.unseal(self._id(uuid), text, sealed) for uuid, text, sealed in rows]

    async def validity(self) -> dict[str, dict[str, str]]:
        """For each memory, when the first of its facts began, and the last ended if all have."""
        spans = defaultdict(list)
        for episodes, start, end in await self._read_all(_FACTS):
            for uuid in episodes:
                spans[self._id(uuid)].append((start, end))
        validity: dict[str, dict[str, str]] = {}
        for id, facts in spans.items():
            starts, ends = zip(*facts, strict=True)
            validity[id] = {}
            if any(starts):
                validity[id]["valid-from"] = min(filter(None, starts), key=datetime.fromisoformat)
            if all(ends):
                validity[id]["valid-until"] = max(ends, key=datetime.fromisoformat)
        return validity

    async def fact_scores(
        self, graphiti: Graphiti, question: str, vector: list[float]
    ) -> dict[str, float]:
        """For each memory whose facts Graphiti finds, a score up to 1 by its best fact's rank."""
        results = await self._own(graphiti).search_(
            " ".join(_plain_words(question)),
            EDGE_HYBRID_SEARCH_RRF.model_copy(update={"limit": _FACTS_PER_SEARCH}),
            group_ids=[str(self.name)],
            query_vector=vector,
        )
        scores: dict[str, float] = {}
        for rank, fact in enumerate(results.edges, start=1):
            for uuid in fact.episodes:
                scores.setdefault(self._id(uuid), 1 / rank)
        return scores

    async def sharing_stems(self, question: str) -> set[str]:
        """The memories that hold a word of the question in any form, such as its plural."""
        words = [word for word in _plain_words(question) if word not in STOPWORDS]
        search = f"@content:({'|'.join(words)})"
        return set(map(self._id, await self._read_all(_BY_STEMS, search=search) if words else []))

    async def ping(self) -> None:
        await self._read("RETURN 1")

    async def add(self, graphiti: Graphiti, memory: NewMemory) -> str:
        # Graphiti builds the index of facts last.
        if not await self._read(_FACT_INDEX):
            await self._driver.build_indices_and_constraints()
        added = await self._own(graphiti).add_episode(
            name="memory" if memory.key is None else await self._next_revision(memory.key),
            episode_body=remote.indexable(memory.text),
            source=EpisodeType.text,
            source_description=remote.seal(memory),
            reference_time=memory.created_at,
            group_id=str(self.name),
            # With earlier memories in the prompt, a fact could carry words that outlive them.
            previous_episode_uuids=[],
        )
        return self._id(added.episode.uuid)

    async def remove(self, ids: Collection[str], *, wording_too: bool) -> list[str]:
        """Remove memories, the facts and entities that only they state, and all summaries.

        A fact keeps the words of the first memory to state it. With `wording_too` it goes with that
        memory, even if others state it as well. A summary may draw on any memory of the group.
        """
        uuids = [id.partition(".")[2] for id in ids]
        removed: list[str] = []
        for at in range(0, len(uuids), _REMOVALS_PER_STATEMENT):
            some = {"uuids": uuids[at : at + _REMOVALS_PER_STATEMENT], "wording_too": wording_too}
            result = await self._graph.query(_REMOVE, some)
            removed += [self._id(uuid) for [gone] in result.result_set for uuid in gone]
        return removed

    async def drop(self) -> list[str]:
        """Delete the whole graph, and return the ids of the memories that it held."""
        uuids = await self._read_all(_EPISODE_IDS)
        try:
            await self._graph.delete()
        except ResponseError as error:
            _allow_missing_graph(error)
            return []
        return list(map(self._id, uuids))

    async def _next_revision(self, key: str) -> str:
        """An episode's name. It is counted, since the clocks of two writers may disagree."""
        rows = await self._read(_LAST_NAME, prefix=opaque(key))
        last = max((int(name.partition(".")[2]) for [name] in rows if name), default=0)
        return f"{opaque(key)}.{last + 1:012}"

    def _own(self, graphiti: Graphiti) -> Graphiti:
        """A Graphiti fixed on this graph, so that no concurrent call can switch its driver."""
        own = copy.copy(graphiti)
        own.driver = self._driver
        own.clients = graphiti.clients.model_copy(update={"driver": self._driver})
        return own

    async def _read_all(self, statement: str, **parameters: object) -> list[Any]:
        rows: list[Any] = []
        after = ""
        while True:
            found = await self._read(
                statement + _PAGE, **parameters, after=after, size=_ROWS_PER_PAGE
            )
            page = sorted((pair for [pairs] in found for pair in pairs), key=lambda pair: pair[0])
            rows += [row for _, row in page]
            if len(page) < _ROWS_PER_PAGE:
                return rows
            after = page[-1][0]

    async def _read(self, statement: str, **parameters: object) -> list[Any]:
        """Unlike the driver's queries, this does not create the graph that it asks about."""
        try:
            return list((await self._graph.ro_query(statement, parameters)).result_set)
        except ResponseError as error:
            _allow_missing_graph(error)
            return []

    def _id(self, uuid: str) -> str:
        return f"{self.name.entity}-{self.name.domain}.{uuid}"


def _plain_words(question: str) -> list[str]:
    """Graphiti writes a question into a full-text query, so it gets nothing that is syntax."""
    # Its index holds the text as it was written, accents and all.
    either = dict.fromkeys([*terms(question, accented_words), *terms(question)])
    return [term for term in either if term.isalnum()][:_MOST_WORDS]


def _allow_missing_graph(error: ResponseError) -> None:
    if "empty key" not in str(error):
        raise error
