"""Messages to workers that wait for them."""

from typing import Any

from fastapi import APIRouter, Response

from casehub.server.access import TheCaller
from casehub.server.api.wire import IdempotencyKey, JsonRoute, RequestBody

router = APIRouter(prefix="/messages", tags=["messages"], route_class=JsonRoute)


class Message(RequestBody):
    reference: str
    value: Any


@router.post("", status_code=204)
async def send_message(
    caller: TheCaller, body: Message, idempotency_key: IdempotencyKey = None
) -> Response:
    """Store a message for one worker that receives at `reference`. Needs `operator`."""
    await caller.hub.send(body.reference, body.value, key=idempotency_key)
    return Response(status_code=204)
