"""What all requests share."""

import asyncio
from collections.abc import Mapping
from typing import Protocol

from casehub import LOCAL, Hub, InvalidInput


class Receiver(Protocol):
    async def receive(self, headers: Mapping[str, str], body: bytes) -> str:
        """Check a webhook's delivery, and return what became of it once it is on disk."""


class Site:
    def __init__(self, hub: Hub, host_tenant: str, github: Receiver | None) -> None:
        if hub.principal is not LOCAL:
            raise InvalidInput("A server acts for many people: give it the hub from open_hub.")
        self.hub = hub
        self.github = github
        self.host_tenant = host_tenant
        """Of those who run the server. Only they see or change what all tenants share."""
        self.closing = asyncio.Event()
        """Set when the server stops, so that open streams do not hold it up."""
