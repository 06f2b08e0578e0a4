"""From the shared options to an open hub, or an open memory."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
)
from typing import Any, TypeVar

from casehub import (
    LOCAL,
    Definition,
    Hub,
    InvalidInput,
    NotFound,
    Observer,
    Principal,
    StorageError,
    Worker,
    open_hub,
)
from casehub.addresses import holds_data, read_address, scheme_of
from casehub.cli.exits import Stopped, on_stop_signal
from casehub.cli.inputs.workers import load_workers
from casehub.cli.options import SharedOptions
from casehub.hub.open import look_at_hub
from casehub.identity import ADMIN, OPERATOR
from casehub.memory import MemoryStore, open_memory

T = TypeVar("T")

_NO_ROLE = "none"


def principal_of(shared: SharedOptions) -> Principal:
    """Whoever can open the database can do anything to it, so a name alone is an admin."""
    if not (shared.user is not None or shared.groups or shared.roles or shared.tenant != "default"):
        return LOCAL
    roles = set(shared.roles or [OPERATOR if shared.groups else ADMIN])
    if unknown := sorted(roles - {ADMIN, OPERATOR, _NO_ROLE}):
        raise InvalidInput(f'There is no role "{unknown[0]}". Give admin, operator or none.')
    return Principal(
        LOCAL.id if shared.user is None else shared.user,
        tenant=shared.tenant,
        groups=shared.groups or (),
        roles=roles - {_NO_ROLE},
    )


@asynccontextmanager
async def hub_without_jobs(
    shared: SharedOptions, definitions: Iterable[Definition] = ()
) -> AsyncIterator[Hub]:
    """A hub on a database that exists. It runs no jobs."""
    principal = principal_of(shared)
    require_database(shared.db, "--db")
    if shared.memory:
        require_database(shared.memory, "--memory")
    with _stop_gently():
        async with AsyncExitStack() as stack:
            memory = await _memory_of_hub(shared, stack)
            opening = look_at_hub(shared.db, memory=memory, definitions=definitions)
            yield (await _enter(stack, opening)).acting_as(principal)


@asynccontextmanager
async def hub_with_jobs(
    shared: SharedOptions,
    definitions: Iterable[Definition] = (),
    *,
    workers: Iterable[Worker[..., Any]] = (),
    observers: Iterable[Observer[..., Any]] = (),
    create: bool = False,
) -> AsyncIterator[Hub]:
    """A hub that runs jobs, with `--workers` and any given here.

    All that can be refused is looked at before the database is touched.
    """
    principal = principal_of(shared)
    if not create:
        require_database(shared.db, "--db")
    found = load_workers(shared.workers or ())
    with _stop_gently():
        async with AsyncExitStack() as stack:
            opening = open_hub(
                shared.db,
                definitions=definitions,
                workers=[*found.workers, *workers],
                observers=[*found.observers, *observers],
                memory=await _memory_of_hub(shared, stack),
            )
            yield (await _enter(stack, opening)).acting_as(principal)


def hub_for_tokens(
    shared: SharedOptions, *, create: bool = False
) -> AbstractAsyncContextManager[Hub]:
    """Tokens span all tenants, so this hub acts as whoever opened it. It runs no jobs."""
    if not create:
        require_database(shared.db, "--db")
    return look_at_hub(shared.db)


@asynccontextmanager
async def memory_store(
    shared: SharedOptions, *, create: bool = False
) -> AsyncIterator[MemoryStore]:
    principal, address = principal_of(shared), shared.memory or shared.db
    if not create:
        require_database(address, "--memory" if shared.memory else "--db")
    with _stop_gently():
        async with AsyncExitStack() as stack:
            opening = open_memory(address, principal=principal, embedder=shared.embedder)
            yield await _enter(stack, opening)


def require_database(address: str, option: str) -> None:
    """Opening a file would create it, and a mistyped name would then look like no cases."""
    kind, path, _ = read_address(address, of="memory")
    if kind == "other" and scheme_of(address) is None:
        kind, path = "file", address  # A hub takes as a path what a memory refuses.
    if kind == "file" and not (holds_data(path) or os.path.isdir(path)):  # noqa: PTH112
        raise NotFound(f"There is no database at {path}. Name yours with {option}.")


async def _memory_of_hub(shared: SharedOptions, stack: AsyncExitStack) -> MemoryStore | None:
    """Opened before the hub, so that a wrong address or model leaves no new database behind."""
    address = shared.memory or shared.db
    if address == shared.db and shared.embedder is None:
        return None  # The default, which any process may write to.
    return await _enter(stack, open_memory(address, embedder=shared.embedder))


async def _enter(stack: AsyncExitStack, opening: AbstractAsyncContextManager[T]) -> T:
    try:
        return await stack.enter_async_context(opening)
    except StorageError as error:
        # A database that cannot be opened is bad input. One that fails later is an outage.
        raise InvalidInput(str(error)) from None


@contextmanager
def _stop_gently() -> Iterator[None]:
    """Cancel the current task, so that what it has open is closed, and then raise `Stopped`.

    A second signal ends the process on the spot. All that was acknowledged is on disk either way.
    """
    task, received = asyncio.current_task(), list[int]()
    assert task

    def stop(number: int) -> None:
        if received:
            os._exit(Stopped(number).status)
        received.append(number)
        task.get_loop().call_soon_threadsafe(task.cancel)

    try:
        with on_stop_signal(stop):
            yield
    except asyncio.CancelledError:
        if not received:
            raise
    if received:
        raise Stopped(received[0])
