"""Definitions by content hash, so that a file can change or go while its cases run."""

import sys
from collections.abc import Iterable

from casehub.definition import Definition, parse_definition
from casehub.errors import StorageError
from casehub.limits import Limits
from casehub.storage.port import Database
from casehub.storage.tables.log import SQL
from casehub.values import storable

# A stored definition has passed the limits of the process that stored it.
_ADMITTED = Limits(definition_bytes=sys.maxsize, nesting=1000)


class Definitions:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._parsed: dict[str, Definition] = {}

    async def pin(self, definitions: Iterable[Definition]) -> None:
        new = {each.hash: each for each in definitions if each.hash not in self._parsed}
        statements = [
            (SQL["add_definition"], (hash, storable(each.file).encode(), each.source.encode()))
            for hash, each in new.items()
            if not await self._database.fetch(SQL["definition"], hash)
        ]
        if statements:
            await self._database.write(*statements)
        self._parsed.update(new)

    def known(self, hash: str) -> Definition | None:
        """One that is in memory already."""
        return self._parsed.get(hash)

    async def get(self, hash: str) -> Definition:
        if hash not in self._parsed:
            rows = await self._database.fetch(SQL["definition"], hash)
            if not rows:
                raise StorageError(f"The definition {hash} is missing from the database.")
            file, source = (column.decode() for column in rows[0])
            self._parsed[hash] = parse_definition(source, file=file, limits=_ADMITTED, lint=False)
        return self._parsed[hash]
