"""Statistics of the cases of one definition."""

from typing import Annotated

from fastapi import APIRouter, Depends

from casehub import CaseFilter, InvalidInput, Stats
from casehub.server.access import TheCaller
from casehub.server.api.filters import filter_beside
from casehub.server.api.wire import Json

router = APIRouter(tags=["oversight"])


@router.get("/stats", response_model=Stats)
async def get_stats(
    caller: TheCaller, wanted: Annotated[CaseFilter, Depends(filter_beside())]
) -> Json:
    """How the cases of `definition`, which is required, ended, and where their time went."""
    if wanted.definition is None:
        raise InvalidInput("Statistics are of one definition. Add definition=NAME.")
    return Json(await caller.hub.stats(filter=wanted))
