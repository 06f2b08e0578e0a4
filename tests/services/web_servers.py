"""A real gunicorn or uvicorn on loopback, around any application."""

import os
import signal
import ssl
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.services.daemon import Daemon, free_port

_ROOT = Path(__file__).parents[2]
_HOOK = """
_given = globals().get("post_worker_init", lambda worker: None)

def post_worker_init(worker):
    _given(worker)
    open(f"{worker.pid}.ready", "x").close()
"""


class WebServer:
    def __init__(self, daemon, client, folder):
        self.pid, self.client, self._folder = daemon.pid, client, folder

    @property
    def workers(self):
        """The process ids of those that gunicorn has started."""
        return {int(each.stem) for each in self._folder.glob("*.ready")}


def gunicorn(application, *, folder, processes=3, **environment):
    """It preloads `application` in `folder`, a scratch folder that may hold a gunicorn.conf.py."""
    with (folder / "gunicorn.conf.py").open("a") as configuration:
        configuration.write(_HOOK)
    port = free_port()
    command = ["gunicorn", application, "--preload", f"--workers={processes}", "--threads=4"]
    command += [f"--bind=127.0.0.1:{port}", "--no-control-socket"]

    def ready():
        return len(list(folder.glob("*.ready"))) == processes

    return _serving(command, port, folder, ready, environment)


def uvicorn(application, *, folder, **environment):
    def ready():
        return "Uvicorn running" in (folder / "server.log").read_text()

    port = free_port()
    return _serving(["uvicorn", application, f"--port={port}"], port, folder, ready, environment)


@contextmanager
def _serving(command, port, folder, ready, environment):
    """The server is stopped as a supervisor would, and must not have logged a traceback."""
    variables = {**os.environ, "PYTHONPATH": str(_ROOT), **environment}
    daemon = Daemon([sys.executable, "-m", *command], folder=folder, ready=ready, env=variables)
    try:
        with _client(f"http://127.0.0.1:{port}") as client:
            yield WebServer(daemon, client, folder)
    finally:
        daemon.stop(signal.SIGTERM)
    log = (folder / "server.log").read_text()
    assert "Traceback" not in log, log


def _client(url):
    """Each request has a connection of its own, so that any process may get it."""
    return httpx.Client(
        base_url=url,
        headers={"Connection": "close"},
        timeout=60,
        trust_env=False,
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
