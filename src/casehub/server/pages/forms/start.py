"""Where an operator starts a case, from a form made of its `input` schema."""

import secrets

from fastapi import APIRouter, Response

from casehub import Conflict, Definition, InvalidInput
from casehub.forms import fill
from casehub.identity import OPERATOR
from casehub.server.access import Caller, TheCaller
from casehub.server.pages.forms.entries import Entries, TheEntries
from casehub.server.pages.forms.sheets import Sheet, out_of_sight
from casehub.server.pages.renderer import render
from casehub.server.pages.submissions import go_to
from casehub.values import digest

router = APIRouter()

_EMPTIED = "This form has been emptied: someone's data has been erased, and it may have held some."


@router.get("/start")
async def choose(caller: TheCaller, definition: str = "") -> Response:
    caller.principal.require_role(OPERATOR, "start a case")
    latest = {each.qualified_name: each for each in caller.hub.definitions}
    if definition or len(latest) == 1:
        return await _form(
            caller, caller.hub.definition(definition or next(iter(latest))), Entries()
        )
    offered = sorted(latest.values(), key=lambda each: (each.title or each.name).casefold())
    return render(caller.request, "forms/definitions.html", definitions=offered)


@router.post("/start")
async def start(caller: TheCaller, entries: TheEntries, definition: str) -> Response:
    caller.principal.require_role(OPERATOR, "start a case")
    chosen = caller.hub.definition(definition)
    if entries.only_edits:
        return await _form(caller, chosen, entries)
    form, entries = fill(chosen.input or {}, entries.typed), entries.but(tried="yes")
    if form.problems:
        return await _form(caller, chosen, entries, status=422)
    # Whoever sends one form twice, not knowing whether it arrived, gets one case.
    once = entries.get("once") or secrets.token_hex(8)
    key = entries.get("key").strip() or f"form-{digest([once, form.value])}"
    try:
        if entries.get("key").strip() and (earlier := await caller.hub.find(definition, key)):
            raise Conflict(f"Case {earlier.id[:8]} has that key already.")
        case = await caller.hub.start(definition, form.value, key=key)
    except (InvalidInput, Conflict) as error:
        status = 409 if isinstance(error, Conflict) else 422
        return await _form(caller, chosen, entries, status=status, error=str(error))
    return go_to(f"/cases/{case.id}")


async def _form(
    caller: Caller, definition: Definition, entries: Entries, *, status: int = 200, error: str = ""
) -> Response:
    """No erasure can tell whom an unsent input is about, so any in the tenant empties the form."""
    mark = await caller.hub.erasure_mark()
    if entries.get("mark") not in ("", mark):
        entries, error = entries.emptied(), _EMPTIED
    form = fill(definition.input or {}, entries.typed)
    sheet = Sheet(form, "start", bool(entries.get("tried")), status == 422)
    return render(
        caller.request,
        "forms/start.html",
        status=status,
        definition=definition,
        sheet=sheet,
        entries=entries,
        out_of_sight=out_of_sight(entries.typed, [sheet]),
        once=entries.get("once") or secrets.token_hex(8),
        mark=mark,
        error=error,
    )
