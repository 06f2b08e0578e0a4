"""The files that the pages load: one style sheet, an icon, and the scripts."""

import hashlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Response

router = APIRouter()

_STATIC = files("casehub.server.pages") / "static"
_FIRST_STYLE = "frame.css"


class _Asset(NamedTuple):
    content: bytes
    media_type: str


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if name not in _assets():
        raise HTTPException(404)
    content, media_type = _assets()[name]
    return Response(content, 200, {"Cache-Control": "private, max-age=3600"}, media_type)


@router.get("/static/{edition}/{name}")
async def script(edition: str, name: str) -> Response:
    """The edition is in the path, so that the modules which a script imports have it too."""
    return await static(name)


@cache
def edition() -> str:
    """It changes with any of the files, and their addresses with it, so no browser mixes two."""
    return hashlib.sha256(b"".join(each.content for each in _assets().values())).hexdigest()[:12]


@cache
def _assets() -> dict[str, _Asset]:
    """The style sheet is all of `styles/` in one, since the others build on the frame's."""
    styles = _folder("styles")
    sheet = b"\n".join([styles.pop(_FIRST_STYLE), *styles.values()])
    return {
        "casehub.css": _Asset(sheet, "text/css"),
        "icon.svg": _Asset((_STATIC / "icon.svg").read_bytes(), "image/svg+xml"),
        **{name: _Asset(text, "text/javascript") for name, text in _folder("scripts").items()},
    }


def _folder(name: str) -> dict[str, bytes]:
    return dict(sorted((each.name, each.read_bytes()) for each in (_STATIC / name).iterdir()))
