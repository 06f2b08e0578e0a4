"""The tasks that wait for the caller, the most urgent first, with one open beside the list."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response

from casehub import Hub, Task
from casehub.server.access import TheCaller
from casehub.server.mount import link
from casehub.server.pages.forms.cards import card_of
from casehub.server.pages.renderer import render
from casehub.server.pages.submissions import go_to

router = APIRouter()

_PAGE = 25


@dataclass(frozen=True)
class InboxQuery:
    """Which page of which list. Every address within the inbox carries it on."""

    search: str = ""
    assignee: str = ""
    assigned: Literal["", "true", "false"] = ""
    case: str = ""
    order: Literal["", "oldest"] = ""
    after: str = ""

    def link(self, path: str, **changes: str) -> str:
        return link(path, **{**asdict(self), **changes})

    async def tasks(self, hub: Hub, after: str, limit: int) -> list[Task]:
        return await hub.tasks(
            search=self.search.strip() or None,
            assignee=self.assignee.strip() or None,
            assigned=self.assigned == "true" if self.assigned else None,
            case_id=self.case or None,
            order=self.order or "urgency",
            after=after or None,
            limit=limit,
        )


TheQuery = Annotated[InboxQuery, Depends()]


@router.get("/tasks")
async def first_task(
    request: Request,
    caller: TheCaller,
    query: TheQuery,
    past: str = "",
    done: str = "",
    marked: str = "",
) -> Response:
    """Opens the page's first task, or the next after the task `past`.

    It opens none once an answer in the case `done` has led here, since its buttons would lie under
    the pointer, and none for a page that has the task `marked` open and only wants the list.
    """
    found, chosen = await query.tasks(caller.hub, query.after, _PAGE + 1), None
    if not (done or marked):
        following = await query.tasks(caller.hub, past, 1) if past else []
        chosen = next(iter([*following, *found]), None)
    done = done if done.isalnum() else ""
    return _inbox(request, query, found, chosen, past=past, done=done, marked=marked)


@router.get("/tasks/{id}")
async def show_task(request: Request, caller: TheCaller, id: str, query: TheQuery) -> Response:
    if replacement := await caller.hub.replacement_task(id):
        return go_to(f"/tasks/{replacement.id}", **asdict(query))
    chosen = await caller.hub.task(id)
    found = await query.tasks(caller.hub, query.after, _PAGE + 1)
    return _inbox(request, query, found, chosen, past=chosen.id)


def _inbox(
    request: Request,
    query: InboxQuery,
    found: list[Task],
    chosen: Task | None,
    *,
    past: str,
    done: str = "",
    marked: str = "",
) -> Response:
    return render(
        request,
        "tasks.html",
        query=query,
        tasks=found[:_PAGE],
        more=query.link("/tasks", after=found[_PAGE - 1].id) if len(found) > _PAGE else None,
        shown=chosen and card_of(chosen),
        marked=chosen.id if chosen else marked,
        past=past,
        done=done,
    )
