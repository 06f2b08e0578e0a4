"""From the rows of a case's log to what they hold, trusting none of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import DecodeError

from casehub.case.model import codec
from casehub.case.model.facts import Entry
from casehub.case.model.fold import apply
from casehub.case.model.instants import Instant, moment
from casehub.case.model.state import State
from casehub.errors import StorageError
from casehub.storage.checksums import matches
from casehub.storage.database import Change, Row
from casehub.values import Json, decode


class BadRow(Exception):
    """A row is missing or is not as it was written: by damage, or by an erasure just now."""


ORIGIN = "origin"
"""The key under which a recalled memory has its entity, domain and case. No panel shows it."""


class Recall(NamedTuple):
    """One piece of what a case recalled. `kind` is its key in the episodic panel."""

    kind: str
    source: str
    value: Json


class Outlined(NamedTuple):
    """What an erasure leaves of an event."""

    seq: int
    at: Instant
    type: str
    binding: str | None
    changed_panels: tuple[str, ...]


class LoggedCommit(NamedTuple):
    entries: list[Entry]
    size: int
    checked: bool
    """False for a row of format 1, which has no checksum."""


def commits_in(state: State, rows: Sequence[Row], after: int) -> Iterator[LoggedCommit]:
    """`rows` must follow one another, and the first must hold the event that follows `after`."""
    for index, (seq, at, outline, data, found) in enumerate(rows):
        if data is None or not matches(found, state.tenant, state.case_id, seq, at, outline, data):
            raise _unreadable(after)
        try:
            entries = codec.decode_entries(seq, at, outline, data)
        except StorageError:
            raise _unreadable(after) from None
        _require_place(seq - len(entries), at, after, leading=index == 0)
        yield LoggedCommit(entries, len(outline) + len(data), found is not None)
        after = seq


def outlines_in(state: State, rows: Sequence[Row], after: int) -> Iterator[Outlined]:
    """As `commits_in`, for rows whose data may have gone."""
    for index, (seq, at, outline, _, found) in enumerate(rows):
        outlines = outlines_of(state.tenant, Change("", state.case_id, seq, outline, at, found))
        if outlines is None:
            raise _unreadable(after)
        _require_place(seq - len(outlines), at, after, leading=index == 0)
        for number, each in enumerate(outlines, seq - len(outlines) + 1):
            yield Outlined(number, at, *each)
        after = seq


def outlines_of(tenant: str, change: Change) -> list[codec.Outline] | None:
    """None if the commit's row is damaged."""
    _, case_id, seq, outline, at, found = change
    if not matches(found, tenant, case_id, seq, at, outline, None):
        return None
    try:
        outlines = codec.decode_outlines(outline)
    except (DecodeError, ValueError):
        return None
    return outlines if 0 < len(outlines) <= seq else None


def recalls_in(tenant: str, case_id: str, rows: Sequence[Row]) -> list[Recall]:
    """Each row begins with how many there should be. A case that has none gives one blank row."""
    problem = "what it recalled is not as it was written"
    pieces = []
    for _, ordinal, kind, data, found in rows:
        if ordinal is None:
            continue
        if data is None or kind not in ("memory", "precedents", "suggestion"):
            raise BadRow(problem)
        if not matches(found, tenant, case_id, ordinal, 0, kind.encode(), data):
            raise BadRow(problem)
        try:
            pieces.append(Recall(kind, "", decode(data)))
        except (DecodeError, ValueError):
            raise BadRow(problem) from None
    if not rows or rows[0][0] not in (None, len(pieces)):
        raise BadRow(problem)
    return pieces


def is_whole_snapshot(state: State, row: Row) -> bool:
    """One without a checksum is not trusted, since the log can always stand in for it."""
    seq, data, found = row
    if found is None or data is None:
        return False
    return matches(found, state.tenant, state.case_id, seq, codec.SNAPSHOT_FORMAT, b"", data)


def apply_logged(state: State, entry: Entry) -> None:
    """Damage that no checksum has caught can make an event fail in any way."""
    try:
        apply(state, entry)
    except Exception as error:
        raise BadRow(f"event {entry.seq} does not follow from those before it") from error


def require_end(reached: int, expected: int) -> None:
    if reached != expected:
        raise _unreadable(reached)


def _require_place(follows: int, at: Instant, after: int, *, leading: bool) -> None:
    if not (0 <= follows <= after if leading else follows == after):
        raise _unreadable(after)
    try:
        moment(at)
    except (OverflowError, ValueError):
        raise _unreadable(after) from None


def _unreadable(after: int) -> BadRow:
    return BadRow(f"the commit of event {after + 1} is missing, or is not as it was written")
