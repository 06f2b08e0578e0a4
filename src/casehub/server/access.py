"""Who is calling: a token, a session or whom `authenticate` names, as a hub that acts for them."""

import hashlib
import hmac
import zlib
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from casehub import CasehubError, Hub, PermissionDenied, Principal, threads
from casehub.identity import Grant
from casehub.server.mount import link
from casehub.server.site import Site


@dataclass(frozen=True, slots=True)
class Caller:
    site: Site
    request: Request
    hub: Hub
    grant: Grant | None = None
    """None for someone whom `authenticate` has named."""
    form_key: str | None = None
    """What a session's forms must carry. A token needs none: no browser sends one unasked."""

    @property
    def principal(self) -> Principal:
        return self.hub.principal

    @property
    def tenant(self) -> str:
        return self.principal.tenant

    def is_host(self, role: str) -> bool:
        return self.tenant == self.site.host_tenant and self.principal.has_role(role)

    def require_host(self, role: str, action: str) -> None:
        self.principal.require_role(role, action)
        if not self.is_host(role):
            raise PermissionDenied(f"Only the tenant that runs this server may {action}.")

    async def require_standing(self) -> None:
        """For an answer that comes long after the request did."""
        if self.grant is None:
            if await _authenticated(self.site, self.request) != self.principal:
                raise unauthorized("The sign-in has ended, or its rights have changed.")
        elif not await self.site.hub.tokens.stands(self.grant):
            raise unauthorized("The token has been revoked, or the session has ended.")


async def identify(site: Site, request: Request) -> Caller:
    hub = site.hub
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    # A proxy in front may have a browser send credentials of its own.
    has_token = scheme.lower() == "bearer"
    if has_token and (grant := await hub.tokens.find(token.strip(), "token")):
        return Caller(site, request, hub.acting_as(grant.principal), grant)
    # A bearer token that is none of ours may be one that `authenticate` knows.
    if principal := await _authenticated(site, request):
        return Caller(site, request, hub.acting_as(principal))
    if has_token:
        raise unauthorized("The token is unknown, or has been revoked.")
    if site.authenticate:
        raise unauthorized("Sign in to the application that this is part of, and try again.")
    session = request.cookies.get(cookie_name(request))
    if session and (grant := await hub.tokens.find(session, "session")):
        form_key = hmac.new(session.encode(), b"form", hashlib.sha256).hexdigest()
        return Caller(site, request, hub.acting_as(grant.principal), grant, form_key)
    raise unauthorized(
        'Send a token as "Authorization: Bearer TOKEN". `casehub token create` makes one.'
    )


async def _authenticated(site: Site, request: Request) -> Principal | None:
    if site.authenticate is None:
        return None
    answer: object = await threads.call(site.authenticate, request)
    if answer is None or isinstance(answer, Principal):
        return answer
    raise CasehubError(
        f"authenticate must give a Principal or None, not a {type(answer).__name__}."
    )


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports and with the paths below. Two servers must not."""
    port, mount = request.headers.get("host", "").rpartition(":")[2], link("")
    name = f"casehub_{port}" if port.isascii() and port.isdigit() else "casehub"
    return f"{name}_{zlib.crc32(mount.encode()):x}" if mount else name


def unauthorized(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _site(request: Request) -> Site:
    site: Site = request.state.site
    return site


TheCaller = Annotated[Caller, Depends(_caller)]
TheSite = Annotated[Site, Depends(_site)]
