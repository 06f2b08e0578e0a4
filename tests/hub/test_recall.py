"""Which memories a case recalls, and which a later one replaces."""

from datetime import timedelta

from casehub.memory import MemoryInput
from tests.definitions import case_with, task
from tests.erasure.shop import Unreliable

ABOUT = {"domain": "notes", "entityId": ".who"}


def noting(memory=None, **remember):
    episodic = {
        "memory": {**ABOUT, "recent": 2, **(memory or {})},
        "remember": [{**ABOUT, "text": ".note", **remember}],
    }
    return case_with(task("wait", ".never"), done=".note != null", episodic=episodic)


def note(text, **attributes):
    attributes = {f"valid-{name}": value for name, value in attributes.items()}
    return MemoryInput(
        entity_id="ana", domain="notes", tenant_id="default", text=text, attributes=attributes
    )


async def recalled(stage):
    view = await (await stage.another({"who": "ana"})).view()
    return [memory["text"] for memory in view.episodic["memory"]]


async def remember(stage, text, **more):
    await stage.advance(seconds=1)
    return await (await stage.another({"who": "ana", "note": text, **more})).settled()


async def test_what_is_not_valid_now_is_left_out_and_takes_no_place(stage):
    hub = await stage.open(noting())
    now = stage.clock.now()
    soon = (now + timedelta(days=2)).strftime("%Y-%m-%dt%H:%M:%Sz")
    await hub.memory.store_all(
        [
            note("always"),
            note("today", until=now.date().isoformat()),
            note("later", **{"from": soon}),
            *(note("expired", until=now.isoformat()) for _ in range(40)),
        ]
    )
    assert await recalled(stage) == ["today", "always"]
    await stage.advance(days=2)
    assert await recalled(stage) == ["later", "always"]


async def test_with_distinct_repeats_do_not_push_the_rest_out(stage):
    hub = await stage.open(noting())
    await hub.memory.store_all([note("oldest"), note("rare"), *[note("usual")] * 30])
    assert await recalled(stage) == ["usual", "usual"]
    await stage.open(noting({"distinct": True}))
    assert await recalled(stage) == ["usual", "rare"]


async def test_a_memory_replaces_the_one_with_its_key(stage):
    await stage.open(noting({"recent": 9}, key=".topic"))
    for text, topic in [("a", None), ("b", None), ("old", 7), ("other", "x"), ("new", 7.0)]:
        await remember(stage, text, topic=topic)
    assert await recalled(stage) == ["new", "other", "b", "a"]
    assert "must give a name" in (await remember(stage, "bad", topic=[])).fault


async def test_a_delayed_write_does_not_replace_a_later_one(stage):
    backend = Unreliable()
    await stage.open(noting(key='"status"'), memory=backend)
    backend.down = True
    early = await stage.another({"who": "ana", "note": "old"})
    await early.settled()
    for _ in range(5):
        await stage.advance(minutes=10)
    backend.down = False
    await remember(stage, "new")
    await stage.advance(minutes=10)
    await early.settled()
    assert await recalled(stage) == ["new"]


async def test_a_recalled_memory_that_looks_like_a_precedent_goes_with_its_entity(stage):
    await stage.open(noting(key=".system.caseId", attributes={"solution": '"refund"'}))
    await remember(stage, "a secret")
    await recalled(stage)
    receipt = await stage.hub.erase_subject("ana", dry_run=True)
    assert receipt.counts["recalled_copies"] == 1
