"""Facts that outlive a case: about one entity, in one domain, for one tenant."""

from casehub.memory.backend import Capability, MemoryBackend, NewMemory, Selection
from casehub.memory.blocking import BlockingMemoryStore
from casehub.memory.embedding import Embedder
from casehub.memory.open import open_memory, open_memory_blocking
from casehub.memory.records import Memory, MemoryInput, MemoryQuery, StoreAllResult, StoreFailure
from casehub.memory.store import MemoryStore

__all__ = [
    "BlockingMemoryStore",
    "Capability",
    "Embedder",
    "Memory",
    "MemoryBackend",
    "MemoryInput",
    "MemoryQuery",
    "MemoryStore",
    "NewMemory",
    "Selection",
    "StoreAllResult",
    "StoreFailure",
    "open_memory",
    "open_memory_blocking",
]
