"""The answer to a request that fails: problem+json for programs, and a page for people."""

from http import HTTPStatus

from fastapi import Request, Response
from starlette.exceptions import HTTPException

from casehub.server.mount import own_path
from casehub.server.pages.renderer import render
from casehub.server.problems import MEDIA_TYPE, problem_of
from casehub.values import encode

_FOR_PROGRAMS = ("/api/", "/healthz", "/metrics", "/webhooks/")


def is_for_a_person(request: Request) -> bool:
    return not own_path(request).startswith(_FOR_PROGRAMS)


async def refuse(request: Request, error: Exception) -> Response:
    problem = problem_of(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    if not is_for_a_person(request):
        return Response(encode(problem), problem.status, headers, MEDIA_TYPE)
    if problem.status == HTTPStatus.UNAUTHORIZED and not request.state.site.authenticate:
        page = render(request, "signin.html", status=problem.status, next=_place(request))
    else:
        page = render(request, "problem.html", status=problem.status, problem=problem)
    page.headers.update(headers or {})
    return page


def _place(request: Request) -> str:
    """Where to go on after signing in."""
    query = request.scope["query_string"].decode("latin-1")
    place = own_path(request) + (f"?{query}" if query else "")
    return place if request.method == "GET" else "/"
