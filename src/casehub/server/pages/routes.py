"""All the pages, and the few files that they load."""

from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Response

from casehub.server.pages import case, cases, controls, inbox, memory, signin

_MEDIA_TYPES = {
    "casehub.css": "text/css",
    "casehub.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}

router = APIRouter(include_in_schema=False)
for part in (signin, cases, case, controls, inbox, memory):
    router.include_router(part.router)


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if name not in _MEDIA_TYPES:
        raise HTTPException(404)
    # Their addresses name the release.
    return Response(
        _read(name), 200, {"Cache-Control": "private, max-age=3600"}, _MEDIA_TYPES[name]
    )


@cache
def _read(name: str) -> bytes:
    return files("casehub.server.pages").joinpath("static", name).read_bytes()
