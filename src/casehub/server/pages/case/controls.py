"""What an operator does to a case from its page."""

from fastapi import APIRouter, HTTPException, Response

from casehub.definition.datafile import parse_json
from casehub.server.access import TheCaller
from casehub.server.pages.submissions import Posted, go_to

router = APIRouter()


@router.post("/cases/{id}/{action}")
async def steer(caller: TheCaller, id: str, action: str, fields: Posted) -> Response:
    case = caller.hub.case(id)
    await case.view()
    match action, fields:
        case "signal", {"path": path, "value": value}:
            await case.signal(path.strip(), parse_json(value, "The value", caller.hub.limits))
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
        case "revise", {"success": "yes" | "no" as success, "note": note}:
            await caller.hub.revise(case.id, success=success == "yes", note=note)
        case _:
            raise HTTPException(400, "A case's page has no such form.")
    return go_to(f"/cases/{case.id}")
