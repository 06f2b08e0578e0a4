"""Streams, when a WSGI application serves them through a2wsgi."""

import asyncio
from io import BytesIO
from wsgiref.util import setup_testing_defaults

import pytest
from a2wsgi import ASGIMiddleware

from casehub.server import create_app
from casehub.server.api import stream
from tests.hub.stage import soon
from tests.server.running import VIEWER


@pytest.fixture
async def listening(server, monkeypatch):
    """The body of a stream that has begun, and an event for when the application has left it."""
    monkeypatch.setattr(stream, "_WSGI_SECONDS", 0.5)
    app, left = create_app(server.hub, authenticate=lambda request: VIEWER), asyncio.Event()

    async def watched(*arguments):
        await app(*arguments)
        left.set()

    environ = {"PATH_INFO": "/api/v1/stream", "SCRIPT_NAME": "", "wsgi.input": BytesIO()}
    setup_testing_defaults(environ)
    body = ASGIMiddleware(watched, loop=asyncio.get_running_loop())(environ, lambda *_: None)
    assert (await asyncio.to_thread(next, body)).startswith(b"retry: 1000\nid: ")
    return body, left


async def test_a_stream_gives_its_thread_back(listening):
    body, left = listening
    await soon(asyncio.to_thread(list, body))
    await soon(left.wait())


async def test_a_stream_whose_listener_has_gone_is_not_kept(listening):
    body, left = listening
    body.close()
    await soon(left.wait())
