from tests.services.falkordb import falkordb_server, falkordb_url, own_falkordb  # noqa: F401
from tests.services.postgres import pgvector_url, postgres_server  # noqa: F401
