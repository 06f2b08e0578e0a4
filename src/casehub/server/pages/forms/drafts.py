"""Drafts are kept by the browser, which asks here which of them it must let go."""

from typing import Annotated

from fastapi import APIRouter, Query

from casehub import Hub, InvalidInput, NotFound
from casehub.case.model.state import FINAL
from casehub.errors import Damaged
from casehub.server.access import TheCaller

router = APIRouter()

_MOST_CASES = 100


@router.get("/drafts/mark")
async def erasure_mark(caller: TheCaller) -> str:
    return await caller.hub.erasure_mark()


@router.get("/drafts/cases")
async def standings(
    caller: TheCaller, id: Annotated[list[str], Query(max_length=_MOST_CASES)]
) -> dict[str, str]:
    return {each: await _standing(caller.hub, each) for each in id}


async def _standing(hub: Hub, case_id: str) -> str:
    try:
        view = await hub.case(case_id).view()
    except (NotFound, InvalidInput):
        return "gone"
    except Damaged:
        return "open"
    if view.erased:
        return "gone"
    return "ended" if view.status in FINAL else "open"
