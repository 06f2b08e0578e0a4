"""`copy_hub`: a whole hub, with its memory, from one database to another."""

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator, Callable, Sequence

from msgspec import msgpack

from casehub.addresses import read_address
from casehub.errors import Conflict, InvalidInput, NotFound, StorageError
from casehub.memory.backends.transfer.open import Parts, open_end
from casehub.storage.database import Row
from casehub.storage.schema import UNFINISHED, refuse_unfinished
from casehub.storage.transfer.ends import End, Table, Tables

_PASSES = 3
"""Each row is copied, read back from the target, and read again from the source."""
_AGAIN = "Stop every process that uses it, and copy again."


async def copy_hub(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    *,
    progress: Callable[[int, int], object] | None = None,
) -> dict[str, int]:
    """Copy a hub that nobody is working on to an empty database, and check the copy.

    Gives the number of rows by table. `progress` gets how much is done, of all. The source stays
    as it is. No hub opens a target whose copy was cut off, and the copy can be run again.
    """
    if read_address(source, of="hub") == read_address(target, of="hub"):
        raise InvalidInput("The source and the target of a copy are the same.")
    async with open_end(source, is_source=True) as old:
        await old.hub.take_snapshot()
        version = await _version_of_source(old.hub)
        async with open_end(target, is_source=False) as new:
            await new.hub.lock()
            await _require_empty(new, version)
            await new.hub.mark_unfinished()
            # Another copy may have ended between the two transactions.
            await _require_empty(new, version)
            return await _Copy(old, new, progress).run(version)


async def _version_of_source(source: End) -> int:
    refuse_unfinished(source.where, await source.names())
    if not (version := await source.version()):
        raise NotFound(f"There is no hub in {source.where}.")
    await _require_idle(source)
    return version


async def _require_idle(end: End) -> None:
    if await end.is_served():
        raise Conflict(f"A process is working on {end.where}. {_AGAIN}")


async def _require_empty(target: Parts, version: int) -> None:
    """A hub that has only been looked at will do, if it need not be taken back to `version`."""
    hub = target.hub
    if not await hub.names() - {UNFINISHED}:
        return
    held = [
        table.name
        for part in target
        for table in await part.tables()
        if table.name != "epoch" and await part.count(table)
    ]
    if held or not 0 < await hub.version() <= version:
        what = f"rows in {', '.join(held)}" if held else "tables"
        raise Conflict(f"{hub.where} is not empty: it has {what}. Copy to a new database.")
    await _require_idle(hub)


class _Copy:
    def __init__(
        self, source: Parts, target: Parts, progress: Callable[[int, int], object] | None
    ) -> None:
        self._source = source
        self._target = target
        self._progress = progress
        self._done = self._total = 0

    async def run(self, version: int) -> dict[str, int]:
        source, target = self._source, self._target
        counts = {
            table.name: await part.count(table) for part in source for table in await part.tables()
        }
        self._total = _PASSES * sum(counts.values())
        for old, new in zip(source, target, strict=True):
            await new.install(version)
            for table in await old.tables():
                async for rows in self._rows(old, table):
                    await new.add(table, rows)
        copied = await self._digests(target)
        counters = await source.hub.counters()
        for part in target:
            await part.complete()
        # Last and afresh, so that it also shows what anyone has written meanwhile.
        await source.hub.take_snapshot()
        self._compare(await self._digests(source), copied)
        await _require_idle(source.hub)
        await target.hub.commit(counters)
        return counts

    def _compare(self, source: dict[str, int], target: dict[str, int]) -> None:
        names = [name for name in source | target if source.get(name, 0) != target.get(name, 0)]
        if names:
            raise StorageError(
                f"The copy differs from {self._source.hub.where} in {', '.join(names)}, and has "
                f"not been kept. The source has changed meanwhile, or is damaged. {_AGAIN}"
            )

    async def _digests(self, parts: Parts) -> dict[str, int]:
        """By table, a sum of its rows' hashes, which does not depend on their order."""
        digests = {}
        for part in parts:
            for table in await part.tables():
                digests[table.name] = 0
                async for rows in self._rows(part, table):
                    digests[table.name] += sum(map(_hash, rows))
        return digests

    async def _rows(self, part: Tables, table: Table) -> AsyncIterator[Sequence[Row]]:
        async for rows in part.rows(table):
            yield rows
            self._done += len(rows)
            if self._progress:
                self._progress(self._done, max(self._done, self._total))
            await asyncio.sleep(0)  # SQLite is used on the event loop.


def _hash(row: Row) -> int:
    # Adding zero takes the sign off a negative zero, which SQLite does not keep.
    values = [value + 0.0 if type(value) is float else value for value in row]
    return int.from_bytes(hashlib.blake2b(msgpack.encode(values), digest_size=16).digest())
