"""The pages as a browser without scripts gets them."""

import asyncio
import html
import re
from contextlib import suppress
from datetime import timedelta

import pytest

from casehub import worker
from tests.definitions import case_with, define, work
from tests.server.payments import payment
from tests.server.running import ADMIN, ANALYST, VIEWER, running


def listed(page):
    return re.findall(r'id="case-(\w+)"', page.text)


async def test_cases_that_need_attention_come_first_and_paging_shows_every_case_once(stored_server):
    hub, client = stored_server.hub, await stored_server.client_of(VIEWER)
    stalled, others = [], []
    for number in range(110):
        case = await hub.start("fraud-check", payment(amount=None))
        (stalled if number % 2 else others).insert(0, case.id)
        if not number % 2:
            await case.suspend()

    shown, place = [], "/cases"
    while place:
        page = await client.get(place)
        shown += listed(page)
        place = html.unescape("".join(re.findall(r'rel="next" href="(.*?)"', page.text)))
    assert shown == stalled + others


async def test_cases_are_filtered_by_status_and_by_subject(server):
    stalled = await server.hub.start("fraud-check", payment(amount=None, customer="c2"))
    (waiting, _), paid = await server.waiting_case(), await server.paid_case()
    client = await server.client_of(VIEWER)
    assert listed(await client.get("/cases?status=WAITING")) == [stalled.id, waiting.id]
    assert listed(await client.get("/cases?status=STALLED")) == [stalled.id]
    assert listed(await client.get("/cases?status=completed")) == [paid.id]
    assert listed(await client.get("/cases?subject=customer:c1")) == [paid.id, waiting.id]
    assert listed(await client.get("/cases?status=WAITING&attention=false")) == [waiting.id]
    assert listed(await client.get("/cases?definition=other")) == []


@pytest.mark.parametrize(
    ("query", "cause"),
    [("", "at least one filter"), ("status=WAITING&serach=a", "The filters are")],
)
async def test_an_act_on_many_cases_needs_a_filter_that_is_understood(server, query, cause):
    (case, _), client = await server.waiting_case(), await server.client_of(ADMIN)
    for method in ("GET", "POST"):
        page = await client.request(method, f"/bulk/cancel?{query}")
        assert (page.status_code, cause in page.text) == (422, True)
    assert (await case.view()).status == "WAITING"


async def test_a_case_shows_a_person_only_what_they_may_do(server):
    case, _ = await server.waiting_case()

    async def actions(person):
        page = await (await server.client_of(person)).get(f"/cases/{case.id}")
        return set(re.findall(r'action="/(?:cases/\w+/)?(\w+)', page.text)) - {"signout"}

    assert await actions(VIEWER) == {"comment"}
    assert await actions(ANALYST) == {"comment", "tasks"}
    assert await actions(ADMIN) == {"comment", "tasks", "suspend", "signal", "cancel", "hold"}


async def test_a_long_timeline_is_paged_and_a_large_value_is_cut(server):
    case, _ = await server.waiting_case(scan="x" * 1_000_000)
    for number in range(70):
        await case.signal("count", number)
    client = await server.client_of(ADMIN)
    page = await client.get(f"/cases/{case.id}")
    assert len(page.content) < 100_000 and "Read all of it" in page.text
    assert "Started by" not in page.text
    earlier = await client.get(re.search(r'rel="next" href="(.*?)#', page.text)[1])
    assert "Started by local" in earlier.text


async def test_many_comments_are_counted_roughly_until_they_are_asked_for(server):
    (case, _), client = await server.waiting_case(), await server.client_of(VIEWER)
    for number in range(12):
        await case.comment(f"Note {number}")
    pages = [(await client.get(f"/cases/{case.id}{query}")).text for query in ("", "?comments=1")]
    assert [re.search(r'Comments <span class="count">(.*?)<', each)[1] for each in pages] == [
        "9+",
        "12",
    ]


async def test_a_case_and_the_list_agree_on_whether_it_needs_attention():
    async with running(":memory:", workers=[]) as server:
        case, client = (
            await server.hub.start("fraud-check", payment()),
            await server.client_of(VIEWER),
        )
        for act, needs in [(case.settle, True), (case.suspend, False), (case.resume, True)]:
            await act()
            assert listed(await client.get("/cases?attention=true")) == [case.id] * needs
            assert ('id="attention"' in (await client.get(f"/cases/{case.id}")).text) == needs


async def test_bindings_that_feed_each_other_are_all_in_the_picture():
    spec = """
    capabilities: [{name: work, outputProjection: "{draft: .}"}]
    bindings:
      - {name: judge, when: .draft != null, humanTask: {title: T, outputMapping: "{verdict: .}"}}
      - {name: write, when: .verdict.outcome != "OK" and .draft == null, capability: work}
    milestones: [{name: write, condition: .draft != null}]
    """
    writer = worker("work", name="writer")(lambda input: {})
    async with running(":memory:", definitions=[define(spec)], workers=[writer]) as server:
        case = await server.hub.start("case")
        await case.settle()
        page = await (await server.client_of(VIEWER)).get(f"/cases/{case.id}")
    states = re.findall(r'<g data-state="(.*?)"', page.text)
    assert states[:3] == ["asking", "done", "reached"]


async def test_gates_fan_outs_and_sub_cases_are_told_in_the_timeline():
    child = define("completion: {doneWhen: .n != null}", name="part")
    spec = """
    capabilities: [{name: work, outputProjection: "{sent: .}"}]
    bindings:
      - name: send
        when: .sent == null
        capability: work
        gate: {title: Send it}
      - name: parts
        forEach: .items
        subCase: {namespace: test, name: part, outputMapping: "{done: {($key): .n}}"}
    completion: {doneWhen: .sent != null}
    """
    sender = worker("work", name="sender")(lambda input: {})
    async with running(":memory:", definitions=[child, define(spec)], workers=[sender]) as server:
        case = await server.hub.start("case", {"items": [{"n": 1}, {"n": 2}]})
        await case.settle()
        client, [gate] = await server.client_of(ADMIN), await server.hub.tasks()
        await client.post(f"/tasks/{gate.id}", data={"outcome": "APPROVED"})
        await case.settle()
        await client.post(f"/cases/{case.id}/revise", data={"success": "no", "note": "Too soon."})
        page = (await client.get(f"/cases/{case.id}")).text
        children = re.findall(r'started a sub-case\s*<a class="id" href="(.*?)"', page)
        assert [case.id in (await client.get(each)).text for each in children] == [True, True]
    for told in (
        "asked: Send it",
        "approved at its gate by ada",
        "Marked wrong by ada",
        "Too soon.",
    ):
        assert told in page


async def test_steps_and_waits_are_told_in_the_timeline(clock):
    @worker("job")
    async def job(_, work):
        await work.step("<look up>", lambda: "<found>")
        with suppress(TimeoutError):
            await work.receive("never", timeout=60)
        await work.sleep(60)
        await work.ask("Is <it> so?", due=60)
        losers = work.receive("never"), work.ask("Stop?"), work.sleep(3600)
        racing = [asyncio.ensure_future(each) for each in losers]
        await work.receive("mail")
        for loser in racing:
            loser.cancel()
        return True

    parts = {"definitions": [case_with(work("job"))], "workers": [job]}
    async with running(":memory:", clock=clock, **parts) as server:
        case = await server.hub.start("case")
        await case.settle()
        await clock.advance(timedelta(minutes=3))
        [question] = await server.hub.tasks()
        await server.hub.acting_as(ANALYST).complete_task(question.id, "YES")
        await case.settle()
        await server.hub.send("mail", "<letter>")
        await case.settle()
        page = (await (await server.client_of(VIEWER)).get(f"/cases/{case.id}")).text
    entries = re.findall(r'<li id="event-.*?</time>(.*?)</li>', page, re.DOTALL)
    told = [html.unescape(" ".join(re.sub("<.*?>", " ", each).split())) for each in entries]
    in_turn, raced = told[::-1][2:11], told[::-1][11:-1]
    assert in_turn == [
        'job did the step <look up> "<found>"',
        "job waits for a message",
        "job has waited as long as it will",
        "job got no message in time",
        "job pauses",
        "job goes on after its pause",
        "job asked: Is <it> so?",
        "job has a question that is overdue",
        'job was answered by ana {"outcome": "YES", "completedBy": "ana"}',
    ]
    assert sorted(raced) == [
        "job asked: Stop?",
        "job cut a pause short",
        "job no longer waits for a message",
        "job pauses",
        'job received a message from local "<letter>"',
        "job waits for a message",
        "job waits for a message",
        "job withdrew a question",
    ]


@pytest.mark.parametrize(
    "place",
    [
        "/cases?status=nonsense",
        "/cases?after=%00",
        "/cases?search=%00&where=%00&since=soon",
        "/cases?parent=abc",
        "/bulk/delete?status=WAITING",
        "/tasks?order=newest",
        "/memory?entity=a&page=0",
        "/cases?in_stalled=perhaps",
        "/cases/%ff",
        "/cases/abc?upto=0",
        "/tasks?after=zz",
        "/memory?entity=%00&domain=a",
        "/static/other.js",
    ],
)
async def test_a_bad_address_gets_a_page_that_says_so(server, place):
    page = await (await server.client_of(VIEWER)).get(place)
    assert page.status_code in (404, 422)
    assert re.search(r"data-error>\w", page.text)


async def test_a_form_with_too_many_fields_is_told_the_limit(server):
    viewer = await server.client_of(VIEWER)
    page = await viewer.post("/cases/abc/comment", content=b"a=&" * 30_001)
    assert page.status_code == 400
    assert "up to 30,000 fields" in page.text


async def test_a_form_that_is_not_text_is_refused(server):
    assert (await server.client().post("/signin", content=b"token=%ff\xff")).status_code == 400
