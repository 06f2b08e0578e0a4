"""Reading many cases from their first event to their last, a few to a statement."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from casehub.case.model.facts import Entry
from casehub.case.model.state import State
from casehub.errors import CasehubError
from casehub.storage.database import Database, MalformedRow, Row
from casehub.storage.fragments import filled, listed
from casehub.storage.tables.log import SQL, damaged, recalled
from casehub.storage.tables.log_rows import BadRow, commits_in, recalls_in, require_end

AT_ONCE = 16
"""How many logs one statement reads."""

_ID = itemgetter(0)
_HEAD = 6


class WholeLog(NamedTuple):
    blank: State
    """Before its first event, with what it recalled."""
    commits: list[list[Entry]]
    erased: bool = False
    recalls_erased: bool = False
    """An erasure has taken some of what it recalled, so `blank` has less than the case saw."""


class WholeLogs:
    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch

    async def read(self, tenant: str, ids: Sequence[str]) -> dict[str, WholeLog | CasehubError]:
        """In the order given. A damaged case has its error, and one that is not there nothing."""
        found: dict[str, WholeLog | CasehubError] = {}
        for first in range(0, len(ids), AT_ONCE):
            found |= await self._few(tenant, ids[first : first + AT_ONCE])
        return {id: found[id] for id in ids if id in found}

    async def _few(self, tenant: str, ids: Sequence[str]) -> dict[str, WholeLog | CasehubError]:
        found: dict[str, WholeLog | CasehubError] = {}
        sql, values = filled(SQL["whole_logs"], tenant, ids=listed(ids))
        try:
            rows = await self._fetch(sql, *values)
        except MalformedRow as problem:
            if len(ids) == 1:
                return {ids[0]: damaged(ids[0], problem)}
            for case_id in ids:
                found |= await self._few(tenant, [case_id])
            return found
        for case_id, own in groupby(rows, _ID):
            try:
                found[case_id] = await self._log(tenant, case_id, list(own))
            except (BadRow, MalformedRow) as problem:
                found[case_id] = damaged(case_id, problem)
        return found

    async def _log(self, tenant: str, case_id: str, rows: list[Row]) -> WholeLog:
        _, number, seq, erased, has_recalls, recalls_erased = rows[0][:_HEAD]
        blank = State(case_id, tenant)
        if erased:
            return WholeLog(blank, [], erased=True)
        if has_recalls:
            pieces = recalls_in(tenant, case_id, await self._fetch(SQL["recalls"], number))
            blank.recalled = recalled(pieces)
        commits = [each.entries for each in commits_in(blank, [row[_HEAD:] for row in rows], 0)]
        require_end(commits[-1][-1].seq, seq)
        return WholeLog(blank, commits, recalls_erased=bool(recalls_erased))
