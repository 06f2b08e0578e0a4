"""What concerns a whole tenant, or the whole server: definitions, trust, erasure, the roster."""

from dataclasses import dataclass
from datetime import timedelta

from fastapi import APIRouter, Response
from pydantic import Field, StrictBool

from casehub import Pruning, Receipt, RosterEntry, TrustScore
from casehub.identity import ADMIN, OPERATOR
from casehub.server.access import TheCaller
from casehub.server.api.wire import Items, Json, JsonRoute, RequestBody
from casehub.server.catalog import Offering, offerings

router = APIRouter(tags=["oversight"], route_class=JsonRoute)


class Erase(RequestBody):
    entity_id: str
    dry_run: StrictBool = False


class Prune(RequestBody):
    older_than_days: float = Field(ge=0, le=36500, strict=True)
    dry_run: StrictBool = False


@dataclass(frozen=True)
class Identity:
    id: str
    tenant: str
    groups: list[str]
    roles: list[str]


@router.get("/me", response_model=Identity)
async def who_am_i(caller: TheCaller) -> Json:
    who = caller.principal
    return Json(Identity(who.id, who.tenant, sorted(who.groups), sorted(who.roles)))


@router.get("/definitions", response_model=Items[Offering])
async def list_definitions(caller: TheCaller) -> Json:
    """Those that the server was given. No route adds one."""
    return Json(Items(offerings(caller.hub.definitions)))


@router.get("/trust", response_model=Items[TrustScore])
async def list_trust(caller: TheCaller) -> Json:
    return Json(Items(await caller.hub.trust()))


@router.post("/erasures", response_model=Receipt)
async def erase_subject(caller: TheCaller, body: Erase) -> Json:
    """Erase an entity from history, memory and what was learned. Needs `admin`."""
    return Json(await caller.hub.erase_subject(body.entity_id, dry_run=body.dry_run))


@router.post("/prunings", response_model=Pruning)
async def prune_cases(caller: TheCaller, body: Prune) -> Json:
    """Delete cases that ended long ago, unless they are held. Needs `admin`."""
    age = timedelta(days=body.older_than_days)
    return Json(await caller.hub.prune(older_than=age, dry_run=body.dry_run))


@router.get("/roster", response_model=Items[RosterEntry])
async def list_roster(caller: TheCaller) -> Json:
    """Needs `operator` in the tenant that runs the server."""
    caller.require_host(OPERATOR, "see the roster")
    return Json(Items(await caller.site.hub.roster()))


@router.delete("/roster/{name:path}", status_code=204)
async def retire(caller: TheCaller, name: str) -> Response:
    """Needs `admin` in the tenant that runs the server."""
    caller.require_host(ADMIN, "change the roster")
    await caller.site.hub.retire(name)
    return Response(status_code=204)
