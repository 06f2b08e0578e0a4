"""People's tasks."""

from typing import Any

from fastapi import APIRouter

from casehub import CaseView, Task
from casehub.server.access import TheCaller
from casehub.server.api.wire import IdempotencyKey, Json, Limit, Page, RequestBody, page

router = APIRouter(prefix="/tasks", tags=["tasks"])


class Answer(RequestBody):
    outcome: str | None = None
    data: dict[str, Any] | None = None


@router.get("", response_model=Page[Task])
async def list_tasks(
    caller: TheCaller,
    case_id: str | None = None,
    scope: str | None = None,
    type: str | None = None,
    limit: Limit = 50,
    after: str | None = None,
) -> Json:
    """The open tasks that the caller could complete, oldest first."""
    found = await caller.hub.tasks(
        case_id=case_id, scope=scope, type=type, limit=limit + 1, after=after
    )
    return page(found, limit, lambda task: task.id)


@router.get("/{id}", response_model=Task)
async def get_task(caller: TheCaller, id: str) -> Json:
    """A closed task is a conflict that says why."""
    return Json(await caller.hub.task(id))


@router.post("/{id}/complete", response_model=CaseView)
async def complete_task(
    caller: TheCaller, id: str, body: Answer, idempotency_key: IdempotencyKey = None
) -> Json:
    """Only a candidate may. The answer is the task's case."""
    case = await caller.hub.complete_task(id, body.outcome, data=body.data, key=idempotency_key)
    return Json(await case.view())
