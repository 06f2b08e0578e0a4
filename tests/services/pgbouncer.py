"""A real PgBouncer on loopback, in front of a test's database: the system's, or else Debian's.

with PgBouncer(postgres_url, pool_mode="session") as pooler: open_hub(pooler.url)
"""

import os
import shutil
import signal
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests.services.availability import unavailable
from tests.services.daemon import Daemon, free_port, is_listening
from tests.services.downloads import NotInstalled, from_debian, library_path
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
        self._daemon.stop(signal.SIGKILL)
        shutil.rmtree(self._folder)

    def restart(self):
        self._daemon.stop(signal.SIGKILL)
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
            ready=lambda: is_listening(self._port),
            env=self._environment,
            **unprivileged(),
        )


@cache
def _installed():
    """The program, and the environment in which it finds its libraries."""
    if program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin"):
        return program, None
    folder = from_debian(installations() / "pgbouncer", "pgbouncer", libraries="c-?ares|event")
    return folder / "usr/sbin/pgbouncer", library_path(folder)
