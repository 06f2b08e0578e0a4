"""Fits run in a child process.

A thread would share the GIL with the event loop, which importing scikit-learn alone holds for too
long. A child can also be stopped, and be kept to one core without changing its host's settings.
"""

import asyncio
import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from casehub.errors import CasehubError
from casehub.learning.learned.model import Model
from casehub.threads import in_thread

_IDLE_SECONDS = 60.0
_GRACE_SECONDS = 0.5
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class _Child:
    def __init__(self) -> None:
        paths = os.pathsep.join(each or os.curdir for each in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "casehub.learning.learned.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **dict.fromkeys(_THREAD_LIMITS, "1"), "PYTHONPATH": paths},
            start_new_session=True,  # Ctrl-C is for the host, which then closes its hub.
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def fit(self, names: Sequence[str], pages: Sequence[bytes]) -> Model | None:
        to_child, from_child = self._process.stdin, self._process.stdout
        assert to_child and from_child
        # With protocol 5, large arrays pass without a copy, and so without holding the GIL.
        pickle.dump((names, pages), to_child, protocol=5)
        to_child.flush()
        answer: Model | str | None = pickle.load(from_child)
        if isinstance(answer, str):
            raise CasehubError(answer)
        return answer

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process:
            pass


class _Spare:
    """A child takes a second or two to start, so the last one is kept for a while."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._kept: tuple[_Child, threading.Timer] | None = None

    def take(self) -> _Child | None:
        return self._swap(None)

    def keep(self, child: _Child) -> None:
        timer = threading.Timer(_IDLE_SECONDS, self.close)
        timer.daemon = True
        timer.start()
        if other := self._swap((child, timer)):
            other.close()

    def close(self) -> None:
        if child := self.take():
            child.close()

    def _swap(self, new: tuple[_Child, threading.Timer] | None) -> _Child | None:
        with self._lock:
            old, self._kept = self._kept, new
        if old is None:
            return None
        old[1].cancel()
        return old[0]


class _Fit:
    """One fit, which runs in a thread and can be abandoned from another."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._abandoned = False
        self._lock = threading.Lock()

    def run(self, names: Sequence[str], pages: Sequence[bytes]) -> Model | None:
        child = _spare.take()
        if child and not child.is_alive:
            child.close()
            child = None
        child = child or _Child()
        try:
            model = child.fit(names, pages) if self._hold(child) else None
        except BaseException:
            child.close()
            raise
        if self._hold(None):
            _spare.keep(child)
        else:
            child.close()
        return model

    def abandon(self) -> None:
        with self._lock:
            self._abandoned = True
            if self._child:
                self._child.kill()

    def _hold(self, child: _Child | None) -> bool:
        with self._lock:
            self._child = child
            return not self._abandoned


async def fit_in_child(names: Sequence[str], pages: Sequence[bytes]) -> Model | None:
    """`pages` are pickled lists of rows, the newest first."""
    fit = _Fit()
    answer = in_thread(fit.run, names, pages)
    try:
        await asyncio.wait([answer])
        return answer.result()
    except asyncio.CancelledError:
        # Letting a quick fit end costs less than starting another child for the next one.
        await asyncio.wait([answer], timeout=_GRACE_SECONDS)
        raise
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise CasehubError(f"The process that fits it gave no answer: {error!r}.") from error
    finally:
        if answer.cancel():
            fit.abandon()


_spare = _Spare()
atexit.register(_spare.close)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_spare.reset)
