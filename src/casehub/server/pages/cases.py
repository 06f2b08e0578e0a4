"""The list of cases, stalled ones first. What it costs does not depend on how many there are."""

from fastapi import APIRouter, Request, Response

from casehub import CaseView, Hub, Status
from casehub.identity import OPERATOR
from casehub.server.access import TheCaller
from casehub.server.mount import link
from casehub.server.pages.renderer import render
from casehub.server.pages.submissions import go_to

router = APIRouter()

_PAGE = 50
_MOST_COUNTED = 1000
_STALLED = "STALLED"


@router.get("/")
async def home(caller: TheCaller) -> Response:
    """Whoever cannot steer a case is here for their tasks."""
    return go_to("/cases" if caller.principal.has_role(OPERATOR) else "/tasks")


@router.get("/cases")
async def list_cases(
    request: Request,
    caller: TheCaller,
    status: str = "",
    definition: str = "",
    subject: str = "",
    after: str = "",
    in_stalled: bool = False,
) -> Response:
    """`in_stalled` says that `after` was listed among the stalled, whatever it is by now."""
    status, hub = status.upper(), caller.hub
    filters = {"definition": definition, "subject": subject.strip()}
    found = await _stalled_first(caller.hub, status, filters, after, in_stalled or not after)
    views, older = found[:_PAGE], None
    if len(found) > _PAGE:
        last = views[-1]
        older = link("/cases", status=status, **filters, after=last.id, in_stalled=last.stalled)
    counts: dict[str, int] = {_STALLED: await hub.count(stalled=True, limit=_MOST_COUNTED)}
    for each in Status:
        counts[each] = await hub.count(status=each, limit=_MOST_COUNTED)
    return render(
        request,
        "cases.html",
        views=views,
        older=older,
        is_first=not after,
        tab=status,
        filters=filters,
        counts=counts,
        most_counted=_MOST_COUNTED,
        definitions=sorted({each.name for each in caller.hub.definitions}),
    )


async def _stalled_first(
    hub: Hub, status: str, filters: dict[str, str], after: str, in_stalled: bool
) -> list[CaseView]:
    """A page, and one case more if there is another page."""

    async def some(status: str, stalled: bool, after: str, limit: int) -> list[CaseView]:
        return await hub.cases(
            status=status or None,
            stalled=stalled,
            definition=filters["definition"] or None,
            subject=filters["subject"] or None,
            after=after or None,
            limit=limit,
        )

    found: list[CaseView] = []
    if status == _STALLED or (in_stalled and status in ("", Status.WAITING)):
        # Only a waiting case stalls. Saying so could lead the database to a slower index.
        found, after = await some("", True, after, _PAGE + 1), ""
    if status != _STALLED and len(found) <= _PAGE:
        found += await some(status, False, after, _PAGE + 1 - len(found))
    return found
