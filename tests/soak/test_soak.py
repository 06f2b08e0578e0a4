"""A short run of `scripts/soak`."""

import pytest

from casehub import open_hub
from tests.soak.checks import Checks
from tests.soak.journal import Journal
from tests.soak.soak import soak


@pytest.mark.timeout(300)
async def test_killed_processes_lose_nothing_and_the_checks_would_tell(db, tmp_path):
    report = await soak(db, tmp_path, kills=10, seed=1)
    assert report.faults == []
    assert report.claims >= 3

    journal = Journal(tmp_path / "journal")
    journal.note("paid", 0, [1, "another key"])
    journal.note("reserved", 0, ["a key that nobody releases", 1])
    journal.note("released", 0, ["a key that nobody reserved", "its own key"])
    journal.note("filed", 0, ["a number that nobody approved", "another key"])
    journal.note("stray", "a case", ["another tenant", 1])
    journal.note("begun", 10**6)
    journal.close()
    async with open_hub(db) as hub:
        faults = await Checks(hub, db, 1, journal.read()).run()
    for check in ("payments", "reserves", "releases", "filings", "out of turn", "found by its key"):
        assert any(check in fault for fault in faults)
