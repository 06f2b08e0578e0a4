from casehub.definition import parse_definition
from tests.server.payments import DEFINITION, payment
from tests.server.running import OPERATOR, running


async def test_cases_are_replayed_under_a_version_that_the_server_has():
    source = DEFINITION.read_text()
    old = parse_definition(source)
    asking = source.replace(
        "  bindings:\n", "  bindings:\n    - {name: ask, when: .ask == null, humanTask: {}}\n"
    )
    new = parse_definition(asking.replace(old.version, "9", 1))
    async with running(":memory:", definitions=[new]) as server:
        case = await server.hub.start(old.name, payment(), version=old.version)
        await case.settle()
        client, under = await server.client_of(OPERATOR), {"definition": new.name, "version": "9"}
        found = (await client.post("/api/v1/cases/replay?status=WAITING", json=under)).json()
        one = (await client.post(f"/api/v1/cases/{case.id}/replay", json=under)).json()
        none = (await client.post("/api/v1/cases/replay?status=FAILED", json=under)).json()
    assert (found["total"], found["needs"], none["total"]) == (1, {"ask": 1}, 0)
    assert one["parting"] == found["changed"][0]["parting"]
    assert one["after"]["events"][1]["text"] == "PlanItemOpened ask (task)"
