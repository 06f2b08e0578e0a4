"""Definitions by hash, so that a file can change or go while its cases run."""

from collections.abc import Iterable

from casehub.definition import Definition, stored
from casehub.definition.identity import definition_hash
from casehub.errors import Damaged
from casehub.storage.database import Database, Row
from casehub.storage.statements import named_statements
from casehub.values import digest, storable

SQL = named_statements("casehub.storage", "sql/definitions.sql")


class Definitions:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaded: dict[str, Definition] = {}

    async def pin(self, definitions: Iterable[Definition]) -> None:
        new = {each.hash: each for each in definitions if each.hash not in self._loaded}
        statements = [
            (SQL["add_definition"], _row(each))
            for hash, each in new.items()
            if not await self._database.fetch(SQL["has_definition"], hash)
        ]
        for names in sorted({(each.namespace, each.name) for each in new.values()}):
            if not await self._database.fetch(SQL["has_names"], *names):
                statements.append((SQL["add_names"], names))
        if statements:
            await self._database.write(*statements)
        self._loaded.update(new)

    def known(self, hash: str) -> Definition | None:
        """One that is in memory already."""
        return self._loaded.get(hash)

    async def get(self, hash: str) -> Definition:
        if hash not in self._loaded:
            rows = await self._database.fetch(SQL["definition"], hash)
            if not rows:
                raise Damaged(f"The definition {hash} is missing from the database.")
            self._loaded[hash] = _definition(hash, *rows[0])
        return self._loaded[hash]


def _row(definition: Definition) -> Row:
    file, source = storable(definition.file).encode(), definition.source.encode()
    columns = (definition.hash, file, source, stored.dump(definition))
    return (*columns, digest(columns))


def _definition(
    hash: str, file: bytes, source: bytes, data: bytes | None, checksum: str | None
) -> Definition:
    if data is None:
        if checksum is None and definition_hash(text := _text(source)) == hash:
            return stored.restore_format_1(hash=hash, file=_text(file), source=text)
    elif checksum == digest((hash, file, source, data)):
        return stored.restore(data, hash=hash, file=_text(file), source=_text(source))
    raise Damaged(
        f"The stored definition {hash} is damaged: it does not match its checksum. "
        'Restore its row in the table "definitions" from a backup.'
    )


def _text(column: bytes | str) -> str:
    """In SQLite, a column that was edited by hand may hold text."""
    return column if isinstance(column, str) else column.decode(errors="replace")
