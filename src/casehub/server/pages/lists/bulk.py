"""An act on all the cases that a filter finds: its dry run, and then its progress."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from datetime import timedelta

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from casehub import BulkResult, CaseFilter, CasehubError
from casehub.server.access import TheCaller
from casehub.server.bulk import bulk_steps
from casehub.server.pages.lists.query import ListQuery, TheQuery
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
    hub, wanted = caller.hub, _exact_filter(request, query)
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
    steps = bulk_steps(caller, action, _exact_filter(request, query))
    pieces = _page(request, await anext(steps), steps)
    return StreamingResponse(pieces, 200, {"X-Accel-Buffering": "no"}, "text/html")


def _exact_filter(request: Request, query: ListQuery) -> CaseFilter:
    """A misspelt filter that was passed over would widen the act."""
    given = request.query_params.items()
    unknown = [(name, text) for name, text in given if text.strip() and not query[name]]
    return ListQuery((*query.pairs, *unknown)).filter()


async def _page(
    request: Request, first: BulkResult, later: AsyncGenerator[BulkResult, None]
) -> AsyncIterator[str]:
    head, _, tail = html_of(request, "lists/act.html", action=first.action).partition(_STEPS)
    step, error = first, ""
    async with aclosing(later):
        yield head + html_of(request, "lists/step.html", result=step)
        try:
            async for step in later:
                yield html_of(request, "lists/step.html", result=step)
        except (CasehubError, HTTPException) as failure:
            error = problem_of(failure).detail
    yield html_of(request, "lists/result.html", result=step, error=error) + tail
