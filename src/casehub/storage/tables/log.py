"""Reading a case back from its log and its snapshots."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from casehub.case.model import codec
from casehub.case.model.facts import Entry, PlanItemOpened
from casehub.case.model.fold import apply
from casehub.case.model.instants import Instant
from casehub.case.model.panels import Panels
from casehub.case.model.state import State, Status
from casehub.errors import NotFound
from casehub.storage.port import Database, Row
from casehub.storage.statements import Statement, named_statements
from casehub.values import Json, decode, encode

SQL = named_statements("casehub.storage", "sql/log.sql")

SNAPSHOT_EVENTS = 128
_ALL = 2**62


class Stored(Struct, frozen=True, gc=False):
    """A case as it is on disk."""

    state: State
    number: int = 0
    epoch: int = 0
    erased: bool = False
    base_seq: int = 0
    """Where folding begins: the last snapshot, or the first commit."""
    base_bytes: int = 0
    tail_bytes: int = 0
    """The log after that."""


class Head(NamedTuple):
    """How far a case had come on disk, at one moment."""

    tenant: str
    case_id: str
    number: int
    seq: int
    erased: bool
    has_recalls: bool
    epoch: int

    def is_in(self, stored: Stored | None) -> bool:
        """Whether `stored` is at least that new."""
        return stored is not None and stored.state.seq >= self.seq and stored.epoch >= self.epoch


class Recall(NamedTuple):
    """One piece of what a case recalled. `kind` is its key in the episodic panel."""

    kind: str
    source: str
    value: Json


class PastContext(NamedTuple):
    """A case at one event in its past."""

    entry: Entry
    definition: str
    before: Panels
    after: Panels


class Outlined(NamedTuple):
    """What an erasure leaves of an event."""

    seq: int
    at: Instant
    type: str
    binding: str | None
    changed_panels: tuple[str, ...]


class _ErasedMeanwhile(Exception):
    pass


class Log:
    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch

    async def head(self, tenant: str, case_id: str) -> Head:
        rows = await self._fetch(SQL["head"], case_id, tenant)
        if not rows:
            raise NotFound(f'There is no case "{case_id}".')
        return Head(tenant, case_id, *rows[0])

    async def load(self, tenant: str, case_id: str, known: Stored | None = None) -> Stored:
        """The case as it is now. What is `known` of it is not read again."""
        return await self.load_at(await self.head(tenant, case_id), known)

    async def load_at(self, head: Head, known: Stored | None) -> Stored:
        tenant, case_id, number, seq, erased, has_recalls, epoch = head
        if erased:
            return await self._tombstone(tenant, case_id, number, seq, epoch)
        try:
            if known and known.epoch == epoch and 0 <= seq - known.state.seq < SNAPSHOT_EVENTS:
                return known if seq == known.state.seq else await self._fold(known, seq)
            recalls = await self._fetch(SQL["recalls"], number) if has_recalls else ()
            pieces = [Recall(kind, "", decode(data)) for kind, data in recalls]
            blank = Stored(State(case_id, tenant, recalled(pieces)), number, epoch)
            stored = await self._fold(await self._base(blank, seq), seq)
            state = stored.state
            if unseen := state.live.keys() - state.seen.keys():
                past = await self._past_contexts(stored, unseen)
                state.seen.update((item, past[item].before) for item in unseen)
        except _ErasedMeanwhile:
            return await self.load(tenant, case_id)
        return stored

    async def entries(self, stored: Stored, after: int, limit: int) -> list[Entry]:
        rows = await self._fetch(SQL["commits"], stored.number, after, stored.state.seq, limit)
        try:
            return [entry for row in rows for entry in _entries(row) if entry.seq > after][:limit]
        except _ErasedMeanwhile:
            raise _gone(stored) from None

    async def outlines(self, stored: Stored, after: int, limit: int) -> list[Outlined]:
        rows = await self._fetch(SQL["commits"], stored.number, after, stored.state.seq, limit)
        found = []
        for last, at, outline, _ in rows:
            outlines = codec.decode_outlines(outline)
            for seq, each in enumerate(outlines, last - len(outlines) + 1):
                found.append(Outlined(seq, at, *each))
        return [each for each in found if each.seq > after][:limit]

    async def past_contexts(self, stored: Stored, seqs: Iterable[int]) -> dict[int, PastContext]:
        """Replay the stretches of the log in which these events lie.

        Every firing that is passed on the way is given too, since it is likely to be wanted next.
        """
        try:
            return await self._past_contexts(stored, seqs)
        except _ErasedMeanwhile:
            raise _gone(stored) from None

    async def command_digest(self, stored: Stored, key: str) -> str | None:
        rows = await self._fetch(SQL["command_key"], stored.number, key)
        return str(rows[0][0]) if rows else None

    async def _past_contexts(self, stored: Stored, seqs: Iterable[int]) -> dict[int, PastContext]:
        now, number = stored.state, stored.number
        blank = Stored(State(now.case_id, now.tenant, now.recalled), number)
        wanted, found = set(seqs), dict[int, PastContext]()
        while wanted:
            state = (await self._base(blank, min(wanted) - 1)).state.copy()
            until = now.seq
            if until > SNAPSHOT_EVENTS:
                form = codec.SNAPSHOT_FORMAT
                [[end]] = await self._fetch(SQL["end_of_commit"], number, max(wanted))
                [[stop]] = await self._fetch(SQL["next_snapshot"], number, state.seq, form)
                until = min(end or until, stop or until)
            for row in await self._fetch(SQL["commits"], number, state.seq, until, _ALL):
                for entry in _entries(row):
                    before = state.panels
                    apply(state, entry)
                    if entry.seq in wanted or type(entry.fact) is PlanItemOpened:
                        found[entry.seq] = PastContext(
                            entry, state.definition, before, state.panels
                        )
            if min(wanted) not in found:
                raise _ErasedMeanwhile
            wanted -= found.keys()
        return found

    async def _base(self, blank: Stored, seq: int) -> Stored:
        """The latest snapshot up to `seq`."""
        if seq >= SNAPSHOT_EVENTS:
            form = codec.SNAPSHOT_FORMAT
            for base_seq, data in await self._fetch(SQL["snapshot"], blank.number, seq, form):
                state = codec.decode_snapshot(data, blank.state.recalled)
                return Stored(state, blank.number, blank.epoch, False, base_seq, len(data))
        return blank

    async def _fold(self, stored: Stored, seq: int) -> Stored:
        state = stored.state.copy()
        for row in await self._fetch(SQL["commits"], stored.number, state.seq, seq, _ALL):
            for entry in _entries(row):
                apply(state, entry)
            stored = grown(stored, state, len(row[2]) + len(row[3]))
        if state.seq != seq:
            raise _ErasedMeanwhile
        return stored

    async def _tombstone(
        self, tenant: str, case_id: str, number: int, seq: int, epoch: int
    ) -> Stored:
        for _, _, status, created_at, updated_at in await self._fetch(SQL["tombstone"], number):
            state = State(case_id, tenant, seq=seq, ended=Status(status))
            state.created_at, state.updated_at = created_at, updated_at
            return Stored(state, number, epoch, erased=True)
        raise NotFound(f'There is no case "{case_id}".')


def _entries(row: Row) -> list[Entry]:
    if row[3] is None:
        raise _ErasedMeanwhile
    return codec.decode_entries(*row)


def _gone(stored: Stored) -> NotFound:
    return NotFound(f"The data of case {stored.state.case_id} has been erased.")


def recalled(pieces: Sequence[Recall]) -> dict[str, Json]:
    """The keys of the episodic panel that these pieces fill."""
    keys: dict[str, Json] = {}
    for kind, _, value in pieces:
        if kind == "suggestion":
            keys[kind] = value
        else:
            keys.setdefault(kind, []).append(value)
    return keys


def recall_statements(case_id: str, pieces: Sequence[Recall]) -> list[Statement]:
    return [
        (SQL["add_recall"], (case_id, ordinal, kind, source, encode(value)))
        for ordinal, (kind, source, value) in enumerate(pieces)
    ]


def grown(stored: Stored, state: State, size: int) -> Stored:
    """`stored` after a commit of `size` bytes that leads to `state`."""
    number, epoch = stored.number, stored.epoch
    if not stored.base_seq:
        return Stored(state, number, epoch, False, state.seq, size)
    tail = stored.tail_bytes + size
    return Stored(state, number, epoch, False, stored.base_seq, stored.base_bytes, tail)


def snapshotted(stored: Stored) -> tuple[Stored, Statement] | None:
    """A snapshot, once the log has grown by twice the size of the last.

    So loading costs in line with a case's size and not with its age. Older snapshots stay, since
    a past input is derived from them; together they are smaller than the log.
    """
    state = stored.state
    if state.seq - stored.base_seq < SNAPSHOT_EVENTS or stored.tail_bytes < 2 * stored.base_bytes:
        return None
    data = codec.encode_snapshot(state)
    return (
        Stored(state, stored.number, stored.epoch, False, state.seq, len(data)),
        (SQL["add_snapshot"], (state.case_id, state.seq, codec.SNAPSHOT_FORMAT, data)),
    )


def key_statement(case_id: str, key: str, digest: str) -> Statement:
    return SQL["add_command_key"], (case_id, key, digest)
