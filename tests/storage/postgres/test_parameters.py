"""libpq's parameters in a URL, as providers of PostgreSQL write them."""

import socket
import subprocess
from urllib.parse import urlsplit

import pytest

from casehub.errors import CasehubError, InvalidInput, StorageError
from casehub.memory import open_memory
from casehub.storage.postgres.connection import connect as connect_to
from casehub.storage.postgres.url import Url
from casehub.testing.memory_contract import texts
from tests.services.daemon import free_port
from tests.services.postgres import unprivileged
from tests.storage.commits import rows
from tests.storage.postgres.samples import ACME

USUAL = (
    "connect_timeout=10&channel_binding=prefer&gssencmode=disable&client_encoding=utf8&sslsni=1"
    "&keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=5&tcp_user_timeout=0"
    "&sslcompression=0&target_session_attrs=read-write&load_balance_hosts=disable&sslmode=prefer"
    "&replication=false&fallback_application_name=unused&options=-c%20work_mem%3D5MB"
)
ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


async def recall_at(url):
    async with open_memory(url, principal=ACME) as memory:
        return await texts(memory)


async def test_the_usual_parameters_open_a_hub_and_a_memory(db, connect):
    database = await connect(f"{db}&{USUAL}")
    settings = "SELECT current_setting('work_mem'), current_setting('application_name')"
    assert await rows(database, settings) == [("5MB", "node")]
    assert await recall_at(f"{db}&{USUAL}") == []


@pytest.mark.parametrize(
    "parameter",
    [
        "channel_binding=require",
        "gssencmode=require",
        "require_auth=scram-sha-256",
        "hostaddr=127.0.0.1",
        "sslcrldir=/crls",
        "sslsni=0",
        "client_encoding=LATIN1",
        "load_balance_hosts=random",
        "oauth_client_secret=hunter2",
        "connect_timeout=soon",
        "keepalives_idle=1.5",
        "dbname=another",
        "port=1",
        "sslrootcert=system&sslmode=require",
        "sslrootcert=/absent.pem&sslmode=verify-ca",
        "sslcert=/absent.pem&sslmode=require",
        "sslmode=perhaps",
        "target_session_attrs=perhaps",
        "pgbouncer=true",
    ],
)
async def test_a_parameter_that_cannot_be_honoured_is_refused_by_name(db, connect, parameter):
    for use in (connect, recall_at):
        with pytest.raises(CasehubError, match=parameter.partition("=")[0]) as raised:
            await use(f"{db}&{parameter}")
        assert "hunter2" not in str(raised.value)


async def test_a_refusal_of_channel_binding_says_what_to_write_instead(db, connect):
    with pytest.raises(InvalidInput, match="sslmode=verify-full&sslrootcert=system"):
        await connect(f"{db}&sslmode=require&channel_binding=require")


async def test_a_port_and_a_login_may_be_parameters(postgres_url, connect):
    parts = urlsplit(postgres_url)
    query = f"port={parts.port}&user={parts.username}&password={parts.password}"
    url = f"postgresql://{parts.hostname}{parts.path}?{query}&fallback_application_name=me@here"
    assert await rows(await connect(url), "SHOW application_name") == [("me@here",)]


async def test_the_host_alone_may_be_a_parameter(postgres_url, connect):
    host = urlsplit(postgres_url).hostname
    url = postgres_url.replace(f"@{host}:", "@:") + f"?host={host}"
    assert await rows(await connect(url), "SELECT 1") == [(1,)]


async def test_each_host_has_the_connect_timeout_to_itself(db):
    login, _, place = db.rpartition("@")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hosts = f"127.0.0.1:{silent.getsockname()[1]},127.0.0.1:{free_port()}"
        connection = await connect_to(Url.parse(f"{login}@{hosts},{place}&connect_timeout=2"))
    assert await connection.fetchval("SELECT 1") == 1
    connection.terminate()


async def test_keepalives_reach_the_socket(db):
    connection = await connect_to(Url.parse(f"{db}&keepalives=0&keepalives_count=7"))
    wire = connection.driver._transport.get_extra_info("socket")
    assert wire.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE) == 0
    assert wire.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT) == 7
    connection.terminate()


@pytest.mark.parametrize("parameter", ["ssl=true", "requiressl=1"])
async def test_the_older_ways_to_require_tls_do_require_it(db, connect, parameter):
    with pytest.raises(StorageError, match="rejected SSL"):
        await connect(f"{db}&{parameter}")


async def test_the_systems_certificates_verify_the_server(own_postgres, connect, monkeypatch):
    [[folder]] = own_postgres.execute("SHOW data_directory")
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "server.key", "-out", "server.crt"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command = ["openssl", "req", "-x509", *key, *subject, *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, **unprivileged())
    own_postgres.execute("ALTER SYSTEM SET ssl = on")
    own_postgres.restart()

    url = f"{own_postgres.url}?sslrootcert=system"
    with pytest.raises(StorageError, match="certificate verify failed"):
        await connect(url)
    monkeypatch.setenv("SSL_CERT_FILE", f"{folder}/server.crt")
    assert await rows(await connect(url), ENCRYPTED) == [(True,)]
