"""Lists of cases, made of rows. No case is folded for them."""

import re
from collections.abc import AsyncGenerator, Collection, Sequence
from contextlib import aclosing

from casehub.case.model.ids import ID_LENGTH
from casehub.case.model.instants import instant, moment
from casehub.case.model.state import Status
from casehub.definition.report import listing
from casehub.errors import InvalidInput
from casehub.queries.cases import CaseQueries
from casehub.queries.filters import CaseFilter
from casehub.queries.prefixes import check_id
from casehub.queries.views import CaseSummary, FaultGroup
from casehub.queries.where import comparisons_in
from casehub.storage.search.criteria import Criteria, Search
from casehub.storage.search.finder import Finder, SummaryRow, fields_in
from casehub.storage.search.selection import Found, Selection
from casehub.storage.tables.directory import Directory
from casehub.storage.tables.inbox import CaseScope

_SHORTEST_ID = 8
"""A shorter search would too often begin some id by chance."""


class CaseLists:
    def __init__(
        self,
        finder: Finder,
        directory: Directory,
        cases: CaseQueries,
        declared_fields: Collection[str],
        *,
        id_prefixes: bool,
    ) -> None:
        self._finder = finder
        self._directory = directory
        self._cases = cases
        self._declared_fields = declared_fields
        shortest = _SHORTEST_ID if id_prefixes else ID_LENGTH
        self._id = re.compile(f"[0-9a-f]{{{shortest},{ID_LENGTH}}}")

    async def select(self, tenant: str, wanted: CaseFilter) -> Selection:
        return await self._finder.select(tenant, await self._criteria(tenant, wanted))

    async def page(
        self, tenant: str, wanted: CaseFilter, limit: int, after: str | None
    ) -> list[Found]:
        selection = await self.select(tenant, wanted)
        if after is None:
            return await selection.newest(limit)
        before = await self._directory.number(tenant, check_id(after, "case"))
        return await selection.newest(limit, before=before)

    async def scope_of_tasks(self, tenant: str, search: str) -> CaseScope:
        """As a search for cases, but each word may also be in the task's title."""
        criteria = Criteria(search=self._search(search)._replace(in_titles=True))
        return (await self._finder.select(tenant, criteria)).scope

    async def ids(self, tenant: str, wanted: CaseFilter) -> AsyncGenerator[list[str], None]:
        async with aclosing((await self.select(tenant, wanted)).batches()) as batches:
            async for batch in batches:
                yield [case.id for case in batch]

    async def summaries(self, tenant: str, cases: Sequence[Found]) -> list[CaseSummary]:
        rows = await self._finder.summaries(tenant, [case.number for case in cases])
        return list(map(_summary, rows))

    async def fault_groups(self, tenant: str, wanted: CaseFilter) -> list[FaultGroup]:
        criteria = (await self._criteria(tenant, wanted))._replace(fault=wanted.fault or "")
        counts = await (await self._finder.select(tenant, criteria)).causes()
        groups = [FaultGroup(cause=cause, count=count) for cause, count in counts.items()]
        return sorted(groups, key=lambda group: (-group.count, group.cause))

    async def field_names(self, tenant: str) -> list[str]:
        return sorted({*self._declared_fields, *await self._finder.field_names(tenant)})

    async def _criteria(self, tenant: str, wanted: CaseFilter) -> Criteria:
        for field in wanted.where or ():
            await self._require_field(tenant, field)
        namespace, _, name = (wanted.definition or "").rpartition("/")
        return Criteria(
            status=None if wanted.status is None else str(wanted.status),
            stalled=wanted.stalled,
            namespace=namespace or None,
            name=name if wanted.definition else None,
            since=instant(wanted.since) if wanted.since else None,
            until=instant(wanted.until) if wanted.until else None,
            subject=wanted.subject,
            parent=wanted.parent and await self._cases.whole_id(tenant, wanted.parent),
            comparisons=list(comparisons_in(wanted.where or {})),
            search=self._search(wanted.search) if wanted.search else None,
            fault=wanted.fault,
            cause=wanted.cause,
            attention=wanted.attention,
        )

    def _search(self, text: str) -> Search:
        return Search(text, text.lower() if self._id.fullmatch(text.lower()) else None)

    async def _require_field(self, tenant: str, name: str) -> None:
        if name in self._declared_fields or await self._finder.has_field(tenant, name):
            return
        known = await self.field_names(tenant)
        allowed = f"The fields are {listing(known, 'and')}." if known else "No case has any."
        raise InvalidInput(f"There is no field {name!r:.80}. {allowed}")


def _summary(row: SummaryRow) -> CaseSummary:
    reasons = {
        "faulted": row.status == Status.FAULTED,
        "stalled": row.stalled,
        "no worker": row.lacks_worker,
        "parked job": row.has_parked_job,
        "sub-case": row.has_troubled_descendant,
    }
    return CaseSummary(
        id=row.id,
        definition=row.name,
        namespace=row.namespace,
        status=Status(row.status),
        stalled=bool(row.stalled),
        label=_text(row.label),
        fields=fields_in(row.fields),
        fault=_text(row.fault),
        attention=[reason for reason, holds in reasons.items() if holds and not row.erased],
        parent_id=row.parent_id,
        parent_binding=row.binding,
        parent_key=_text(row.key),
        seq=row.seq,
        created_at=moment(row.created_at),
        updated_at=moment(row.updated_at),
        held=bool(row.held),
        erased=bool(row.erased),
    )


def _text(column: bytes | None) -> str | None:
    return column.decode(errors="replace") if column else None
