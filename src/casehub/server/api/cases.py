"""Starting cases, looking at them, and steering them."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import StrictBool

from casehub import Case, CaseView, Explanation, Migration, NotFound
from casehub.identity import ADMIN
from casehub.server.access import Caller, TheCaller
from casehub.server.api.wire import IdempotencyKey, Json, JsonRoute, RequestBody
from casehub.server.mount import link

router = APIRouter(prefix="/cases", tags=["cases"], route_class=JsonRoute)

Timeout = Annotated[float, Query(gt=0, le=60, description="Seconds.")]


class Start(RequestBody):
    definition: str
    input: dict[str, Any] | None = None
    semantic: dict[str, Any] | None = None
    version: str | None = None


class Signal(RequestBody):
    path: str | list[str]
    value: Any


class Migrate(RequestBody):
    definition: str
    version: str | None = None
    dry_run: StrictBool = False


class Hold(RequestBody):
    reason: str


class Revise(RequestBody):
    success: StrictBool
    solution: Any = None
    note: str = ""


@router.post("", status_code=201, response_model=CaseView)
async def start_case(
    caller: TheCaller, body: Start, idempotency_key: IdempotencyKey = None
) -> Json:
    """Needs `operator`. The answer comes when the case is on disk."""
    case = await caller.hub.start(
        body.definition,
        body.input,
        key=idempotency_key,
        semantic=body.semantic,
        version=body.version,
    )
    return Json(await case.view(), 201, {"Location": link(f"/api/v1/cases/{case.id}")})


@router.get("/by-key", response_model=CaseView)
async def find_case(caller: TheCaller, definition: str, key: str) -> Json:
    """The case that was started with this `Idempotency-Key`."""
    case = await caller.hub.find(definition, key)
    if case is None:
        raise NotFound(f'No case of "{definition}" was started with that key.')
    return Json(await case.view())


@router.get("/{id}", response_model=CaseView)
async def get_case(caller: TheCaller, id: str) -> Json:
    return Json(await caller.hub.case(id).view())


@router.get("/{id}/explanation", response_model=Explanation)
async def explain_case(caller: TheCaller, id: str) -> Json:
    """Why the case is where it is."""
    return Json(await caller.hub.case(id).explain())


@router.get("/{id}/wait", response_model=CaseView)
async def wait_for_case(caller: TheCaller, id: str, timeout: Timeout = 20) -> Json:
    """The case when it is final or faulted, or as it is when the time is up."""
    case = caller.hub.case(id)
    return await _after_waiting(caller, case, case.wait(timeout=timeout))


@router.get("/{id}/settle", response_model=CaseView)
async def settle_case(caller: TheCaller, id: str, timeout: Timeout = 20) -> Json:
    """The case when no work is running or due, or as it is when the time is up."""
    case = caller.hub.case(id)
    return await _after_waiting(caller, case, case.settle(timeout=timeout))


@router.post("/{id}/signals", response_model=CaseView)
async def signal_case(
    caller: TheCaller, id: str, body: Signal, idempotency_key: IdempotencyKey = None
) -> Json:
    """Write a value at a dotted path, or at a list of keys. Needs `operator`."""
    case = caller.hub.case(id)
    await case.signal(body.path, body.value, key=idempotency_key)
    return Json(await case.view())


@router.post("/{id}/cancel", response_model=CaseView)
async def cancel_case(caller: TheCaller, id: str) -> Json:
    """Needs `operator`."""
    case = caller.hub.case(id)
    await case.cancel()
    return Json(await case.view())


@router.post("/{id}/suspend", response_model=CaseView)
async def suspend_case(caller: TheCaller, id: str) -> Json:
    """Needs `operator`."""
    case = caller.hub.case(id)
    await case.suspend()
    return Json(await case.view())


@router.post("/{id}/resume", response_model=CaseView)
async def resume_case(caller: TheCaller, id: str) -> Json:
    """Needs `operator`."""
    case = caller.hub.case(id)
    await case.resume()
    return Json(await case.view())


@router.post("/{id}/retry", response_model=CaseView)
async def retry_case(caller: TheCaller, id: str) -> Json:
    """Go on from a fault. Needs `operator`."""
    case = caller.hub.case(id)
    await case.retry()
    return Json(await case.view())


@router.post("/{id}/revisions", response_model=CaseView)
async def revise_case(caller: TheCaller, id: str, body: Revise) -> Json:
    """Say how a closed case really turned out. Needs `operator`."""
    await caller.hub.revise(id, success=body.success, solution=body.solution, note=body.note)
    return Json(await caller.hub.case(id).view())


@router.post("/{id}/migrate", response_model=Migration)
async def migrate_case(caller: TheCaller, id: str, body: Migrate) -> Json:
    """Move the case to a definition that the server was given. Needs `admin`."""
    case = caller.hub.case(id)
    await case.view()
    caller.principal.require_role(ADMIN, "migrate a case")
    target = caller.hub.definition(body.definition, version=body.version)
    return Json(await case.migrate(target, dry_run=body.dry_run))


@router.post("/{id}/hold", response_model=CaseView)
async def hold_case(caller: TheCaller, id: str, body: Hold) -> Json:
    """Keep the case from erasure and pruning. Needs `admin`."""
    case = caller.hub.case(id)
    await case.hold(body.reason)
    return Json(await case.view())


@router.post("/{id}/release", response_model=CaseView)
async def release_case(caller: TheCaller, id: str) -> Json:
    """Lift a hold. Needs `admin`."""
    case = caller.hub.case(id)
    await case.release()
    return Json(await case.view())


async def _after_waiting(caller: Caller, case: Case, waiting: Awaitable[CaseView]) -> Json:
    """A server that is stopping answers at once, with the case as it is."""
    ends = asyncio.ensure_future(waiting), asyncio.ensure_future(caller.site.closing.wait())
    try:
        with suppress(TimeoutError):
            await next(iter(asyncio.as_completed(ends)))
    finally:
        for end in ends:
            end.cancel()
    await caller.require_standing()
    return Json(await case.view())
