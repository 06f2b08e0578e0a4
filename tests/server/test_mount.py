"""The application under a path of another one. Every address that it writes comes from `link`."""

import re
from importlib.resources import files

import httpx
import pytest
from fastapi import FastAPI

from casehub.server import create_app
from tests.server.routes import PAGES, ROUTES
from tests.server.running import ADMIN, ANALYST, running
from tests.server.test_access import Scene

MOUNT = "/back/office"
FILES = files("casehub.server.pages")
TEMPLATES = sorted(FILES.joinpath("templates").rglob("*.html"))

_ADDRESS = re.compile(r'\s(?:href|src|(?:form)?action)="([^"#][^"]*)"|\sdata-[\w-]+="(/[^"]*)"')


@pytest.fixture
async def server():
    async with running(":memory:", mount=MOUNT) as server:
        yield server


def addresses(response):
    found = ["".join(groups) for groups in _ADDRESS.findall(response.text)]
    return [*found, *response.headers.get_list("location")]


def astray(response):
    return [
        address
        for address in addresses(response)
        if not address.startswith(f"{MOUNT}/") or address.startswith(MOUNT * 2)
    ]


@pytest.mark.parametrize("route", PAGES, ids=str)
async def test_every_address_in_a_page_or_a_redirect_is_under_the_mount(server, route):
    scene, client = await Scene(server, route).set(), await server.client_of(ADMIN)
    response = await client.request(route.method, f"{scene.path}?{route.query}", data=route.form)
    assert response.status_code < 400
    if not route.path.startswith(("/static/", "/drafts/")):
        assert addresses(response) and astray(response) == []


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda each: each.name)
def test_no_template_writes_a_path_without_link(template):
    """This also covers the parts of a page that show only now and then."""
    text = re.sub(r"\blink\([^)]*", "", template.read_text())
    assert re.findall(r"""=["']/.*|["']/\w.*""", text) == []


def test_scripts_and_style_sheets_hold_no_path_of_their_own():
    for each in FILES.joinpath("static").rglob("*.*"):
        assert re.findall(r"""(?:["'`]|url\()/\w.*""", each.read_text()) == []


async def test_only_the_open_paths_answer_without_a_token(server):
    client = server.client()
    for path in ("/healthz", "/static/casehub.css", "/signin"):
        assert (await client.get(path)).status_code == 200
    for route in ROUTES:
        response = await client.request(route.method, route.path)
        assert (response.status_code, astray(response)) == (401, [])
        assert ("json" in response.headers["content-type"]) == (route not in PAGES)


async def test_the_api_names_its_addresses_with_the_mount(server):
    client = await server.client_of(ADMIN)
    started = await client.post("/api/v1/cases", json={"definition": "fraud-check"})
    assert started.headers["location"] == f"{MOUNT}/api/v1/cases/{started.json()['id']}"
    assert (await client.get("/api/v1/openapi.json")).json()["servers"] == [{"url": MOUNT}]


async def test_a_session_begins_where_it_was_asked_for_and_stays_within_the_mount(server):
    browser, token = server.client(), await server.tokens.create(ANALYST)
    [place] = re.findall(r'name="next" value="(.*?)"', (await browser.get("/tasks?done=a")).text)

    entered = await browser.post("/signin", data={"token": token, "next": place})

    assert entered.headers["location"] == f"{MOUNT}/tasks?done=a"
    assert [cookie.path for cookie in browser.cookies.jar] == [f"{MOUNT}/"]
    [key, *_] = re.findall(r'name="form_key" value="(\w+)"', (await browser.get("/tasks")).text)
    await browser.post("/signout", data={"form_key": key})
    assert not browser.cookies


@pytest.mark.parametrize(
    ("proxy", "mount", "asked", "led_to"),
    [
        ("", "/cases", "/cases/", "/cases/cases"),
        ("", "/fälle", "/fälle/", "/f%C3%A4lle/cases"),
        ("/proxy", "/office", "/proxy/office/", "/proxy/office/cases"),
        ("/proxy", "/office", "/office/", "/proxy/office/cases"),
    ],
)
async def test_a_mount_may_have_any_name_and_lie_behind_a_proxy(
    server, proxy, mount, asked, led_to
):
    host = FastAPI()
    host.mount(mount, create_app(server.hub, authenticate=lambda request: ADMIN))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(host, root_path=proxy)) as client:
        assert (await client.get(f"http://127.0.0.1{asked}")).headers["location"] == led_to
