"""Keeps query strings out of spans: they hold sign-in codes, entities' ids and questions.

Whatever traces a FastAPI application reads a request before that application's own middleware
does. So the query is put aside in front of the application, and put back inside it.
"""

from opentelemetry import trace
from starlette.types import ASGIApp, Receive, Scope, Send

_ASIDE = "casehub.query_string"
_URL_ATTRIBUTES = ("url.full", "http.url", "http.target")


def hiding_query(app: ASGIApp) -> ASGIApp:
    async def hide(scope: Scope, receive: Receive, send: Send) -> None:
        if query := scope.get("query_string"):
            scope = {**scope, "query_string": b"", _ASIDE: query}
        await app(scope, receive, send)

    return hide


def restoring_query(app: ASGIApp) -> ASGIApp:
    async def restore(scope: Scope, receive: Receive, send: Send) -> None:
        if _ASIDE in scope:
            scope["query_string"] = scope.pop(_ASIDE)
        await app(scope, receive, send)

    return restore


def strike_query_from_span() -> None:
    """For the span that an application around this one has begun already."""
    span = trace.get_current_span()
    attributes = getattr(span, "attributes", None) or {}
    if "url.query" in attributes:
        span.set_attribute("url.query", "")
    for name in _URL_ATTRIBUTES:
        if name in attributes:
            span.set_attribute(name, str(attributes[name]).partition("?")[0])
