import pytest

from casehub.testing.memory_contract import MemoryContract


class TestMem0(MemoryContract):
    @pytest.fixture
    def backend(self, mem0):
        return mem0.url

    @pytest.fixture
    def broken_backend(self, refusing_port):
        return f"mem0+http://127.0.0.1:{refusing_port}"
