"""A real PgBouncer on loopback, in front of a test's database: the system's, or else Debian's.

with PgBouncer(postgres_url, pool_mode="session") as pooler: open_hub(pooler.url)
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests.services.availability import unavailable
from tests.services.daemon import Daemon, free_port
from tests.services.downloads import NotInstalled, cached, run_installer
from tests.services.postgres import installations, scratch, unprivileged


class PgBouncer:
    """Keywords are PgBouncer's settings. All others keep their defaults."""

    def __init__(self, database_url, **settings):
        try:
            self._program, self._environment = _installed()
        except NotInstalled as error:
            unavailable(f"No PgBouncer: {error}.")
        self._target = urlsplit(database_url)
        self._port = free_port()
        self._settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": self._port,
            "unix_socket_dir": "",
            "auth_type": "scram-sha-256",
            "auth_file": "users.txt",
            **settings,
        }
        login = self._target.netloc.rpartition("@")[0]
        self.url = self._target._replace(netloc=f"{login}@127.0.0.1:{self._port}").geturl()

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="casehub-pgbouncer-", dir=scratch()))
        try:
            self._configure()
            self._start()
        except BaseException:
            shutil.rmtree(self._folder)
            raise
        return self

    def __exit__(self, *error):
        self._daemon.stop(signal.SIGQUIT)
        shutil.rmtree(self._folder)

    def restart(self):
        self._daemon.stop(signal.SIGQUIT)
        self._start()

    def _configure(self):
        target = self._target
        server = f"* = host={target.hostname} port={target.port or 5432}"
        settings = [f"{name} = {value}" for name, value in self._settings.items()]
        files = {
            "pgbouncer.ini": "\n".join(["[databases]", server, "[pgbouncer]", *settings, ""]),
            "users.txt": f'"{unquote(target.username)}" "{unquote(target.password or "")}"\n',
        }
        for name, text in files.items():
            (self._folder / name).write_text(text)
        if account := unprivileged():
            for path in (self._folder, *self._folder.iterdir()):
                os.chown(path, account["user"], account["group"])

    def _start(self):
        self._daemon = Daemon(
            [self._program, "pgbouncer.ini"],
            folder=self._folder,
            ready=self._is_ready,
            env=self._environment,
            **unprivileged(),
        )

    def _is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


@cache
def _installed():
    """The program, and the environment in which it finds its libraries."""
    if program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin"):
        return program, None
    folder = cached(installations() / "pgbouncer", _unpack)
    libraries = {str(library.parent) for library in folder.rglob("lib*.so*")}
    return folder / "usr/sbin/pgbouncer", {"LD_LIBRARY_PATH": ":".join(libraries)}


def _unpack(folder):
    """Installing the package would also start a server for the whole machine."""
    if not shutil.which("apt-get"):
        raise NotInstalled("install pgbouncer, or use a system with apt-get")
    with tempfile.TemporaryDirectory() as downloads:
        try:
            _download(downloads)
        except NotInstalled:
            run_installer("apt-get", "update", "-qq")
            _download(downloads)
        for package in Path(downloads).glob("*.deb"):
            run_installer("dpkg-deb", "--extract", package, folder)


def _download(folder):
    needs = subprocess.run(["apt-cache", "depends", "pgbouncer"], capture_output=True, text=True)
    libraries = re.findall(r": (lib(?:c-?ares|event)\S*)", needs.stdout)
    run_installer("apt-get", "download", "-qq", "pgbouncer", *libraries, cwd=folder)
