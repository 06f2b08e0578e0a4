"""Who is calling: a bearer token or a browser's session, turned into a hub that acts as them."""

import hashlib
import hmac
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from casehub import Hub, PermissionDenied, Principal
from casehub.identity import Grant
from casehub.server.site import Site


@dataclass(frozen=True, slots=True)
class Caller:
    site: Site
    grant: Grant
    hub: Hub
    form_key: str | None
    """What a session's forms must carry. A token needs none: no browser sends one unasked."""

    @property
    def principal(self) -> Principal:
        return self.grant.principal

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
        if not await self.site.hub.tokens.stands(self.grant):
            raise unauthorized("The token has been revoked, or the session has ended.")


async def identify(site: Site, request: Request) -> Caller:
    if (header := request.headers.get("authorization")) is not None:
        scheme, _, token = header.partition(" ")
        # A proxy in front may have a browser send credentials of its own.
        if scheme.lower() == "bearer":
            if grant := await site.hub.tokens.find(token.strip(), "token"):
                return Caller(site, grant, site.hub.acting_as(grant.principal), None)
            raise unauthorized("The token is unknown, or has been revoked.")
    session = request.cookies.get(cookie_name(request))
    if session and (grant := await site.hub.tokens.find(session, "session")):
        form_key = hmac.new(session.encode(), b"form", hashlib.sha256).hexdigest()
        return Caller(site, grant, site.hub.acting_as(grant.principal), form_key)
    raise unauthorized(
        'Send a token as "Authorization: Bearer TOKEN". `casehub token create` makes one.'
    )


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two servers on one host must not share one."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"casehub_{port}" if port.isascii() and port.isdigit() else "casehub"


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
