"""Programs that fork or exit with a blocking hub: `python -m tests.hub.programs.forks WHICH DB`."""

import os
import signal
import sys
import threading

from casehub import CasehubError, open_hub_blocking, worker
from tests.hub.programs.elsewhere import CASE, NOTE
from tests.hub.stage import PATIENCE

PARENT = os.getpid()


@worker("a")
def whose_process(_):
    return "parent" if os.getpid() == PARENT else "child"


def opened(db, work=whose_process):
    return open_hub_blocking(db, definitions=[CASE], workers=[work])


def say(*words):
    print(*words, flush=True)


def run_case(hub):
    hub.memory.store(NOTE)
    return hub.start("case").wait().working["a"]


def totals(hub):
    return hub.count(status="COMPLETED"), hub.memory.count("ana", tenant_id="default")


def preload(db):
    hub = opened(db)
    for _ in range(2):
        if not os.fork():
            say(run_case(hub))
            sys.exit()
        os.wait()
    say(threading.active_count())


def in_use(db):
    hub = opened(db)
    earlier = hub.start("case")
    earlier.wait()
    if not os.fork():
        run_case(hub)
        say(earlier.view().status, *totals(hub))
        sys.exit()
    os.wait()
    say(run_case(hub), earlier.view().status, *totals(hub))


def parent_ends_first(db, end=lambda hub: hub.close()):
    hub, (ended, held) = opened(db), os.pipe()
    ready, tell = os.pipe()
    run_case(hub)
    if os.fork():
        os.read(ready, 1)
        end(hub)
        os._exit(0)
    os.close(held)
    hub.memory.store(NOTE)
    os.write(tell, b".")
    os.read(ended, 1)
    say(run_case(hub))
    with opened(db) as other:
        say(*totals(other))
    os._exit(0)


def parent_dies(db):
    parent_ends_first(db, lambda _: os.kill(PARENT, signal.SIGKILL))


def from_worker(db):
    @worker("a", attempts=1)
    def fork(_, work):
        if not (child := os.fork()):
            for use in (hub.count, work.hub.blocking().count, lambda: work.blocking().sleep(1)):
                try:
                    say(use())
                except CasehubError as error:
                    say("refused" if "fork" in str(error) else error)
            os._exit(0)
        return os.waitpid(child, 0)[0] == child

    hub = opened(db, fork)
    say(run_case(hub))


def exit_while_working(db):
    running = threading.Event()

    @worker("a", attempts=1)
    def outlast(_):
        running.set()
        threading.main_thread().join()
        return "finished"

    opened(db, outlast).start("case")
    running.wait()


if __name__ == "__main__":
    # A test that fails can end only the parent.
    os.register_at_fork(after_in_child=lambda: signal.alarm(PATIENCE))
    globals()[sys.argv[1]](sys.argv[2])
