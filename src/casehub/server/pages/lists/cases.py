"""The list of cases, with those that need attention first. It reads rows, and folds no case."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from casehub import CaseFilter, CaseSummary, FaultGroup, Hub, InvalidInput, Status
from casehub.case.model.state import FINAL
from casehub.identity import OPERATOR
from casehub.server.access import TheCaller
from casehub.server.pages.lists.query import ListQuery, TheQuery
from casehub.server.pages.renderer import render
from casehub.server.pages.submissions import go_to

router = APIRouter()

_PAGE = 50
_MOST_COUNTED = 1000
_TABS: dict[str, str] = {
    "": "All",
    "attention": "Needs attention",
    **{status.value: status.capitalize() for status in Status if status not in FINAL},
    "STALLED": "Stalled",
    **{status.value: status.capitalize() for status in Status if status in FINAL},
}


@dataclass(frozen=True, slots=True)
class _Listing:
    rows: list[CaseSummary]
    next_link: str | None
    counts: dict[str, int]
    """By tab."""
    faults: list[FaultGroup]


@router.get("/")
async def home(caller: TheCaller) -> Response:
    """Whoever cannot steer a case is here for their tasks."""
    return go_to("/cases" if caller.principal.has_role(OPERATOR) else "/tasks")


@router.get("/cases")
async def list_cases(
    request: Request, caller: TheCaller, query: TheQuery, after: str = "", in_stalled: bool = False
) -> Response:
    """`in_stalled` says that `after` was listed as needing attention, whatever it needs by now."""
    hub, listing, error = caller.hub, None, ""
    try:
        listing = await _listing(hub, query, after, in_stalled or not after)
    except InvalidInput as refusal:
        error = str(refusal)
    return render(
        request,
        "cases.html",
        status=422 if error else 200,
        query=query,
        listing=listing,
        error=error,
        is_first=not after,
        tabs=_TABS,
        most_counted=_MOST_COUNTED,
        definitions=sorted({each.name for each in hub.definitions}),
        field_names=await hub.field_names(),
    )


async def _listing(hub: Hub, query: ListQuery, after: str, among_needy: bool) -> _Listing:
    wanted = query.filter()
    # Under a filter, ten counts would cost ten searches.
    tabs = {query.tab, "attention"} if query.narrowing else _TABS
    counts = {tab: await hub.count(query.on_tab(tab).filter(), limit=_MOST_COUNTED) for tab in tabs}
    may_be_few = not after and counts.get(query.tab, 0) <= _PAGE
    found = await _all_if_few(hub, wanted) if may_be_few else None
    if found is None:
        found = await _needy_first(hub, wanted, after or None, among_needy)
    rows, next_link = found[:_PAGE], None
    if len(found) > _PAGE:
        last = rows[-1]
        next_link = query.but(after=last.id, in_stalled="true" if last.attention else "").list_link
    has_faults = query.tab in ("attention", Status.FAULTED) and not (wanted.cause or after)
    return _Listing(rows, next_link, counts, await hub.fault_groups(wanted) if has_faults else [])


async def _all_if_few(hub: Hub, wanted: CaseFilter) -> list[CaseSummary] | None:
    """If they fit on a page. It spares searching for them among all that need attention."""
    found = await hub.summaries(wanted, limit=_PAGE + 1)
    return sorted(found, key=lambda case: not case.attention) if len(found) <= _PAGE else None


async def _needy_first(
    hub: Hub, wanted: CaseFilter, after: str | None, among_needy: bool
) -> list[CaseSummary]:
    """A page, and one case more if there is another page."""
    if wanted.attention is not None:
        return await hub.summaries(wanted, after=after, limit=_PAGE + 1)
    found: list[CaseSummary] = []
    if among_needy:
        found = await hub.summaries(wanted, attention=True, after=after, limit=_PAGE + 1)
        after = None
    if room := _PAGE + 1 - len(found):
        found += await hub.summaries(wanted, attention=False, after=after, limit=room)
    return found
