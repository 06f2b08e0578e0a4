"""Past cases under a definition that the server was given. No worker is called."""

from fastapi import APIRouter

from casehub import Comparison, Replay
from casehub.server.access import TheCaller
from casehub.server.api.filters import TheFilter
from casehub.server.api.wire import Json, JsonRoute, RequestBody

router = APIRouter(prefix="/cases", tags=["cases"], route_class=JsonRoute)


class Under(RequestBody):
    definition: str
    version: str | None = None


@router.post("/replay", response_model=Replay)
async def replay_cases(caller: TheCaller, wanted: TheFilter, body: Under) -> Json:
    """What the cases that match would have done. Nothing is stored. Needs `operator`."""
    target = caller.hub.definition(body.definition, version=body.version)
    return Json(await caller.hub.replay(target, wanted))


@router.post("/{id}/replay", response_model=Comparison)
async def replay_case(caller: TheCaller, id: str, body: Under) -> Json:
    """The same for one case, with the events of both runs."""
    target = caller.hub.definition(body.definition, version=body.version)
    return Json(await caller.hub.case(id).replay(target))
