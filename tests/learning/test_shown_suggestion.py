"""A task's suggestion and its track record, over HTTP, on its page and at the terminal."""

import asyncio

import pytest

from casehub.cli import main
from tests.learning.claims import TRIAGE, WORKERS
from tests.server.running import ADMIN, running


async def test_it_is_shown_with_its_record_and_its_text_stays_text(tmp_path, capsys):
    db = str(tmp_path / "cases.db")
    async with running(db, definitions=[TRIAGE], workers=WORKERS) as server:
        for _ in range(2):
            await server.hub.start("case", {"amount": 1, "decision": "<b>pay</b>"})
        await server.hub.start("case", {"amount": 1, "by": "person"})
        client = await server.client_of(ADMIN)
        [task] = (await client.get("/api/v1/tasks")).json()["items"]
        page = (await client.get(f"/tasks/{task['id']}")).text
    with pytest.raises(SystemExit):
        await asyncio.to_thread(main, ["tasks", "--db", db])

    assert task["suggestion"] == {
        "solution": "<b>pay</b>",
        "confidence": pytest.approx(0.5, abs=0.01),
        "record": {"low": 0.5, "high": 0.7, "checked": 1, "agreed": 1},
    }
    assert "Track record from 0.50 to 0.70: 1 of 1 checked agreed." in page
    assert "<b>pay" not in page
    assert '"<b>pay</b>", 0.50 sure (from 0.50 to 0.70, 1 of 1 agreed)' in capsys.readouterr().out
