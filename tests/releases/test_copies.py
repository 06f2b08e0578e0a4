"""Each stored database is copied to the other kind and back, and its cases finish."""

from datetime import datetime
from pathlib import Path

import pytest

from casehub import copy_hub, open_hub
from casehub.testing import ManualClock
from tests.releases import story, test_trips, unknown_keys
from tests.releases import test_stored_formats as stored_formats
from tests.storage.copies import contents, feed, is_postgres, looks

RELEASES = sorted(path.name.removesuffix(".sqlite.gz") for path in story.HERE.glob("*.sqlite.gz"))


async def finish(db, told, clock):
    if "done" in told:
        await test_trips.test_every_open_case_finishes_and_nothing_is_done_twice(db, told, clock)
        return
    if "now" in told:
        await stored_formats.test_every_open_case_can_be_finished(db, told, clock)
        return
    async with open_hub(db, workers=[unknown_keys.file]) as hub:
        for task in await hub.tasks():
            await (await hub.complete_task(task.id, "APPROVED")).settle()
        assert await hub.tasks() == []
        # The definition of the spellings has no completion.
        for view in await hub.cases():
            assert view.status == "COMPLETED" or view.working["ship"]["outcome"] == "APPROVED"


@pytest.mark.parametrize("release", RELEASES)
async def test_there_and_back(db, told, other_db, second_db):
    async def stored():
        return await contents(db) if is_postgres(db) else Path(db).read_bytes()

    def clock():
        return ManualClock(datetime.fromisoformat(told["now"])) if "now" in told else None

    before = await stored()
    await copy_hub(db, other_db)
    assert await stored() == before
    await copy_hub(other_db, second_db)
    assert await contents(second_db) == await contents(other_db)

    seen = []
    for address in (db, other_db, second_db):
        async with open_hub(address, clock=clock()) as hub:
            assert await story.shown(hub) == told["views"]
            seen.append((await looks(hub), await feed(hub, "0")))
    assert seen[0] == seen[1] == seen[2]
    await finish(second_db, told, clock())
