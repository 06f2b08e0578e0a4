"""A case's label and fields follow its data, and go with it."""

from datetime import timedelta

from casehub.memory import MemoryInput
from tests.definitions import case_with, task
from tests.erasure.traces import holds
from tests.find.orders import ORDER, charger, found, started
from tests.hub.stage import in_memory


async def caption(hub):
    [row], [view] = await hub.summaries(), await hub.cases()
    assert (row.label, row.fields) == (view.label, view.fields)
    return row.label, row.fields


async def test_they_change_in_the_commit_that_changes_their_data(stage):
    hub = await stage.open(ORDER)
    [id] = await started(hub, {"id": "p1", "customer": "ana", "amount": 1})

    await hub.case(id).signal("customer", "bo")
    await hub.case(id).signal("amount", True)

    assert await caption(hub) == (
        "Order p1 of bo",
        {"amount": True, "customer": "bo", "tags": None},
    )
    assert await found(hub, search="p1 bo", where={"customer": "bo", "amount": True}) == [id]
    assert await found(hub, search="ana") == await found(hub, where={"amount": 1}) == []
    assert [task.case_label for task in await hub.tasks()] == ["Order p1 of bo"]


async def test_they_follow_a_migration(stage):
    bare = case_with(task("review"), name="order")
    other = case_with(task("review"), name="order", label="Job #{id}", fields={"job": ".id"})
    hub = await stage.open(bare)
    [id] = await started(hub, {"id": "p1", "customer": "ana"})

    await hub.case(id).migrate(ORDER)
    assert await found(hub, search="order ana") == [id]
    await hub.case(id).migrate(other)
    assert await caption(hub) == ("Job p1", {"job": "p1"})
    assert await found(hub, search="ana") == []
    assert await found(hub, where={"job": "p1"}) == [id]
    await hub.case(id).migrate(bare)
    assert await caption(hub) == (None, {})
    assert await found(hub, search="p1") == []


async def test_no_value_faults_a_case_or_its_commit(stage):
    fields = {
        "fails": ".text + 1",
        "object": "{a: 1}",
        "mixed": '[1, {}, null, "a", [2]]',
        "many": ".many",
        "long": ".text",
        "huge": ".huge * .huge",
    }
    label = "#{.text + 1} #{.huge * .huge} #{text}"
    hub = await stage.open(case_with(task("review"), name="order", label=label, fields=fields))
    await started(
        hub, {"text": "\U0001f600\0 \ufdfa" * 20_000, "huge": 10**3000, "many": [*"ab" * 99]}
    )

    label, shown = await caption(hub)
    assert (len(label), len(shown.pop("long")), len(shown.pop("many"))) == (300, 1000, 100)
    assert shown == {"fails": None, "object": None, "mixed": [1, "a"], "huge": None}
    assert await hub.count(status="waiting") == 1


@in_memory
async def test_they_do_not_see_what_the_case_has_recalled(stage):
    recall = {"memory": {"domain": "notes", "entityId": '"ana"'}}
    definition = case_with(name="order", episodic=recall, label="Of #{episodic.memory[0].text}")
    hub = await stage.open(definition)
    note = MemoryInput(entity_id="ana", domain="notes", tenant_id="default", text="secret")
    await hub.memory.store(note)
    await started(hub, {})

    assert (await hub.cases())[0].episodic["memory"][0]["text"] == "secret"
    assert await caption(hub) == ("Of", {})


async def test_an_erasure_leaves_no_byte_of_them(stage, db):
    hub = await stage.open(ORDER, workers=[charger()])
    order = {"id": "Quagga", "customer": "c1", "tags": ["Wombat"], "error": "Narwhal"}
    [id] = await started(hub, {**order, "error": None, "lines": [{"id": "Axolotl"}]})
    await hub.case(id).signal("id", "Okapi")
    await started(hub, order)
    [kept] = await started(hub, {"id": "Gecko", "customer": "c2"})
    texts = ["Quagga", "okapi", "wombat", "narwhal", "Axolotl"]  # Only the index has small letters.
    assert [text for text in texts if not await holds(db, text)] == []

    await hub.erase_subject("customer:c1")

    assert [text for text in texts if await holds(db, text)] == []
    assert await found(hub, search="order") == [kept]
    assert await found(hub, attention=True) == []


async def test_pruning_takes_them_too(stage):
    hub = await stage.open(ORDER)
    await started(hub, {"done": True})
    hub = await stage.open()
    assert await hub.field_names() == ["amount", "customer", "tags"]

    await hub.prune(older_than=timedelta(0))

    assert await hub.field_names() == []
