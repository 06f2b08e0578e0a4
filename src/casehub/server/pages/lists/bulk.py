"""An act on all the cases that a filter finds: its dry run, and then its progress."""

import asyncio
from collections.abc import AsyncIterator
from datetime import timedelta

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from casehub import BulkResult, CaseFilter, CasehubError, Hub
from casehub.server.access import TheCaller
from casehub.server.pages.lists.query import TheQuery
from casehub.server.pages.renderer import html_of, render
from casehub.server.pages.submissions import Posted
from casehub.server.problems import problem_of

router = APIRouter()

_SAMPLE = 10
_STEPS = "<!-- steps -->"


@router.get("/bulk/{action}")
async def show_dry_run(
    request: Request, caller: TheCaller, action: str, query: TheQuery
) -> Response:
    hub, wanted = caller.hub, query.filter()
    # The act spares a case that starts after the person was told how many there are.
    until = hub.now() + timedelta(microseconds=1)
    return render(
        request,
        "lists/dry_run.html",
        query=query,
        result=await hub.act_on_cases(action, wanted, dry_run=True),
        sample=await hub.summaries(wanted, limit=_SAMPLE),
        confirmed=query.but(until=min(wanted.until or until, until).isoformat()),
    )


@router.post("/bulk/{action}")
async def act(
    request: Request, caller: TheCaller, action: str, query: TheQuery, _: Posted
) -> Response:
    """The page arrives a step at a time, which needs no script and keeps a proxy from giving up."""
    wanted = query.filter()
    # A refusal needs a status of its own, and so has to come before the page begins.
    await caller.hub.act_on_cases(action, wanted, dry_run=True)
    pieces = _page(request, caller.hub, action, wanted)
    return StreamingResponse(pieces, 200, {"X-Accel-Buffering": "no"}, "text/html")


async def _page(request: Request, hub: Hub, action: str, wanted: CaseFilter) -> AsyncIterator[str]:
    head, _, tail = html_of(request, "lists/act.html", action=action).partition(_STEPS)
    steps: asyncio.Queue[BulkResult | None] = asyncio.Queue()
    run = asyncio.ensure_future(hub.act_on_cases(action, wanted, progress=steps.put_nowait))
    run.add_done_callback(lambda _: steps.put_nowait(None))
    try:
        yield head
        while step := await steps.get():
            yield html_of(request, "lists/step.html", result=step)
        yield html_of(request, "lists/result.html", result=run.result(), error="")
    except CasehubError as error:
        yield html_of(request, "lists/result.html", result=None, error=problem_of(error).detail)
    finally:
        run.cancel()
    yield tail
