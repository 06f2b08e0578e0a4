"""A server process on loopback that never outlives the process that started it."""

import signal
import socket
import subprocess
import time

PATIENCE_SECONDS = 60

# `read` fails when the pipe closes unwritten, which is how even a SIGKILL of its owner shows.
WATCHDOG = 'read -r _ || { kill -s QUIT "$1"; kill -s CONT "$1"; sleep 1; rm -rf -- "$2"; }'


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Daemon:
    """Runs `command` in `folder`, a scratch folder that goes too if this process is killed."""

    def __init__(self, command, *, folder, ready, **popen_options):
        self._log = folder / "server.log"
        # In sessions of their own, Ctrl-C reaches only pytest, which then stops them in order.
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **popen_options,
            )
        self.pid = self._process.pid
        self._watchdog = subprocess.Popen(
            ["sh", "-c", WATCHDOG, "watchdog", str(self.pid), folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            self._wait_until(ready)
        except BaseException:
            self.stop(signal.SIGQUIT)
            raise

    def stop(self, how):
        self._process.send_signal(how)
        self._process.send_signal(signal.SIGCONT)
        try:
            self._process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._watchdog.communicate(b"\n")

    def _wait_until(self, ready):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                log = self._log.read_text(errors="replace")[-2000:]
                raise RuntimeError(f"{self._process.args[0]} did not start:\n{log}")
            time.sleep(0.02)
