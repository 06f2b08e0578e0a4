"""Memory in SQLite, searched with FTS5: in a file, or in this process alone."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from casehub.errors import MemoryUnavailable, StorageError
from casehub.memory.backend import NewMemory, Selection
from casehub.memory.backends import sqlite_tables as tables
from casehub.memory.backends.database import DatabaseBackend
from casehub.memory.backends.sqlite_file import IN_PROCESS, SqliteThread
from casehub.memory.embedding import Embeddings, Vectors
from casehub.memory.records import Memory, MemoryQuery
from casehub.memory.stems import Stems
from casehub.storage.database import SharedWriter

_FEW = 100
_SMALL_TEXT = 50_000
"""What is within these is done on the event loop, where it takes a few milliseconds at most."""


class SqliteBackend(DatabaseBackend):
    name = "sqlite"

    def __init__(
        self, path: str, embeddings: Embeddings | None = None, stems: Stems | None = None
    ) -> None:
        super().__init__(embeddings, stems)
        self._shared: tuple[SharedWriter, asyncio.AbstractEventLoop] | None = None
        if path == IN_PROCESS:
            self._writer = self._reader = SqliteThread(path)
        else:
            # The file is opened later, perhaps from another working directory.
            self.database = path = str(Path(path).resolve())
            self._writer, self._reader = SqliteThread(path), SqliteThread(path)

    def write_through(self, writer: SharedWriter) -> None:
        """Let small writes on this event loop join the transactions of a hub in the same file."""
        self._shared = writer, asyncio.get_running_loop()

    async def prepare(self) -> None:
        await super().prepare()
        await self._writer.run(lambda connection: None)

    async def erase(self, selection: Selection) -> list[str]:
        return list(map(str, await self._writer.run(tables.erase, selection)))

    async def scrub(self) -> None:
        await self._writer.run(tables.scrub)

    async def close(self) -> None:
        for thread in {self._reader, self._writer}:
            await thread.close()

    async def _insert(
        self, memories: Sequence[NewMemory], vectors: Vectors | None
    ) -> Sequence[int]:
        writer, loop = self._shared or (None, None)
        if not (writer and loop is asyncio.get_running_loop() and _is_small(memories)):
            return await self._writer.run(tables.insert, memories, vectors)
        await self._reader.run_briefly(lambda connection: None)  # It makes the tables.
        try:
            ids: range = await writer(lambda file: tables.insert_rows(file, memories, vectors))
        except StorageError as error:
            raise MemoryUnavailable(str(error)) from None
        return ids

    async def _add_vectors(self, ids: Sequence[int], vectors: Vectors) -> None:
        await self._writer.run(tables.add_vectors, ids, vectors)

    async def _newest(self, query: MemoryQuery) -> list[Memory]:
        # With no filter to pass rows over, it reads just what it returns.
        brief = query.limit <= _FEW and not (query.attributes or query.case_id)
        return await (self._reader.run_briefly if brief else self._reader.run)(tables.newest, query)

    async def _search(
        self, query: MemoryQuery, terms: Sequence[str], meaning: Vectors | None
    ) -> list[Memory]:
        return await self._reader.run(tables.search, query, terms, meaning, self._stems)

    async def _unembedded(self, query: MemoryQuery, model: str) -> list[int]:
        return await self._reader.run(tables.unembedded, query, model)

    async def _any_old_words(self) -> bool:
        return await self._reader.run(tables.any_old_words)

    async def _with_old_words(self, query: MemoryQuery) -> list[int]:
        return await self._reader.run(tables.with_old_words, query)

    async def _index_again(self, memories: Sequence[Memory]) -> None:
        await self._writer.run(tables.index_again, memories)

    async def _selected(self, selection: Selection) -> list[int]:
        return await self._reader.run(tables.selected, selection)

    async def _fetch(self, ids: Sequence[int]) -> list[Memory]:
        return await self._reader.run(tables.fetch, ids)


class InProcessBackend(SqliteBackend):
    """Gone when it is closed. It answers exactly as a file would."""

    name = "in-process"

    def __init__(self, embeddings: Embeddings | None = None, stems: Stems | None = None) -> None:
        super().__init__(IN_PROCESS, embeddings, stems)


def _is_small(memories: Sequence[NewMemory]) -> bool:
    return len(memories) <= _FEW and sum(len(memory.text) for memory in memories) <= _SMALL_TEXT
