"""What the routes' requests and answers have in common."""

import json
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Header, HTTPException, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict

from casehub.values import collector_paused_for, encode

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=500)]
IdempotencyKey = Annotated[
    str | None,
    Header(description="A repeat changes nothing. With another body it is a conflict."),
]


class RequestBody(BaseModel):
    """A misspelt field is refused: a lost `dry_run` or `domain` must not pass."""

    model_config = ConfigDict(extra="forbid")


class JsonRoute(APIRoute):
    """For routes that take a body, which may be megabytes."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_json


class _JsonRequest(Request):
    async def json(self) -> Any:
        body = await self.body()
        try:
            with collector_paused_for(body):
                return json.loads(body)
        except (json.JSONDecodeError, UnicodeError):
            raise
        except RecursionError:
            nesting = self.state.site.hub.limits.nesting
            cause = f"is nested deeper than the limit nesting of {nesting}"
        except ValueError:
            cause = "holds an integer of more than 4,000 digits"
        raise HTTPException(400, f"The body {cause}.")


class Json(Response):
    """Encoded as the log encodes it, so that every value comes back as it went in."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return encode(content)


@dataclass(frozen=True)
class Count:
    count: int


@dataclass(frozen=True)
class Items(Generic[T]):
    items: list[T]


@dataclass(frozen=True)
class Page(Generic[T]):
    """Pass `next` as `after` to go on. It is null on the last page."""

    items: list[T]
    next: str | None


def page(found: Sequence[T], limit: int, cursor: Callable[[T], object]) -> Json:
    """`found` holds one more than `limit` if there is a further page."""
    items = list(found[:limit])
    return Json(Page(items, str(cursor(items[-1])) if len(found) > limit else None))
