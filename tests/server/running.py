"""A real server on a free port of this machine, and clients for it."""

import asyncio
import re
import ssl
from contextlib import AsyncExitStack, asynccontextmanager

import httpx
from fastapi import FastAPI

from casehub import Principal, open_hub
from casehub.server import create_app
from casehub.server.listener import listen, run_server, url_of
from tests.server import payments

ANALYST = Principal("ana", groups={"analysts"})
VIEWER = Principal("vic")
OPERATOR = Principal("olga", roles={"operator"})
ADMIN = Principal("ada", roles={"admin"})
STRANGER = Principal("sam", tenant="other", groups={"analysts"}, roles={"admin"})

# Nothing here uses it, and loading certificates for each client would take most of a test's time.
_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Server:
    def __init__(self, hub, app, url, stack):
        self.hub, self.app, self.url, self._stack = hub, app, url, stack
        self.tokens = hub.tokens

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.AsyncClient(
            base_url=self.url, headers=headers, timeout=30, trust_env=False, verify=_TLS
        )
        self._stack.push_async_callback(client.aclose)
        return client

    async def connect(self):
        """For a request that no client would send."""
        return await asyncio.open_connection("127.0.0.1", httpx.URL(self.url).port)

    async def client_of(self, principal):
        return self.client(await self.tokens.create(principal))

    async def session(self, token):
        """A client that has signed in as a browser does, and the key that its forms carry."""
        client = self.client()
        page = await client.post("/signin", data={"token": token}, follow_redirects=True)
        return client, re.search(r'name="form_key" value="(\w+)"', page.text)[1]

    async def revoke(self, token):
        await self.tokens.revoke(await self.tokens.named(token))

    async def waiting_case(self, **changes):
        """A payment that waits for an analyst, and its task."""
        case = await self.hub.start("fraud-check", payments.payment(**changes))
        await case.settle()
        [task] = await self.hub.tasks(case_id=case.id)
        return case, task

    async def paid_case(self, **changes):
        case, task = await self.waiting_case(**changes)
        await self.hub.complete_task(task.id, "APPROVED")
        await case.settle()
        return case


@asynccontextmanager
async def running(
    db,
    *,
    definitions=(),
    workers=payments.WORKERS,
    github=None,
    mount="",
    authenticate=None,
    **options,
):
    """With `mount`, it is served under that path of another application."""
    definitions = [payments.DEFINITION, *definitions]
    async with AsyncExitStack() as stack:
        opening = open_hub(db, definitions=definitions, workers=workers, **options)
        hub = await stack.enter_async_context(opening)
        app, listener = (
            create_app(hub, github=github, authenticate=authenticate),
            listen("127.0.0.1", 0),
        )
        await stack.enter_async_context(run_server(_host(app, mount) if mount else app, listener))
        yield Server(hub, app, url_of(listener) + mount, stack)


def _host(app, mount):
    host = FastAPI()
    host.mount(mount, app)
    host.close = app.close
    return host
