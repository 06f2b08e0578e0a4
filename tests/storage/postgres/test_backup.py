"""The backup that docs/how-to/operations.md describes."""

import subprocess

from casehub import open_hub, worker
from tests.definitions import define
from tests.services.postgres import _programs

SCORING = define("""
    capabilities: [{name: score}]
    bindings: [{name: score, capability: score, when: .score == null}]
    completion: {doneWhen: .score != null}
""")


@worker("score")
async def score(input):
    return {"score": 1}


async def test_a_restored_dump_goes_on_where_it_was(postgres_server, postgres_url, tmp_path):
    async with open_hub(postgres_url, workers=[score]):
        pass
    dump = tmp_path / "cases.dump"
    async with open_hub(postgres_url, definitions=[SCORING]) as hub:
        waiting = await hub.start("case", {})
        options = "--format=custom", "--schema=casehub", f"--file={dump}"
        subprocess.run([_programs() / "pg_dump", *options, postgres_url], check=True)

    with postgres_server.database() as url:
        restore = _programs() / "pg_restore", "--no-owner", f"--dbname={url}", dump
        subprocess.run(restore, check=True)
        async with open_hub(url, definitions=[SCORING], workers=[score]) as hub:
            for case in (hub.case(waiting.id), await hub.start("case", {})):
                assert (await case.wait()).status == "COMPLETED"
