"""A case of the first release outlives any key that is added to the loader."""

from types import SimpleNamespace

import pytest

from casehub import open_hub
from casehub.definition import parse_definition
from casehub.definition.syntax import keys, shapes
from tests.definition.later_keys import add_key, add_keys
from tests.releases.story import approve, shown
from tests.releases.unknown_keys import LENIENT, STRICT, file


@pytest.fixture
def release():
    return "format-1-unknown-keys"


@pytest.fixture(params=["today", "with more keys"])
def loader(request, monkeypatch):
    if request.param == "with more keys":
        add_keys(monkeypatch)


async def test_the_cases_look_as_they_did_and_finish(db, told, loader):
    async with open_hub(db, workers=[file]) as hub:
        assert await shown(hub) == told["views"]
        for case in map(hub.case, told["ids"].values()):
            await approve(hub, case, 1)
            assert (await case.view()).status == "COMPLETED"


async def test_they_can_be_migrated_and_cancelled(db, told, loader):
    second = parse_definition(f"{LENIENT}version: 2\n")
    async with open_hub(db) as hub:
        for case in map(hub.case, told["ids"].values()):
            await case.migrate(second)
            await case.cancel()
        assert [(view.version, view.status) for view in await hub.cases()] == [
            ("2", "CANCELLED")
        ] * 2


async def test_one_file_means_what_it_did_to_an_old_case_and_more_to_a_new_one(
    db, told, monkeypatch
):
    # The file's `input` and `undo` cannot be used, which is an error once `strict` has its meaning.
    for record, key in [(keys.SPEC, "input"), (keys.BINDING, "undo")]:
        add_key(monkeypatch, record, key, SimpleNamespace(read=lambda node, place: None))
    monkeypatch.setattr(shapes, "one_slip_apart", lambda *words: False)  # So is its `labels`.
    today = parse_definition(STRICT)
    async with open_hub(db, definitions=[today]) as hub:
        cases = [hub.case(told["ids"]["strict"]), await hub.start("notes")]
        assert [(await case.definition()).strict for case in cases] == [False, True]
    async with open_hub(db) as hub:
        old, new = (hub.case(case.id) for case in cases)
        assert [(await case.definition()).strict for case in (old, new)] == [False, True]
        await old.migrate(today)
        assert (await old.definition()).strict


async def test_a_file_whose_meaning_is_the_same_keeps_its_identity(db, told):
    today = parse_definition(LENIENT)
    async with open_hub(db) as hub:
        case = hub.case(told["ids"]["lenient"])
        before = await case.events()
        await case.migrate(today)
        assert await case.events() == before
