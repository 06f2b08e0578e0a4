"""Cases as files to download."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from casehub.server.access import Caller, TheCaller
from casehub.server.api.filters import TheFilter

router = APIRouter(prefix="/cases", tags=["cases"])

_CSV, _JSON = "text/csv", "application/json"


def _file_of(media_type: str) -> dict[str, Any]:
    answer = {"description": "A file, sent as it is made.", "content": {media_type: {}}}
    return {"response_class": StreamingResponse, "responses": {200: answer}}


@router.get("/export", **_file_of(_CSV))
async def export_cases(caller: TheCaller, wanted: TheFilter) -> StreamingResponse:
    """An event log for process-mining tools. Needs `operator`."""
    pieces = caller.hub.export_csv(wanted)
    return _download(caller, await anext(pieces), pieces, "cases.csv", _CSV)


@router.get("/{id}/export", **_file_of(_JSON))
async def export_case(caller: TheCaller, id: str) -> StreamingResponse:
    """The events of a case and its sub-cases, who did what, and the definitions."""
    case = caller.hub.case(id)
    pieces = case.export_json()
    return _download(caller, await anext(pieces), pieces, f"{case.id}.json", _JSON)


def _download(
    caller: Caller, first: bytes, rest: AsyncGenerator[bytes, None], name: str, media_type: str
) -> StreamingResponse:
    """The first piece is at hand, so a refusal has had its own status.

    A later failure breaks the connection, and so a part is never taken for the whole.
    """

    async def body() -> AsyncGenerator[bytes, None]:
        async with aclosing(rest):
            yield first
            async for piece in rest:
                await caller.require_standing()
                yield piece

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(body(), media_type=media_type, headers=headers)
