"""An index of tasks by their audience and their title's words. What a task says is in its case."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Self, TypeAlias

from casehub.case.model import facts
from casehub.case.model.facts import Entry
from casehub.case.model.ids import task_id
from casehub.case.model.people.candidates import audiences_of_item
from casehub.case.model.state import Item, State
from casehub.storage import terms
from casehub.storage.database import Database
from casehub.storage.fragments import all_of, filled
from casehub.storage.statements import Sql, Statement, named_statements
from casehub.storage.tables.directory import past_prefix

SQL = named_statements("casehub.storage", "sql/inbox.sql")

Order: TypeAlias = Literal["oldest", "urgency"]

_ORDERS = {
    "oldest": (SQL["by_age"], SQL["younger"]),
    "urgency": (SQL["by_urgency"], SQL["less_urgent"]),
}
_NEVER = 2**63 - 1
_ENDED = "its case has ended"
_WITHDRAWN = "it was withdrawn"

_Closed: TypeAlias = int | str | tuple[str | None, str | int] | None
"""What an event names: an item's id, its binding and key, the item that asks it, or "all"."""
_Closings: TypeAlias = dict[_Closed, tuple[int, str]]
"""The `seq` of the first event of a commit that closes each, and how, as a phrase."""


class Urgency(NamedTuple):
    """The most urgent is the lowest."""

    on_time: int = 1
    rank: float = 0.0
    due: int = _NEVER

    @classmethod
    def of(cls, task: Item) -> Self:
        assert task.offer
        due = _NEVER if task.offer.due is None else task.offer.due
        return cls(int(not task.overdue), 0.0 - task.offer.priority, due)

    def place(self, order: Order, number: int) -> tuple[float, ...]:
        """In a list of that order. An older task has a lower `number`."""
        return (*self, number) if order == "urgency" else (number,)


class TaskRow(NamedTuple):
    number: int
    id: str
    case_id: str
    item: int
    closed: bytes | None
    """How it was closed, as a phrase."""
    urgency: Urgency

    @property
    def was_withdrawn(self) -> bool:
        return self.closed is not None and self.closed.startswith(_WITHDRAWN.encode())

    def place(self, order: Order) -> tuple[float, ...]:
        return self.urgency.place(order, self.number)


class CaseScope(NamedTuple):
    """What a search has found."""

    condition: Statement
    """Is true of a task's case."""
    few: Statement | None
    """Selects at least those cases' numbers, if they are few enough to begin from."""

    def within(self, case_id: str) -> Self:
        return self._replace(few=(SQL["one_case"], [case_id]))


class Inbox:
    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch
        self._write = database.write

    async def with_prefix(self, tenant: str, prefix: str) -> list[TaskRow]:
        return await self._rows(SQL["by_prefix"], prefix, past_prefix(prefix), tenant)

    async def offered(
        self,
        tenant: str,
        audiences: Iterable[str],
        order: Order,
        after: TaskRow | None,
        limit: int,
        scope: CaseScope | None = None,
    ) -> list[TaskRow]:
        """Open tasks for any of the audiences."""
        ordering, is_later = _ORDERS[order]
        query, parts = SQL["offered"], dict[str, Statement](order=(ordering, ()))
        conditions: list[Statement] = [(is_later, after.place(order))] if after else []
        if scope:
            conditions.append(filled(SQL["in_scope"], condition=scope.condition))
        if scope and scope.few:
            query, parts = SQL["offered_in_cases"], {**parts, "cases": scope.few}
        found: dict[int, TaskRow] = {}
        for audience in audiences:
            wanted = all_of([(SQL["to_audience"], [audience]), *conditions])
            sql, values = filled(query, limit, tenant, conditions=wanted, **parts)
            found |= {row.number: row for row in await self._rows(sql, *values)}
        return sorted(found.values(), key=lambda row: row.place(order))[:limit]

    async def unranked(self, tenant: str, limit: int) -> list[TaskRow]:
        """Open tasks that an earlier release stored, without urgency or title terms."""
        sql = SQL["offered"].format(conditions=SQL["unranked"], order=SQL["by_age"])
        return list(dict.fromkeys(await self._rows(sql, limit, tenant)))

    async def catch_up(self, tenant: str, tasks: Mapping[TaskRow, Item | None]) -> None:
        """Store what `unranked` rows lack. None is for a task that cannot be read."""
        statements: list[Statement] = []
        for row, task in tasks.items():
            values = row.number, *(Urgency.of(task) if task else Urgency())
            statements += (SQL["rank_task"], values), (SQL["rank_offers"], values)
            statements += _title_statements(tenant, row.id, task) if task else ()
        await self._write(*statements)

    async def _rows(self, sql: Sql, *values: object) -> list[TaskRow]:
        return [
            TaskRow(number, id, case_id, item, closed, Urgency(*urgency))
            for number, id, case_id, item, closed, *urgency in await self._fetch(sql, *values)
        ]


def assignee_label(person: str | None) -> str:
    """The audience of the tasks that one person has, or with None that anyone has."""
    return "assigned" if person is None else f"assignee {person}"


def task_statements(before: State, after: State, entries: Sequence[Entry]) -> Iterator[Statement]:
    """Keep the index in step with one commit."""
    closings: _Closings | None = None
    for item_id in sorted(after.touched):
        was, now = before.asking.get(item_id), after.asking.get(item_id)
        if was is now and (now is None or before.assignees is after.assignees):
            continue
        task = task_id(after.case_id, item_id)
        if now is None:
            assert was
            closings = _closings(entries) if closings is None else closings
            yield SQL["close_task"], (task, _how_closed(was, closings).encode())
            yield SQL["unoffer"], (task,)
            yield SQL["drop_title_terms"], (task,)
            continue
        urgency = Urgency.of(now)
        if was is None:
            yield SQL["add_task"], (task, after.case_id, item_id, *urgency)
        else:
            yield SQL["set_urgency"], (task, *urgency)
            yield SQL["unoffer"], (task,)
        for audience in _listed_for(after, now):
            yield SQL["offer"], (task, after.tenant, audience, *urgency)
        # At a change too, since that takes an earlier release's task from among the unranked.
        yield from _title_statements(after.tenant, task, now)


def _title_statements(tenant: str, id: str, task: Item) -> list[Statement]:
    assert task.offer
    words = terms.title_terms(task.offer.title)
    return [(SQL["add_title_term"], (id, tenant, word)) for word in words]


def _listed_for(state: State, task: Item) -> list[str]:
    """A task that someone has leaves its candidates' lists, which so never have to step over it."""
    if assignee := state.assignee_of(task.id):
        return [assignee_label(assignee), assignee_label(None)]
    return audiences_of_item(task)


def _closings(entries: Sequence[Entry]) -> _Closings:
    closings: _Closings = {}
    for entry in reversed(entries):
        closed: Iterable[_Closed]
        match fact := entry.fact:
            case facts.PlanItemCompleted() | facts.GateAnswered() | facts.ResultKept():
                closed, how = [fact.item], f'"{fact.actor}" has completed it'
            case facts.WaitEnded():
                closed, how = [fact.wait], f'"{fact.actor}" has completed it'
            case facts.PlanItemWithdrawn():
                closed = [fact.item, ("asked by", fact.item)]
                how = f"{_WITHDRAWN}, since {fact.reason}"
            case facts.BindingRetracted():
                closed = [(entry.binding, key) for key in fact.keys]
                how = f"{_WITHDRAWN}, since {fact.reason}"
            case facts.CaseEnded():
                closed, how = ["all"], _ENDED
            case _:
                continue
        closings.update(dict.fromkeys(closed, (entry.seq, how)))
    return closings


def _how_closed(item: Item, closings: _Closings) -> str:
    asker = item.offer.asker if item.offer else 0
    names: list[_Closed] = [item.id, ("asked by", asker), (item.binding, item.key), "all"]
    if found := [closings[name] for name in names if name in closings]:
        return min(found)[1]
    return "its worker no longer asks" if asker else _ENDED
