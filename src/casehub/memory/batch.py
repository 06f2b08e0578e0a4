"""How a batch reaches a backend: in one transaction, or a few memories at a time."""

import asyncio
from collections.abc import Sequence

from casehub.errors import CasehubError, PermissionDenied
from casehub.memory.backend import Capability, NewMemory
from casehub.memory.guard import DeadlineMissed, GuardedBackend

_AT_A_TIME = 4


async def write_batch(
    backend: GuardedBackend, memories: Sequence[NewMemory]
) -> Sequence[str | CasehubError]:
    """Return, for each memory, its id or why it has none. `PermissionDenied` is raised."""
    if not memories:
        return []
    write = _together if Capability.TRANSACTIONS in backend.capabilities else _few_at_a_time
    if all(memory.key is None for memory in memories):
        return await write(backend, memories)
    # Only the last memory with a key is sent, so that it wins however the writes are ordered.
    slots = [
        index if memory.key is None else (memory.entity_id, memory.domain, memory.key)
        for index, memory in enumerate(memories)
    ]
    last = sorted({slot: index for index, slot in enumerate(slots)}.values())
    written = await write(backend, [memories[index] for index in last])
    outcomes = {slots[index]: outcome for index, outcome in zip(last, written, strict=True)}
    return [outcomes[slot] for slot in slots]


async def _together(
    backend: GuardedBackend, memories: Sequence[NewMemory]
) -> Sequence[str | CasehubError]:
    try:
        return await backend.write(memories)
    except PermissionDenied:
        raise
    except CasehubError as error:
        return [error] * len(memories)


async def _few_at_a_time(
    backend: GuardedBackend, memories: Sequence[NewMemory]
) -> Sequence[str | CasehubError]:
    outcomes: dict[int, str | CasehubError] = {}
    waiting = enumerate(memories)
    missed_in_a_row: list[DeadlineMissed] = []
    denials: list[PermissionDenied] = []

    async def send() -> None:
        for index, memory in waiting:
            # A silent backend would otherwise cost a whole deadline for every few inputs.
            if denials or len(missed_in_a_row) >= _AT_A_TIME:
                outcomes[index] = (denials or missed_in_a_row)[-1]
                continue
            try:
                [outcomes[index]] = await backend.write([memory])
                missed_in_a_row.clear()
            except PermissionDenied as denial:
                denials.append(denial)
            except CasehubError as error:
                outcomes[index] = error
                if isinstance(error, DeadlineMissed):
                    missed_in_a_row.append(error)

    await asyncio.gather(*(send() for _ in range(min(_AT_A_TIME, len(memories)))))
    if denials:
        raise denials[0]
    return [outcomes[index] for index in range(len(memories))]
