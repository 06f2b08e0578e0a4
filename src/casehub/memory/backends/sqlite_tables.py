"""Reading and writing memory's tables in SQLite. Everything here blocks."""

import operator
import struct
from collections.abc import Iterable, Sequence
from itertools import chain, starmap
from sqlite3 import Connection

from casehub.memory.backend import NewMemory, Selection
from casehub.memory.backends import rows
from casehub.memory.backends.sql import statements
from casehub.memory.backends.sqlite_file import transaction
from casehub.memory.embedding import Vectors
from casehub.memory.ranking import Candidate, rank
from casehub.memory.records import Memory, MemoryQuery
from casehub.memory.stems import Stems
from casehub.memory.words import VERSION, words
from casehub.storage.sqlite.scrub import scrub as scrub_file
from casehub.values import encode

SQL = statements("sqlite")

# One statement for many rows takes the GIL once, where `executemany` takes it for each.
_ROWS_PER_INSERT = 250


def insert(db: Connection, memories: Sequence[NewMemory], vectors: Vectors | None) -> range:
    with transaction(db, write=True):
        return insert_rows(db, memories, vectors)


def insert_rows(db: Connection, memories: Sequence[NewMemory], vectors: Vectors | None) -> range:
    """Within the caller's transaction."""
    names = [(memory.tenant_id, memory.entity_id, memory.domain) for memory in memories]
    known = {name: _scope(db, name) for name in dict.fromkeys(names)}
    scopes = [known[name] for name in names]
    replaced = [
        id
        for scope, memory in zip(scopes, memories, strict=True)
        if memory.key is not None
        for (id,) in db.execute(SQL["find_key"], (scope, memory.key))
    ]
    _delete(db, replaced)
    for at in range(0, len(memories), _ROWS_PER_INSERT):
        some = slice(at, at + _ROWS_PER_INSERT)
        marks = ",".join(["(?,?,?,?,?,?,?,?,?)"] * len(scopes[some]))
        values = list(chain.from_iterable(map(_row, scopes[some], memories[some])))
        last = db.execute(SQL["add_facts"].format(rows=marks), values).lastrowid
    assert last is not None
    ids = range(last - len(memories) + 1, last + 1)
    db.execute(SQL["index_facts"], (ids[0],))
    if vectors:
        _add_vectors(db, ids, vectors)
    return ids


def restore(db: Connection, memories: Sequence[Memory]) -> None:
    """Under their own ids, within the caller's transaction. It leaves the index to be rebuilt."""
    for memory in memories:
        scope = _scope(db, (memory.tenant_id, memory.entity_id, memory.domain))
        db.execute(SQL["restore_fact"], (*_row(scope, memory), int(memory.id)))


def add_vectors(db: Connection, ids: Sequence[int], vectors: Vectors) -> None:
    with transaction(db, write=True):
        _add_vectors(db, ids, vectors)


def newest(db: Connection, query: MemoryQuery) -> list[Memory]:
    return rows.memories(db.execute(SQL["newest"], {**_filters(query), "limit": rows.limit(query)}))


def search(
    db: Connection,
    query: MemoryQuery,
    terms: Sequence[str],
    meaning: Vectors | None,
    stems: Stems | None,
) -> list[Memory]:
    filters = _filters(query)
    with transaction(db, write=False):
        candidates = list(starmap(Candidate, db.execute(SQL["candidates"], filters)))
        if not candidates:
            return []
        occurrences = (
            stems.occurrences(query.question or "", db.execute(SQL["texts"], filters))
            if stems
            else _occurrences(db, candidates, terms)
        )
        similarities = None
        if meaning:
            stored = db.execute(SQL["vectors"], {**filters, "model": meaning.model})
            similarities = _similarities(stored.fetchall(), meaning.values[0])
        scores = rank(candidates, occurrences, similarities, query.limit)
        return rows.scored(fetch(db, scores), scores)


def unembedded(db: Connection, query: MemoryQuery, model: str) -> list[int]:
    return [id for (id,) in db.execute(SQL["unembedded"], {**_filters(query), "model": model})]


def any_old_words(db: Connection) -> bool:
    return bool(db.execute(SQL["any_old_words"]).fetchall())


def with_old_words(db: Connection, query: MemoryQuery) -> list[int]:
    return [id for (id,) in db.execute(SQL["with_old_words"], _filters(query))]


def index_again(db: Connection, memories: Sequence[Memory]) -> None:
    renewed = [(" ".join(words(memory.text)), VERSION, int(memory.id)) for memory in memories]
    listed = {"ids": _json(id for _, _, id in renewed)}
    with transaction(db, write=True):
        db.execute(SQL["unindex_facts"], listed)
        db.executemany(SQL["set_words"], renewed)
        db.execute(SQL["index_listed"], listed)


def selected(db: Connection, selection: Selection, limit: int = -1) -> list[int]:
    wanted = rows.conditions(selection)
    conditions = " AND ".join(f"{column} = :{column}" for column in wanted)
    found = db.execute(SQL["selected"].format(conditions=conditions), {**wanted, "limit": limit})
    return sorted(id for (id,) in found)


def fetch(db: Connection, ids: Iterable[int]) -> list[Memory]:
    return rows.memories(db.execute(SQL["fetch"], {"ids": _json(ids)}))


def erase(db: Connection, selection: Selection) -> list[int]:
    with transaction(db, write=True):
        ids = selected(db, selection, rows.ERASE_PAGE)
        db.execute(SQL["delete_empty_scopes"], (_json(_delete(db, ids)),))
    return ids


def scrub(db: Connection) -> None:
    db.execute(SQL["rebuild_words"])
    scrub_file(db)


def _occurrences(
    db: Connection, candidates: Sequence[Candidate], terms: Sequence[str]
) -> Iterable[dict[int, int]]:
    scopes = " OR ".join(f"s{scope}" for scope in {each.scope for each in candidates})
    # A term holds no ASCII but letters and digits, so it cannot leave its quotes.
    for term in terms:
        yield dict(db.execute(SQL["occurrences"], (f'scope:({scopes}) AND words:"{term}"',)))


def _scope(db: Connection, name: tuple[str, str, str]) -> int:
    found = db.execute(SQL["find_scope"], name).fetchone()
    scope = found[0] if found else db.execute(SQL["add_scope"], name).lastrowid
    assert isinstance(scope, int)
    return scope


def _row(scope: int, memory: NewMemory | Memory) -> tuple[object, ...]:
    text = memory.text
    return (
        scope,
        rows.microseconds(memory.created_at),
        len(text),
        memory.case_id,
        memory.key,
        rows.attribute_lines(memory.attributes),
        text,
        None if text.isascii() and "\0" not in text else " ".join(words(text)),
        VERSION,
    )


def _add_vectors(db: Connection, ids: Sequence[int], vectors: Vectors) -> None:
    packed = (struct.pack(f"<{len(vector)}f", *vector) for vector in vectors.values)
    db.executemany(
        SQL["add_vector"],
        [(vectors.model, vector, id) for id, vector in zip(ids, packed, strict=True)],
    )


def _delete(db: Connection, ids: Sequence[int]) -> set[int]:
    """Return the scopes that lost a memory."""
    if not ids:
        return set()
    listed = {"ids": _json(ids)}
    db.execute(SQL["unindex_facts"], listed)
    db.execute(SQL["delete_vectors"], listed)
    return {scope for (scope,) in db.execute(SQL["delete_facts"], listed)}


def _filters(query: MemoryQuery) -> dict[str, object]:
    return {
        "tenant_id": query.tenant_id,
        "entity_ids": _json(query.entity_ids),
        "domain": query.domain,
        "since": rows.since(query),
        "case_id": query.case_id,
        "lines": _json(rows.wanted_lines(query)),
    }


def _similarities(
    stored: Sequence[tuple[int, bytes]], question: Sequence[float]
) -> dict[int, float]:
    try:
        import numpy as np
    except ModuleNotFoundError:
        # A caller's own embedder needs no extra.
        unpack = struct.Struct(f"<{len(question)}f").unpack
        return {id: sum(map(operator.mul, unpack(vector), question)) for id, vector in stored}
    matrix = np.frombuffer(b"".join(vector for _, vector in stored), "<f4")
    products = np.einsum("ij,j->i", matrix.reshape(-1, len(question)), np.asarray(question))
    return {id: product for (id, _), product in zip(stored, products.tolist(), strict=True)}


def _json(values: Iterable[object]) -> str:
    return encode(list(values)).decode()
