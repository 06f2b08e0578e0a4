"""What all requests share."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol, TypeAlias

from fastapi import Request

from casehub import LOCAL, BlockingHub, Hub, InvalidInput, Principal

Authenticate: TypeAlias = Callable[[Request], Principal | Awaitable[Principal | None] | None]


class Receiver(Protocol):
    async def receive(self, headers: Mapping[str, str], body: bytes) -> str:
        """Check a webhook's delivery, and return what became of it once it is on disk."""


class Site:
    def __init__(
        self,
        hub: Hub | BlockingHub,
        host_tenant: str,
        github: Receiver | None,
        authenticate: Authenticate | None,
    ) -> None:
        if hub.principal is not LOCAL:
            raise InvalidInput("A server acts for many people: give it the hub from open_hub.")
        if authenticate is not None and not callable(authenticate):
            raise InvalidInput(f"authenticate= takes a function, not {authenticate!r:.80}.")
        self._hub = hub
        self.authenticate = authenticate
        """The sign-in of the application around this one. It takes the place of our sessions."""
        self.github = github
        self.host_tenant = host_tenant
        """Of those who run the server. Only they see or change what all tenants share."""
        self.closing = asyncio.Event()
        """Set when the server stops, so that open streams do not hold it up."""

    @property
    def hub(self) -> Hub:
        """A blocking hub is opened anew in each process that serves."""
        return self._hub.asynchronous() if isinstance(self._hub, BlockingHub) else self._hub
