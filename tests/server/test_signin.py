import asyncio
from datetime import timedelta
from pathlib import Path

import pytest

from tests.server.running import ANALYST, running


async def signed_in_as(client):
    response = await client.get("/api/v1/me")
    return response.json()["id"] if response.is_success else None


async def test_a_link_signs_in_exactly_one_of_those_who_follow_it(stored_server):
    link = f"/signin?code={await stored_server.tokens.create_link(ANALYST)}"
    browsers = [stored_server.client() for _ in range(4)]
    answers = await asyncio.gather(*(browser.get(link) for browser in browsers))
    assert sorted(answer.status_code for answer in answers) == [303, 401, 401, 401]
    assert [await signed_in_as(browser) for browser in browsers].count("ana") == 1


async def test_a_links_code_is_neither_a_token_nor_the_session_that_it_opens(server):
    code = await server.tokens.create_link(ANALYST)
    assert await signed_in_as(server.client(code)) is None
    cookie = (await server.client().get(f"/signin?code={code}")).headers["set-cookie"]
    assert code not in cookie
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie


async def test_a_token_in_an_address_signs_nobody_in(server):
    token = await server.tokens.create(ANALYST)
    assert (await server.client().get(f"/signin?code={token}")).status_code == 401


async def test_links_and_sessions_expire_and_tokens_do_not(db, clock):
    async with running(db, clock=clock) as server:
        token, code = await server.tokens.create(ANALYST), await server.tokens.create_link(ANALYST)
        browser, _ = await server.session(token)
        await clock.advance(timedelta(minutes=16))
        assert (await server.client().get(f"/signin?code={code}")).status_code == 401
        assert await signed_in_as(browser) == "ana"
        await clock.advance(timedelta(hours=12))
        assert await signed_in_as(browser) is None
        assert await signed_in_as(server.client(token)) == "ana"


async def test_revoking_a_token_ends_its_sessions_and_no_others(stored_server):
    server = stored_server
    tokens = [await server.tokens.create(ANALYST) for _ in range(2)]
    browsers = [(await server.session(token))[0] for token in tokens]
    await server.revoke(tokens[0])
    assert [await signed_in_as(browser) for browser in browsers] == [None, "ana"]


async def test_signing_out_ends_the_session_even_for_a_copy_of_its_cookie(server):
    token = await server.tokens.create(ANALYST)
    (browser, key), copy = await server.session(token), server.client()
    copy.cookies.update(browser.cookies)
    assert await signed_in_as(copy) == "ana"
    await browser.post("/signout", data={"form_key": key})
    assert await signed_in_as(copy) is None
    assert await signed_in_as(server.client(token)) == "ana"


@pytest.mark.parametrize(
    ("asked", "given"),
    [
        ("/cases?status=WAITING", "/cases?status=WAITING"),
        ("//elsewhere.invalid", "/"),
        ("/\\elsewhere.invalid", "/"),
        ("/\t/elsewhere.invalid", "/"),
        ("https://elsewhere.invalid", "/"),
    ],
)
async def test_signing_in_leads_only_to_our_own_pages(server, asked, given):
    form = {"token": await server.tokens.create(ANALYST), "next": asked}
    assert (await server.client().post("/signin", data=form)).headers["location"] == given


async def test_another_site_cannot_sign_a_browser_in(server):
    form, origin = {"token": await server.tokens.create(ANALYST)}, {"Sec-Fetch-Site": "cross-site"}
    assert (await server.client().post("/signin", data=form, headers=origin)).status_code == 403


async def test_no_secret_is_in_the_databases_files(tmp_path):
    async with running(tmp_path / "cases.db") as server:
        token, code = await server.tokens.create(ANALYST), await server.tokens.create_link(ANALYST)
        [session] = (await server.session(token))[0].cookies.values()
    stored = b"".join(map(Path.read_bytes, filter(Path.is_file, tmp_path.iterdir())))
    assert b"analysts" in stored
    assert not any(secret[-32:].encode() in stored for secret in (token, code, session))
