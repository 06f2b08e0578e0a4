"""Statistics of the cases of one definition."""

from fastapi import APIRouter

from casehub import InvalidInput, Stats
from casehub.server.access import TheCaller
from casehub.server.api.filters import TheFilter
from casehub.server.api.wire import Json

router = APIRouter(tags=["oversight"])


@router.get("/stats", response_model=Stats)
async def get_stats(caller: TheCaller, wanted: TheFilter) -> Json:
    """How the cases of `definition`, which is required, ended, and where their time went."""
    if wanted.definition is None:
        raise InvalidInput("Statistics are of one definition. Add definition=NAME.")
    return Json(await caller.hub.stats(filter=wanted))
