"""Reading a case back from its log and its snapshots."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from casehub.case.model import codec
from casehub.case.model.facts import Entry, Fact, PlanItemCompleted, PlanItemOpened
from casehub.case.model.panels import Panels
from casehub.case.model.state import State, Status
from casehub.definition import Definition
from casehub.errors import Damaged, NotFound
from casehub.storage.checksums import checksum
from casehub.storage.database import Database, MalformedRow, Row
from casehub.storage.statements import Statement, named_statements
from casehub.storage.tables.log_rows import (
    ORIGIN,
    BadRow,
    LoggedCommit,
    Outlined,
    Recall,
    apply_logged,
    commits_in,
    is_whole_snapshot,
    outlines_in,
    recalls_in,
    require_end,
)
from casehub.values import Json, encode

SQL = named_statements("casehub.storage", "sql/log.sql")

SNAPSHOT_EVENTS = 128
_ALL = 2**62
_COMMITS_AT_ONCE = 32
"""A commit can be megabytes."""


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


class PastContext(NamedTuple):
    """A case at one event in its past."""

    entry: Entry
    definition: str
    before: Panels
    after: Panels


@dataclass(slots=True)
class Refold:
    """What folding a case again has passed, by `seq`, and where it can go on from."""

    contexts: dict[int, PastContext] = field(default_factory=dict)
    """Of the events that were asked for, and of every firing, which is likely to be next."""
    definitions: dict[int, str] = field(default_factory=dict)
    size: int = 0
    state: State | None = None


class Log:
    """Whatever reads a damaged case raises `Damaged`."""

    def __init__(
        self, database: Database, definition: Callable[[str], Awaitable[Definition]]
    ) -> None:
        self._fetch = database.fetch
        self._definition = definition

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
            if known and known.epoch == epoch and _is_near(known.state, seq):
                return known if seq == known.state.seq else await self._fold(known, seq)
            rows = await self._fetch(SQL["recalls"], number) if has_recalls else None
            pieces = [] if rows is None else recalls_in(tenant, case_id, rows)
            blank = Stored(State(case_id, tenant, recalled(pieces)), number, epoch)
            stored = await self._fold(await self._base(blank, seq), seq)
            state = stored.state
            if unseen := state.live.keys() - state.seen.keys():
                past = Refold()
                await self._refold(stored, unseen, past)
                state.seen = state.seen | {item: past.contexts[item].before for item in unseen}
        except (BadRow, MalformedRow) as problem:
            await self._require_erased(tenant, case_id, problem)
            return await self.load(tenant, case_id)
        return stored

    async def recalls(self, stored: Stored) -> list[Recall]:
        tenant, case_id = stored.state.tenant, stored.state.case_id
        try:
            return recalls_in(tenant, case_id, await self._fetch(SQL["recalls"], stored.number))
        except (BadRow, MalformedRow) as problem:
            await self._require_erased(tenant, case_id, problem)
            return []

    async def commits(self, stored: Stored, after: int, last: int) -> list[LoggedCommit]:
        """The next few of those that hold the events after `after`, and none beyond `last`'s."""
        found = []
        try:
            rows = await self._page(stored, after, min(last - after, _COMMITS_AT_ONCE))
            for commit in commits_in(stored.state, rows, after):
                found.append(commit)
                if commit.entries[-1].seq >= last:
                    break
            if not found:
                require_end(after, last)
        except (BadRow, MalformedRow) as problem:
            raise await self._gone(stored, problem) from None
        return found

    async def outlines(self, stored: Stored, after: int, limit: int) -> list[Outlined]:
        state = stored.state
        try:
            rows = await self._page(stored, after, limit)
            found = [each for each in outlines_in(state, rows, after) if each.seq > after]
            _require_full_page(stored, after, limit, len(found))
        except (BadRow, MalformedRow) as problem:
            await self.head(state.tenant, state.case_id)  # It may have been pruned just now.
            raise damaged(state.case_id, problem) from None
        return found[:limit]

    async def past_contexts(self, stored: Stored, seqs: Iterable[int]) -> dict[int, PastContext]:
        refold = Refold()
        await self.refold(stored, seqs, refold)
        return refold.contexts

    async def refold(self, stored: Stored, seqs: Iterable[int], into: Refold) -> None:
        """Fold again the stretches of the log in which these events lie."""
        try:
            await self._refold(stored, seqs, into)
        except (BadRow, MalformedRow) as problem:
            raise await self._gone(stored, problem) from None

    async def command_digest(self, stored: Stored, key: str) -> str | None:
        rows = await self._fetch(SQL["command_key"], stored.number, key)
        return str(rows[0][0]) if rows else None

    async def _refold(self, stored: Stored, seqs: Iterable[int], into: Refold) -> None:
        now, number, wanted = stored.state, stored.number, set(seqs)
        while wanted:
            first, until = min(wanted), now.seq
            state = (await self._state_before(stored, first, into.state)).copy()
            if until > SNAPSHOT_EVENTS:
                span = first, max(wanted), codec.SNAPSHOT_FORMAT, until
                until = (await self._fetch(SQL["end_of_stretch"], number, *span))[0][0] or until
            rows = await self._fetch(SQL["commits"], number, state.seq, until, _ALL)
            for commit in commits_in(state, rows, state.seq):
                into.size += commit.size
                for entry in commit.entries:
                    before = state.panels
                    apply_logged(state, entry)
                    into.definitions[entry.seq] = state.definition
                    if entry.seq in wanted or _is_firing(entry.fact):
                        wanted.discard(entry.seq)
                        past = PastContext(entry, state.definition, before, state.panels)
                        into.contexts[entry.seq] = past
            if first in wanted:
                raise BadRow(f"event {first} is missing")
            into.state = state

    async def _state_before(self, stored: Stored, seq: int, known: State | None) -> State:
        """Where to begin in order to reach an event: at `known`, or at a snapshot."""
        if known and _is_near(known, seq - 1):
            return known
        now = stored.state
        blank = Stored(State(now.case_id, now.tenant, now.recalled), stored.number)
        base = (await self._base(blank, seq - 1)).state
        return known if known and base.seq <= known.seq < seq else base

    async def _page(self, stored: Stored, after: int, limit: int) -> Sequence[Row]:
        return await self._fetch(SQL["commits"], stored.number, after, stored.state.seq, limit)

    async def _base(self, blank: Stored, seq: int) -> Stored:
        """The latest whole snapshot up to `seq`."""
        before, form = seq + 1, codec.SNAPSHOT_FORMAT
        with suppress(MalformedRow):
            while before > SNAPSHOT_EVENTS:
                rows = await self._fetch(SQL["snapshot"], blank.number, before, form)
                if not rows:
                    break
                before, data, _ = rows[0]
                if is_whole_snapshot(blank.state, rows[0]):
                    state = codec.decode_snapshot(data, blank.state.recalled)
                    return Stored(state, blank.number, blank.epoch, False, before, len(data))
        return blank

    async def _fold(self, stored: Stored, seq: int) -> Stored:
        state = stored.state.copy()
        rows = await self._fetch(SQL["commits"], stored.number, state.seq, seq, _ALL)
        for entries, size, checked in commits_in(state, rows, state.seq):
            require_end(state.seq, entries[0].seq - 1)
            definitions = {state.definition}
            for entry in entries:
                apply_logged(state, entry)
                definitions.add(state.definition)
            if not checked:
                await self._check_names(entries, definitions - {""}, state)
            stored = grown(stored, state, size)
        require_end(state.seq, seq)
        return stored

    async def _check_names(self, entries: list[Entry], hashes: set[str], state: State) -> None:
        """For a commit of format 1: the rules take it for granted that what it names exists."""
        offers = {item.offer.definition for item in state.asking.values() if item.offer}
        bindings: set[str | None] = set()
        for hash in hashes | offers | {state.definition}:
            try:
                bindings.update((await self._definition(hash)).bindings)
            except Damaged:
                raise BadRow(f"its definition {hash!r:.80} is missing or damaged") from None
        for entry in entries:
            if entry.binding not in bindings and type(entry.fact) is PlanItemOpened:
                raise BadRow(f"event {entry.seq} names a binding that its definition lacks")

    async def _require_erased(self, tenant: str, case_id: str, problem: Exception) -> None:
        """Only an erasure or pruning since the case's head was read excuses a bad row."""
        if not (await self.head(tenant, case_id)).erased:
            raise damaged(case_id, problem) from None

    async def _gone(self, stored: Stored, problem: Exception) -> NotFound:
        await self._require_erased(stored.state.tenant, stored.state.case_id, problem)
        return NotFound(f"The data of case {stored.state.case_id} has been erased.")

    async def _tombstone(
        self, tenant: str, case_id: str, number: int, seq: int, epoch: int
    ) -> Stored:
        for status, created_at, updated_at in await self._fetch(SQL["tombstone"], number):
            state = State(case_id, tenant, seq=seq, ended=Status(status))
            state.created_at, state.updated_at = created_at, updated_at
            return Stored(state, number, epoch, erased=True)
        raise NotFound(f'There is no case "{case_id}".')


def _is_near(state: State, seq: int) -> bool:
    """Whether folding on to `seq` costs less than beginning again from a snapshot."""
    return 0 <= seq - state.seq < SNAPSHOT_EVENTS + 2 * sum(map(len, state.items.values()))


def _is_firing(fact: Fact) -> bool:
    """A result that no item was waiting for is its own firing."""
    return type(fact) is PlanItemOpened or (type(fact) is PlanItemCompleted and not fact.item)


def _require_full_page(stored: Stored, after: int, limit: int, count: int) -> None:
    if count < limit and after < stored.state.seq:
        require_end(after + count, stored.state.seq)


def damaged(case_id: str, problem: Exception) -> Damaged:
    cause = str(problem) if isinstance(problem, BadRow) else "the database finds a row malformed"
    return Damaged.case(case_id, cause)


def recalled(pieces: Sequence[Recall]) -> dict[str, Json]:
    """The keys of the episodic panel that these pieces fill."""
    keys: dict[str, Json] = {}
    for kind, _, value in pieces:
        if kind == "suggestion":
            keys[kind] = value
        else:
            shown = {name: each for name, each in value.items() if name != ORIGIN}
            keys.setdefault(kind, []).append(shown)
    return keys


def recall_statements(tenant: str, case_id: str, pieces: Sequence[Recall]) -> list[Statement]:
    statements: list[Statement] = []
    for ordinal, (kind, source, value) in enumerate(pieces):
        data = encode(value)
        check = checksum(tenant, case_id, ordinal, 0, kind.encode(), data)
        statements.append((SQL["add_recall"], (case_id, ordinal, kind, source, data, check)))
    return statements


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
    data, form = codec.encode_snapshot(state), codec.SNAPSHOT_FORMAT
    check = checksum(state.tenant, state.case_id, state.seq, form, b"", data)
    return (
        Stored(state, stored.number, stored.epoch, False, state.seq, len(data)),
        (SQL["add_snapshot"], (state.case_id, state.seq, form, data, check)),
    )


def key_statement(case_id: str, key: str, digest: str) -> Statement:
    return SQL["add_command_key"], (case_id, key, digest)
