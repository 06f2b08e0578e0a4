"""What `open_hub` says, and what the hub that it gives refuses."""

import pytest

from casehub import NotFound, PermissionDenied, Principal
from casehub.memory import MemoryInput
from tests.definitions import case_with, sub_case, task
from tests.hub.stage import in_memory

ABOUT = {"domain": "notes", "tenant_id": "default"}
ERASURES = {
    "erase": lambda memory, id: memory.erase("c7", **ABOUT),
    "by id": lambda memory, id: memory.erase_by_id(id, tenant_id="default"),
    "entity": lambda memory, id: memory.erase_entity("c7", tenant_id="default"),
    "by key": lambda memory, id: memory.erase_by_key("k", entity_id="c7", **ABOUT),
    "by case": lambda memory, id: memory.erase_by_case("case", **ABOUT),
}


@pytest.mark.parametrize("erase", ERASURES.values(), ids=ERASURES)
async def test_erasing_memory_through_a_hub_needs_an_operator(stage, erase):
    hub = await stage.open()
    id = await hub.memory.store(
        MemoryInput(entity_id="c7", text="Hi", key="k", case_id="case", **ABOUT)
    )
    for memory in (stage.person("bo").memory, hub.memory.acting_as(Principal("bo"))):
        with pytest.raises(PermissionDenied, match='needs the role "operator" to erase memory'):
            await erase(memory, id)
    assert await erase(stage.person("op", roles=["operator"]).memory, id) == 1


async def test_storing_under_a_key_needs_no_role_as_in_the_first_release(stage):
    await stage.open()
    memory = stage.person("shop").memory
    for city in ("Graz", "Linz"):
        await memory.store(MemoryInput(entity_id="c7", text=city, key="home", **ABOUT))
    assert [each.text async for each in memory.export(tenant_id="default")] == ["Linz"]


async def test_without_id_prefixes_only_a_whole_id_names_a_case_or_a_task(stage):
    case = await stage.start(case_with(task("ask")))
    asked = await case.task()
    assert (await stage.hub.case(case.id[:1]).view()).id == case.id
    hub = await stage.restart(id_prefixes=False)
    with pytest.raises(NotFound):
        await hub.case(case.id[:-1]).view()
    with pytest.raises(NotFound):
        await hub.complete_task(asked.id[:-1])
    assert (await hub.complete_task(asked.id)).id == (await hub.case(case.id).view()).id


@in_memory
async def test_a_definitions_warnings_are_logged(stage, caplog):
    definition = case_with(task("review"), task("sign", excludeUsers=".review.completedby"))
    await stage.open(definition)
    [warning] = definition.warnings
    assert [(each.levelname, each.message) for each in caplog.records] == [
        ("WARNING", str(warning))
    ]


@in_memory
async def test_so_is_a_strict_cases_child_that_is_not_strict(stage, caplog):
    await stage.open(
        case_with(sub_case("pay", "child", inputMapping="{}"), strict=True), case_with(name="child")
    )
    assert [each.message.endswith("[lenient-child]") for each in caplog.records] == [True]
