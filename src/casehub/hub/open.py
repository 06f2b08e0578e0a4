"""`open_hub` and `open_hub_blocking`."""

import functools
import inspect
import logging
import os
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, ParamSpec

from casehub.commit.memory import MemoryChoice
from casehub.definition import Definition
from casehub.errors import InvalidInput
from casehub.hub.arguments import listed
from casehub.hub.catalog import Catalog, DefinitionSource, with_workers
from casehub.hub.clock import Clock, check_clock
from casehub.hub.hub import BlockingHub, Hub
from casehub.hub.setup import Setup
from casehub.hub.staff import Staff
from casehub.jobs.observer import Observer
from casehub.jobs.options import Seconds, seconds
from casehub.jobs.worker import Worker
from casehub.limits import DEFAULT_LIMITS, Limits

logger = logging.getLogger("casehub")

P = ParamSpec("P")


def _entered(set_up: Callable[P, Setup]) -> Callable[P, AbstractAsyncContextManager[Hub]]:
    @asynccontextmanager
    @functools.wraps(set_up)
    async def open(*args: P.args, **kwargs: P.kwargs) -> AsyncIterator[Hub]:
        async with set_up(*args, **kwargs).serving() as hub:
            yield hub

    return open


@_entered
def open_hub(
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
) -> Setup:
    """Open a hub on a path, ":memory:" or a PostgreSQL URL, and resume its unfinished work.

    `memory` is a URL or an open store; by default it lives in `db`. Closing gives running work
    `drain` seconds to finish. What is left resumes at the next opening. Without `id_prefixes`,
    only a whole id names a case or a task. The definitions' warnings are logged, and a
    `CasePlan` among them brings its workers.
    """
    limits, patience = DEFAULT_LIMITS if limits is None else limits, seconds(drain, "drain")
    if not isinstance(limits, Limits):
        raise InvalidInput(f"limits= takes a Limits, not {limits!r:.80}.")
    check_clock(clock)
    catalog, brought = with_workers(listed(definitions, "definitions"), limits)
    staff = Staff([*listed(workers, "workers"), *brought], listed(observers, "observers"))
    if type(id_prefixes) is not bool:
        raise InvalidInput(f"id_prefixes= takes True or False, not {id_prefixes!r:.80}.")
    for warning in catalog.warnings():
        logger.warning("%s", warning)
    return Setup(db, catalog, staff, memory, clock, limits, patience, id_prefixes)


def _on_own_loop(open: Callable[P, AbstractAsyncContextManager[Hub]]) -> Callable[P, BlockingHub]:
    set_up: Callable[P, Setup] = inspect.unwrap(open)

    @functools.wraps(set_up, assigned=())
    def open_hub_blocking(*args: P.args, **kwargs: P.kwargs) -> BlockingHub:
        """`open_hub` for code with no event loop. Use it in `with`, or keep it and `close` it.

        The arguments and the database are checked at once. Each process begins to run jobs at its
        first call or `with`, so one that only imports the hub, or forks others, runs none.
        """
        return set_up(*args, **kwargs).blocking()

    return open_hub_blocking


open_hub_blocking = _on_own_loop(open_hub)


def look_at_hub(
    db: str | os.PathLike[str],
    *,
    definitions: Iterable[Definition] = (),
    memory: MemoryChoice = None,
) -> AbstractAsyncContextManager[Hub]:
    """A hub that runs no jobs, joins no roster and pins nothing, for a caller that only looks."""
    return Setup(db, Catalog(definitions), Staff([], []), memory).looking()
