"""People whom the application around the server has signed in."""

import pytest
from fastapi import HTTPException

from casehub import InvalidInput
from casehub.server import create_app
from tests.server.routes import ROUTES
from tests.server.running import ADMIN, ANALYST, VIEWER, running
from tests.server.test_access import Scene


@pytest.fixture
def people():
    return {"ada": ADMIN, "ana": ANALYST, "vic": VIEWER}


@pytest.fixture
async def server(people):
    def authenticate(request):
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        return people.get(request.cookies.get("user", token))

    async with running(":memory:", mount="/office", authenticate=authenticate) as server:
        yield server


def browser_of(server, name):
    client = server.client()
    client.cookies["user"] = name
    return client


async def test_a_person_has_the_rights_of_the_principal_that_was_named(server):
    (case, task), origin = await server.waiting_case(), {"Sec-Fetch-Site": "same-origin"}
    answer = {"url": f"/tasks/{task.id}", "data": {"outcome": "APPROVED"}, "headers": origin}
    assert (await browser_of(server, "nobody").post(**answer)).status_code == 401
    assert (await browser_of(server, "vic").post(**answer)).status_code == 403
    assert (await browser_of(server, "ana").post(**answer)).status_code == 303
    assert (await case.view()).working["review"]["completedBy"] == "ana"


async def test_no_route_takes_a_write_that_another_site_may_have_caused(server):
    browser = browser_of(server, "ada")
    for route in (each for each in ROUTES if each.method != "GET"):
        scene = await Scene(server, route._replace(subject="")).set()
        before = await scene.state()
        for headers in (
            {},
            {"Origin": "http://elsewhere.invalid"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
            {"Sec-Fetch-Site": "cross-site", "Authorization": "Bearer made-up"},
        ):
            assert (await scene.ask(browser, headers=headers))[0] == 403, (route, headers)
        assert await scene.state() == before


async def test_programs_write_with_our_tokens_or_with_those_of_the_application(server):
    for client in (await server.client_of(ADMIN), server.client("ada")):
        started = await client.post("/api/v1/cases", json={"definition": "fraud-check"})
        assert started.status_code == 201
    assert (await server.client("nobody").get("/api/v1/me")).status_code == 401


async def test_there_is_no_second_way_to_sign_a_browser_in(server):
    browser, code = server.client(), await server.tokens.create_link(ADMIN)
    await browser.post("/signin", data={"token": await server.tokens.create(ADMIN)})
    page = await browser.get(f"/signin?code={code}", follow_redirects=True)
    assert (page.status_code, "Sign in to the application" in page.text) == (401, True)
    assert not browser.cookies


async def test_a_stream_ends_when_its_listener_is_signed_out(server, people):
    async with browser_of(server, "ana").stream("GET", "/api/v1/stream") as stream:
        del people["ana"]
        assert b"The sign-in has ended" in await stream.aread()


async def test_an_async_function_may_send_people_to_its_own_sign_in_page():
    async def authenticate(request):
        raise HTTPException(303, headers={"Location": f"/login?next={request.url.path}"})

    async with running(":memory:", mount="/office", authenticate=authenticate) as server:
        page = await server.client().get("/tasks")
        assert (page.status_code, page.headers["location"]) == (303, "/login?next=/office/tasks")
        assert (await server.client().get("/healthz")).status_code == 200


async def test_an_answer_that_is_no_principal_lets_nobody_in(server, people, caplog):
    people["ana"] = "ana"
    assert (await browser_of(server, "ana").get("/api/v1/me")).status_code == 500
    assert "a Principal or None, not a str" in caplog.text


async def test_what_is_no_function_is_refused_at_once(server):
    with pytest.raises(InvalidInput, match="authenticate= takes a function"):
        create_app(server.hub, authenticate=ADMIN)
