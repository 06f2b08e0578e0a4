"""One case: what it needs, its tasks, why it is where it is, its data and its timeline."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from casehub.server.access import TheCaller
from casehub.server.pages.case import family, picture, standings, timeline
from casehub.server.pages.case.typed_values import as_typed
from casehub.server.pages.forms.cards import card_of
from casehub.server.pages.renderer import render

router = APIRouter()

_TASKS = 3
_COMMENTS_COUNTED = 9
"""Where only their number is shown. Each is a read of the log."""


@router.get("/cases/{id}")
async def show_case(
    request: Request,
    caller: TheCaller,
    id: str,
    upto: Annotated[int | None, Query(ge=1)] = None,
    whole: bool = False,
    comments: bool = False,
) -> Response:
    """The timeline ends at the event `upto`, or has only `comments`. `whole` is of the picture."""
    hub, case = caller.hub, caller.hub.case(id)
    # The view is read first: the page listens from its `seq` on, and so misses no later change.
    view = await case.view()
    why, definition = await case.explain(), await case.definition()
    tasks = await hub.tasks(case_id=case.id, limit=_TASKS + 1)
    return render(
        request,
        "case.html",
        view=view,
        here=f"/cases/{case.id}",
        title=(definition and definition.title) or view.definition,
        ancestors=await family.ancestors(hub, view),
        sub_cases=await family.sub_cases(hub, view),
        why=why,
        standings=standings,
        pictures=picture.draw(definition, standings.marks(why), whole=whole) if definition else [],
        whole=whole,
        tasks=[card_of(task) for task in tasks[:_TASKS]],
        has_more_tasks=len(tasks) > _TASKS,
        outcome=await case.outcome(),
        as_typed=as_typed,
        recalled=await case.recalled(),
        comments=await case.comments(limit=None if comments else _COMMENTS_COUNTED + 1),
        most_counted=_COMMENTS_COUNTED,
        only_comments=comments,
        timeline=await timeline.ending_at(case, min(upto or view.seq, view.seq)),
    )
