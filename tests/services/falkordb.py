"""A real FalkorDB on loopback: conda-forge's Redis, with the module that FalkorDB's makers ship.

`falkordb_url` is the address of the run's shared server, emptied after each test. A test that stops
its server asks for `own_falkordb`.
"""

import hashlib
import platform
import secrets
import shutil
import signal
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.services.availability import unavailable
from tests.services.daemon import Daemon, free_port
from tests.services.downloads import CACHE, NotInstalled, cached, from_conda_forge, run_installer

VERSION = "0.11.0"
SHA256 = "a739e22e4fa0d215c68f69153bf4735350f57a9efb84254939ab699192ef0b5f"
LIMITS = ["MAX_QUEUED_QUERIES", "25", "TIMEOUT", "1000", "RESULTSET_SIZE", "10000"]
"""The stock limit on a result, and two that a server may add. The bare module has none."""


@pytest.fixture(scope="session")
def falkordb_server():
    with _server_or_skip() as server:
        yield server


@pytest.fixture
def falkordb_url(falkordb_server):
    yield falkordb_server.url
    falkordb_server.execute("FLUSHALL")


@pytest.fixture
def own_falkordb():
    with _server_or_skip() as server:
        yield server


class FalkorDBServer:
    """A server with a password. Its `url` lasts across a restart; unsaved data does not."""

    def __init__(self):
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            raise NotInstalled("its module is built for Linux on x86-64")
        self._redis = from_conda_forge(CACHE / "redis", "redis-server") / "redis-server"
        self._module = cached(CACHE / f"falkordb-{VERSION}", _download_module) / "falkordb.so"
        self._daemon = None
        self.folder = None
        self.port = free_port()
        self.password = secrets.token_hex(12)
        self.url = f"graphiti+falkordb://:{self.password}@127.0.0.1:{self.port}"

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *error):
        self.close()

    def start(self):
        """Returns once the server takes commands."""
        self.folder = self.folder or Path(tempfile.mkdtemp(prefix="casehub-falkordb-"))
        if self._daemon is None:
            address = ["--bind", "127.0.0.1", "--port", str(self.port)]
            options = ["--requirepass", self.password, "--save", "", "--loadmodule", self._module]
            self._daemon = Daemon(
                [self._redis, *address, *options, *LIMITS],
                folder=self.folder,
                ready=self._is_ready,
            )
        return self

    def stop(self):
        if self._daemon is not None:
            self._daemon.stop(signal.SIGKILL)
            self._daemon = None

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        self.stop()
        if self.folder is not None:
            shutil.rmtree(self.folder)
            self.folder = None

    def execute(self, *command):
        once = Retry(NoBackoff(), 0)
        with redis.Redis(
            "127.0.0.1", self.port, password=self.password, decode_responses=True, retry=once
        ) as client:
            return client.execute_command(*command)

    def _is_ready(self):
        try:
            return self.execute("PING")
        except redis.ConnectionError:
            return False


def _server_or_skip():
    try:
        return FalkorDBServer()
    except NotInstalled as error:
        unavailable(f"No FalkorDB: {error}.")


def _download_module(folder):
    """Only the source package of falkordblite serves every Python, and it has the built module."""
    with tempfile.TemporaryDirectory() as downloads:
        pip = [sys.executable, "-m", "pip", "download", "--dest", downloads, "--no-deps"]
        source = ["--no-binary", "falkordblite", "--ignore-requires-python"]
        run_installer(*pip, *source, f"falkordblite=={VERSION}")
        [archive] = Path(downloads).iterdir()
        if hashlib.sha256(archive.read_bytes()).hexdigest() != SHA256:
            raise NotInstalled(f"{archive.name} does not have the expected SHA-256")
        with tarfile.open(archive) as files:
            module = files.extractfile(f"falkordblite-{VERSION}/falkordb.so").read()
    folder.mkdir()
    (folder / "falkordb.so").write_bytes(module)
    (folder / "falkordb.so").chmod(0o755)
