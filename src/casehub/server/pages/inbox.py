"""The tasks that wait for the caller, with one of them open beside the list."""

from fastapi import APIRouter, Request, Response

from casehub import Task
from casehub.server.access import Caller, TheCaller
from casehub.server.mount import link
from casehub.server.pages.forms.cards import card_of
from casehub.server.pages.renderer import render
from casehub.server.pages.submissions import go_to

router = APIRouter()

_PAGE = 50


@router.get("/tasks")
async def first_task(
    request: Request, caller: TheCaller, after: str = "", done: str = ""
) -> Response:
    return await _inbox(request, caller, None, after=after, done=done)


@router.get("/tasks/{id}")
async def show_task(request: Request, caller: TheCaller, id: str, after: str = "") -> Response:
    if replacement := await caller.hub.replacement_task(id):
        return go_to(f"/tasks/{replacement.id}", after=after)
    return await _inbox(request, caller, await caller.hub.task(id), after=after)


async def _inbox(
    request: Request,
    caller: Caller,
    chosen: Task | None,
    *,
    after: str = "",
    done: str = "",
) -> Response:
    found = await caller.hub.tasks(limit=_PAGE + 1, after=after or None)
    chosen = chosen or next(iter(found), None)
    return render(
        request,
        "tasks.html",
        tasks=found[:_PAGE],
        more=link("/tasks", after=found[_PAGE - 1].id) if len(found) > _PAGE else None,
        after=after,
        chosen=chosen,
        shown=chosen and card_of(chosen),
        done=done if done.isalnum() else "",
    )
