"""The tasks that wait for the caller, with one of them open beside the list.

A form is addressed to its task's whole id. When the facts change, the engine withdraws that task
and opens another, so an answer can only ever go to the question that was shown.
"""

from fastapi import APIRouter, Request, Response

from casehub import InvalidInput, Task
from casehub.server.access import Caller, TheCaller
from casehub.server.mount import link
from casehub.server.pages.forms import data_of, forms_of
from casehub.server.pages.renderer import render
from casehub.server.pages.submissions import Posted, go_to

router = APIRouter()

_PAGE = 50


@router.get("/tasks")
async def first_task(
    request: Request, caller: TheCaller, after: str = "", done: str = ""
) -> Response:
    return await _inbox(request, caller, None, after=after, done=done)


@router.get("/tasks/{id}")
async def show_task(request: Request, caller: TheCaller, id: str, after: str = "") -> Response:
    return await _inbox(request, caller, await caller.hub.task(id), after=after)


@router.post("/tasks/{id}")
async def answer_task(request: Request, caller: TheCaller, id: str, fields: Posted) -> Response:
    task, outcome = await caller.hub.task(id), fields.get("outcome")
    try:
        data = data_of(task, outcome, fields, caller.hub.limits)
        await caller.hub.complete_task(task.id, outcome, data=data)
    except InvalidInput as error:
        return await _inbox(request, caller, task, typed=fields, error=str(error))
    if fields.get("from") == "case":
        return go_to(f"/cases/{task.case_id}")
    return go_to("/tasks", done=task.case_id)


async def _inbox(
    request: Request,
    caller: Caller,
    chosen: Task | None,
    *,
    after: str = "",
    done: str = "",
    typed: dict[str, str] | None = None,
    error: str = "",
) -> Response:
    found = await caller.hub.tasks(limit=_PAGE + 1, after=after or None)
    chosen = chosen or next(iter(found), None)
    return render(
        request,
        "tasks.html",
        status=422 if error else 200,
        tasks=found[:_PAGE],
        more=link("/tasks", after=found[_PAGE - 1].id) if len(found) > _PAGE else None,
        after=after,
        chosen=chosen,
        forms=forms_of(chosen, typed) if chosen else [],
        error=error,
        done=done if done.isalnum() else "",
    )
