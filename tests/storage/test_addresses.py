"""An address means the same to a hub, to a memory and to the command line."""

from pathlib import Path

import pytest

from casehub import NotFound, open_hub
from casehub.cli.connections import require_database
from casehub.memory import open_memory
from tests.erasure.shop import ORDER, fact, facts, order

URL, DECODED, LITERAL = "sqlite:///my%20cases.db", "my cases.db", "my%20cases.db"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("existing", [None, DECODED, LITERAL])
async def test_a_url_names_one_file_for_all(existing):
    if existing:
        async with open_hub(existing, definitions=[ORDER]) as hub:
            await order(hub, "bo", close=False)
    async with open_hub(URL) as hub, open_memory(URL) as memory:
        await memory.store(fact("ann", "likes tea"))
        assert await facts(hub, "ann") == ["likes tea"]
        assert len(await hub.cases()) == (1 if existing else 0)
    require_database(URL, "--db")
    assert [each.name for each in Path().glob("*.db")] == [existing or DECODED]


def test_the_command_line_names_the_file_that_is_missing():
    with pytest.raises(NotFound, match=DECODED):
        require_database(URL, "--db")


async def test_where_both_files_exist_each_opens_and_an_erasure_reaches_both():
    async with open_hub(LITERAL, definitions=[ORDER]) as hub, open_memory(DECODED) as memory:
        await order(hub, "ann", close=False)
        await hub.memory.store(fact("ann", "likes coffee"))
        await memory.store(fact("ann", "likes zeldapeng"))

    async with open_memory(URL) as memory:
        assert await memory.count("customer:ann", tenant_id="default") == 1
    async with open_hub(URL) as hub:
        assert (await hub.erase_subject("customer:ann", dry_run=True)).counts["memories"] == 2
        receipt = await hub.erase_subject("customer:ann")
    assert (receipt.counts["cases"], receipt.counts["memories"]) == (1, 2)
    assert b"zeldapeng" not in Path(DECODED).read_bytes()
