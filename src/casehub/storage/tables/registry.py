"""Which tables hold a case's data, and what becomes of it at an erasure and at pruning.

Every table is named here, and a test fails for one that is not. A copy goes by these lists too.
"""

from enum import Enum
from typing import NamedTuple

from casehub.storage.statements import Sql, named_statements

SQL = named_statements("casehub.storage", "sql/registry.sql")


class Untouched(Enum):
    ERASED_LATER = "A later stage of the erasure needs the rows, and then removes them."
    OUTLIVES_CASE = "The rows stay, and can still be erased."


class CaseTable(NamedTuple):
    name: str
    rows: Sql = SQL["by_case_number"]
    """A condition that is true of the rows of some cases."""
    at_erasure: Sql | Untouched = SQL["delete"]
    at_pruning: Sql | Untouched = SQL["delete"]


CASE_TABLES = (
    CaseTable("inbox", SQL["by_task"]),
    CaseTable("title_terms", SQL["by_task"]),
    CaseTable("tasks"),
    CaseTable("snapshots"),
    CaseTable("recalls"),
    CaseTable("command_keys"),
    CaseTable("receivers"),
    CaseTable("captions"),
    CaseTable("terms"),
    CaseTable("faults"),
    CaseTable("children"),
    CaseTable("unindexed"),
    CaseTable("commits", at_erasure=SQL["keep_outlines"]),
    CaseTable("jobs", at_erasure=SQL["keep_memory_jobs"]),
    CaseTable("subjects", at_erasure=Untouched.ERASED_LATER, at_pruning=SQL["keep_for_precedents"]),
    CaseTable("precedents", at_erasure=Untouched.ERASED_LATER, at_pruning=Untouched.OUTLIVES_CASE),
    CaseTable("cases", SQL["by_number"], at_erasure=SQL["keep_tombstone"]),
)
"""Each comes before the tables through which its rows are found."""

HUB_TABLES = (
    "definition_names",
    "definitions",
    "epoch",
    "erasures",
    "messages",
    "roster",
    "shelves",
    "tokens",
    "trust",
    "turns",
)
"""Their rows belong to no case."""

POSTGRES_TABLES = (
    "feed",
    "pgqueuer",
    "pgqueuer_log",
    "pgqueuer_schedules",
    "pgqueuer_statistics",
    "receipts",
    "schema_version",
)
"""That driver's own, which hold ids and no data."""

SHARED_TABLES = (*HUB_TABLES, *(table.name for table in reversed(CASE_TABLES)))
"""Those that both databases have, and that a copy takes."""

DRIVER_COLUMNS = {"commits": ("batch",), "jobs": ("tenant", "ticket")}
"""Those that only one database has, and that its end of a copy fills."""


def erasure_of(cases: Sql) -> list[Sql]:
    """What leaves tombstones of the cases whose numbers `cases` selects."""
    return [
        _applied(table.at_erasure, table, cases)
        for table in CASE_TABLES
        if isinstance(table.at_erasure, Sql)
    ]


def pruning_of(cases: Sql) -> list[Sql]:
    """What deletes the cases whose numbers `cases` selects."""
    return [
        _applied(table.at_pruning, table, cases)
        for table in CASE_TABLES
        if isinstance(table.at_pruning, Sql)
    ]


def _applied(action: Sql, table: CaseTable, cases: Sql) -> Sql:
    return action.format(table=Sql(table.name, table.name), rows=table.rows.format(cases=cases))
