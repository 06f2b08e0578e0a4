"""What goes into memory, what is asked of it, and what comes back."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from casehub.errors import CasehubError, InvalidInput
from casehub.times import read_time
from casehub.values import check_name

MOST_ENTITIES = 25
_CONFIDENCE = re.compile(r"0(\.[0-9]{1,4})?|1(\.0{1,4})?")


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryInput:
    """A fact about one entity, in one domain, for one tenant.

    A later store with the same entity, domain and `key` replaces it.
    """

    entity_id: str
    domain: str
    tenant_id: str
    text: str
    case_id: str | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    created_at: datetime | None = None
    key: str | None = None

    def __post_init__(self) -> None:
        _check_scope(self, "a memory's")
        check_name(self.entity_id, "a memory's entity_id")
        if self.key is not None:
            check_name(self.key, "a memory's key")
        if not _text(self.text, "A memory's text") or self.text.isspace():
            raise InvalidInput("A memory's text is blank.")
        object.__setattr__(self, "attributes", checked_attributes(self.attributes))
        object.__setattr__(self, "created_at", _in_utc(self.created_at, "A memory's created_at"))


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """A stored fact. `score` ranks it among the answers to one question, and is otherwise None."""

    id: str
    entity_id: str
    domain: str
    tenant_id: str
    text: str
    created_at: datetime
    case_id: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    key: str | None = None
    score: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryQuery:
    """Newest first, or by relevance to `question`. Every filter applies before `limit`."""

    entity_ids: Sequence[str]
    domain: str
    tenant_id: str
    case_id: str | None = None
    question: str | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    since: datetime | None = None
    limit: int = 20

    def __post_init__(self) -> None:
        _check_scope(self, "a query's")
        entity_ids = distinct_names(self.entity_ids, "entity_ids")
        if not 1 <= len(entity_ids) <= MOST_ENTITIES:
            raise InvalidInput(
                f"A query takes 1 to {MOST_ENTITIES} entity_ids, not {len(entity_ids)}."
            )
        if type(self.limit) is not int or self.limit < 1:
            raise InvalidInput(f"A query's limit must be 1 or more, not {self.limit!r:.80}.")
        if self.question is not None and not _text(self.question, "A question").strip():
            object.__setattr__(self, "question", None)
        object.__setattr__(self, "entity_ids", entity_ids)
        object.__setattr__(self, "attributes", checked_attributes(self.attributes))
        object.__setattr__(self, "since", _in_utc(self.since, "A query's since"))


@dataclass(frozen=True, slots=True)
class StoreFailure:
    """Why the input at `input_index` is not known to be stored."""

    input_index: int
    error: CasehubError


@dataclass(frozen=True, slots=True)
class StoreAllResult:
    """The ids of what was stored, and the failures, both in the order of the inputs."""

    stored: list[str]
    failures: list[StoreFailure]


def distinct_names(names: Iterable[str], what: str) -> tuple[str, ...]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InvalidInput(f"Expected a list for {what}, not {names!r:.80}.")
    return tuple(dict.fromkeys(check_name(name, f"each of {what}") for name in names))


def checked_attributes(attributes: Mapping[str, str]) -> dict[str, str]:
    """A private copy of the attributes, all of them text."""
    if not isinstance(attributes, Mapping):
        raise InvalidInput(f"Attributes must be a mapping, not {type(attributes).__name__}.")
    for name, value in attributes.items():
        check_name(name, "an attribute's name")
        _text(value, f'The attribute "{name}"')
        if name == "confidence" and not _CONFIDENCE.fullmatch(value):
            raise InvalidInput(
                'The attribute "confidence" must be from 0 to 1 with at most four decimals, '
                f'such as "0.8500", not {value!r:.80}.'
            )
        if name in ("valid-from", "valid-until") and not read_time(value):
            raise InvalidInput(
                f'The attribute "{name}" must be an ISO 8601 date or time, not {value!r:.80}.'
            )
    return dict(attributes)


def _check_scope(record: MemoryInput | MemoryQuery, whose: str) -> None:
    check_name(record.tenant_id, f"{whose} tenant_id")
    check_name(record.domain, f"{whose} domain")
    if record.case_id is not None:
        check_name(record.case_id, f"{whose} case_id")


def _text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"{what} must be a string, not {type(text).__name__}.")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InvalidInput(
                f"{what} holds a lone surrogate, which is not Unicode text."
            ) from None
    return text


def _in_utc(time: object, what: str) -> datetime | None:
    if time is None:
        return None
    if not isinstance(time, datetime) or time.utcoffset() is None:
        raise InvalidInput(f"{what} must be a datetime with a time zone, not {time!r:.80}.")
    try:
        return time.astimezone(UTC)
    except OverflowError:
        raise InvalidInput(f"{what} is outside the years 1 to 9999 in UTC.") from None
