"""The JSON API. Each route is one call of `Hub`, `Case` or memory, which enforce the roles."""

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer

from casehub.server.api import (
    admin,
    cases,
    comments,
    events,
    exports,
    lists,
    memories,
    messages,
    replays,
    stats,
    tasks,
)
from casehub.server.problems import MEDIA_TYPE

_PROBLEM = {
    "description": "A problem, as in RFC 9457.",
    "content": {
        MEDIA_TYPE: {
            "schema": {
                "type": "object",
                "required": ["type", "title", "status", "detail"],
                "properties": {
                    "type": {"type": "string"},
                    "title": {"type": "string"},
                    "status": {"type": "integer"},
                    "detail": {"type": "string"},
                },
            }
        }
    },
}

router = APIRouter(
    prefix="/api/v1",
    # This only describes the token. The middleware has checked it.
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses={"4XX": _PROBLEM, "503": _PROBLEM},
)
# The lists come first, or their names would be taken for ids.
for part in (lists, exports, replays):
    router.include_router(part.router)
for part in (cases, comments, events, tasks, messages, memories, stats, admin):
    router.include_router(part.router)
