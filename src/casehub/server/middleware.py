"""What every request passes before a route sees it, and before its body is read.

A path is closed unless it is listed here, so that a new route cannot forget to ask who is calling.
"""

from urllib.parse import urlsplit

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from casehub import CasehubError
from casehub.limits import MB
from casehub.server.access import Caller, identify, unauthorized
from casehub.server.mount import mounted, own_path
from casehub.server.refusals import is_for_a_person, refuse
from casehub.server.site import Site
from casehub.server.tracing import hiding_query, strike_query_from_span

_OPEN = {
    "/healthz": 0,
    "/signin": 4096,
    "/static/casehub.css": 0,
    "/static/icon.svg": 0,
    "/webhooks/github": 25 * MB,
}
"""Paths that need no token, and the largest body of each."""

_READING = ("GET", "HEAD")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class AuthMiddleware:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = hiding_query(app)
        self._site = site

    def close(self) -> None:
        """End open streams and waits, which would keep a server from stopping."""
        self._site.closing.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        strike_query_from_span()
        with mounted(scope) as own:
            await self._serve(own, receive, _with_headers(send))

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        request.state.site, request.state.caller = self._site, None
        try:
            largest = await self._admit(request)
        except (HTTPException, CasehubError) as error:
            await (await refuse(request, error))(scope, receive, send)
        else:
            await self._app(scope, _within(largest, receive), send)

    async def _admit(self, request: Request) -> int:
        """Return how large a body the request may have."""
        largest, writes = _OPEN.get(own_path(request)), request.method not in _READING
        if largest is None:
            caller = request.state.caller = await identify(self._site, request)
            if writes:
                _check_write(caller, request)
            # The rest is room for the other fields, and for white space.
            largest = self._site.hub.limits.value_bytes + MB
        if writes and is_for_a_person(request) and _is_from_another_site(request):
            raise HTTPException(403, "This form was sent from another site.")
        length = request.headers.get("content-length", "")
        if length.isascii() and length.isdigit() and float(length) > largest:
            raise _too_large(largest)
        return largest


def _check_write(caller: Caller, request: Request) -> None:
    """A browser sends a person's cookies and passwords along, whichever site makes it write."""
    if caller.form_key and not is_for_a_person(request):
        raise unauthorized("A browser's session may only read the API. Send a token.")
    if caller.grant:
        return
    # There is no session of ours to make a form key from, so the browser's word has to do.
    if _is_from_another_site(request):
        raise HTTPException(403, "This request was sent from another site.")
    headers = request.headers
    if "cookie" in headers and not (headers.get("origin") or headers.get("sec-fetch-site")):
        raise HTTPException(403, 'A write with a cookie must name its site in an "Origin" header.')


def _is_from_another_site(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    try:
        return origin is not None and urlsplit(origin).netloc != request.headers.get("host")
    except ValueError:
        return True


def _within(largest: int, receive: Receive) -> Receive:
    """A body that is sent in chunks states no length."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > largest:
            raise _too_large(largest)
        return message

    return counting


def _too_large(largest: int) -> HTTPException:
    return HTTPException(413, f"The body is over this route's limit of {largest:,} bytes.")


def _with_headers(send: Send) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return sending
