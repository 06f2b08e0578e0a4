"""From an address to a database."""

import os

from casehub.errors import InvalidInput
from casehub.extras import require
from casehub.storage.addresses import scheme_of
from casehub.storage.port import Database
from casehub.storage.sqlite.database import SqliteDatabase


async def open_database(address: str | os.PathLike[str]) -> Database:
    """Open it, and install or upgrade its schema."""
    text = os.fspath(address) if isinstance(address, str | os.PathLike) else ""
    scheme = scheme_of(text)
    if scheme in ("postgresql", "postgres"):
        postgres = require("casehub.storage.postgres.database", "postgres")
        database: Database = await postgres.PostgresDatabase.open(text)
        return database
    if scheme == "sqlite" and text.partition("://")[2].startswith("/"):
        text, scheme = text.partition(":///")[2], None
    if scheme or not text or "\0" in text:
        # The address may hold a password, so it is not quoted.
        given = f"a {scheme}:// URL" if scheme else "this address"
        raise InvalidInput(
            f'A hub cannot be opened at {given}. Give a path, ":memory:" or postgresql://….'
        )
    return await SqliteDatabase.open(text)
