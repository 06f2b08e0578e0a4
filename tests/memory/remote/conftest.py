import socket
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from graphiti_core import Graphiti
from graphiti_core.driver.falkordb_driver import FalkorDriver

from tests.memory.remote.graphiti_models import ScriptedEmbedder, ScriptedModel, ScriptedReranker
from tests.memory.remote.mem0_server import KEY, mem0_app, mem0_library, serving
from tests.memory.remote.word_embedder import WordEmbedder
from tests.services.falkordb import falkordb_server, falkordb_url, own_falkordb  # noqa: F401


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.setenv("CASEHUB_MEM0_API_KEY", KEY)
    monkeypatch.setenv("GRAPHITI_TELEMETRY_ENABLED", "false")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


@pytest.fixture(scope="module")
def mem0_running(postgres_server, tmp_path_factory):
    postgres_server.require_pgvector()
    folder, requests = tmp_path_factory.mktemp("mem0"), []
    with (
        postgres_server.database() as database,
        mem0_library(_as_if_large(database), folder, WordEmbedder(256)) as library,
        serving(mem0_app(library), requests) as url,
    ):
        yield SimpleNamespace(url=f"mem0+{url}", library=library, requests=requests)


def _as_if_large(database):
    """Searches go through the approximate vector index, which PostgreSQL skips on a small table."""
    options = quote("-c enable_seqscan=off -c jit=off")
    return f"{database}{'&' if '?' in database else '?'}options={options}"


@pytest.fixture
def mem0(mem0_running):
    """An empty Mem0 server: its `url`, the `library` behind it, and the `requests` it has had."""
    mem0_running.library.reset()
    mem0_running.requests.clear()
    return mem0_running


@pytest.fixture
async def graphiti_on():
    """Makes the real Graphiti, with scripted models, on a FalkorDB server."""
    made = []

    async def make(server, **options):
        driver = FalkorDriver("127.0.0.1", server.port, password=server.password)
        await driver._init_task
        models = {
            "llm_client": ScriptedModel(),
            "embedder": ScriptedEmbedder(),
            "cross_encoder": ScriptedReranker(),
        }
        made.append(Graphiti(graph_driver=driver, **models, **options))
        return made[-1]

    yield make
    for graphiti in made:
        await graphiti.close()


@pytest.fixture
async def graphiti(falkordb_server, falkordb_url, graphiti_on):  # noqa: F811
    return await graphiti_on(falkordb_server)


@pytest.fixture
def refusing_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def silent_port():
    """A port that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
