import asyncio
import signal
import sqlite3
import subprocess
import sys
from datetime import timedelta

import pytest

from casehub import Conflict, PermissionDenied, Principal, open_hub, worker
from casehub.memory import MemoryQuery
from tests.definitions import case_with, define, sub_case, work
from tests.erasure.shop import ORDER, Unreliable, fact, facts, order
from tests.erasure.traces import holds

ZELDA = "customer:zeldapeng"

PARENT = define(
    """
    bindings:
      - name: part
        when: .part == null
        subCase: {name: part, inputMapping: "{who}"}
    """,
    name="parent",
    top="subjects: [.about]",
)
PART = define("bindings: []", name="part", top="subjects: [.who]")


async def family(hub, **input):
    parent = await hub.start("parent", input)
    await parent.settle()
    [child] = [view for view in await hub.cases(definition="part") if view.parent_id == parent.id]
    return parent, hub.case(child.id)


async def test_an_erased_entity_is_nowhere_and_everyone_else_is_whole(db):
    async with open_hub(db, definitions=[ORDER]) as hub:
        await hub.memory.store(fact("zeldapeng", "Lives on Quagmire Lane."))
        closed = await order(hub, "zeldapeng", key="zeldapeng-1")
        await closed.settle()
        still_open = await order(hub, "zeldapeng", close=False)
        for n in range(150):  # Enough for a snapshot.
            await still_open.signal("note", f"zeldapeng called {n} times", key=f"zeldapeng-{n}")
        await (await order(hub, "otto")).settle()
        ottos = await order(hub, "otto", close=False)
        assert await holds(db, "zeldapeng")

        planned = await hub.erase_subject(ZELDA, dry_run=True)
        assert await holds(db, "Quagmire")
        receipt = await hub.erase_subject(ZELDA)

        assert not await holds(db, "zeldapeng")
        assert not await holds(db, "Quagmire")
        assert await facts(hub, "otto") == ["otto bought"]
        [task] = await hub.tasks()
        assert task.case_id == ottos.id
        assert [each["problem"] for each in task.input["like"]] == ["otto"]
        later = await (await order(hub, "otto", close=False)).view()
        assert [each["problem"] for each in later.episodic["precedents"]] == ["otto"]
    assert (receipt.cases, receipt.pending) == ([closed.id, still_open.id], [])
    assert receipt.counts == planned.counts
    assert receipt.counts == {
        "cases": 2,
        "memories": 2,
        "queued_writes": 0,
        "precedents": 1,
        "recalled_copies": 6,
        "trust_records": 0,
    }
    assert "zeldapeng" not in repr(receipt)


async def test_an_erased_case_is_a_tombstone_that_lists_its_outline(db):
    async with open_hub(db, definitions=[ORDER]) as hub:
        case = await order(hub, "zeldapeng", close=False, key="first")
        before = [(each.seq, each.type, each.binding, each.at) for each in await case.events()]
        await hub.erase_subject(ZELDA)
        view, events = await case.view(), await case.events()
        with pytest.raises(Conflict, match="erased"):
            await case.signal("customer", "zeldapeng")
        assert (await order(hub, "zeldapeng", close=False, key="first")).id == case.id
        assert await hub.cases(subject=ZELDA) == []
        assert "erased" in str(await case.explain())
    assert (view.status, view.erased, view.definition) == ("CANCELLED", True, "order")
    assert view.working == {}
    assert [(each.seq, each.type, each.binding, each.at) for each in events[:-2]] == before
    assert [each.type for each in events[-2:]] == ["CaseEnded", "CaseErased"]
    assert not any(each.data for each in events)
    assert not await holds(db, "zeldapeng")


async def test_only_an_admin_erases_and_only_in_their_own_tenant(db):
    async with open_hub(db, definitions=[ORDER]) as hub:
        acme = hub.acting_as(Principal("root", tenant="acme", roles={"admin"}))
        theirs = await order(acme, "zeldapeng")
        await theirs.settle()
        with pytest.raises(PermissionDenied, match="admin"):
            await hub.acting_as(Principal("op", roles={"operator"})).erase_subject(ZELDA)
        assert not any((await hub.erase_subject(ZELDA)).counts.values())
        assert (await theirs.view()).working["customer"] == "zeldapeng"
        assert await facts(acme, "zeldapeng") == ["zeldapeng bought"]


async def test_a_held_case_is_skipped_and_listed_until_it_is_released(db):
    async with open_hub(db, definitions=[ORDER]) as hub:
        case = await order(hub, "zeldapeng")
        await case.settle()
        await case.hold("A court order.")
        receipt = await hub.erase_subject(ZELDA)
        view = await case.view()
        assert (receipt.held, receipt.cases, receipt.counts["precedents"]) == ([case.id], [], 1)
        assert (view.hold, view.working["customer"]) == ("A court order.", "zeldapeng")
        assert await facts(hub, "zeldapeng") == []
        await case.release()
        assert (await hub.erase_subject(ZELDA)).cases == [case.id]
    assert not await holds(db, "zeldapeng")


async def test_a_child_goes_with_its_parents_subject_even_after_a_hold(db):
    async with open_hub(db, definitions=[PARENT, PART]) as hub:
        parent, child = await family(hub, about=ZELDA, who="of zeldapeng")
        await child.hold("An audit.")
        first = await hub.erase_subject(ZELDA)
        assert (first.cases, first.held) == ([parent.id], [child.id])
        assert (await child.settle()).status == "WAITING"
        await child.release()
        assert (await hub.erase_subject(ZELDA)).cases == [child.id]
    assert not await holds(db, "zeldapeng")


async def test_a_parent_does_not_wait_for_ever_on_an_erased_child(db):
    async with open_hub(db, definitions=[PARENT, PART]) as hub:
        parent, child = await family(hub, about="shop", who=ZELDA)
        assert (await hub.erase_subject(ZELDA)).cases == [child.id]
        assert "CANCELLED" in (await parent.settle()).fault


async def test_a_queued_write_does_not_come_back_and_the_erasure_finishes_later(db, clock):
    backend = Unreliable()
    async with open_hub(db, definitions=[ORDER], memory=backend, clock=clock) as hub:
        await hub.memory.store(fact("zeldapeng", "An old fact."))
        backend.down = True
        await (await order(hub, "zeldapeng")).settle()
        receipt = await hub.erase_subject(ZELDA)
    assert receipt.counts["queued_writes"] == 2
    assert receipt.pending
    assert "The vendor's audit trail." in receipt.unreachable
    backend.down = False
    async with open_hub(db, memory=backend, clock=clock) as hub:
        await clock.advance(timedelta(days=1))
        assert await facts(hub, "zeldapeng") == []
    assert not await holds(db, "zeldapeng")


async def test_a_held_cases_queued_write_is_dropped_too(db, clock):
    backend = Unreliable()
    backend.down = True
    async with open_hub(db, definitions=[ORDER], memory=backend, clock=clock) as hub:
        case = await order(hub, "zeldapeng")
        await case.settle()
        await case.hold("An audit.")
        backend.down = False
        assert (await hub.erase_subject(ZELDA)).counts["queued_writes"] == 1
        await clock.advance(timedelta(days=1))
        assert await facts(hub, "zeldapeng") == []


async def test_a_write_in_flight_does_not_bring_the_entity_back(db):
    backend = Unreliable()
    backend.may_write.clear()
    async with open_hub(db, definitions=[ORDER], memory=backend) as hub:
        case = await order(hub, "zeldapeng")
        await backend.writing.wait()
        receipt = await hub.erase_subject(ZELDA)
        backend.may_write.set()
        await case.settle()
        assert await facts(hub, "zeldapeng") == []
    assert "in flight" in receipt.pending[0]


async def test_a_hub_without_the_memory_leaves_its_part_to_one_that_has_it(db):
    backend = Unreliable()
    async with open_hub(db, memory=backend) as hub:
        await hub.memory.store(fact("zeldapeng", "An old fact."))
    async with open_hub(db) as hub:
        assert "outside this database" in (await hub.erase_subject(ZELDA)).pending[0]
    async with open_hub(db, memory=backend) as hub:
        assert await facts(hub, "zeldapeng") == []


async def test_neither_another_hubs_cache_nor_its_running_worker_brings_data_back(db):
    definition = define(
        """
        capabilities: [{name: pay}]
        bindings: [{name: pay, when: .paid == null, capability: pay, once: true}]
        """,
        top="subjects: [.who]",
    )
    started, may_finish = asyncio.Event(), asyncio.Event()

    @worker("pay")
    async def pay(input):
        started.set()
        await may_finish.wait()
        return {"paid": input["who"]}

    async with open_hub(db, definitions=[definition], workers=[pay]) as hub:
        case = await hub.start("case", {"who": ZELDA})
        await started.wait()
        async with open_hub(db) as other:
            await other.erase_subject(ZELDA)
        assert (await case.view()).working == (await case.wait()).working == {}
        may_finish.set()
    assert not await holds(db, "zeldapeng")


async def test_a_workers_trust_record_goes_with_it(db):
    definition = define("""
        capabilities: [{name: review}]
        bindings: [{name: review, when: .ok == null, capability: review}]
    """)
    reviewer = worker("review", name="ana")(lambda input: {"ok": True})
    async with open_hub(db, definitions=[definition], workers=[reviewer]) as hub:
        await (await hub.start("case")).settle()
        assert (await hub.erase_subject("customer:ana")).counts["trust_records"] == 0
        assert (await hub.erase_subject("reviewer:ana")).counts["trust_records"] == 1
        assert await hub.trust() == []


async def test_the_mark_is_new_after_each_erasure_in_its_tenant_and_after_nothing_else(db):
    async with open_hub(db, definitions=[ORDER]) as hub:
        marks = [await hub.erasure_mark()]
        await (await order(hub, "zeldapeng")).settle()
        await hub.erase_subject(ZELDA, dry_run=True)
        other = hub.acting_as(Principal("sam", tenant="other", roles={"admin"}))
        await other.erase_subject(ZELDA)
        assert await hub.erasure_mark() == marks[0]

        theirs = await other.erasure_mark()
        for _ in range(2):  # The second finds nothing left.
            await hub.erase_subject(ZELDA)
            marks.append(await hub.erasure_mark())
        assert len(set(marks)) == 3
    async with open_hub(db) as hub:
        assert await hub.erasure_mark() == marks[-1]
        assert await hub.acting_as(other.principal).erasure_mark() == theirs


KILLED_ERASURE = """
import asyncio, os, signal, sys
from casehub import open_hub
from casehub.jobs.eraser import Eraser
from casehub.storage.tables.erasures import Erasures

db, entity, step = sys.argv[1:]
owner = Erasures if hasattr(Erasures, step) else Eraser
setattr(owner, step, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))

async def main():
    async with open_hub(db) as hub:
        await hub.erase_subject(entity)

asyncio.run(main())
"""


@pytest.mark.parametrize("step", ["_erase_case", "unlearn", "_erase_memories", "unlink", "_scrub"])
async def test_an_erasure_that_is_killed_finishes_at_the_next_start(db, step):
    async with open_hub(db, definitions=[ORDER]) as hub:
        for customer in ("zeldapeng", "zeldapeng", "otto"):
            await (await order(hub, customer)).settle()
    killed = subprocess.run([sys.executable, "-c", KILLED_ERASURE, db, ZELDA, step], check=False)
    assert killed.returncode == -signal.SIGKILL
    async with open_hub(db) as hub:
        assert not await holds(db, "zeldapeng")
        assert [view.erased for view in await hub.cases()] == [False, True, True]


async def test_naming_the_hubs_own_database_as_its_memory_is_the_same_as_the_default(db):
    async with open_hub(db, memory=db) as hub:
        await hub.memory.store(fact("zeldapeng", "An old fact."))
    async with open_hub(db) as hub:
        receipt = await hub.erase_subject(ZELDA)
    assert (receipt.counts["memories"], receipt.pending) == (1, [])


async def test_a_hold_keeps_the_sub_cases_too(db):
    async with open_hub(db, definitions=[PARENT, PART]) as hub:
        parent, child = await family(hub, about="shop", who=ZELDA)
        await parent.hold("An audit.")
        receipt = await hub.erase_subject(ZELDA)
        assert (receipt.cases, receipt.held) == ([], [child.id])
        assert (await parent.settle()).status == "WAITING"


async def test_a_precedents_copy_in_a_held_case_is_listed_and_goes_after_the_release(db):
    async with open_hub(db, definitions=[ORDER]) as hub:
        await (await order(hub, "zeldapeng")).settle()
        ottos = await order(hub, "otto", close=False)
        await ottos.hold("An audit.")
        assert (await hub.erase_subject(ZELDA)).held == [ottos.id]
        assert len((await ottos.view()).episodic["precedents"]) == 1
        await ottos.release()
        assert (await hub.erase_subject(ZELDA)).counts["recalled_copies"] == 1
    assert not await holds(db, "zeldapeng")


@pytest.mark.parametrize("who", ["zeldapeng\u00a0Jr.", "zeldapeng\n\0", "zeldapeng" * 100])
async def test_any_text_that_can_be_a_subject_can_be_erased(db, who):
    async with open_hub(db, definitions=[PART]) as hub:
        case = await hub.start("part", {"who": who})
        assert (await hub.erase_subject(who)).cases == [case.id]
    assert not await holds(db, "zeldapeng")


async def test_memories_left_in_the_database_go_too_once_memory_is_kept_elsewhere(db):
    async with open_hub(db) as hub:
        await hub.memory.store(fact("zeldapeng", "An old fact."))
    async with open_hub(db, memory=Unreliable()) as hub:
        assert (await hub.erase_subject(ZELDA, dry_run=True)).counts["memories"] == 1
        assert (await hub.erase_subject(ZELDA)).counts["memories"] == 1
    assert not await holds(db, "zeldapeng")


async def test_a_hub_without_the_memory_that_others_use_does_not_pretend_to_recall(db):
    async with open_hub(db, memory=Unreliable()):
        pass
    async with open_hub(db, definitions=[ORDER]) as hub:
        view = await (await order(hub, "otto", close=False)).view()
    assert view.episodic["memoryStatus"] == "unavailable"


async def test_a_worker_of_an_erased_case_cannot_write_memory(db):
    started, may_write, refused = asyncio.Event(), asyncio.Event(), asyncio.Event()

    @worker("pay")
    async def pay(input, work):
        started.set()
        await may_write.wait()
        with pytest.raises(Conflict, match="erased"):
            await work.hub.memory.store(fact("zeldapeng", "Paid."))
        refused.set()

    definition = case_with(work("pay", once=True), subjects=[".who"])
    async with open_hub(db, definitions=[definition], workers=[pay]) as hub:
        await hub.start("case", {"who": ZELDA})
        await started.wait()
        await hub.erase_subject(ZELDA)
        may_write.set()
        await refused.wait()
    assert not await holds(db, "zeldapeng")


async def test_a_file_that_cannot_be_rewritten_leaves_the_erasure_pending(tmp_path, monkeypatch):
    def full(connection):
        raise sqlite3.OperationalError("database or disk is full")

    db = str(tmp_path / "cases.db")
    with monkeypatch.context() as patch:
        patch.setattr("casehub.storage.sqlite.scrub._vacuum", full)
        async with open_hub(db, definitions=[PART]) as hub:
            await hub.start("part", {"who": ZELDA})
            assert "free space" in (await hub.erase_subject(ZELDA)).pending[0]
        async with open_hub(db) as hub:
            assert len(await hub.cases()) == 1
    async with open_hub(db):
        assert not await holds(db, "zeldapeng")


async def test_a_pending_erasure_does_not_rewrite_the_file_at_every_try(tmp_path, monkeypatch):
    db, backend, rewrites = tmp_path / "cases.db", Unreliable(), []
    backend.down = True
    async with open_hub(db, memory=backend) as hub:
        assert (await hub.erase_subject(ZELDA)).pending
    monkeypatch.setattr("casehub.storage.sqlite.database.scrub", rewrites.append)
    async with open_hub(db, memory=backend):
        assert rewrites == []


async def precedents_in_memory(hub):
    query = MemoryQuery(entity_ids=["order"], domain="precedents", tenant_id="default")
    return await hub.memory.query(query)


async def test_a_hold_keeps_the_case_but_not_its_precedent(db):
    async with open_hub(db, definitions=[ORDER]) as hub:
        case = await order(hub, "zeldapeng")
        await case.settle()
        earlier = await order(hub, "otto", close=False)
        assert len((await earlier.view()).episodic["precedents"]) == 1
        assert len(await precedents_in_memory(hub)) == 1
        await case.hold("An audit.")

        await hub.erase_subject(ZELDA)
        await hub.revise(case.id, success=True)
        assert (await case.settle()).working["customer"] == "zeldapeng"
        assert await precedents_in_memory(hub) == []
        for other in (earlier, await order(hub, "ines", close=False)):
            episodic = (await other.view()).episodic
            assert (episodic["precedents"], episodic["suggestion"]) == ([], None)


async def test_a_held_case_that_closes_after_the_erasure_teaches_nothing(db):
    async with open_hub(db, definitions=[ORDER]) as hub:
        case = await order(hub, "zeldapeng", close=False)
        await case.hold("An audit.")
        await hub.erase_subject(ZELDA)
        [task] = await hub.tasks()
        await hub.complete_task(task.id, "SHIP")
        assert (await case.settle()).status == "COMPLETED"
        assert await facts(hub, "zeldapeng") == await precedents_in_memory(hub) == []

        anew = await order(hub, "zeldapeng")
        assert (await anew.settle()).episodic["precedents"] == []
        assert await facts(hub, "zeldapeng") == ["zeldapeng bought"]
        assert len(await precedents_in_memory(hub)) == 1


async def test_nor_does_a_child_that_it_starts_afterwards(db):
    parent = case_with(
        sub_case("ask", "order", ".go and .ask == null", inputMapping="{customer, size: 1}"),
        subjects=['"customer:" + .customer'],
    )
    async with open_hub(db, definitions=[parent, ORDER]) as hub:
        case = await hub.start("case", {"customer": "zeldapeng"})
        await case.hold("An audit.")
        await hub.erase_subject(ZELDA)
        await case.signal("go", True)
        await case.settle()
        [task] = await hub.tasks()
        await hub.complete_task(task.id, "SHIP")
        await case.settle()
        assert await facts(hub, "zeldapeng") == await precedents_in_memory(hub) == []


async def test_a_held_cases_precedent_that_is_on_its_way_to_memory_goes_too(db):
    backend = Unreliable()
    backend.may_write.clear()
    async with open_hub(db, definitions=[ORDER], memory=backend) as hub:
        case = await order(hub, "zeldapeng")
        await backend.writing.wait()
        await case.hold("An audit.")
        await hub.erase_subject(ZELDA)
        backend.may_write.set()
        await case.settle()
        assert await facts(hub, "zeldapeng") == await precedents_in_memory(hub) == []
