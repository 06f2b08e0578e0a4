"""From an address to a database."""

import os

from casehub.addresses import read_address, scheme_of
from casehub.errors import InvalidInput
from casehub.extras import require
from casehub.storage.database import Database
from casehub.storage.sqlite.database import SqliteDatabase


async def open_database(address: str | os.PathLike[str]) -> Database:
    """Open it, and install or upgrade its schema."""
    kind, location, _ = read_address(address, of="hub")
    if kind == "postgres":
        postgres = require("casehub.storage.postgres.database", "postgres")
        database: Database = await postgres.PostgresDatabase.open(location)
        return database
    if kind in ("file", "process"):
        return await SqliteDatabase.open(location)
    # The address may hold a password, so it is not quoted.
    scheme = scheme_of(address) if isinstance(address, str) else None
    given = f"a {scheme}:// URL" if scheme else "this address"
    raise InvalidInput(
        f'A hub cannot be opened at {given}. Give a path, ":memory:" or postgresql://….'
    )
