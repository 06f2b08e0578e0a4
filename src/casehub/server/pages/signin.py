"""Signing in, with a one-time link or a token, and signing out."""

from contextlib import suppress

from fastapi import APIRouter, HTTPException, Request, Response

from casehub.identity import SESSION_LIFE
from casehub.server.access import TheCaller, TheSite, cookie_name, identify
from casehub.server.mount import link
from casehub.server.pages.renderer import render
from casehub.server.pages.submissions import Posted, fields_of, go_to, is_our_own

router = APIRouter()


@router.get("/signin")
async def follow_link(request: Request, site: TheSite, code: str = "") -> Response:
    if site.authenticate:
        return go_to("/")
    if code and (session := await site.hub.tokens.session_from_link(code)):
        return _enter(request, session, "/")
    with suppress(HTTPException):
        await identify(site, request)
        return go_to("/")
    if not code:
        return render(request, "signin.html", next="/")
    error = "That link has been used, or has expired. Sign in with a token."
    return render(request, "signin.html", status=401, next="/", error=error)


@router.post("/signin")
async def sign_in(request: Request, site: TheSite) -> Response:
    if site.authenticate:
        raise HTTPException(404, "People sign in to the application that these pages are part of.")
    fields = await fields_of(request)
    place = fields["next"] if is_our_own(fields.get("next", "")) else "/"
    if session := await site.hub.tokens.session_from_token(fields.get("token", "").strip()):
        return _enter(request, session, place)
    error = "That token is unknown, or has been revoked."
    return render(request, "signin.html", status=401, next=place, error=error)


@router.post("/signout")
async def sign_out(request: Request, caller: TheCaller, _: Posted) -> Response:
    if caller.grant and caller.grant.kind == "session":
        await caller.site.hub.tokens.revoke(caller.grant)
    response = go_to("/signin")
    response.delete_cookie(cookie_name(request), path=link("/"))
    return response


def _enter(request: Request, session: str, place: str) -> Response:
    response = go_to(place)
    response.set_cookie(
        cookie_name(request),
        session,
        max_age=int(SESSION_LIFE.total_seconds()),
        path=link("/"),
        httponly=True,
        secure=request.url.scheme == "https",
        samesite="lax",
    )
    return response
