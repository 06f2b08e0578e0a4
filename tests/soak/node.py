"""One process of the soak. It works, and also plays the people: so callers are killed too."""

import asyncio
import logging
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import chain, count, takewhile

from casehub import Principal, StorageError, open_hub
from tests.soak.claims import CLAIM, LEARNING_CLAIM, QUOTE, SCREENING, SHARED_TENANTS, claim_of
from tests.soak.journal import Journal
from tests.soak.people import GLANCE_SECONDS, People
from tests.soak.staff import staff

NODES = 3
_CLAIMS_AT_ONCE = 3
_DEFINITIONS = CLAIM, LEARNING_CLAIM, SCREENING, QUOTE


def run(db, folder, seed, slot):
    """Runs until it is killed. Once the file `calm` is there, it begins no new claim."""
    os.setpgrp()  # The pool's process is killed with its node.
    logging.basicConfig(filename=folder / "nodes.log", format=f"%(asctime)s {slot} %(message)s")
    journal = Journal(folder / "journal")
    try:
        # A fork needs no imports, and is safe while there is no thread and no open database.
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        pool.submit(int).result()
        asyncio.run(_serve(db, folder, seed, slot, journal, staff(journal, seed, pool)))
    except BaseException as error:
        logging.exception("The node has crashed.")
        journal.note("crashed", slot, repr(error))


async def _serve(db, folder, seed, slot, journal, members):
    notes = journal.read()
    own = [n for n in notes["begun"] if n % NODES == slot]
    new = count(max(own, default=slot - NODES) + NODES, NODES)
    numbers = chain(
        [n for n in own if n not in notes["finished"]],
        takewhile(lambda _: not (folder / "calm").exists(), new),
    )

    async def attend(hub):
        for n in numbers:
            journal.note("begun", n)
            await _patiently(People(hub, claim_of(seed, n), journal).see_through)
            journal.note("finished", n)

    async def serve():
        async with open_hub(db, definitions=_DEFINITIONS, **members) as hub:
            journal.note("opened", slot)
            following = _patiently(lambda: _follow(hub, SHARED_TENANTS[slot % 2], journal))
            await asyncio.gather(following, *(attend(hub) for _ in range(_CLAIMS_AT_ONCE)))

    await _patiently(serve)


async def _follow(hub, tenant, journal):
    """Notes an event that a subscriber gets out of turn, or from another tenant."""
    latest = {}
    async for event in hub.acting_as(Principal("watcher", tenant=tenant)).subscribe():
        if event.tenant != tenant or event.seq != latest.get(event.case_id, event.seq - 1) + 1:
            journal.note("stray", event.case_id, [event.tenant, event.seq])
        latest[event.case_id] = event.seq
        if event.type == "CaseEnded":
            journal.note("followed", event.case_id)


async def _patiently(act):
    while True:
        with suppress(StorageError):
            return await act()
        await asyncio.sleep(GLANCE_SECONDS)
