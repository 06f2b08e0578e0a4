"""A Mem0 address with something other than a healthy Mem0 server behind it."""

import logging
import traceback
from uuid import uuid4

import pytest
from fastapi import FastAPI, Response

from casehub.errors import InvalidInput, MemoryUnavailable, PermissionDenied
from casehub.identity import Principal
from casehub.memory import open_memory
from casehub.memory.backends.mem0 import Mem0Backend
from casehub.testing.memory_contract import about, fact, texts
from tests.memory.remote.mem0_server import KEY, mem0_app, serving

ACME = Principal("svc", tenant="acme")


async def failures(memory):
    """Asserts that every kind of operation is unavailable, and returns all that the errors say."""
    said = ""
    for operation in [
        lambda: memory.store(fact()),
        lambda: memory.store(fact(key="k")),
        lambda: memory.query(about()),
        lambda: memory.query(about(question="Anything?")),
        lambda: memory.erase_entity("shop", tenant_id="acme"),
        lambda: memory.erase_by_id(str(uuid4()), tenant_id="acme"),
    ]:
        with pytest.raises(MemoryUnavailable) as caught:
            await operation()
        said += "".join(traceback.format_exception(caught.value))
    return said


async def test_a_foreign_tenant_in_a_batch_sends_no_request():
    requests = []
    with serving(FastAPI(), requests) as url:
        async with open_memory(f"mem0+{url}", principal=ACME) as memory:
            with pytest.raises(PermissionDenied):
                await memory.store_all([fact(), fact(tenant_id="other")])
            assert requests == []
            assert "has no route POST /memories" in await failures(memory)
    assert requests != []


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, f"<html>{KEY}</html>"),
        (200, ""),
        (200, b'{"results": [{"id": "\xff"}]}'),
        (200, '{"results": null}'),
        (200, '{"results": [{"id": 7, "memory": "text"}]}'),
        (200, f'{{"results": [{{"id": "{uuid4()}", "memory": "Of someone else"}}]}}'),
        (307, ""),
        (502, f'{{"detail": "{KEY}"}}'),
    ],
    ids=["html", "empty", "binary", "null", "mistyped", "unasked", "redirect", "error"],
)
async def test_nonsense_is_unavailable_and_is_not_quoted(status, body, caplog):
    caplog.set_level(logging.DEBUG)
    requests = []
    with serving(Response(body, status, {"Location": "/elsewhere"}), requests) as url:
        async with open_memory(f"mem0+{url}", principal=ACME) as memory:
            said = await failures(memory)
    assert KEY not in said + caplog.text and "someone else" not in said
    assert "/elsewhere" not in [path for _, path in requests]


async def test_a_silent_server_misses_the_deadline(silent_port):
    backend = Mem0Backend(f"mem0+http://127.0.0.1:{silent_port}", deadline=0.05)
    async with open_memory(backend, principal=ACME) as memory:
        assert (await failures(memory)).count("gave no answer in 0.05 s") == 6


@pytest.mark.parametrize("key", ["", "a-wrong-key"])
async def test_a_refused_key_says_which_variable_to_set(mem0, monkeypatch, caplog, key):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("CASEHUB_MEM0_API_KEY", key)
    async with open_memory(mem0.url, principal=ACME) as memory:
        said = await failures(memory)
    assert "Set CASEHUB_MEM0_API_KEY" in said and "a-wrong-key" not in said + caplog.text


async def test_a_gateway_without_the_delete_route_does_not_look_like_an_erasure(mem0):
    gateway = FastAPI()
    gateway.delete("/mem0/memories/{id}")(lambda id: Response(status_code=404))
    gateway.mount("/mem0", mem0_app(mem0.library))
    with serving(gateway) as url:
        async with open_memory(f"mem0+{url}/mem0/", principal=ACME) as memory:
            await memory.store(fact("Still here"))
            with pytest.raises(MemoryUnavailable, match="no route DELETE"):
                await memory.erase_entity("shop", tenant_id="acme")
            assert await texts(memory) == ["Still here"]


@pytest.mark.parametrize(
    "rest", ["", "me:hunter2@127.0.0.1", "127.0.0.1?key=hunter2", "127.0.0.1:hunter2", "[hunter2"]
)
def test_a_bad_address_is_refused_and_not_quoted(rest):
    with pytest.raises(InvalidInput, match="CASEHUB_MEM0_API_KEY") as caught:
        Mem0Backend(f"mem0+http://{rest}")
    assert "hunter2" not in str(caught.value) and caught.value.__context__ is None


def test_a_key_that_is_no_header_is_refused_and_not_quoted(monkeypatch, refusing_port):
    monkeypatch.setenv("CASEHUB_MEM0_API_KEY", "hunter2\nsecond line")
    with pytest.raises(InvalidInput, match=r"^CASEHUB_MEM0_API_KEY must be one line of ASCII\.$"):
        Mem0Backend(f"mem0+http://127.0.0.1:{refusing_port}")
