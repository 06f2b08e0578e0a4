"""From an address to one end of a copy."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from casehub.addresses import holds_data, read_address
from casehub.errors import InvalidInput, NotFound
from casehub.extras import require
from casehub.memory.backends.transfer.sqlite import SqliteMemories
from casehub.storage.transfer.ends import End, Tables
from casehub.storage.transfer.sqlite import SqliteEnd


class Parts(NamedTuple):
    """They share one connection, and so one transaction."""

    hub: End
    memory: Tables


@asynccontextmanager
async def open_end(address: str | os.PathLike[str], *, is_source: bool) -> AsyncIterator[Parts]:
    kind, location, _ = read_address(address, of="hub")
    if kind == "postgres":
        postgres = require("casehub.memory.backends.transfer.postgres", "postgres")
        end = await postgres.PostgresEnd.open(location)
        parts = Parts(end, postgres.PostgresMemories(end))
    elif kind != "file":
        # The address may hold a password, so it is not quoted.
        which = "source" if is_source else "target"
        raise InvalidInput(f"The {which} of a copy is a path or postgresql://….")
    elif is_source and not holds_data(location):
        raise NotFound(f"There is no database at {location}.")
    else:
        end = SqliteEnd(location, is_source=is_source)
        parts = Parts(end, SqliteMemories(end))
    try:
        yield parts
    finally:
        await parts.hub.close()
