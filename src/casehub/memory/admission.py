"""What a batch must pass before any of it is written."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from casehub.errors import InvalidInput
from casehub.identity import Principal
from casehub.limits import Limits
from casehub.memory.backend import NewMemory
from casehub.memory.records import MemoryInput, checked_attributes

T = TypeVar("T")

_TICK = timedelta(microseconds=1)


def admit(inputs: Iterable[MemoryInput], principal: Principal, limits: Limits) -> list[NewMemory]:
    """Check every input, and return copies that the caller can no longer change."""
    batch = listed(inputs)
    for index, item in enumerate(batch):
        if not isinstance(item, MemoryInput):
            raise InvalidInput(f"Input {index} must be a MemoryInput, not {type(item).__name__}.")
    # A remote backend has no rollback, so check every tenant before the first write.
    for tenant_id in {item.tenant_id for item in batch}:
        principal.require_tenant(tenant_id)
    now = _instants.take(len(batch))
    memories = []
    for index, item in enumerate(batch):
        try:
            check_size(item.text, "A memory's text", limits)
            attributes = _attributes(item.attributes, limits) if item.attributes else {}
        except InvalidInput as error:
            raise InvalidInput(f"Input {index}: {error}" if len(batch) > 1 else error) from None
        now += _TICK
        memories.append(
            NewMemory(
                item.entity_id,
                item.domain,
                item.tenant_id,
                item.text,
                item.case_id,
                attributes,
                item.created_at or now,
                item.key,
            )
        )
    return memories


def listed(inputs: Iterable[T]) -> list[T]:
    if not isinstance(inputs, Iterable):
        raise InvalidInput(f"Expected a list of MemoryInput, not {type(inputs).__name__}.")
    return list(inputs)


def check_size(text: str, what: str, limits: Limits) -> None:
    size = len(text) if text.isascii() else len(text.encode())
    if size > limits.memory_text_bytes:
        raise InvalidInput(
            f"{what} is {size:,} bytes, "
            f"over the limit memory_text_bytes of {limits.memory_text_bytes:,}."
        )


def _attributes(attributes: Mapping[str, str], limits: Limits) -> dict[str, str]:
    # The input's own dictionary may have changed since it was checked.
    checked = checked_attributes(attributes)
    check_size("".join([*checked, *checked.values()]), "The sum of a memory's attributes", limits)
    return checked


class _Instants:
    """Times that never repeat, so that "newest first" is the order of storing on any backend."""

    def __init__(self) -> None:
        self._last = datetime.min.replace(tzinfo=UTC)

    def take(self, count: int) -> datetime:
        """Reserve the `count` microseconds that follow the time returned."""
        now = datetime.now(UTC)
        # A wider gap than batches reserve means that the clock was set back, and is right again.
        start = self._last if now < self._last < now + timedelta(seconds=1) else now
        self._last = start + count * _TICK
        return start


_instants = _Instants()
