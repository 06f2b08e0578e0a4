import json

import pytest

from casehub import Limits, worker
from casehub.limits import MB
from tests.definitions import case_with, define, work
from tests.server.payments import payment
from tests.server.running import ADMIN, ANALYST, running

CASES, MEMORIES = "/api/v1/cases", "/api/v1/memories"
JSON = {"Content-Type": "application/json"}
ODD = {
    "large": 2**64 + 1,
    "huge": -(10**400),
    "whole": 1.0,
    "text": "nul\0 \r\n\u2028\x85 e\u0301 é 😀 \\u0041 </script>",
    "": {"a.b": None, "_sa_key": True, "\0": []},
}


@pytest.fixture
async def api(server):
    return await server.client_of(ADMIN)


def start(input, **more):
    return {"definition": "fraud-check", "input": input, **more}


def fact(text, **more):
    return {"entity_id": "repo:a/b", "domain": "review", "text": text, **more}


async def texts(api, **query):
    found = await api.get(MEMORIES, params={"entity_id": "repo:a/b", "domain": "review", **query})
    return sorted(each["text"] for each in found.json()["items"])


async def test_a_case_is_started_explained_answered_and_finished(server, api):
    analyst = await server.client_of(ANALYST)
    place = (await api.post(CASES, json=start(payment()))).headers["location"]
    assert (await api.get(f"{place}/settle")).json()["status"] == "WAITING"
    [wait] = (await api.get(f"{place}/explanation")).json()["waits"]
    [task] = (await analyst.get("/api/v1/tasks")).json()["items"]
    assert (wait["kind"], wait["id"]) == ("task", task["id"])

    await analyst.post(f"/api/v1/tasks/{task['id']}/complete", json={"outcome": "APPROVED"})

    view = (await api.get(f"{place}/wait")).json()
    assert (view["status"], view["working"]["review"]["completedBy"]) == ("COMPLETED", "ana")


async def test_waiting_too_long_gives_the_case_as_it_is(server, api):
    case, _ = await server.waiting_case()
    assert (await api.get(f"{CASES}/{case.id}/wait?timeout=0.01")).json()["status"] == "WAITING"


async def test_a_server_that_is_stopping_answers_a_wait_at_once(server, api):
    case, _ = await server.waiting_case()
    server.app.close()
    assert (await api.get(f"{CASES}/{case.id}/wait?timeout=60")).json()["status"] == "WAITING"


async def test_large_integers_and_odd_text_come_back_exactly(server, api):
    place = (await api.post(CASES, json=start(payment(odd=ODD)))).headers["location"]
    await api.post(f"{place}/signals", json={"path": ["news", "a.b"], "value": ODD})
    working = (await api.get(f"{place}/settle")).json()["working"]
    [task] = (await api.get("/api/v1/tasks")).json()["items"]
    answer = {"outcome": "REJECTED", "data": {"odd": ODD}}
    ended = (await api.post(f"/api/v1/tasks/{task['id']}/complete", json=answer)).json()
    first = (await api.get(f"{place}/events")).json()["items"][0]
    streamed = (await api.get(f"{place}/stream")).text.splitlines()[4].removeprefix("data: ")

    copies = [
        working["payment"]["odd"],
        working["news"]["a.b"],
        task["input"]["payment"]["odd"],
        ended["working"]["review"]["odd"],
        first["data"]["input"]["payment"]["odd"],
        json.loads(streamed)["data"]["input"]["payment"]["odd"],
    ]
    assert list(map(repr, copies)) == [repr(ODD)] * 6


async def test_a_repeated_key_starts_one_case_and_other_input_is_a_conflict(api):
    key = {"Idempotency-Key": "pay-7"}
    first, again = [await api.post(CASES, json=start(payment()), headers=key) for _ in range(2)]
    assert first.json()["id"] == again.json()["id"]
    assert (await api.post(CASES, json=start(payment(id=8)), headers=key)).status_code == 409
    assert len((await api.get(CASES)).json()["items"]) == 1


async def test_a_repeated_key_signals_answers_and_remembers_once(server, api):
    case, task = await server.waiting_case()
    for path, body in 2 * [
        (f"{CASES}/{case.id}/signals", {"path": "news", "value": 1}),
        (f"/api/v1/tasks/{task.id}/complete", {"outcome": "REJECTED"}),
        (MEMORIES, fact("Once.")),
    ]:
        assert (await api.post(path, json=body, headers={"Idempotency-Key": path})).is_success
    assert [event.type for event in await case.events()].count("Signalled") == 1
    assert await texts(api) == ["Once."]


async def test_pages_give_each_item_once_and_the_last_says_so(server, api):
    opened = [await server.waiting_case(id=number) for number in range(4)]
    first = opened[0][0]

    async def walk(path, field):
        found, query = [], {"limit": 2}
        while True:
            page = (await api.get(path, params=query)).json()
            assert page["items"]
            found += [item[field] for item in page["items"]]
            if page["next"] is None:
                return found
            query["after"] = page["next"]

    assert await walk(CASES, "id") == [case.id for case, _ in reversed(opened)]
    assert await walk("/api/v1/tasks", "id") == [task.id for _, task in opened]
    assert await walk(f"{CASES}/{first.id}/events", "seq") == [e.seq for e in await first.events()]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"definition": ', 400, "At character 15"),
        (b"\xff\xfe\xfd", 400, "body"),
        (b"[" * 200_000, 400, "the limit nesting of 100"),
        (b'{"definition": "fraud-check", "input": {"n": %s}}' % (b"9" * 100_000), 400, "4,000"),
        (b"[]", 422, "body"),
        (b"", 422, "required"),
        (b'{"definition": "fraud-check", "inptu": {}}', 422, "body.inptu"),
        (b'{"definition": "fraud-check", "input": {"a": [NaN]}}', 422, ".a[0] is NaN"),
        (b'{"definition": "fraud-check", "input": {"a": 1e999}}', 422, ".a is infinite"),
        (b'{"definition": "fraud-check", "input": {"a": "\\ud800"}}', 422, "lone surrogate"),
        (b'{"definition": "fraud-check", "\\ud800": 1}', 422, "body"),
        (b'{"definition": "nothing"}', 404, "This hub has: fraud-check"),
    ],
    ids=lambda value: f"{value!s:.30}",
)
async def test_a_bad_body_is_a_problem_that_names_the_cause(server, api, body, status, cause):
    response = await api.post(CASES, content=body, headers=JSON)
    assert response.headers["content-type"] == "application/problem+json"
    assert (response.status_code, response.json()["status"]) == (status, status)
    assert cause in response.json()["detail"]
    assert await server.hub.cases() == []


async def test_a_body_that_is_not_marked_as_json_is_told_so(api):
    response = await api.post(CASES, data={"definition": "fraud-check"})
    assert (response.status_code, "Content-Type" in response.text) == (415, True)


async def test_an_oversized_body_is_refused_before_it_is_sent(server):
    token = await server.tokens.create(ADMIN)
    reader, writer = await server.connect()
    head = f"Host: x\r\nAuthorization: Bearer {token}\r\nContent-Length: {10**12}\r\n\r\n"
    writer.write(f"POST {CASES} HTTP/1.1\r\n{head}".encode())
    assert (await reader.readline()).startswith(b"HTTP/1.1 413")
    writer.close()


@pytest.mark.parametrize("path", [CASES, "/signin", "/signout"])
async def test_a_body_that_states_no_length_is_cut_off_at_the_limit(path):
    async def chunks():
        for _ in range(20):
            yield b" " * (MB // 16)

    async with running(":memory:", limits=Limits(value_bytes=1000)) as server:
        api = await server.client_of(ADMIN)
        assert (await api.post(path, content=chunks(), headers=JSON)).status_code == 413


async def test_a_case_migrates_only_to_a_definition_that_the_server_was_given(tmp_path):
    goals = (
        "goals: [{name: g, kind: success, condition: '%s'}]\ncompletion: {success: {allOf: [g]}}"
    )
    versions = [define(goals % ".never", version="1"), define(goals % ".ready", version="2")]
    file = tmp_path / "other.yaml"
    file.write_text(versions[1].source)
    async with running(":memory:", definitions=versions) as server:
        api = await server.client_of(ADMIN)
        case = await server.hub.start("case", {"ready": True}, version="1")

        async def migrate(**body):
            return await api.post(f"{CASES}/{case.id}/migrate", json=body)

        assert (await migrate(definition=str(file))).status_code == 404
        assert (await migrate(definition="case", dry_run=True)).json()["ends"] == "COMPLETED"
        assert (await case.view()).version == "1"
        await migrate(definition="case", version="2")
        assert (await case.view()).status == "COMPLETED"


async def test_a_revision_to_wrong_lowers_the_trust_in_the_cases_workers(server, api):
    async def trust():
        return {s["worker"]: s["trust"] for s in (await api.get("/api/v1/trust")).json()["items"]}

    case = await server.paid_case()
    assert (await trust())["risk-model"] > 0.5
    await api.post(f"{CASES}/{case.id}/revisions", json={"success": False, "note": "Fraud."})
    await case.settle()
    assert (await trust())["risk-model"] < 0.5


async def test_an_erasure_skips_a_held_case_until_it_is_released(server, api):
    case = await server.paid_case(country="Ruritania")

    async def erase(**more):
        return (
            await api.post("/api/v1/erasures", json={"entity_id": "customer:c1", **more})
        ).json()

    held = await api.post(f"{CASES}/{case.id}/hold", json={"reason": "An audit."})
    assert held.json()["hold"] == "An audit."
    assert (await erase())["held"] == [case.id]
    await api.post(f"{CASES}/{case.id}/release")
    assert (await erase(dry_run=True))["cases"] == [case.id]
    assert (await erase(dryrun=True))["status"] == 422
    assert not (await case.view()).erased

    assert (await erase())["cases"] == [case.id]
    for place in (f"{CASES}/{case.id}", f"{CASES}/{case.id}/events", f"/cases/{case.id}", "/cases"):
        response = await api.get(place)
        assert (response.status_code, "Ruritania" in response.text) == (200, False)


async def test_pruning_takes_final_cases_and_leaves_open_ones(server, api):
    await server.paid_case()
    waiting, _ = await server.waiting_case()
    assert (await api.post("/api/v1/prunings", json={"older_than_days": 1})).json()["pruned"] == 0
    assert (await api.post("/api/v1/prunings", json={"older_than_days": 0})).json()["pruned"] == 1
    assert [view.id for view in await server.hub.cases()] == [waiting.id]


async def test_memory_is_searched_by_question_and_by_attribute(api):
    facts = [fact("A chargeback.", attributes={"rule": "a=b"}), fact(ODD["text"])]
    assert len((await api.post(f"{MEMORIES}/batch", json={"items": facts})).json()["stored"]) == 2
    assert await texts(api) == ["A chargeback.", ODD["text"]]
    assert await texts(api, question="Any chargebacks?", limit=1) == ["A chargeback."]
    assert await texts(api, attribute="rule=a=b") == ["A chargeback."]


async def test_a_batch_that_names_another_tenant_stores_nothing(api):
    facts = [fact("Ours."), fact("Theirs.", tenant_id="other")]
    assert (await api.post(f"{MEMORIES}/batch", json={"items": facts})).status_code == 403
    assert await texts(api) == []


@pytest.mark.parametrize(
    ("query", "left"),
    [
        ("entity_id=repo:a/b", []),
        ("entity_id=repo:a/b&domain=other", ["cased", "keyed"]),
        ("entity_id=repo:a/b&domain=review&key=k", ["cased"]),
        ("entity_id=repo:a/b&domain=review&case_id=c", ["keyed"]),
        ("domain=review&case_id=c", ["keyed"]),
        ("entity_id=repo:a/b&domian=other", ["cased", "keyed"]),
        ("entity_id=repo:a/b&domain=", ["cased", "keyed"]),
        ("entity_id=repo:a/b&domain=review&key=", ["cased", "keyed"]),
        ("entity_id=repo:a/b&key=k", ["cased", "keyed"]),
        ("", ["cased", "keyed"]),
    ],
)
async def test_erasing_memory_takes_what_is_named_and_a_slip_never_widens_it(api, query, left):
    facts = [fact("keyed", key="k"), fact("cased", case_id="c")]
    await api.post(f"{MEMORIES}/batch", json={"items": facts})
    await api.delete(f"{MEMORIES}?{query}")
    assert await texts(api) == left


async def test_an_export_restores_what_was_erased_since_and_no_more(api):
    gone = (await api.post(MEMORIES, json=fact("Gone."))).json()["id"]
    await api.post(MEMORIES, json=fact("Kept."))
    lines = (await api.get(f"{MEMORIES}/export")).content.splitlines()
    assert (await api.delete(f"{MEMORIES}/{gone}")).json() == {"count": 1}
    await api.post(f"{MEMORIES}/restore", json={"items": list(map(json.loads, lines))})
    assert await texts(api) == ["Gone.", "Kept."]


async def test_a_memory_that_is_down_is_a_503_that_does_not_say_where_it_lives(tmp_path, caplog):
    broken = tmp_path / "not-a-database"
    broken.write_text("Some other kind of file, long enough to have a header. " * 20)
    async with running(":memory:", memory=str(broken)) as server:
        response = await (await server.client_of(ADMIN)).post(MEMORIES, json=fact("A fact."))
    assert (response.status_code, broken.name in response.text) == (503, False)
    assert broken.name in caplog.text


async def test_a_message_reaches_its_receiver_whole_and_once_for_its_key():
    @worker("listen")
    async def listen(_, work):
        return [await work.receive("mail"), await work.receive("mail")]

    parts = {"definitions": [case_with(work("listen"))], "workers": [listen]}
    async with running(":memory:", **parts) as server:
        case, api = await server.hub.start("case"), await server.client_of(ADMIN)
        for value, key in ((ODD, "one"), ("a repeat", "one"), (None, "two")):
            message, headers = {"reference": "mail", "value": value}, {"Idempotency-Key": key}
            sent = await api.post("/api/v1/messages", json=message, headers=headers)
            assert sent.status_code == 204
        assert (await case.settle()).working["listen"] == [ODD, None]


async def test_a_page_of_large_events_ends_early_and_leads_on(server, api):
    case, _ = await server.waiting_case()
    for number in range(4):
        await case.signal("payment.note", str(number) * 6_000_000)
    first = (await api.get(f"{CASES}/{case.id}/events")).json()
    rest = (await api.get(f"{CASES}/{case.id}/events", params={"after": first["next"]})).json()
    assert first["next"] == str(len(first["items"]))
    assert rest["items"][0]["seq"] == len(first["items"]) + 1
