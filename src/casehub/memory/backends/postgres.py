"""Memory in PostgreSQL, searched with its text search and, given an embedder, pgvector."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import wraps
from itertools import starmap
from typing import Any, Concatenate, ParamSpec, TypeVar

from casehub.memory.backend import NewMemory, Selection
from casehub.memory.backends import rows
from casehub.memory.backends.database import DatabaseBackend
from casehub.memory.backends.postgres_pool import SQL, PostgresPool
from casehub.memory.embedding import Embeddings, Vectors
from casehub.memory.ranking import Candidate, rank
from casehub.memory.records import Memory, MemoryQuery
from casehub.memory.stems import Stems
from casehub.memory.words import VERSION, words
from casehub.storage.postgres.connection import Connection
from casehub.storage.postgres.url import Url
from casehub.threads import in_executor
from casehub.values import digest

P = ParamSpec("P")
T = TypeVar("T")

_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_ROWS_PER_INSERT = 1_000
# Together these keep a part within a tsvector's 16,383 positions and 1 MB.
_WORDS_PER_PART = 10_000
_LONGEST_WORD = 40


def _patient(
    method: Callable[Concatenate["PostgresBackend", P], Awaitable[T]],
) -> Callable[Concatenate["PostgresBackend", P], Coroutine[Any, Any, T]]:
    """Waits out an outage, for a method that is safe to run again."""

    @wraps(method)
    async def patient(self: "PostgresBackend", /, *arguments: P.args, **options: P.kwargs) -> T:
        return await self._pool.patiently(lambda: method(self, *arguments, **options))

    return patient


class PostgresBackend(DatabaseBackend):
    name = "postgresql"

    def __init__(
        self, url: str, embeddings: Embeddings | None = None, stems: Stems | None = None
    ) -> None:
        super().__init__(embeddings, stems)
        self.database = url
        self._url = Url.parse(url)
        self._pool = PostgresPool(self._url, needs_pgvector=embeddings is not None)

    def wait_with_hub(self) -> float:
        self._pool.expect_server()
        return self._url.statement_seconds + self._url.patience

    @_patient
    async def erase(self, selection: Selection) -> list[str]:
        conditions, values = _conditions(selection, first=2)
        async with self._pool.connection() as db:
            gone = await db.fetch(
                SQL["erase"].format(conditions=conditions), rows.ERASE_PAGE, *values
            )
        return [str(id) for (id,) in gone]

    async def close(self) -> None:
        await self._pool.close()

    async def _insert(self, memories: Sequence[NewMemory], vectors: Vectors | None) -> list[int]:
        new = await in_executor(None, lambda: [_row(memory) for memory in memories])
        keyed = [
            (row[0], memory.key) for row, memory in zip(new, memories, strict=True) if memory.key
        ]
        ids: list[int] = []
        last = new[-1][0], rows.microseconds(memories[-1].created_at), memories[-1].text.encode()
        begin = SQL["begin_write"].format(token=secrets.randbits(31))

        async def attempt() -> list[int]:
            nonlocal ids
            async with self._pool.connection(begin) as db:
                # An earlier attempt may have committed, and lost only the answer.
                if not (ids and await db.fetchval(SQL["is_stored"], ids[-1], *last)):
                    ids = await _add_facts(db, new, keyed)
                    if vectors:
                        await _add_vectors(db, ids, vectors)
            return ids

        return await self._pool.patiently(attempt)

    @_patient
    async def _add_vectors(self, ids: Sequence[int], vectors: Vectors) -> None:
        async with self._pool.connection() as db:
            await _add_vectors(db, ids, vectors)

    @_patient
    async def _newest(self, query: MemoryQuery) -> list[Memory]:
        async with self._pool.connection() as db:
            return rows.memories(await db.fetch(SQL["newest"], *_filters(query), rows.limit(query)))

    @_patient
    async def _search(
        self, query: MemoryQuery, terms: Sequence[str], meaning: Vectors | None
    ) -> list[Memory]:
        filters = _filters(query)
        async with self._pool.connection(_SNAPSHOT) as db:
            candidates = starmap(Candidate, await db.fetch(SQL["candidates"], *filters))
            occurrences = await self._occurrences(db, query, terms)
            similarities = None
            if meaning:
                statement = SQL["similarities"].format(pgvector=self._pool.pgvector_schema)
                found = await db.fetch(statement, *filters, meaning.model, list(meaning.values[0]))
                similarities = {row[0]: row[1] for row in found}
            scores = await in_executor(
                None, rank, candidates, occurrences, similarities, query.limit
            )
            return rows.scored(rows.memories(await db.fetch(SQL["fetch"], list(scores))), scores)

    async def _occurrences(
        self, db: Connection, query: MemoryQuery, terms: Sequence[str]
    ) -> list[dict[int, int]]:
        filters = _filters(query)
        if self._stems:
            texts = [(id, text.decode()) for id, text in await db.fetch(SQL["texts"], *filters)]
            return await in_executor(None, self._stems.occurrences, query.question or "", texts)
        occurrences: defaultdict[str, dict[int, int]] = defaultdict(dict)
        tokens = list(map(_token, terms))
        for stem, id, count in await db.fetch(SQL["occurrences"], *filters, tokens):
            occurrences[stem][id] = count
        return list(occurrences.values())

    @_patient
    async def _any_old_words(self) -> bool:
        async with self._pool.connection() as db:
            return bool(await db.fetchval(SQL["any_old_words"]))

    @_patient
    async def _with_old_words(self, query: MemoryQuery) -> list[int]:
        async with self._pool.connection() as db:
            return [id for (id,) in await db.fetch(SQL["with_old_words"], *_filters(query))]

    @_patient
    async def _index_again(self, memories: Sequence[Memory]) -> None:
        ids = [int(memory.id) for memory in memories]
        renewed = await in_executor(None, lambda: [_words(memory.text) for memory in memories])
        async with self._pool.connection() as db:
            await db.execute(SQL["set_words"], ids, renewed, VERSION)

    @_patient
    async def _unembedded(self, query: MemoryQuery, model: str) -> list[int]:
        async with self._pool.connection() as db:
            return [id for (id,) in await db.fetch(SQL["unembedded"], *_filters(query), model)]

    @_patient
    async def _selected(self, selection: Selection) -> list[int]:
        conditions, values = _conditions(selection, first=1)
        async with self._pool.connection() as db:
            found = await db.fetch(SQL["selected"].format(conditions=conditions), *values)
        return [id for (id,) in found]

    @_patient
    async def _fetch(self, ids: Sequence[int]) -> list[Memory]:
        async with self._pool.connection() as db:
            return rows.memories(await db.fetch(SQL["fetch"], ids))


async def restore(db: Connection, memories: Sequence[Memory]) -> None:
    """Store them under their own ids."""
    columns = zip(*map(_row, memories), strict=True)
    await db.execute(SQL["restore_facts"], *columns, VERSION, [int(each.id) for each in memories])


async def _add_facts(
    db: Connection, new: Sequence[Sequence[object]], keyed: Sequence[tuple[object, str]]
) -> list[int]:
    if keyed:
        scopes, keys = zip(*keyed, strict=True)
        await db.execute(SQL["lock_keys"], scopes)
        await db.execute(SQL["delete_keys"], scopes, keys)
    ids: list[int] = []
    for at in range(0, len(new), _ROWS_PER_INSERT):
        columns = zip(*new[at : at + _ROWS_PER_INSERT], strict=True)
        ids += sorted(id for (id,) in await db.fetch(SQL["add_facts"], *columns, VERSION))
    return ids


async def _add_vectors(db: Connection, ids: Sequence[int], vectors: Vectors) -> None:
    await db.executemany(
        SQL["add_vector"],
        ((id, vectors.model, list(vector)) for id, vector in zip(ids, vectors.values, strict=True)),
    )


def _row(memory: NewMemory | Memory) -> tuple[object, ...]:
    return (
        _scope(memory.tenant_id, memory.entity_id, memory.domain),
        memory.tenant_id,
        memory.entity_id,
        memory.domain,
        rows.microseconds(memory.created_at),
        len(memory.text),
        memory.case_id,
        memory.key,
        rows.attribute_lines(memory.attributes),
        memory.text.encode(),
        _words(memory.text),
    )


def _words(text: str) -> str:
    """A line for each part."""
    tokens = list(map(_token, words(text)))
    parts = (tokens[at : at + _WORDS_PER_PART] for at in range(0, len(tokens), _WORDS_PER_PART))
    return "\n".join(map(" ".join, parts))


def _token(word: str) -> str:
    """The word as one token for PostgreSQL's parser, which splits others by the server's locale."""
    if word.isascii() and word.isalpha() and len(word) <= _LONGEST_WORD:
        return word
    return "x0" + hashlib.blake2b(word.encode(), digest_size=8).hexdigest()


def _scope(tenant_id: str, entity_id: str, domain: str) -> str:
    return digest([tenant_id, entity_id, domain])


def _filters(query: MemoryQuery) -> tuple[object, ...]:
    scopes = [_scope(query.tenant_id, entity_id, query.domain) for entity_id in query.entity_ids]
    return scopes, rows.since(query), query.case_id, rows.wanted_lines(query)


def _conditions(selection: Selection, *, first: int) -> tuple[str, list[str | int]]:
    wanted = rows.conditions(selection)
    conditions = (f"{column} = ${place}" for place, column in enumerate(wanted, first))
    return " AND ".join(conditions), list(wanted.values())
