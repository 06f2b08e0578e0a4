"""Memory in a case: recall at the start, and writes that leave through the outbox."""

import asyncio

import pytest

from casehub import CaseEnded, Principal, observer
from casehub.memory import MemoryInput, MemoryQuery
from tests.definitions import case_with, work
from tests.hub.stage import giving, in_memory
from tests.memory.backends_of_others import ListBackend

ABOUT = {"domain": "shop", "entityId": ".customer"}
ANA = {"customer": "ana"}


class Unsteady(ListBackend):
    def __init__(self):
        super().__init__()
        self.down, self.forgets_to_answer, self.queries = False, False, []

    def query(self, query):
        self.queries.append(query)
        if self.down:
            raise ConnectionError
        return super().query(query)

    def write(self, memories):
        if self.down:
            raise ConnectionError
        ids = super().write(memories)
        if self.forgets_to_answer:
            raise ConnectionError
        return ids


def visit(*rules, bindings=(), **recall):
    episodic = {"memory": {**ABOUT, **recall}, "remember": [{**ABOUT, **rule} for rule in rules]}
    return case_with(*bindings, done=".done", episodic=episodic)


def fact(text, entity="ana", tenant="default", domain="shop"):
    return MemoryInput(entity_id=entity, domain=domain, tenant_id=tenant, text=text)


async def known(hub):
    tenant = hub.principal.tenant
    return await hub.memory.query(MemoryQuery(entity_ids=["ana"], domain="shop", tenant_id=tenant))


async def test_the_first_decision_sees_the_recent_memories_of_its_entity_and_domain(stage):
    a = giving("a")
    hub = await stage.open(
        visit(bindings=[work("a", input="[.episodic.memory[].text]")], recent=2), workers=[a]
    )
    for each in [*map(fact, ("1", "2", "3")), fact("bo's", "bo"), fact("other", domain="bank")]:
        await hub.memory.store(each)
    view = await (await stage.another(ANA)).settled()
    assert (a.inputs, view.episodic["memoryStatus"]) == ([["3", "2"]], "ok")
    assert view.episodic["memory"][0].keys() == {"text", "attributes", "createdAt"}


async def test_a_recalled_memory_says_where_it_came_from_until_it_is_erased(stage):
    hub = await stage.open(visit({"text": '"Came by."'}))
    earlier = await stage.another({**ANA, "done": True})
    await earlier.settled()
    later = await stage.another(ANA)

    [memory] = await later.recalled()

    origin = memory.entity_id, memory.domain, memory.case_id
    assert (memory.text, origin) == ("Came by.", ("ana", "shop", earlier.id))
    await hub.erase_subject("ana")
    assert await later.recalled() == []


async def test_an_entitys_domains_are_counted(stage):
    hub = await stage.open(visit())
    await hub.memory.store_all([fact("1"), fact("2"), fact("3", domain="bank"), fact("4", "bo")])
    assert await hub.memory.domains("ana", tenant_id="default") == {"bank": 1, "shop": 2}


@in_memory
async def test_a_question_ranks_what_is_recalled(stage):
    hub = await stage.open(visit(question=".asks", recent=1))
    await hub.memory.store_all([fact("Had a chargeback."), fact("Likes blue.")])
    view = await (await stage.another({**ANA, "asks": "Any chargebacks?"})).view()
    assert [each["text"] for each in view.episodic["memory"]] == ["Had a chargeback."]


@pytest.mark.parametrize("padding", [0, 300], ids=["from the log", "from a snapshot"])
async def test_a_restart_does_not_ask_memory_again(stage, padding):
    backend = Unsteady()
    hub = await stage.open(visit(), memory=backend)
    await hub.memory.store(fact("Before."))
    case = await stage.another(ANA)
    await asyncio.gather(*(case.signal("padding", f"{n:100}") for n in range(padding)))
    before = await case.view()
    await hub.memory.store(fact("After."))
    await stage.restart()
    assert repr((await case.view()).episodic) == repr(before.episodic)
    assert [(each.entity_ids, each.case_id) for each in backend.queries] == [(("ana",), None)]


async def test_rules_remember_after_a_result_and_at_the_close(stage):
    definition = visit(
        {"on": "a", "text": '"Scored \\(.a)"', "attributes": {"score": ".a", "none": "null"}},
        {"on": "close", "text": '"Closed"'},
        {"on": "close", "when": ".a > 9", "text": '"High"'},
        bindings=[work("a")],
    )
    case = await stage.start(definition, ANA, giving("a", 7))
    await case.settled()
    [scored] = await known(stage.hub)
    assert (scored.text, scored.attributes, scored.case_id) == ("Scored 7", {"score": "7"}, case.id)
    await case.after("done", True)
    recalled = (await (await stage.another(ANA)).view()).episodic["memory"]
    assert sorted(each["text"] for each in recalled) == ["Closed", "Scored 7"]


@in_memory
async def test_a_cancelled_case_remembers_nothing_at_its_close(stage):
    case = await stage.start(visit({"text": '"Closed"'}), ANA)
    await case.cancel()
    await case.settled()
    assert await known(stage.hub) == []


async def test_a_case_remembers_and_recalls_in_its_own_tenant(stage):
    await stage.open(visit({"text": '"Closed"'}))
    acme = stage.hub.acting_as(Principal("svc", tenant="acme", roles=["operator"]))
    await (await acme.start("case", {**ANA, "done": True})).settle()
    assert len(await known(acme)) == 1
    assert (await (await stage.another(ANA)).view()).episodic["memory"] == []


async def test_with_the_backend_down_a_case_opens_ends_and_its_facts_arrive_later_once(
    play, caplog
):
    backend = Unsteady()
    backend.down = True
    case = await play.start(visit({"text": '"Closed"'}), ANA, memory=backend)
    view = await case.after("done", True)
    assert view.status == "COMPLETED"
    assert (view.episodic["memoryStatus"], view.episodic["memory"]) == ("unavailable", [])
    assert f"Case {case.id} starts without its memory" in caplog.text
    assert "memory" in str(await case.explain()).lower()
    await play.interlude()
    backend.down, backend.forgets_to_answer = False, True
    await play.advance(seconds=5)
    await play.interlude()
    backend.forgets_to_answer = False
    await play.advance(hours=1)
    assert [each.text for each in await known(play.hub)] == ["Closed"]


async def test_an_observers_memories_wait_out_an_outage_and_a_repeated_call_adds_none(play):
    backend, calls = Unsteady(), []

    @observer(CaseEnded)
    async def note(event, hub):
        calls.append(event)
        await hub.memory.store(fact("First"))
        await hub.memory.store(fact("Second"))
        assert len(calls) > 1, "The first call fails half way."

    backend.down = True
    await play.start(case_with(done="true"), observers=[note], memory=backend)
    await play.advance(seconds=5)
    await play.interlude()
    backend.down = False
    await play.advance(hours=1)
    assert (len(calls), sorted(each.text for each in await known(play.hub))) == (
        2,
        ["First", "Second"],
    )


@in_memory
async def test_a_definition_that_asks_for_no_memory_never_touches_it(stage):
    backend = Unsteady()
    case = await stage.start(case_with(done="true"), ANA, memory=backend)
    assert (await case.settled()).episodic["memoryStatus"] == "none"
    assert (backend.queries, backend.memories) == ([], {})
