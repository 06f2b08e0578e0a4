import pytest

from tests.hub.stage import Stage


@pytest.fixture
async def stage(db, clock):
    stage = Stage(db, clock)
    yield stage
    await stage.close()
