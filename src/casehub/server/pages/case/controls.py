"""What a person does to a case from its page."""

from collections.abc import Mapping

from fastapi import APIRouter, HTTPException, Response

from casehub import Case, Hub, InvalidInput
from casehub.definition.paths import split_place
from casehub.server.access import TheCaller
from casehub.server.pages.case.standings import paths_read
from casehub.server.pages.case.typed_values import as_typed, value_of
from casehub.server.pages.submissions import Posted, go_to
from casehub.values import same

router = APIRouter()


@router.post("/cases/{id}/{action}")
async def steer(caller: TheCaller, id: str, action: str, fields: Posted) -> Response:
    hub, case = caller.hub, caller.hub.case(id)
    await case.view()
    match action, fields:
        case "signal", {"path": path, "value": value}:
            await _refuse_near_miss(case, path.strip(), hub.limits.nesting)
            await case.signal(path.strip(), value_of(value, "The value", hub.limits))
        case "comment", {"text": text}:
            await case.comment(text)
        case "retry", _:
            await case.retry()
        case "suspend", _:
            await case.suspend()
        case "resume", _:
            await case.resume()
        case "cancel", _:
            await case.cancel()
        case "hold", {"reason": reason}:
            await case.hold(reason)
        case "release", _:
            await case.release()
        case "revise", {"success": "yes" | "no", "note": _}:
            await _revise(hub, case, fields)
        case _:
            raise HTTPException(400, "A case's page has no such form.")
    return go_to(f"/cases/{case.id}")


async def _refuse_near_miss(case: Case, typed: str, nesting: int) -> None:
    """`contacts.a@x.org` names the key `org` in `a@x`, where the case reads `a@x.org`."""
    if "[" in typed:
        return
    dotted = f"{_with_dots(typed, nesting)}."
    for path in paths_read(await case.explain()):
        is_alike = dotted.startswith(f"{_with_dots(path, nesting)}.")
        if is_alike and not _is_dotted(path):
            raise InvalidInput(f"That would write somewhere else. The case reads {path}.")


def _is_dotted(path: str) -> bool:
    """Whether it means the same with dots for its brackets."""
    keys, inside = split_place(path, ())
    return not inside and not any("." in key for key in keys)


def _with_dots(path: str, nesting: int) -> str:
    try:
        keys, inside = split_place(path, (), nesting)
    except InvalidInput:
        return path
    return ".".join(map(str, keys + inside))


async def _revise(hub: Hub, case: Case, fields: Mapping[str, str]) -> None:
    """Only the latest revision counts, so a form without the field repeats the last solution."""
    success, outcome = fields["success"] == "yes", await case.outcome()
    solution = outcome.right_solution if outcome and not success else None
    if (typed := fields.get("solution")) is not None:
        solution = value_of(typed, "The right solution", hub.limits) if typed.strip() else None
    if outcome and success and solution is not None and not same(solution, outcome.solution):
        raise InvalidInput(
            f"If the case was right, its solution was not {as_typed(solution):.80}. "
            "Empty that field, or say that it was wrong."
        )
    await hub.revise(case.id, success=success, solution=solution, note=fields["note"])
