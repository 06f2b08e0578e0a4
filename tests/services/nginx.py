"""A real nginx on loopback, with TLS: the system's, or else Debian's.

with Nginx("location / { proxy_pass http://127.0.0.1:8000; }") as proxy: httpx.get(proxy.url)
"""

import shutil
import signal
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.services.availability import unavailable
from tests.services.daemon import Daemon, free_port, is_listening
from tests.services.downloads import CACHE, NotInstalled, from_debian, library_path

_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        {locations}
    }}
}}
"""
_SIGN = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
    "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
)


class Nginx:
    """It signs its own `certificate`. All settings but `locations` keep their defaults."""

    def __init__(self, locations):
        try:
            self._program, self._environment = _installed()
        except NotInstalled as error:
            unavailable(f"No nginx: {error}.")
        self._locations, self._port = locations, free_port()
        self.url = f"https://127.0.0.1:{self._port}"

    def __enter__(self):
        self._folder = folder = Path(tempfile.mkdtemp(prefix="casehub-nginx-"))
        self.certificate = folder / "certificate.pem"
        try:
            subprocess.run(_SIGN.split(), cwd=folder, check=True, capture_output=True)
            text = _CONFIGURATION.format(port=self._port, locations=self._locations)
            (folder / "nginx.conf").write_text(text)
            self._daemon = Daemon(
                [self._program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"],
                folder=folder,
                ready=lambda: is_listening(self._port),
                env=self._environment,
            )
        except BaseException:
            shutil.rmtree(folder)
            raise
        return self

    def __exit__(self, *error):
        self._daemon.stop(signal.SIGTERM)
        shutil.rmtree(self._folder)


@cache
def _installed():
    """The program, and the environment in which it finds its libraries."""
    if program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"):
        return program, None
    folder = from_debian(CACHE / "nginx", "nginx", libraries="pcre")
    return folder / "usr/sbin/nginx", library_path(folder)
