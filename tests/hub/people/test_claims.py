"""Claims on each database: through restarts, and between real processes."""

import asyncio
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import PIPE

from casehub.storage.tables.log import SNAPSHOT_EVENTS
from tests.definitions import case_with, task
from tests.hub.stage import soon

REVIEW = case_with(task("review", evidence=".doc"))


@asynccontextmanager
async def claimant(db, name):
    command = sys.executable, "-m", "tests.hub.programs.claimant", db, name
    root = Path(__file__).parents[3]
    process = await asyncio.create_subprocess_exec(*command, cwd=root, stdin=PIPE, stdout=PIPE)
    try:
        yield process
    finally:
        process.stdin.close()
        await soon(process.wait())


async def heard_from(*processes):
    return [(await soon(each.stdout.readline())).decode().strip() for each in processes]


async def test_of_two_claims_at_once_from_two_processes_one_wins(stage, db):
    await stage.open(REVIEW)
    for _ in range(10):
        await stage.another()
    async with claimant(db, "ana") as ana, claimant(db, "bo") as bo:
        # Each has now cached every case, with its task free.
        assert await heard_from(ana, bo) == ["10", "10"]
        for each in await stage.hub.tasks():
            for process in (ana, bo):
                process.stdin.write(f"{each.id}\n".encode())
            told = set(await heard_from(ana, bo))
            winner = (await stage.hub.task(each.id)).assignee
            assert told == {f"{winner} won", f'"{winner}" already has the task "review".'}
            assert len(await stage.case(each.case_id).logged("TaskClaimed")) == 1


async def test_a_claim_and_a_comment_outlast_a_snapshot_a_restart_and_a_migration(stage):
    case = await stage.start(REVIEW, {"doc": 1})
    await stage.person("ana").claim_task((await case.task()).id)
    await case.comment("Ana knows the customer.")
    await asyncio.gather(*(case.signal("count", n) for n in range(SNAPSHOT_EVENTS)))
    await stage.restart()
    await case.migrate(case_with(task("review", evidence=".doc", title="Look"), version="2"))
    await case.signal("doc", 2)
    assert [(each.title, each.assignee) for each in await stage.person("ana").tasks()] == [
        ("Look", "ana")
    ]
    assert [each.text for each in await case.comments()] == ["Ana knows the customer."]
