"""From an address to a store."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, TypeAlias

from casehub.addresses import read_address, scheme_of
from casehub.errors import InvalidInput
from casehub.extras import require
from casehub.identity import LOCAL, Principal
from casehub.limits import DEFAULT_LIMITS, Limits
from casehub.memory.backend import MemoryBackend
from casehub.memory.backends.none import NoBackend
from casehub.memory.backends.sqlite import InProcessBackend, SqliteBackend
from casehub.memory.blocking import BlockingMemoryStore
from casehub.memory.embedding import Embedder, Embeddings
from casehub.memory.stems import Stems
from casehub.memory.store import MemoryStore, close, prepare

if TYPE_CHECKING:
    from graphiti_core import Graphiti

Address: TypeAlias = "str | os.PathLike[str] | MemoryBackend | Graphiti"
EmbedderChoice: TypeAlias = str | os.PathLike[str] | Embedder | None

_ADDRESSES = (
    "a path, sqlite:///PATH, postgresql://…, mem0+http://…, mem0+https://…, "
    'graphiti+falkordb://…, "memory:", "none:", a Graphiti object or a MemoryBackend'
)


@asynccontextmanager
async def open_memory(
    url: Address,
    *,
    principal: Principal = LOCAL,
    embedder: EmbedderChoice = None,
    language: str = "english",
    limits: Limits | None = None,
) -> AsyncIterator[MemoryStore]:
    """Open memory at `url`, which may also be a backend, and close it on leaving.

    `embedder` is a model's hub name, a folder or an `Embedder`. Without one, search is by words.
    `language` names the Snowball stemmer by which words match, such as `"german"`.
    A wrong file or model fails here; a server is first reached by the first operation.
    """
    store = unconnected(
        url, principal=principal, embedder=embedder, language=language, limits=limits
    )
    async with _prepared(store):
        yield store


@contextmanager
def open_memory_blocking(
    url: Address,
    *,
    principal: Principal = LOCAL,
    embedder: EmbedderChoice = None,
    language: str = "english",
    limits: Limits | None = None,
) -> Iterator[BlockingMemoryStore]:
    """`open_memory` for code with no event loop. A forked child may go on using it."""
    from casehub.own_loop import OwnLoop  # It imports ctypes, which is slow.

    def store_over(backend: MemoryBackend) -> MemoryStore:
        return MemoryStore(backend, principal=principal, limits=limits or DEFAULT_LIMITS)

    backend, parent = _backend_at(url, embedder, language), os.getpid()

    def opener() -> AbstractAsyncContextManager[MemoryStore]:
        # SQLite sees to a fork itself. The rest hold sockets, which a child must not share.
        kept = os.getpid() == parent or isinstance(backend, SqliteBackend)
        return _prepared(store_over(backend if kept else _backend_at(url, embedder, language)))

    own = OwnLoop(opener, name="memory")
    try:
        first = own.locate()
        assert first
        yield BlockingMemoryStore(lambda: own.locate() or (first[0], None))
    finally:
        own.close()


@asynccontextmanager
async def _prepared(store: MemoryStore) -> AsyncIterator[MemoryStore]:
    try:
        await prepare(store)
        yield store
    finally:
        await close(store)


def unconnected(
    url: Address,
    *,
    principal: Principal = LOCAL,
    embedder: EmbedderChoice = None,
    language: str = "english",
    limits: Limits | None = None,
) -> MemoryStore:
    """A store that touches no file, server or model until it is used. Its owner must `close` it."""
    backend = _backend_at(url, embedder, language)
    return MemoryStore(backend, principal=principal, limits=limits or DEFAULT_LIMITS)


def _backend_at(url: Address, embedder: EmbedderChoice, language: str) -> MemoryBackend:
    stems = None if language == "english" else Stems(language)
    embeddings = None if embedder is None else Embeddings(embedder)
    if isinstance(url, os.PathLike):
        url = os.fspath(url)
    if isinstance(url, str) and (backend := _database_at(url, embeddings, stems)):
        return backend
    backend = _service_at(url)
    if embeddings or stems:
        option = "embedder" if embeddings else "language"
        raise InvalidInput(
            f'The memory backend "{backend.name}" does its own search, so it takes no {option}.'
        )
    return backend


def _database_at(
    url: str, embeddings: Embeddings | None, stems: Stems | None
) -> MemoryBackend | None:
    kind, location, _ = read_address(url, of="memory")
    match kind:
        case "none":
            return NoBackend()
        case "process":
            return InProcessBackend(embeddings, stems)
        case "file":
            return SqliteBackend(location, embeddings, stems)
        case "other" if scheme_of(url) == "sqlite":
            raise InvalidInput("Write sqlite:///relative/path or sqlite:////absolute/path.")
        case "postgres":
            require("asyncpg", "postgres")
            from casehub.memory.backends.postgres import PostgresBackend

            return PostgresBackend(url, embeddings, stems)
    return None


def _service_at(url: object) -> MemoryBackend:
    scheme = scheme_of(url) if isinstance(url, str) else None
    backend: MemoryBackend
    if isinstance(url, MemoryBackend):
        backend = url
    elif scheme in ("mem0+http", "mem0+https"):
        backend = require("casehub.memory.backends.mem0", "mem0").Mem0Backend(url)
    elif scheme == "graphiti+falkordb" or _is_graphiti(url):
        backend = require("casehub.memory.backends.graphiti", "graphiti").GraphitiBackend(url)
    else:
        # The address may hold a password, so it is not quoted.
        given = f"a {scheme}:// URL" if scheme else f"this {type(url).__name__}"
        raise InvalidInput(f"Memory cannot be opened at {given}. Give {_ADDRESSES}.")
    return backend


def _is_graphiti(url: object) -> bool:
    """Tell without importing the library, which is slow and may be absent."""
    return any(
        kind.__name__ == "Graphiti" and kind.__module__.startswith("graphiti_core")
        for kind in type(url).__mro__
    )
