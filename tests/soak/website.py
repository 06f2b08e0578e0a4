"""The HTTP API of a node, called within its process. So a kill cuts requests off half way."""

import httpx

from casehub import Conflict, NotFound, StorageError
from casehub.server import create_app
from casehub.server.app import _routes

_ERRORS = {404: NotFound, 409: Conflict, 503: StorageError}

_routes()  # Before nodes are forked, or each would spend much of its short life on making them.


async def post(hub, person, path, body, *, key=None):
    """Raises what the same call would raise in Python."""
    app = create_app(hub, authenticate=lambda request: person)
    headers = {"Idempotency-Key": key} if key else {}
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
        response = await client.post(f"http://localhost/api/v1{path}", json=body, headers=headers)
    if error := _ERRORS.get(response.status_code):
        raise error(response.text)
    response.raise_for_status()
