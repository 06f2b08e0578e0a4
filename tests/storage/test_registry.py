"""The registry knows every table."""

from casehub.storage.tables import registry
from tests.storage.commits import rows

SQLITE = """
SELECT tables.name, columns.name
FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
WHERE tables.type = 'table' AND tables.name NOT LIKE 'sqlite_%'
"""
POSTGRES = """
SELECT tablename::text, attname::text FROM pg_tables, pg_attribute
WHERE schemaname = 'casehub' AND attrelid = (schemaname || '.' || tablename)::regclass
"""


async def test_every_table_is_known_and_none_names_a_case_unnoticed(db, database):
    postgres = str(db).startswith("postgres")
    columns = await rows(database, POSTGRES if postgres else SQLITE)
    of_cases = [table.name for table in registry.CASE_TABLES]
    others = [*registry.HUB_TABLES, *(registry.POSTGRES_TABLES if postgres else ())]

    assert sorted({table for table, _ in columns}) == sorted([*of_cases, *others])
    naming = {table for table, column in columns if column in ("case_number", "case_id")}
    assert naming <= set(of_cases)
