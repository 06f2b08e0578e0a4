"""`CaseFilter`: which cases are meant, the same in Python, on the command line and over HTTP."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any, Protocol, Self, TypedDict, runtime_checkable

from casehub.case.model.state import Status
from casehub.definition import Definition
from casehub.definition.report import listing
from casehub.errors import InvalidInput
from casehub.queries.where import Where, checked_where, read_where, write_where
from casehub.times import read_time
from casehub.values import check_name, check_text

_MOST_WORDS = 50
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "off", "0"), False),
}


@runtime_checkable
class Planned(Protocol):
    """A `CasePlan`, which this layer does not know."""

    @property
    def definition(self) -> Definition: ...


class Filters(TypedDict, total=False):
    """The fields of a `CaseFilter`, as keywords."""

    status: Status | str | None
    definition: str | Definition | Planned | None
    subject: str | None
    stalled: bool | None
    where: Where | None
    search: str | None
    attention: bool | None
    fault: str | None
    cause: str | None
    parent: str | None
    since: datetime | None
    until: datetime | None


@dataclass(frozen=True, kw_only=True)
class CaseFilter:
    """A case has to meet all that is given. A filter that gives nothing is false."""

    status: Status | str | None = None
    definition: str | None = None
    """A name, or `namespace/name`."""
    subject: str | None = None
    stalled: bool | None = None
    where: Where | None = None
    """By field, a value or comparisons: `{"customer": "c26", "amount": {">": 100}}`."""
    search: str | None = None
    """Beginnings of words in the label and the fields; or an id, a start key or a subject."""
    attention: bool | None = None
    """Faulted, stalled, without a worker or with a parked job, or an ancestor of such a case."""
    fault: str | None = None
    """Text that its fault contains."""
    cause: str | None = None
    """That of a `FaultGroup`."""
    parent: str | None = None
    """The id of the case that started it."""
    since: datetime | None = None
    """Started at this time or later."""
    until: datetime | None = None
    """Started before this time."""

    def __post_init__(self) -> None:
        for name, value in self._given().items():
            object.__setattr__(self, name, _checked(name, value))

    def __bool__(self) -> bool:
        return bool(self._given())

    @classmethod
    def from_query(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """From names and texts, as a query string has them. Only `where` may be repeated."""
        given: dict[str, Any] = {}
        conditions = []
        for name, text in pairs:
            _require_filter(name)
            if name == "where":
                conditions.append(text)
            elif given.setdefault(name, text) != text:
                raise InvalidInput(f'The filter "{name}" is given twice. Only "where" may be.')
        read = {name: _read(name, text) for name, text in given.items()}
        return cls(**read, where=read_where(conditions))

    def to_query(self) -> list[tuple[str, str]]:
        """What `from_query` reads. `urllib.parse.urlencode` makes a query string of it."""
        given = self._given()
        conditions = write_where(given.pop("where", {}))
        return [
            *((name, _written(value)) for name, value in given.items()),
            *(("where", condition) for condition in conditions),
        ]

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


_NAMES = tuple(field.name for field in fields(CaseFilter))


def combined(filter: CaseFilter | None, keywords: Mapping[str, Any]) -> CaseFilter:
    """A keyword that is not None takes the place of the filter's own."""
    if not isinstance(filter, CaseFilter | None):
        raise InvalidInput(f"Expected a CaseFilter or keywords, not {filter!r:.80}.")
    for name in keywords:
        _require_filter(name)
    given = {name: value for name, value in keywords.items() if value is not None}
    return CaseFilter(**given) if filter is None else replace(filter, **given)


def _require_filter(name: str) -> None:
    if name not in _NAMES:
        raise InvalidInput(
            f"There is no filter {name!r:.80}. The filters are {listing(_NAMES, 'and')}."
        )


def _checked(name: str, value: Any) -> object:
    match name:
        case "status":
            return _status(value)
        case "definition":
            return _name_of(value)
        case "subject":
            return check_text(value, "A subject")
        case "stalled":
            return bool(value)
        case "where":
            return checked_where(value) or None
        case "attention":
            if not isinstance(value, bool):
                raise InvalidInput(f'The filter "attention" is True or False, not {value!r:.80}.')
            return value
        case "since" | "until":
            if not isinstance(value, datetime) or value.utcoffset() is None:
                problem = f"is a datetime with a time zone, not {value!r:.80}"
                raise InvalidInput(f'The filter "{name}" {problem}.')
            return value
    return _text(name, value)


def _name_of(definition: object) -> str:
    meant = definition.definition if isinstance(definition, Planned) else definition
    if isinstance(meant, Definition):
        return meant.qualified_name
    return check_name(meant, "a definition's name")


def _status(status: Status | str) -> Status:
    try:
        return Status(str(status).upper())
    except ValueError:
        raise InvalidInput(
            f"There is no status {status!r:.80}. The statuses are {', '.join(Status)}."
        ) from None


def _text(name: str, value: object) -> str:
    """A blank one would match every case, and is more likely an empty variable than meant."""
    text = check_text(value.strip() if isinstance(value, str) else value, f'The filter "{name}"')
    if name == "search" and len(text.split()) > _MOST_WORDS:
        raise InvalidInput(f"A search has up to {_MOST_WORDS} words, not {len(text.split()):,}.")
    return text


def _read(name: str, text: str) -> Any:
    if name in ("stalled", "attention"):
        if text.lower() not in _FLAGS:
            raise InvalidInput(f'The filter "{name}" is true or false, not {text!r:.80}.')
        return _FLAGS[text.lower()]
    if name in ("since", "until"):
        if (time := read_time(text.strip())) is None:
            raise InvalidInput(
                f'The filter "{name}" is a date or a time, such as 2026-03-01 or '
                f"2026-03-01T09:30:00Z, not {text!r:.80}."
            )
        return time if time.tzinfo else time.replace(tzinfo=UTC)
    return text


def _written(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, datetime) else str(value)
