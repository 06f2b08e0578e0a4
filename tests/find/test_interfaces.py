"""Python, the command line and HTTP find and change the same cases."""

import asyncio
import json

import pytest

from casehub import CaseFilter, Principal
from casehub.cli import main
from casehub.hub import bulk
from casehub.server import create_mcp
from tests.find.orders import ACME, ORDER, charger, found, started
from tests.hub.stage import in_memory
from tests.server.running import OPERATOR, running

ORDERS = [
    {"id": "p1", "customer": "50% & co", "amount": 120, "lines": [{"id": "a"}]},
    {"id": "p2", "customer": "123", "amount": 80, "error": "Order 2 timed out"},
    {"id": "p3", "customer": "c26", "amount": 300, "error": "Order 3 timed out"},
]
on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


@pytest.fixture
async def server(db):
    async with running(db, definitions=[ORDER], workers=[charger()]) as server:
        server.ids = await started(server.hub, *ORDERS)
        await started(server.hub.acting_as(ACME), *ORDERS)
        server.api = await server.client_of(OPERATOR)
        yield server


@pytest.fixture
def casehub(db, capsys, monkeypatch):
    """Gives the exit status, the output and the messages."""
    monkeypatch.setenv("CASEHUB_DB", db)

    def run(*words):
        with pytest.raises(SystemExit) as exit:
            main(list(words))
        return exit.value.code, *capsys.readouterr()

    return lambda *words: asyncio.to_thread(run, *words)


def flags(wanted):
    pairs = wanted.to_query()
    return [f"--{name}" + f"={text}" * (text != "true") for name, text in pairs]


async def test_each_finds_the_same_cases_in_its_own_tenant(server, casehub):
    one, two, three = server.ids
    [child] = await found(server.hub, parent=one)
    created = (await server.hub.case(two).view()).created_at
    expected = [
        (CaseFilter(search="50% &"), [one]),
        (CaseFilter(where={"customer": {"in": ["123", "c26"]}, "amount": {">": 99}}), [three]),
        (CaseFilter(attention=True, until=created, search="p1"), [one]),
        (CaseFilter(fault="timed out", since=created), [three, two]),
        (CaseFilter(parent=one, stalled=True), [child]),
    ]
    for wanted, ids in expected:
        assert [view.id for view in await server.hub.cases(wanted)] == ids
        _, out, _ = await casehub("cases", *flags(wanted))
        assert [line.split()[0] for line in out.splitlines()[1:]] == ids
        for path in ("/api/v1/cases", "/api/v1/cases/summaries"):
            page = (await server.api.get(path, params=wanted.to_query())).json()
            assert [case["id"] for case in page["items"]] == ids
        counted = await server.api.get("/api/v1/cases/count", params=wanted.to_query())
        assert counted.json() == {"count": len(ids)}


async def test_each_acts_on_the_same_cases_in_its_own_tenant(server, casehub):
    async def post(action, **body):
        address = "/api/v1/cases/bulk?where=amount>100"
        return (await server.api.post(address, json={"action": action, **body})).json()

    by_flags = await casehub("suspend", "--where", "amount>100", "--dry-run", "--json")
    assert json.loads(by_flags[1]) == await post("suspend", dry_run=True)
    assert await found(server.hub, status="suspended") == []

    status, out, err = await casehub("suspend", "--where", "amount>100")
    assert (status, out, err) == (0, "Suspended 2 of 2 cases.\n", "Now: 2 SUSPENDED.\n")
    assert (await post("suspend"))["skipped"] == 2
    assert await found(server.hub, status="suspended") == [server.ids[0], server.ids[2]]
    assert await server.hub.acting_as(ACME).count(status="suspended") == 0
    assert (await post("resume"))["changed"] == 2


async def test_cases_are_resumed_and_cancelled_at_a_terminal(stage, casehub):
    hub, inputs = await stage.open(ORDER), [{"amount": amount} for amount in (50, 200, 300)]
    small, *large = await started(hub, *inputs)
    theirs = await started(hub.acting_as(ACME), *inputs)
    await hub.act_on_cases("suspend", status="waiting")

    ran = await casehub("resume", "--where", "amount>100")
    assert ran == (3, "Resumed 2 of 2 cases.\n", "Now: 2 WAITING.\n")
    assert await found(hub, status="waiting") == large

    ran = await casehub("cancel", "--status", "waiting")
    assert ran == (0, "Cancelled 2 of 2 cases.\n", "Now: 2 CANCELLED.\n")
    assert await found(hub, status="suspended") == [small]
    ran = await casehub("cancel", "--where", "amount>100")
    assert ran == (0, "Cancelled 0 of 2 cases; 2 skipped.\n", "")
    assert await found(hub.acting_as(ACME), status="waiting") == theirs


@on_sqlite
async def test_faults_are_listed_and_retried_at_a_terminal(stage, casehub, tmp_path):
    await started(await stage.open(ORDER, workers=[charger()]), *ORDERS)
    await stage.close()
    workers = tmp_path / "mended.py"
    workers.write_text(
        "import casehub\ncharge = casehub.worker('charge', name='charge')(lambda _: 1)"
    )

    heading, *_ = (await casehub("cases", "--attention"))[1].splitlines()
    assert heading.split()[-3:] == ["ATTENTION", "KEY", "LABEL"]
    assert "Order p3 of c26" in (await casehub("tasks", "--search", "c26"))[1]
    count, cause = (await casehub("faults"))[1].splitlines()[1].split(maxsplit=1)
    assert (count, (await casehub("cases", "--count", "--cause", cause))[1]) == ("2", "2\n")

    ran = await casehub("retry", "--cause", cause, "--workers", str(workers))
    assert ran == (3, "Retried 2 of 2 cases.\n", "Now: 2 WAITING.\n")
    assert await casehub("retry", "--cause", cause) == (0, "Retried 0 of 0 cases.\n", "")


@on_sqlite
async def test_a_mistake_is_refused_with_what_is_allowed(server, casehub):
    for words, message in [
        (["cases", "--where", "amont=1"], "fields are amount, customer and tags"),
        (["cancel"], "or else filters"),
        (["cancel", server.ids[0], "--dry-run"], "--dry-run goes with filters"),
        (["cancel", "--status", "waiting", "--search", ""], "not empty"),
    ]:
        status, _, err = await casehub(*words)
        assert (status, message in err) == (2, True), err
    for method, address, message in [
        ("GET", "?serach=a", "The filters are status"),
        ("GET", "/summaries?q=a", "The filters are status"),
        ("GET", "/count?where=amont=1", "fields are amount, country, customer and tags"),
        ("POST", "/bulk?status=WAITING&dry_run=true", "no filter 'dry_run'"),
        ("POST", "/bulk", "at least one filter"),
    ]:
        body = {"action": "cancel"} if method == "POST" else None
        answer = await server.api.request(method, f"/api/v1/cases{address}", json=body)
        assert (answer.status_code, message in answer.json()["detail"]) == (422, True)
    assert (await server.api.get("/api/v1/cases?_=1700000000")).status_code == 200
    assert await server.hub.count(status="cancelled") == 0


@in_memory
async def test_progress_comes_over_http_as_lines(server, monkeypatch):
    monkeypatch.setattr(bulk, "_AT_ONCE", 1)
    request = {"json": {"action": "cancel"}, "headers": {"Accept": "application/x-ndjson"}}
    address = "/api/v1/cases/bulk?fault=timed"
    viewer = await server.client_of(Principal("vic"))

    assert (await viewer.post(address, **request)).status_code == 403
    lines = (await server.api.post(address, **request)).text.splitlines()
    assert [json.loads(line)["changed"] for line in lines] == [0, 1, 2]


@in_memory
async def test_an_agent_finds_cases_and_tasks(server):
    async def call(tool, **arguments):
        return (await create_mcp(server.hub).call_tool(tool, arguments)).structured_content

    cases = await call(
        "list_cases", fault="timed", where={"amount": {"<": 100}}, since="2020-01-01"
    )
    assert [case["label"] for case in cases["items"]] == ["Order p2 of 123"]
    tasks = await call("list_tasks", search="123")
    assert [task["case_label"] for task in tasks["items"]] == ["Order p2 of 123"]
