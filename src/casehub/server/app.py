"""`create_app`: the routes, put behind the middleware that authenticates."""

from functools import cache
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from casehub import BlockingHub, CasehubError, Hub
from casehub.server import api, metrics
from casehub.server.access import TheSite
from casehub.server.api.wire import Json
from casehub.server.middleware import AuthMiddleware
from casehub.server.pages import routes as pages
from casehub.server.refusals import refuse
from casehub.server.site import Authenticate, Receiver, Site
from casehub.server.tracing import restoring_query


def create_app(
    hub: Hub | BlockingHub,
    *,
    tenant: str = "default",
    github: Receiver | None = None,
    authenticate: Authenticate | None = None,
) -> AuthMiddleware:
    """An ASGI application for the hub as it was opened, at a host's root or under a path.

    `tenant` is that of whoever runs the server. `github` is an attached `GitHubIntegration`.
    `authenticate` says who sent a request, or None for nobody. It may be plain or async. It takes
    the place of the sign-in page, and tokens go on working beside it.
    """
    metrics.collect_measurements()
    return AuthMiddleware(_routes(), Site(hub, tenant, github, authenticate))


@cache
def _routes() -> FastAPI:
    """They hold no state: the middleware hands each request its site."""
    app = FastAPI(
        title="casehub",
        version=version("casehub"),
        openapi_url="/api/v1/openapi.json",
        # Both would load their scripts from elsewhere.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(restoring_query)
    for kind in (CasehubError, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, refuse)
    app.add_api_route("/healthz", _health, methods=["GET", "HEAD"], include_in_schema=False)
    app.add_api_route("/webhooks/github", _delivery, methods=["POST"], include_in_schema=False)
    for router in (api.router, metrics.router, pages.router):
        app.include_router(router)
    return app


async def _health(site: TheSite) -> Json:
    await site.hub.count(limit=1)
    return Json({"status": "ok"})


async def _delivery(request: Request, site: TheSite) -> Json:
    """Its signature takes the place of a token, and the receiver checks it."""
    if site.github is None:
        raise HTTPException(404, "This server takes no webhooks.")
    return Json({"outcome": await site.github.receive(request.headers, await request.body())}, 202)
