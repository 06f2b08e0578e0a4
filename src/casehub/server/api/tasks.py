"""People's tasks."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from casehub import CaseView, NotFound, Task
from casehub.server.access import TheCaller
from casehub.server.api.wire import IdempotencyKey, Json, JsonRoute, Limit, Page, RequestBody, page

router = APIRouter(prefix="/tasks", tags=["tasks"], route_class=JsonRoute)


class Answer(RequestBody):
    outcome: str | None = None
    data: dict[str, Any] | None = None


class Assignment(RequestBody):
    user: str


@router.get("", response_model=Page[Task])
async def list_tasks(
    caller: TheCaller,
    case_id: str | None = None,
    scope: str | None = None,
    type: str | None = None,
    search: str | None = None,
    assignee: str | None = None,
    assigned: bool | None = None,
    order: Literal["oldest", "urgency"] = "oldest",
    limit: Limit = 50,
    after: str | None = None,
) -> Json:
    """The open tasks that the caller could complete, or with `assignee` those that someone has."""
    found = await caller.hub.tasks(
        case_id=case_id,
        scope=scope,
        type=type,
        search=search,
        assignee=assignee,
        assigned=assigned,
        order=order,
        limit=limit + 1,
        after=after,
    )
    return page(found, limit, lambda task: task.id)


@router.get("/{id}", response_model=Task)
async def get_task(caller: TheCaller, id: str) -> Json:
    """A closed task is a conflict that says why."""
    return Json(await caller.hub.task(id))


@router.get("/{id}/replacement", response_model=Task)
async def get_replacement_task(caller: TheCaller, id: str) -> Json:
    """The open task that has replaced a withdrawn one, or a free seat for one that is taken."""
    task = await caller.hub.replacement_task(id)
    if task is None:
        raise NotFound(f"No open task takes the place of task {id}.")
    return Json(task)


@router.post("/{id}/claim", response_model=Task)
async def claim_task(caller: TheCaller, id: str) -> Json:
    """Only a candidate may. The answer is the task, or the seat that was free."""
    return Json(await caller.hub.claim_task(id))


@router.post("/{id}/assign", status_code=204)
async def assign_task(caller: TheCaller, id: str, body: Assignment) -> Response:
    """Whoever has the task may, and so may an `operator`."""
    await caller.hub.assign_task(id, body.user)
    return Response(status_code=204)


@router.post("/{id}/release", status_code=204)
async def release_task(caller: TheCaller, id: str) -> Response:
    """Whoever has the task may, and so may an `operator`."""
    await caller.hub.release_task(id)
    return Response(status_code=204)


@router.post("/{id}/complete", response_model=CaseView)
async def complete_task(
    caller: TheCaller, id: str, body: Answer, idempotency_key: IdempotencyKey = None
) -> Json:
    """Only a candidate may. The answer is the task's case."""
    case = await caller.hub.complete_task(id, body.outcome, data=body.data, key=idempotency_key)
    return Json(await case.view())
