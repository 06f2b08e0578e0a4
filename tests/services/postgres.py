"""A real PostgreSQL on loopback.

Most tests ask for `postgres_url`, an empty database on a server that the whole run shares, or for
`pgvector_url` if they will `CREATE EXTENSION vector`. `CASEHUB_TEST_POSTGRES_URL` names a server to
share in place of ours. A test that stops its server asks for `own_postgres`, and a benchmark writes

    with PostgresServer() as server, server.database() as url: ...
"""

import asyncio
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg
import pytest

from tests.services.availability import unavailable
from tests.services.daemon import Daemon, free_port
from tests.services.downloads import CACHE, NotInstalled, from_conda_forge


@pytest.fixture(scope="session")
def postgres_server():
    if url := os.environ.get("CASEHUB_TEST_POSTGRES_URL"):
        yield Postgres(url)
        return
    # Nothing crashes the shared server, so it need not wait for the disk.
    with _server_or_skip(fsync="off") as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    with postgres_server.database() as url:
        yield url


@pytest.fixture
def pgvector_url(postgres_server):
    postgres_server.require_pgvector()
    with postgres_server.database() as url:
        yield url


@pytest.fixture
def own_postgres():
    with _server_or_skip() as server:
        yield server


class Postgres:
    """A running server, reached as a user who may create databases."""

    def __init__(self, url):
        self.url = url

    @contextmanager
    def database(self):
        """The URL of a new, empty database, which is dropped afterwards."""
        name = f"casehub_test_{secrets.token_hex(8)}"
        self.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(self.url)._replace(path=f"/{name}").geturl()
        finally:
            self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def require_pgvector(self):
        if not self.execute("SELECT FROM pg_available_extensions WHERE name = 'vector'"):
            unavailable("This PostgreSQL has no pgvector.")

    def execute(self, statement):
        """The rows of one statement. It blocks, and works inside or outside an event loop."""

        async def fetch():
            connection = await asyncpg.connect(self.url)
            try:
                return await connection.fetch(statement)
            finally:
                await connection.close()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, fetch()).result()


class PostgresServer(Postgres):
    """A server of one's own, with a password and fsync on. Keywords are PostgreSQL's settings.

    Its `url` and its data last across `stop` and `start`, until `close` or the end of `with`.
    """

    def __init__(self, **settings):
        self._programs = _programs()
        self._daemon = None
        self._folder = None
        self.port = free_port()
        self.password = secrets.token_hex(12)
        self._settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 200,
            **settings,
        }
        super().__init__(f"postgresql://casehub:{self.password}@127.0.0.1:{self.port}/postgres")

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *error):
        self.close()

    def start(self):
        """Returns once the server takes connections."""
        if self._folder is None:
            self._create_cluster()
        if self._daemon is None:
            settings = [f"--{name}={value}" for name, value in self._settings.items()]
            self._daemon = Daemon(
                [self._programs / "postgres", "-D", "data", *settings],
                folder=self._folder,
                ready=self._is_ready,
                **unprivileged(),
            )
        return self

    def stop(self, *, crash=False):
        """Cuts every connection. After a `crash` the next start recovers from the WAL."""
        if self._daemon is not None:
            self._daemon.stop(signal.SIGQUIT if crash else signal.SIGINT)
            self._daemon = None

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    def close(self):
        self.stop(crash=True)
        if self._folder is not None:
            shutil.rmtree(self._folder)
            self._folder = None

    def _create_cluster(self):
        self._folder = Path(tempfile.mkdtemp(prefix="casehub-postgres-", dir=scratch()))
        password_file = self._folder / "password"
        password_file.write_text(self.password)
        if account := unprivileged():
            for path in (self._folder, password_file):
                os.chown(path, account["user"], account["group"])
        login = ["--username=casehub", "--pwfile=password", "--auth=scram-sha-256"]
        text = ["--encoding=UTF8", f"--locale={_utf8_locale()}"]
        done = subprocess.run(
            [self._programs / "initdb", "--pgdata=data", "--no-sync", *login, *text],
            cwd=self._folder,
            capture_output=True,
            text=True,
            **account,
        )
        if done.returncode != 0:
            raise RuntimeError(f"initdb failed:\n{done.stderr}")

    def _is_ready(self):
        try:
            self.execute("SELECT 1")
        except (OSError, asyncpg.CannotConnectNowError):
            return False
        return True


def _server_or_skip(**settings):
    try:
        return PostgresServer(**settings)
    except NotInstalled as error:
        unavailable(f"No PostgreSQL: {error}. Install it, or micromamba.")


@cache
def _programs():
    """Where `postgres` and `initdb` are: from conda-forge, with pgvector, or else the system."""
    try:
        return from_conda_forge(installations() / "postgresql", "postgresql", "pgvector")
    except NotInstalled:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
        for initdb in filter(None, [shutil.which("initdb"), *debian]):
            return Path(initdb).resolve().parent
        raise


def installations():
    """The project's cache, unless it lies where the server's user cannot go, as under /root."""
    CACHE.mkdir(exist_ok=True)
    if _server_may_enter(CACHE):
        return CACHE
    folder = scratch() / "casehub-services"
    folder.mkdir(exist_ok=True)
    if folder.lstat().st_uid != os.geteuid():
        raise NotInstalled(f"{folder} belongs to another user")
    folder.chmod(0o755)
    return folder


def scratch():
    preferred = Path(tempfile.gettempdir())
    return preferred if _server_may_enter(preferred) else Path("/tmp")


def _server_may_enter(folder):
    return (
        subprocess.run(["/bin/sh", "-c", 'test -x "$0"', folder], **unprivileged()).returncode == 0
    )


def unprivileged():
    """Options for `subprocess` that leave root behind, since PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _utf8_locale():
    """In the plain C locale, text search takes no letter beyond ASCII for a letter."""
    return "en_US.UTF-8" if os.uname().sysname == "Darwin" else "C.UTF-8"
