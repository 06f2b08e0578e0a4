import subprocess
import sys

import pytest

from casehub.errors import InvalidInput, StorageError
from casehub.memory import open_memory
from casehub.memory.open import unconnected
from casehub.memory.store import close
from casehub.testing.memory_contract import fact, texts
from tests.memory.backends_of_others import ListBackend
from tests.memory.embedders import TopicEmbedder


async def test_a_path_and_its_urls_name_one_file(tmp_path, monkeypatch, acme):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "my memory.db"
    for address in [path, path.name, "sqlite:///my%20memory.db", f"sqlite:///{path}"]:
        async with open_memory(address, principal=acme) as memory:
            await memory.store(fact())
            stored = len(await texts(memory))
    assert stored == 4


@pytest.mark.parametrize(
    "address",
    ["", None, "mysql://u:hunter2@db/x", "postgresql:/u:hunter2@db/x", "sqlite://memory.db"],
)
def test_an_unknown_address_is_refused_without_being_quoted(address):
    with pytest.raises(InvalidInput, match="sqlite:///") as raised:
        unconnected(address)
    assert "hunter2" not in str(raised.value)


def test_a_backend_with_its_own_search_refuses_an_embedder():
    with pytest.raises(InvalidInput, match="no embedder"):
        unconnected(ListBackend(), embedder=TopicEmbedder())


async def test_an_unused_store_touches_no_file_and_no_model(tmp_path):
    embedder = TopicEmbedder()
    await close(unconnected(tmp_path / "memory.db", embedder=embedder))
    assert (list(tmp_path.iterdir()), embedder.seen) == ([], [])


async def test_a_store_that_could_not_connect_tries_again(tmp_path, acme):
    memory = unconnected(tmp_path / "later" / "memory.db", principal=acme)
    with pytest.raises(StorageError, match="later"):
        await texts(memory)
    (tmp_path / "later").mkdir()
    assert await texts(memory) == []
    await close(memory)


def test_importing_memory_loads_no_extra():
    program = "import sys, casehub.memory; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"asyncpg", "numpy", "onnxruntime", "httpx", "graphiti_core", "pytest"}
