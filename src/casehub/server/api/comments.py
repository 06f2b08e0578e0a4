"""What people say about a case."""

from fastapi import APIRouter, Response

from casehub import Comment
from casehub.server.access import TheCaller
from casehub.server.api.wire import IdempotencyKey, Json, JsonRoute, Limit, Page, RequestBody, page

router = APIRouter(prefix="/cases/{id}/comments", tags=["cases"], route_class=JsonRoute)


class NewComment(RequestBody):
    text: str


@router.get("", response_model=Page[Comment])
async def list_comments(
    caller: TheCaller, id: str, limit: Limit = 50, after: str | None = None
) -> Json:
    """Oldest first."""
    found = await caller.hub.case(id).comments(limit=limit + 1, after=after)
    return page(found, limit, lambda comment: comment.seq)


@router.post("", status_code=204)
async def add_comment(
    caller: TheCaller, id: str, body: NewComment, idempotency_key: IdempotencyKey = None
) -> Response:
    """Anyone in the tenant may."""
    await caller.hub.case(id).comment(body.text, key=idempotency_key)
    return Response(status_code=204)
