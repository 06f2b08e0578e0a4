"""Who is let in, on every route."""

import re

import pytest

from casehub.memory import MemoryInput
from casehub.server import metrics
from casehub.server.pages.routes import PARTS
from tests.server.payments import payment
from tests.server.routes import PAGES, ROUTES
from tests.server.running import ADMIN, ANALYST, OPERATOR, STRANGER, VIEWER

ENOUGH = {"": VIEWER, "analyst": ANALYST, "operator": OPERATOR, "admin": ADMIN}
TOO_LITTLE = {"analyst": OPERATOR, "operator": ANALYST, "admin": OPERATOR}
SHARED_BY_TENANTS = ("roster", "across-tenants")
SECRET = "only-for-the-default-tenant"


class Scene:
    """One case, its task and one memory, all in the default tenant."""

    def __init__(self, server, route):
        self.hub, self.route = server.hub, route

    async def set(self):
        hub, state = self.hub, self.route.subject
        data = payment(country=SECRET, amount=-1 if state == "fault" else 900)
        self.case = await hub.start("fraud-check", data, key="pay-7")
        await self.case.settle()
        task = "".join(task.id for task in await hub.tasks())
        if state == "pay":
            await hub.complete_task(task, "APPROVED")
        elif state == "assign":
            await hub.assign_task(task, "someone")
        elif state == "replace":
            await self.case.signal("payment.amount", 901)
        elif state == "hold":
            await self.case.hold("An audit.")
        elif state in ("cancel", "suspend"):
            await getattr(self.case, state)()
        await self.case.settle()
        about = {"entity_id": "customer:c1", "domain": "payments", "tenant_id": "default"}
        memory = await hub.memory.store(MemoryInput(**about, text=SECRET))
        names = {"case": self.case.id, "task": task, "memory": memory, "action": "suspend"}
        self.path = self.route.path.format(**names, worker="bank", edition=1, script="casehub.js")
        return self

    async def ask(self, client, *, form_key=None, headers=None):
        route, address = self.route, f"{self.path}?{self.route.query}"
        form = {**(route.form or {}), "form_key": form_key} if form_key else route.form
        options = {"json": route.json, "data": form, "headers": headers}
        async with client.stream(route.method, address, **options) as response:
            is_endless = route.path == "/api/v1/stream" and response.is_success
            return response.status_code, "" if is_endless else (await response.aread()).decode()

    async def state(self):
        return (
            await self.hub.cases(),
            await self.hub.memory.count("customer:c1", tenant_id="default"),
            [each.name for each in await self.hub.roster()],
        )


async def test_the_table_of_routes_is_whole(server):
    def shape(method, path):
        return method.upper(), re.sub(r"\{.*?\}", "{}", path)

    described = (await (await server.client_of(VIEWER)).get("/api/v1/openapi.json")).json()["paths"]
    served = {shape(method, path) for path in described for method in described[path]}
    for part in (*PARTS, metrics):
        served |= {shape(verb, each.path) for each in part.router.routes for verb in each.methods}
    assert served - {shape(route.method, route.path) for route in ROUTES} == {
        ("GET", "/signin"),
        ("POST", "/signin"),
        ("POST", "/cases/{}/{}"),
    }


@pytest.mark.parametrize("route", ROUTES, ids=str)
async def test_a_route_serves_only_a_standing_token_with_the_right_in_the_tenant(server, route):
    scene = await Scene(server, route).set()
    before, revoked = await scene.state(), await server.tokens.create(ADMIN)
    await server.revoke(revoked)

    for token in (None, "casehub_made_up", revoked):
        status, text = await scene.ask(server.client(token))
        assert (status, SECRET in text) == (401, False)
    if route.needs:
        assert (await scene.ask(await server.client_of(TOO_LITTLE[route.needs])))[0] == 403

    status, text = await scene.ask(await server.client_of(STRANGER))
    assert SECRET not in text and "risk-model" not in text
    if re.search("{case}|{task}|by-key", route.path):
        assert status == 404
    elif any(word in route.path for word in SHARED_BY_TENANTS):
        assert status == 403
    else:
        assert status < 400 and scene.case.id not in text
    assert await scene.state() == before

    status, text = await scene.ask(await server.client_of(ENOUGH[route.needs]))
    assert status < 400, text


@pytest.mark.parametrize("route", [each for each in PAGES if each.method == "POST"], ids=str)
async def test_a_form_counts_only_from_the_sessions_own_page(server, route):
    scene, token = await Scene(server, route).set(), await server.tokens.create(ADMIN)
    (browser, key), (_, other_key) = await server.session(token), await server.session(token)
    before = await scene.state()

    for forged in (
        {},
        {"form_key": other_key},
        {"form_key": "é"},
        {"form_key": key, "headers": {"Origin": "http://elsewhere.invalid"}},
        {"form_key": key, "headers": {"Origin": "null"}},
        {"form_key": key, "headers": {"Sec-Fetch-Site": "same-site"}},
    ):
        assert (await scene.ask(browser, **forged))[0] == 403
    assert await scene.state() == before
    status, _ = await scene.ask(browser, form_key=key, headers={"Origin": server.url})
    assert status == (200 if route.answers_in_place else 303)


async def test_a_session_may_read_the_api_but_not_write_to_it(server):
    waiting, _ = await server.waiting_case()
    browser, _ = await server.session(await server.tokens.create(ADMIN))
    assert (await browser.get(f"/api/v1/cases/{waiting.id}")).status_code == 200
    assert (await browser.post(f"/api/v1/cases/{waiting.id}/cancel")).status_code == 401
    assert (await waiting.view()).status == "WAITING"


async def test_health_answers_without_a_token_and_an_unknown_path_does_not(server):
    assert (await server.client().get("/healthz")).json() == {"status": "ok"}
    for path in ("/docs", "/api/v1/nothing", "/healthz/", "/static/../cases"):
        assert (await server.client().get(path)).status_code == 401
