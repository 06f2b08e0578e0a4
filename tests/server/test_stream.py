import asyncio
import json
from contextlib import asynccontextmanager

import pytest

from tests.server.payments import payment
from tests.server.running import STRANGER, VIEWER, running


@asynccontextmanager
async def listening(client, path, last_id=None):
    """Its frames, after the first, which says only where the stream begins."""
    headers = {"Last-Event-ID": last_id} if last_id else {}
    async with client.stream("GET", f"/api/v1{path}", headers=headers) as response:
        frames = _frames(response)
        yield (await anext(frames))["id"], frames
        await frames.aclose()


async def _frames(response):
    frame = {}
    async for line in response.aiter_lines():
        if line:
            name, _, value = line.partition(": ")
            frame[name] = json.loads(value) if name == "data" else value
        else:
            yield frame
            frame = {}


async def test_a_case_is_followed_from_its_start_to_its_end(server):
    case, task = await server.waiting_case()
    async with listening(await server.client_of(VIEWER), f"/cases/{case.id}/stream") as (_, frames):
        await server.hub.complete_task(task.id, "APPROVED")
        *events, last = [frame async for frame in frames]
    assert [each["data"]["seq"] for each in events] == [each.seq for each in await case.events()]
    assert last["event"] == "end"


@pytest.mark.parametrize("path", ["/stream?after=0", "/cases/{}/stream"])
async def test_a_stream_resumes_after_any_event_with_none_lost_or_repeated(stored_server, path):
    case, client = await stored_server.paid_case(), await stored_server.client_of(VIEWER)
    seqs, last_id = [], None
    for _ in await case.events():
        async with listening(client, path.format(case.id), last_id) as (_, frames):
            frame = await anext(frames)
        seqs.append(frame["data"]["seq"])
        last_id = frame["id"]
    assert seqs == [each.seq for each in await case.events()]


async def test_one_who_is_cut_off_before_any_event_misses_none(server):
    client = await server.client_of(VIEWER)
    await server.paid_case()
    async with listening(client, "/stream") as (beginning, _):
        pass
    missed, _ = await server.waiting_case()
    async with listening(client, "/stream", beginning) as (_, frames):
        event = (await anext(frames))["data"]
    assert (event["case_id"], event["seq"]) == (missed.id, 1)


async def test_a_tenants_stream_holds_no_other_tenants_events(server):
    await server.paid_case()
    async with listening(await server.client_of(STRANGER), "/stream?after=0") as (_, frames):
        own = await server.hub.acting_as(STRANGER).start("fraud-check", payment())
        assert (await anext(frames))["data"]["case_id"] == own.id


@pytest.mark.parametrize("as_session", [False, True])
@pytest.mark.parametrize("then_busy", [False, True])
async def test_revoking_a_token_ends_its_open_streams(server, as_session, then_busy):
    token = await server.tokens.create(VIEWER)
    client = (await server.session(token))[0] if as_session else server.client(token)
    async with listening(client, "/stream") as (_, frames):
        await server.revoke(token)
        if then_busy:
            await server.waiting_case()
        [last] = [frame async for frame in frames]
    assert (last["event"], last["data"]["status"]) == ("problem", 401)


async def test_revoking_a_token_withholds_the_answer_that_it_waits_for(server):
    (case, task), token = await server.waiting_case(), await server.tokens.create(VIEWER)
    client = server.client(token)
    waiting = asyncio.create_task(client.get(f"/api/v1/cases/{case.id}/wait"))
    await client.get(f"/api/v1/cases/{case.id}/wait?timeout=0.05")
    await server.revoke(token)
    await server.hub.complete_task(task.id, "REJECTED")
    assert (await waiting).status_code == 401


@pytest.mark.parametrize("cursor", ["nonsense", "1%0Adata:%20x"])
async def test_a_cursor_that_is_none_is_refused(server, cursor):
    response = await (await server.client_of(VIEWER)).get(f"/api/v1/stream?after={cursor}")
    assert (response.status_code, "cursor" in response.text) == (422, True)


async def test_a_server_that_stops_ends_its_streams_in_good_order(caplog):
    async with running(":memory:") as server:
        token = await server.tokens.create(VIEWER)
        reader, writer = await server.connect()
        head = f"Host: x\r\nAuthorization: Bearer {token}\r\n\r\n"
        writer.write(f"GET /api/v1/stream HTTP/1.1\r\n{head}".encode())
        await reader.readuntil(b"retry:")
    assert (await reader.read()).endswith(b"\r\n0\r\n\r\n")
    assert not caplog.records
    writer.close()
