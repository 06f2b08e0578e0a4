"""`open_hub`."""

import logging
import os
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from casehub.addresses import read_address
from casehub.commit.memory import HubMemory, MemoryChoice
from casehub.definition import Definition
from casehub.errors import InvalidInput
from casehub.hub.catalog import Catalog, DefinitionSource, loaded
from casehub.hub.clock import Clock, check_clock, reading_of
from casehub.hub.engine import Engine
from casehub.hub.hub import Hub
from casehub.hub.staff import Staff
from casehub.jobs.observer import Observer
from casehub.jobs.options import Seconds, seconds
from casehub.jobs.worker import Worker
from casehub.limits import DEFAULT_LIMITS, Limits
from casehub.storage.storage import open_storage

logger = logging.getLogger("casehub")

T = TypeVar("T")


@asynccontextmanager
async def open_hub(
    db: str | os.PathLike[str],
    *,
    definitions: Iterable[DefinitionSource] = (),
    workers: Iterable[Worker[..., Any]] = (),
    observers: Iterable[Observer[..., Any]] = (),
    memory: MemoryChoice = None,
    clock: Clock | None = None,
    limits: Limits | None = None,
    drain: Seconds = 5,
    id_prefixes: bool = True,
) -> AsyncIterator[Hub]:
    """Open a hub on a path, ":memory:" or a PostgreSQL URL, and resume its unfinished work.

    `memory` is a URL or an open store; by default it lives in `db`. Closing gives running work
    `drain` seconds to finish. What is left resumes at the next opening. Without `id_prefixes`,
    only a whole id names a case or a task. The definitions' warnings are logged.
    """
    limits, patience = DEFAULT_LIMITS if limits is None else limits, seconds(drain, "drain")
    if not isinstance(limits, Limits):
        raise InvalidInput(f"limits= takes a Limits, not {limits!r:.80}.")
    check_clock(clock)
    catalog = Catalog([loaded(each, limits) for each in _listed(definitions, "definitions")])
    staff = Staff(_listed(workers, "workers"), _listed(observers, "observers"))
    if type(id_prefixes) is not bool:
        raise InvalidInput(f"id_prefixes= takes True or False, not {id_prefixes!r:.80}.")
    for warning in catalog.warnings():
        logger.warning("%s", warning)
    async with _engine(db, catalog, staff, memory, clock, limits, id_prefixes) as engine:
        await engine.serve(patience)
        yield engine.hub


@asynccontextmanager
async def look_at_hub(
    db: str | os.PathLike[str],
    *,
    definitions: Iterable[Definition] = (),
    memory: MemoryChoice = None,
) -> AsyncIterator[Hub]:
    """A hub that runs no jobs, joins no roster and pins nothing, for a caller that only looks."""
    catalog, staff = Catalog(definitions), Staff([], [])
    async with _engine(db, catalog, staff, memory, None, DEFAULT_LIMITS) as engine:
        yield engine.hub


@asynccontextmanager
async def _engine(
    db: str | os.PathLike[str],
    catalog: Catalog,
    staff: Staff,
    memory: MemoryChoice,
    clock: Clock | None,
    limits: Limits,
    id_prefixes: bool = True,
) -> AsyncIterator[Engine]:
    storage = await open_storage(db, reading_of(clock))
    try:
        hub_memory = HubMemory(memory, storage.address, read_address(db, of="hub").twin, limits)
        engine = Engine(storage, catalog, staff, hub_memory, clock, limits, id_prefixes=id_prefixes)
    except BaseException:
        await storage.close()
        raise
    try:
        yield engine
    finally:
        await engine.close()


def _listed(values: Iterable[T], what: str) -> list[T]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InvalidInput(f"{what}= takes a list, as in {what}=[{values!r:.60}].")
    return list(values)
