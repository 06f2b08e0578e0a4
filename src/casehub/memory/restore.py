"""Which inputs of an import a backend does not hold yet."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime

from casehub.memory.backend import Selection
from casehub.memory.guard import GuardedBackend
from casehub.memory.records import Memory, MemoryInput


async def missing(backend: GuardedBackend, inputs: Sequence[MemoryInput]) -> list[int]:
    """The indexes of the inputs to store.

    Ids differ between backends, so memories are compared by all else. Each stored memory accounts
    for one input, which keeps true duplicates; an input with no time matches at any time.
    """
    by_scope: defaultdict[Selection, list[int]] = defaultdict(list)
    for index in _not_replaced(inputs):
        item = inputs[index]
        scope = Selection(tenant_id=item.tenant_id, entity_id=item.entity_id, domain=item.domain)
        by_scope[scope].append(index)
    absent = []
    for scope, indexes in by_scope.items():
        held: defaultdict[Hashable, Counter[datetime]] = defaultdict(Counter)
        async for memory in backend.scan(scope):
            held[_content(memory)][memory.created_at] += 1
        # Inputs that state a time choose first, so that one without does not take their match.
        for index in sorted(indexes, key=lambda index: inputs[index].created_at is None):
            if not _take(held[_content(inputs[index])], inputs[index].created_at):
                absent.append(index)
    return sorted(absent)


def _not_replaced(inputs: Sequence[MemoryInput]) -> list[int]:
    last = {
        index if item.key is None else (item.entity_id, item.domain, item.key): index
        for index, item in enumerate(inputs)
    }
    return list(last.values())


def _content(memory: Memory | MemoryInput) -> Hashable:
    return memory.text, memory.case_id, memory.key, frozenset(memory.attributes.items())


def _take(times: Counter[datetime], wanted: datetime | None) -> bool:
    time = wanted or next(iter(times), None)
    if time is None or time not in times:
        return False
    times[time] -= 1
    if not times[time]:
        del times[time]
    return True
