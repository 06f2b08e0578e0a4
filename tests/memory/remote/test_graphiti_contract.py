import pytest

from casehub.testing.memory_contract import MemoryContract


class TestGraphiti(MemoryContract):
    @pytest.fixture
    def backend(self, graphiti):
        return graphiti

    @pytest.fixture
    async def broken_backend(self, own_falkordb, graphiti_on):
        graphiti = await graphiti_on(own_falkordb)
        own_falkordb.stop()
        return graphiti
