"""Memories as JSON Lines: what `memory export` writes and `memory import` reads."""

from contextlib import suppress
from datetime import UTC, date, datetime, time

from casehub import InvalidInput
from casehub.cli.inputs.arguments import refuse_lines
from casehub.definition.datafile import read_inputs
from casehub.limits import DEFAULT_LIMITS
from casehub.memory import Memory, MemoryInput
from casehub.memory.admission import check_size
from casehub.times import read_time
from casehub.values import Json, show

_VERSION = 1
_REQUIRED = ("entity_id", "domain", "text")
_FIELDS = (*_REQUIRED, "tenant_id", "case_id", "attributes", "created_at", "key")
_IGNORED = ("version", "id", "score")


def record_of(memory: Memory) -> dict[str, Json]:
    """Without its id, which belongs to the backend."""
    return {"version": _VERSION, **{field: getattr(memory, field) for field in _FIELDS}}


def read_memories(file: str, tenant: str) -> list[tuple[int, MemoryInput]]:
    """Each with its line. Every bad line is reported, before anything is stored."""
    memories, problems = [], []
    for line, record in read_inputs(file, DEFAULT_LIMITS, may_be_empty=True):
        try:
            memories.append((line, _memory(record, tenant)))
        except InvalidInput as error:
            problems.append((line, error))
    refuse_lines(file, problems)
    return memories


def parse_time(text: object, what: str) -> datetime:
    """A date alone is its first moment in UTC. A time of day must name its zone."""
    if isinstance(text, str):
        with suppress(ValueError):
            return datetime.combine(date.fromisoformat(text.strip()), time(), UTC)
        if (moment := read_time(text.strip())) and moment.tzinfo:
            return moment
    raise InvalidInput(
        f"{what} must be an ISO 8601 date, or a time with its zone such as 2026-01-31T09:00:00Z, "
        f"not {text!r:.60}."
    )


def _memory(record: Json, tenant: str) -> MemoryInput:
    if not isinstance(record, dict):
        raise InvalidInput(f"a memory is an object on one line, not {show(record, 40)}.")
    if record.get("version", _VERSION) != _VERSION:
        raise InvalidInput(f"this release reads version {_VERSION}, not {show(record['version'])}.")
    if unknown := [key for key in record if key not in _FIELDS and key not in _IGNORED]:
        raise InvalidInput(f"there is no field {show(unknown[0])}, only {', '.join(_FIELDS)}.")
    fields = {key: record[key] for key in _FIELDS if record.get(key) is not None}
    if missing := [key for key in _REQUIRED if key not in fields]:
        raise InvalidInput(f"this memory has no {' or '.join(missing)}.")
    if fields.setdefault("tenant_id", tenant) != tenant:
        raise InvalidInput(
            f"this memory belongs to tenant {show(fields['tenant_id'])}, and --tenant is "
            f"{show(tenant)}."
        )
    if "created_at" in fields:
        fields["created_at"] = parse_time(fields["created_at"], "created_at")
    memory = MemoryInput(**fields)
    check_size(memory.text, "A memory's text", DEFAULT_LIMITS)
    return memory
