"""Facts that outlive a case: about one entity, in one domain, for one tenant."""

from casehub.memory.backend import Capability, MemoryBackend, NewMemory, Selection
from casehub.memory.records import Memory, MemoryInput, MemoryQuery, StoreAllResult, StoreFailure
from casehub.memory.store import MemoryStore

__all__ = [
    "Capability",
    "Memory",
    "MemoryBackend",
    "MemoryInput",
    "MemoryQuery",
    "MemoryStore",
    "NewMemory",
    "Selection",
    "StoreAllResult",
    "StoreFailure",
]
