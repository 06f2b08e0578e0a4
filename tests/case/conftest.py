import pytest

from tests.hub.stage import Stage


@pytest.fixture
async def stage(clock):
    """These rules are the same on any database."""
    stage = Stage(":memory:", clock)
    yield stage
    await stage.close()
