"""The command line, HTTP and the page tell the same figures as Python."""

import json
import re

import pytest

from casehub.case.explain.figures import show_seconds
from casehub.values import encode
from tests.definitions import case_with, task
from tests.find.test_interfaces import casehub
from tests.learning.claims import TRIAGE
from tests.learning.claims import WORKERS as TRIAGE_WORKERS
from tests.server.running import STRANGER, VIEWER, running
from tests.stats.history import CLAIM, WORKERS, live_through

__all__ = ["casehub"]

on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


@pytest.fixture
async def server(db, clock):
    async with running(db, definitions=[CLAIM], workers=WORKERS, clock=clock) as server:
        await live_through(server.hub, clock, days=9)
        server.api = await server.client_of(VIEWER)
        yield server


@on_sqlite
async def test_the_route_and_the_command_give_what_python_does(server, casehub):
    stats = await server.hub.stats("claim", where={"amount": {"<": 100}})
    expected, query = json.loads(encode(stats)), "definition=claim&where=amount<100"
    assert 0 < stats.cases < await server.hub.count()
    assert (await server.api.get(f"/api/v1/stats?{query}")).json() == expected
    # The command has a clock of its own, by which open work has waited for another time.
    printed = json.loads((await casehub("stats", "claim", "--where=amount<100", "--json"))[1])
    assert {**printed, "bindings": None} == {**expected, "bindings": None}

    status, out, _ = await casehub("stats", "claim", "--where=amount<100")
    assert (status, out.split(":")[0]) == (0, f"{stats.cases} cases of test/claim")
    median = show_seconds(stats.bindings["assess"].median_seconds)
    assert re.search(f"^assess +{stats.cases} +{stats.cases} .* {median} ", out, re.MULTILINE)

    stranger = await server.client_of(STRANGER)
    assert (await stranger.get(f"/api/v1/stats?{query}")).json()["cases"] == 0
    assert "No cases to count" in (await stranger.get(f"/stats?{query}")).text
    for bad, code in ("", 422), ("definition=clam", 404), ("definition=claim&sinec=2026", 422):
        assert (await server.api.get(f"/api/v1/stats?{bad}")).status_code == code
    assert "Name one definition" in (await casehub("stats"))[2]


@on_sqlite
async def test_the_page_colours_the_longest_wait_and_draws_each_week(server):
    stats, page = await server.hub.stats("claim"), (await server.api.get("/stats")).text
    shades = {
        name: state for state, name in re.findall(r'<g data-state="(.+?)".*\s+<title>(\w+)', page)
    }
    assert shades["approve"] == "heat 4" > shades["assess"] >= "heat 1"
    assert shades["notify"] == "idle"
    drawn = re.findall(r"<title>Week of (\S+): (\d+) (?!in 10)", page)
    for week in stats.weeks:
        assert sum(int(n) for day, n in drawn if day == str(week.start)) == week.cases
    assert 'href="/cases?definition=test%2Fclaim&amp;status=COMPLETED"' in page

    refused = await server.api.get("/stats", params={"where": "<b>=1", "definition": '"><i>'})
    assert refused.status_code in (404, 422)
    assert not re.search("<[bi]>", refused.text)


@on_sqlite
async def test_the_page_draws_a_definition_that_the_server_lacks_and_outlasts_erasure(db):
    retired = case_with(task("sign"), name="retired", subjects='"c:1"')
    async with running(db, definitions=[retired]) as server:
        assert "No cases to count" in (await (await server.client_of(VIEWER)).get("/stats")).text
        await server.hub.start("retired")
    async with running(db) as server:
        client = await server.client_of(VIEWER)
        assert "<title>sign: fired 1" in (await client.get("/stats")).text
        await server.hub.erase_subject("c:1")
        assert "Erased: 1. Damaged: 0." in (await client.get("/stats")).text


@on_sqlite
async def test_each_shows_the_track_record_that_a_task_does(db, casehub):
    async with running(db, definitions=[TRIAGE], workers=TRIAGE_WORKERS) as server:
        for by in {"decision": "pay"}, {"decision": "pay"}, {"by": "person"}:
            await server.hub.start("case", {"amount": 1, **by})
        [asked], stats = await server.hub.tasks(), await server.hub.stats("case")
        page = (await (await server.client_of(VIEWER)).get("/stats")).text
        assert not any(
            b.checked for b in (await server.hub.acting_as(STRANGER).stats("case")).suggestions
        )
    assert [band for band in stats.suggestions if band.checked] == [asked.suggestion.record]
    assert "0.50 to 0.70" in page
    assert re.search("0.50 to 0.70 +1 +1", (await casehub("stats", "case"))[1])


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(0, "0 s"), (0.04, "40 ms"), (9.99, "10 s"), (59.9, "1 min"), (12_600, "3.5 h"), (None, "-")],
)
def test_a_time_is_shown_in_the_unit_that_fits(seconds, shown):
    assert show_seconds(seconds) == shown
