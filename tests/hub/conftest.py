import pytest

from tests.hub.stage import Stage


@pytest.fixture
async def stage(db, clock):
    stage = Stage(db, clock)
    yield stage
    await stage.close()


@pytest.fixture(params=["unbroken", "restarted"])
async def play(db, clock, request):
    """A stage whose every `interlude` is a restart, in one of the test's two runs."""
    stage = Stage(db, clock, restarts=request.param == "restarted")
    yield stage
    await stage.close()
