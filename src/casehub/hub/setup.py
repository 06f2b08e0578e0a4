"""What a hub is opened with, once it is checked, and the ways to open one with it."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, replace
from pathlib import Path

from casehub.addresses import read_address
from casehub.commit.memory import HubMemory, MemoryChoice
from casehub.errors import StorageError
from casehub.hub.catalog import Catalog
from casehub.hub.clock import Clock, reading_of
from casehub.hub.engine import Engine
from casehub.hub.hub import BlockingHub, Hub
from casehub.hub.services import Services
from casehub.hub.staff import Staff
from casehub.limits import DEFAULT_LIMITS, Limits
from casehub.own_loop import AtFork, OwnLoop
from casehub.storage.storage import open_storage


@dataclass(frozen=True, slots=True)
class Setup:
    db: str | os.PathLike[str]
    catalog: Catalog
    staff: Staff
    memory: MemoryChoice
    clock: Clock | None = None
    limits: Limits = DEFAULT_LIMITS
    drain: float = 0
    id_prefixes: bool = True

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[Hub]:
        async with self._engine() as engine:
            await engine.serve(self.drain)
            yield engine.hub

    @asynccontextmanager
    async def looking(self) -> AsyncIterator[Hub]:
        """A hub that runs no jobs."""
        async with self._engine() as engine:
            yield engine.hub

    def blocking(self) -> BlockingHub:
        """A hub that each process opens at its first use, on an event loop of its own."""
        own = OwnLoop(self._anchored().serving, name="hub", at_fork=self._at_fork())

        def services() -> Services:
            return _hub_of(own)._services

        # Closing the trial would close a backend that was given as an object.
        trial = replace(self, memory=None) if self._memory_is_object else self
        with closing(OwnLoop(trial.looking, name="hub")) as looking:
            return BlockingHub(_hub_of(looking), services, own.close)

    @property
    def _memory_is_object(self) -> bool:
        return not isinstance(self.memory, str | os.PathLike | None)

    def _anchored(self) -> "Setup":
        """The working directory may change before a process first uses the hub."""
        address = read_address(self.db, of="hub")
        is_one_file = address.kind == "file" and address.twin is None
        return replace(self, db=Path(address.location).absolute()) if is_one_file else self

    def _at_fork(self) -> AtFork:
        """A child inherits SQLite's record of the locks that it holds, but not the locks. If the
        file was open at the fork, even a new connection of the child's can lose writes."""
        kind = read_address(self.db, of="hub").kind
        if kind == "postgres":
            return AtFork.LEAVE
        kinds = kind, read_address(self.memory, of="memory").kind
        closing_loses_data = "process" in kinds or self._memory_is_object
        return AtFork.REFUSE if closing_loses_data else AtFork.REOPEN

    @asynccontextmanager
    async def _engine(self) -> AsyncIterator[Engine]:
        storage = await open_storage(self.db, reading_of(self.clock))
        try:
            twin = read_address(self.db, of="hub").twin
            memory = HubMemory(self.memory, storage.address, twin, self.limits)
            engine = Engine(
                storage,
                self.catalog,
                self.staff,
                memory,
                self.clock,
                self.limits,
                id_prefixes=self.id_prefixes,
            )
        except BaseException:
            await storage.close()
            raise
        try:
            yield engine
        finally:
            await engine.close()


def _hub_of(own: OwnLoop[Hub]) -> Hub:
    if opened := own.locate():
        return opened[0]
    raise StorageError("The hub is closed.")
