"""What a person does with one task: filling in its form, answering it, and taking it.

A form is addressed to its task's whole id, and says which question was on the screen. So an answer
never goes to a question that its author has not seen.
"""

from collections.abc import Awaitable

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from casehub import Conflict, InvalidInput, PermissionDenied, Task
from casehub.case.model.people.seats import has_seats
from casehub.errors import ClosedTask
from casehub.forms import Form, section_for
from casehub.server.access import Caller, TheCaller
from casehub.server.mount import link
from casehub.server.pages.forms.cards import button_for, card_of, question_of, tried
from casehub.server.pages.forms.entries import Entries, TheEntries
from casehub.server.pages.renderer import render
from casehub.server.pages.submissions import is_our_own

router = APIRouter()

_STATUSES = {InvalidInput: 422, PermissionDenied: 403, Conflict: 409}


@router.post("/tasks/{id}")
async def answer_task(caller: TheCaller, id: str, entries: TheEntries) -> Response:
    task = await _task_now(caller, id)
    if isinstance(task, Conflict) or entries.only_edits:
        return _card(caller.request, task, entries, status=200 if entries.only_edits else 409)
    seen = entries.get("seen")
    if seen != question_of(task) and (seen or not task.id.startswith(id)):
        return _card(caller.request, task, entries.but(seen=seen or id), status=409)
    outcome = entries.fields.get("outcome")
    section = section_for(task, outcome)
    form, entries = section.fill(entries.typed), entries.but(tried=tried(section))
    if form.problems and not task.refusal:
        return _card(caller.request, task, entries, status=422)
    answering = caller.hub.complete_task(task.id, outcome, data=form.value)
    refusal = await _refusal(caller, task.id, entries, answering)
    return refusal or await _receipt(caller, task, outcome, form, entries)


@router.post("/tasks/{id}/card")
async def show_card(caller: TheCaller, id: str, entries: TheEntries) -> Response:
    """The card as things stand, with what has been typed. It changes nothing."""
    return _card(caller.request, await _task_now(caller, id), entries)


@router.post("/tasks/{id}/claim")
async def claim(caller: TheCaller, id: str, entries: TheEntries) -> Response:
    refusal = await _refusal(caller, id, entries, caller.hub.claim_task(id))
    return refusal or await show_card(caller, id, entries)


@router.post("/tasks/{id}/release")
async def release(caller: TheCaller, id: str, entries: TheEntries) -> Response:
    refusal = await _refusal(caller, id, entries, caller.hub.release_task(id))
    return refusal or await show_card(caller, id, entries)


@router.post("/tasks/{id}/assign")
async def assign(caller: TheCaller, id: str, entries: TheEntries) -> Response:
    assigning = caller.hub.assign_task(id, entries.get("assignee").strip())
    refusal = await _refusal(caller, id, entries, assigning)
    return refusal or await show_card(caller, id, entries.but(assignee=""))


async def _task_now(caller: Caller, id: str) -> Task | Conflict:
    """The task or the one that has taken its place, or else why it is closed."""
    try:
        return await caller.hub.replacement_task(id) or await caller.hub.task(id)
    except Conflict as closed:
        return closed


async def _refusal(
    caller: Caller, id: str, entries: Entries, act: Awaitable[object]
) -> Response | None:
    try:
        await act
    except (InvalidInput, PermissionDenied, Conflict) as error:
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        task = await _task_now(caller, id)
        # The card gives the reason in words for the person, where the error is for a program.
        is_explained = isinstance(task, Task) and task.refusal and not entries.get("assignee")
        cause = "" if is_explained else str(error)
        return _card(caller.request, task, entries, status=status, error=cause)
    return None


def _card(
    request: Request, task: Task | Conflict, entries: Entries, *, status: int = 200, error: str = ""
) -> Response:
    if isinstance(task, Conflict):
        cause = task.cause if isinstance(task, ClosedTask) else ""
        return render(request, "forms/closed.html", status=status, entries=entries, cause=cause)
    card = card_of(task, entries, error=error, refused=status == 422)
    return render(request, "forms/task.html", status=status, entries=entries, shown=card)


async def _receipt(
    caller: Caller, task: Task, outcome: str | None, form: Form, entries: Entries
) -> Response:
    back = entries.get("back") if is_our_own(entries.get("back")) else link("/tasks")
    if not entries.in_place:
        return RedirectResponse(f"{back}{'&' if '?' in back else '?'}done={task.case_id}", 303)
    return render(
        caller.request,
        "forms/receipt.html",
        task=task,
        is_vote=await _is_vote(caller, task),
        button=button_for(task, outcome if task.outcomes else None),
        answers=form.answers,
        entries=entries,
        back=back,
    )


async def _is_vote(caller: Caller, task: Task) -> bool:
    if not (task.key and task.outcomes):
        return False
    definition = await caller.hub.case(task.case_id).definition()
    return definition is not None and has_seats(definition.bindings.get(task.binding))
