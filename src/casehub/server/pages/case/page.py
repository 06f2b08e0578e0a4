"""One case: its picture, its tasks, why it is where it is, its data and its timeline."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from casehub.server.access import TheCaller
from casehub.server.pages.case import picture, timeline
from casehub.server.pages.forms import forms_of
from casehub.server.pages.renderer import render

router = APIRouter()

_EVENTS = 60
_TASKS = 20


@router.get("/cases/{id}")
async def show_case(
    request: Request, caller: TheCaller, id: str, upto: Annotated[int | None, Query(ge=1)] = None
) -> Response:
    """The timeline ends at the event `upto`, or at the latest."""
    case = caller.hub.case(id)
    # The view is read first: the page listens from its `seq` on, and so misses no later change.
    view = await case.view()
    why = await case.explain()
    last = min(upto or view.seq, view.seq)
    earlier = max(last - _EVENTS, 0)
    events = await case.events(after=earlier, limit=last - earlier)
    definition = None if view.erased else await case.definition()
    tasks = await caller.hub.tasks(case_id=case.id, limit=_TASKS)
    return render(
        request,
        "case.html",
        view=view,
        title=(definition and definition.title) or view.definition,
        why=why,
        pictures=picture.draw(definition, why) if definition else [],
        tasks=[(task, forms_of(task)) for task in tasks],
        moments=timeline.moments(events),
        earlier=earlier,
        is_latest=last == view.seq,
    )
