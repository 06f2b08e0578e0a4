import asyncio
import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from casehub.errors import CasehubError, MemoryUnavailable, PermissionDenied
from casehub.memory import BlockingMemoryStore, MemoryStore, open_memory_blocking
from casehub.testing.memory_contract import about, fact, texts


def test_every_operation_has_a_blocking_form():
    names = {name for name in dir(MemoryStore) if not name.startswith("_")} - {"blocking"}
    assert names <= set(dir(BlockingMemoryStore))


async def test_the_blocking_view_works_from_another_thread(memory):
    await asyncio.to_thread(memory.blocking().store, fact("From a thread"))
    assert await texts(memory) == ["From a thread"]


async def test_the_blocking_view_refuses_the_thread_of_its_own_loop(memory):
    with pytest.raises(CasehubError, match="deadlock"):
        memory.blocking().store(fact())
    assert await texts(memory) == []


def test_many_threads_share_memory_with_no_loop(tmp_path, acme):
    with open_memory_blocking(tmp_path / "memory.db") as root, ThreadPoolExecutor(4) as threads:
        memory = root.acting_as(acme)
        ids = set(threads.map(memory.store, [fact()] * 20))
        assert {each.id for each in memory.export(tenant_id="acme")} == ids
        with pytest.raises(PermissionDenied):
            memory.acting_as(acme)


def test_a_generator_of_inputs_may_itself_use_memory(acme):
    with open_memory_blocking("memory:", principal=acme) as memory:
        memory.store_all(fact(f"Fact {n}") for n in range(600))
        assert memory.restore(memory.export(tenant_id="acme")).stored == []
        assert memory.count("shop", tenant_id="acme") == 600


def test_a_call_after_closing_raises(acme):
    with open_memory_blocking("memory:", principal=acme) as memory:
        pass
    with pytest.raises(MemoryUnavailable, match="closed"):
        memory.query(about())


PRELUDE = """
import os, sys
from casehub.memory import MemoryInput, MemoryQuery, open_memory_blocking

where = {"domain": "d", "tenant_id": "default"}

def store(text):
    memory.store(MemoryInput(entity_id="e", text=text, **where))

def show():
    print(*(each.text for each in memory.query(MemoryQuery(entity_ids=["e"], **where))), flush=True)
"""


def run(program, address):
    command = [sys.executable, "-c", PRELUDE + inspect.cleandoc(program), str(address)]
    return subprocess.check_output(command, text=True, timeout=60).splitlines()


CHILD_ENDS_FIRST = """
    with open_memory_blocking(sys.argv[1]) as memory:
        store("before")
        if os.fork() == 0:
            store("child")
            show()
            sys.exit()
        os.wait()
        store("after")
        show()
"""


def test_parent_and_child_share_a_database_after_a_fork(database):
    assert run(CHILD_ENDS_FIRST, database) == ["child before", "after child before"]


def test_a_child_has_its_own_copy_of_memory_in_the_process():
    assert run(CHILD_ENDS_FIRST, "memory:") == ["child before", "after before"]


def test_a_childs_writes_last_when_the_parent_closes_first(tmp_path):
    program = """
        (child_wrote, tell_parent), (parent_closed, tell_child) = os.pipe(), os.pipe()
        with open_memory_blocking(sys.argv[1]) as memory:
            store("before")
            if os.fork() == 0:
                store("early")
                os.write(tell_parent, b".")
                os.read(parent_closed, 1)
                store("late")
                os._exit(0)
            os.read(child_wrote, 1)
        os.write(tell_child, b".")
        os.wait()
        with open_memory_blocking(sys.argv[1]) as memory:
            show()
    """
    assert run(program, tmp_path / "memory.db") == ["late early before"]
