"""How a memory's fields look in a database's columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from casehub.memory.backend import Selection
from casehub.memory.records import Memory, MemoryQuery
from casehub.values import decode, encode

ERASE_PAGE = 5_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_ID = re.compile(r"[1-9][0-9]{0,17}")
_LARGEST = 2**63 - 1


def microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def since(query: MemoryQuery) -> int:
    return microseconds(query.since) if query.since else -_LARGEST


def limit(query: MemoryQuery) -> int:
    return min(query.limit, _LARGEST)


def attribute_lines(attributes: Mapping[str, str]) -> str:
    """One JSON pair a line, with a line break on both sides.

    A filter is then a search for a line, which is exact for any text. The databases' own JSON
    functions refuse or cut a NUL.
    """
    if not attributes:
        return ""
    return "\n" + "".join([encode(pair).decode() + "\n" for pair in attributes.items()])


def wanted_lines(query: MemoryQuery) -> list[str]:
    return [attribute_lines({name: value}) for name, value in query.attributes.items()]


def conditions(selection: Selection) -> dict[str, str | int]:
    """The value that each of the selection's columns must have."""
    wanted = {column: value for column, value in asdict(selection).items() if value is not None}
    if selection.id is not None:
        # No row has the id 0.
        wanted["id"] = int(selection.id) if _ID.fullmatch(selection.id) else 0
    return wanted


def memories(rows: Iterable[Iterable[Any]]) -> list[Memory]:
    return [
        Memory(
            id=str(id),
            tenant_id=tenant_id,
            entity_id=entity_id,
            domain=domain,
            case_id=case_id,
            key=key,
            created_at=_EPOCH + created_at * _MICROSECOND,
            attributes=dict(decode(line) for line in attributes.split("\n") if line),
            text=text if isinstance(text, str) else text.decode(),
        )
        for id, tenant_id, entity_id, domain, case_id, key, created_at, attributes, text in rows
    ]


def scored(found: Sequence[Memory], scores: Mapping[int, float]) -> list[Memory]:
    by_id = {int(memory.id): memory for memory in found}
    return [replace(by_id[id], score=score) for id, score in scores.items()]
