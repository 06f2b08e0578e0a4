"""How a memory lies in a service that has its own ideas about ids, text and metadata.

The service sees hashes for names and a cleaned text to index. The exact memory travels beside them
in an envelope, one string of ASCII JSON that no service looks into. Both are stored formats.
"""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal

import msgspec

from casehub.errors import MemoryUnavailable
from casehub.memory.backend import NewMemory
from casehub.memory.ranking import Candidate, rank
from casehub.memory.records import Memory, MemoryQuery
from casehub.memory.words import terms, words

# A token is at least a byte, so this fits the 8,192 tokens that hosted embedders take.
_INDEXED_BYTES = 8_000


class _Envelope(msgspec.Struct, omit_defaults=True):
    version: Literal[1]
    tenant_id: str
    entity_id: str
    domain: str
    created_at: datetime
    case_id: str | None = None
    key: str | None = None
    attributes: dict[str, str] = {}
    text: str | None = None
    """Present only where the indexed text differs from it."""


def opaque(*names: str) -> str:
    """32 hex digits for a path of names: never blank, a wildcard, trimmed, or another path's."""
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32]


def indexable(text: str) -> str:
    """Text or a question as a service can take it: composed, without NUL, and not too long."""
    cleaned = unicodedata.normalize("NFC", text).replace("\0", "\N{REPLACEMENT CHARACTER}")
    return cleaned.strip().encode()[:_INDEXED_BYTES].decode(errors="ignore")


def seal(memory: NewMemory) -> str:
    fields = memory._asdict()
    if memory.text == indexable(memory.text):
        del fields["text"]
    return json.dumps(msgspec.to_builtins(_Envelope(version=1, **fields)))


def unseal(id: str, indexed_text: str, sealed: str) -> Memory:
    try:
        envelope = msgspec.json.decode(sealed, type=_Envelope)
    except msgspec.DecodeError:
        envelope = None
    if envelope is None or envelope.created_at.tzinfo is None:
        raise MemoryUnavailable(
            "The memory service holds a record that this casehub cannot read. "
            "A newer casehub or another program wrote it."
        )
    return Memory(
        id=id,
        entity_id=envelope.entity_id,
        domain=envelope.domain,
        tenant_id=envelope.tenant_id,
        text=envelope.text or indexed_text,
        created_at=envelope.created_at.astimezone(UTC),
        case_id=envelope.case_id,
        attributes=envelope.attributes,
        key=envelope.key,
    )


def is_repeat(new: NewMemory, held: Memory) -> bool:
    return all(getattr(held, field) == value for field, value in new._asdict().items())


def current(oldest_write_first: Iterable[Memory]) -> list[Memory]:
    """The last memory written under each key. With no transactions, a crash can leave two."""
    latest = {
        memory.id if memory.key is None else (memory.entity_id, memory.domain, memory.key): memory
        for memory in oldest_write_first
    }
    return list(latest.values())


def passes(memory: Memory, query: MemoryQuery) -> bool:
    """Whether a memory of the right entity meets the query's other filters."""
    return (
        memory.domain == query.domain
        and query.case_id in (None, memory.case_id)
        and (query.since is None or memory.created_at >= query.since)
        and query.attributes.items() <= memory.attributes.items()
    )


def word_scores(question: str, memories: Sequence[Memory]) -> dict[str, float]:
    """From 0 to 1 for each id, by the words that the memory shares with the question."""
    asked = set(terms(question))
    candidates = []
    occurrences: dict[str, dict[int, int]] = {}
    for index, memory in enumerate(memories):
        counts = Counter(words(memory.text))
        microsecond = round(memory.created_at.timestamp() * 1e6)
        candidates.append(Candidate(memory.entity_id, microsecond, index, counts.total()))
        for term in asked & counts.keys():
            occurrences.setdefault(term, {})[index] = counts[term]
    scores = rank(candidates, occurrences.values(), None, len(memories))
    return {memory.id: scores.get(index, 0.0) for index, memory in enumerate(memories)}


def best(memories: Iterable[Memory], limit: int) -> list[Memory]:
    """By score where there is one, and then newest first."""
    return sorted(memories, key=lambda m: (m.score or 0, m.created_at, m.id), reverse=True)[:limit]
