"""What all requests share. The server reaches behind `Hub` here, and nowhere else."""

import asyncio
from collections.abc import Mapping
from datetime import datetime
from typing import Protocol

from casehub import LOCAL, Case, Definition, Hub, InvalidInput
from casehub.hub.catalog import Catalog
from casehub.storage.tables.tokens import Tokens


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
        self.catalog = catalog_of(hub)
        self.limits = hub.limits
        self.tokens = tokens_of(hub)
        self.closing = asyncio.Event()
        """Set when the server stops, so that open streams do not hold it up."""

    def now(self) -> datetime:
        return self.hub.now()

    def cursor(self) -> str:
        """The present place in the feed of events."""
        return self.hub.cursor()

    async def definition_of(self, case: Case) -> Definition | None:
        """The one that it is pinned to, which this server may not have been given."""
        return await case.definition()


def catalog_of(hub: Hub) -> Catalog:
    return hub._services.catalog


def tokens_of(hub: Hub) -> Tokens:
    return hub.tokens
