import os

import pytest

from casehub.identity import Principal
from casehub.memory import open_memory
from tests.services.postgres import (  # noqa: F401
    own_postgres,
    pgvector_url,
    postgres_server,
    postgres_url,
)

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


@pytest.fixture
def acme():
    return Principal("svc", tenant="acme")


@pytest.fixture
async def memory(acme):
    async with open_memory("memory:", principal=acme) as memory:
        yield memory


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The address of an empty database of each kind."""
    if request.param == "sqlite":
        return tmp_path / "memory.db"
    return request.getfixturevalue("pgvector_url")
