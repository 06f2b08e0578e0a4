"""Keeps the rows that cases are found by in step with their logs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from casehub.case.explain.captions import Caption, caption_of, may_differ, scalars_in
from casehub.case.explain.causes import cause_of
from casehub.case.model import facts
from casehub.case.model.facts import Entry
from casehub.case.model.state import Item, State, Status
from casehub.definition import Definition
from casehub.errors import Damaged, NotFound
from casehub.storage import terms
from casehub.storage.database import Database
from casehub.storage.fragments import filled, listed
from casehub.storage.statements import Statement, named_statements
from casehub.storage.tables.log import Log, Stored
from casehub.values import encode, identical, storable

SQL = named_statements("casehub.storage", "sql/search_index.sql")

_LONGEST_FAULT = 20_000
_AT_A_TIME = 200


def caption_statements(definition: Definition, before: State, after: State) -> list[Statement]:
    case_id, statements = after.case_id, list[Statement]()
    was = None
    if before.definition == after.definition:
        if not may_differ(definition, before.panels, after.panels):
            return []
        was = caption_of(definition, before.panels)
    elif before.definition:
        statements += [(SQL["drop_caption"], (case_id,)), (SQL["drop_all_terms"], (case_id,))]
    if not (definition.label or definition.fields):
        return statements
    now = caption_of(definition, after.panels)
    if was and identical(was, now):
        return []
    old = _terms_by_name(was) if was else {}
    changed = {name: new for name, new in _terms_by_name(now).items() if new != old.get(name)}
    return [
        *statements,
        (SQL["set_caption"], (case_id, now.label and now.label.encode(), encode(now.fields))),
        *((SQL["drop_terms"], (case_id, name)) for name in changed if name in old),
        *((SQL["add_term"], (case_id, name, term)) for name in changed for term in changed[name]),
    ]


def fault_statement(state: State) -> Statement:
    return _fault_statement(state.case_id, state.seq, state.faults)


def child_statements(
    state: State, entries: Iterable[Entry], earlier: Mapping[int, Item]
) -> Iterator[Statement]:
    """`earlier` are the items that were open before these events."""
    keys: dict[int, str] = {}
    for entry in entries:
        if isinstance(fact := entry.fact, facts.PlanItemOpened):
            keys[entry.seq] = fact.key
        elif isinstance(fact, facts.ChildStarted):
            key = keys[fact.item] if fact.item in keys else earlier[fact.item].key
            child = fact.child, entry.binding, storable(key).encode()
            yield SQL["add_child"], (state.case_id, state.seq, *child)


def _terms_by_name(caption: Caption) -> dict[str, set[bytes]]:
    return {
        terms.WORDS: terms.word_terms(caption),
        **{
            name: set(map(terms.value_term, scalars_in(value))) or {terms.NO_VALUE}
            for name, value in caption.fields.items()
        },
    }


def _fault_statement(case_id: str, seq: int, faults: Sequence[str]) -> Statement:
    if not faults:
        return SQL["drop_fault"], (case_id, seq)
    text = storable("\n".join(dict.fromkeys(faults))[:_LONGEST_FAULT])
    cause = cause_of(storable(faults[0]))
    return SQL["set_fault"], (case_id, seq, text.encode(), terms.folded(text), cause)


class _Unindexed(NamedTuple):
    id: str
    seq: int
    status: str


class LateIndexer:
    """Indexes the cases that an earlier release stored, each when a list first needs it."""

    def __init__(self, database: Database, log: Log) -> None:
        self._database = database
        self._log = log
        self._faults_done: set[str] = set()

    async def index_faults(self, tenant: str) -> None:
        while tenant not in self._faults_done:
            if not await self._index(tenant, (SQL["unindexed_faults"], (tenant, _AT_A_TIME))):
                self._faults_done.add(tenant)

    async def index_cases(self, tenant: str, case_ids: Sequence[str]) -> None:
        while await self._index(tenant, filled(SQL["unindexed_among"], ids=listed(case_ids))):
            pass

    async def _index(self, tenant: str, query: Statement) -> bool:
        """Whether there were any. One that has changed meanwhile stays unindexed."""
        cases = [_Unindexed(*row) for row in await self._database.fetch(query[0], *query[1])]
        statements: list[Statement] = [(SQL["lock_case"], (case.id,)) for case in cases]
        for case in cases:
            statements += await self._statements(tenant, case)
        if statements:
            await self._database.write(*statements)
        return bool(cases)

    async def _statements(self, tenant: str, case: _Unindexed) -> list[Statement]:
        try:
            stored = await self._log.load(tenant, case.id)
            state = stored.state
            rows = [fault_statement(state), *child_statements(state, await self._past(stored), {})]
        except Damaged as damage:
            faults = [str(damage)] if case.status == Status.FAULTED else []
            rows = [_fault_statement(case.id, case.seq, faults)]
        except NotFound:
            rows = []
        return [*rows, (SQL["mark_indexed"], (case.id, case.seq))]

    async def _past(self, stored: Stored) -> list[Entry]:
        entries: list[Entry] = []
        while stored.state.tallies and len(entries) < stored.state.seq:
            for commit in await self._log.commits(stored, len(entries), stored.state.seq):
                entries += commit.entries
        return entries
