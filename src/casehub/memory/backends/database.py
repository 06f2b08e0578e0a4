"""What the SQLite and PostgreSQL backends do alike: when to embed or index, and how to page."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Sequence

from casehub.memory.backend import Capability, MemoryBackend, NewMemory, Selection
from casehub.memory.embedding import Embeddings, Vectors
from casehub.memory.records import Memory, MemoryQuery
from casehub.memory.stems import Stems
from casehub.memory.words import terms

_SCAN_PAGE = 500
_EMBED_PAGE = 256


class DatabaseBackend(MemoryBackend):
    """Rows never change and ids are never used twice, so a vector always fits its text."""

    capabilities = frozenset(Capability)
    deadline = None
    """Embedding takes as long as it needs. A file is never silent: it works, or says that it is
    locked. Each wait on a server has a deadline of its own, by the URL's `casehub.patience`."""

    def __init__(self, embeddings: Embeddings | None, stems: Stems | None) -> None:
        self._embeddings = embeddings
        self._stems = stems
        self._has_old_words: bool | None = None

    async def prepare(self) -> None:
        if self._embeddings:
            await self._embeddings.model()

    async def write(self, memories: Sequence[NewMemory]) -> list[str]:
        vectors = None
        if self._embeddings:
            vectors = await self._embeddings.of([memory.text for memory in memories])
        return list(map(str, await self._insert(memories, vectors)))

    async def query(self, query: MemoryQuery) -> list[Memory]:
        if query.question is None:
            return await self._newest(query)
        if not self._stems:
            await self._renew_words(query)
        meaning = None
        if self._embeddings:
            await self._catch_up(self._embeddings, query)
            meaning = await self._embeddings.of([query.question])
        return await self._search(query, terms(query.question), meaning)

    async def scan(self, selection: Selection) -> AsyncIterator[list[Memory]]:
        ids = await self._selected(selection)
        for at in range(0, len(ids), _SCAN_PAGE):
            yield await self._fetch(ids[at : at + _SCAN_PAGE])

    async def _renew_words(self, query: MemoryQuery) -> None:
        """Index again the candidates that an earlier release split into other words."""
        if self._has_old_words is None:
            self._has_old_words = await self._any_old_words()
        if self._has_old_words:
            ids = await self._with_old_words(query)
            for at in range(0, len(ids), _SCAN_PAGE):
                await self._index_again(await self._fetch(ids[at : at + _SCAN_PAGE]))

    async def _catch_up(self, embeddings: Embeddings, query: MemoryQuery) -> None:
        """Embed the candidates that were stored with no embedder, or under another."""
        ids = await self._unembedded(query, await embeddings.model())
        # Each page is kept at once, so that a query cut short does not start over.
        for at in range(0, len(ids), _EMBED_PAGE):
            memories = await self._fetch(ids[at : at + _EMBED_PAGE])
            vectors = await embeddings.of([memory.text for memory in memories])
            await self._add_vectors([int(memory.id) for memory in memories], vectors)

    @abstractmethod
    async def _insert(
        self, memories: Sequence[NewMemory], vectors: Vectors | None
    ) -> Sequence[int]: ...

    @abstractmethod
    async def _add_vectors(self, ids: Sequence[int], vectors: Vectors) -> None:
        """Skip a memory that has been erased or embedded meanwhile."""

    @abstractmethod
    async def _newest(self, query: MemoryQuery) -> list[Memory]: ...

    @abstractmethod
    async def _search(
        self, query: MemoryQuery, terms: Sequence[str], meaning: Vectors | None
    ) -> list[Memory]:
        """Rank and fetch in one snapshot, so that a memory being replaced is not missed."""

    @abstractmethod
    async def _unembedded(self, query: MemoryQuery, model: str) -> list[int]: ...

    @abstractmethod
    async def _any_old_words(self) -> bool: ...

    @abstractmethod
    async def _with_old_words(self, query: MemoryQuery) -> list[int]: ...

    @abstractmethod
    async def _index_again(self, memories: Sequence[Memory]) -> None:
        """Skip a memory that has been erased meanwhile."""

    @abstractmethod
    async def _selected(self, selection: Selection) -> list[int]:
        """In the order of storing."""

    @abstractmethod
    async def _fetch(self, ids: Sequence[int]) -> list[Memory]:
        """In the order of storing."""
