"""Three real processes work on claims, and are killed, paused and cut off at seeded moments.

    scripts/soak [--kills N] [--seed N] [--only sqlite|postgres]

The seed fixes the claims and the mishaps, though not how the processes interleave. It exits 1 if
anything was lost, doubled, left over or mixed up, and then keeps the nodes' log.
"""

import argparse
import asyncio
import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from casehub import Principal, open_hub
from tests.services.postgres import PostgresServer
from tests.soak import node
from tests.soak.checks import Checks
from tests.soak.claims import LEARNING_CLAIM, SHARED_TENANTS, claim_of
from tests.soak.journal import Journal
from tests.soak.network import Network

_MISHAPS = {"kills": 30, "pauses": 3}
_SERVER_MISHAPS = {"dropped connections": 6, "stalled connections": 3, "server crashes": 0.3}
_IMPATIENT = "casehub.takeover=1&casehub.patience=3"
_LONGEST_LULL = 1.0
_CALM_SECONDS = 90
_KILLS_A_BLAME = 50
"""At this pace a job is sometimes killed three times running, and taken for the cause."""


class Report(NamedTuple):
    mishaps: Counter
    claims: int
    learned: int
    """Claims that started with a learned suggestion."""
    blamed: int
    faults: list[str]


class Cluster:
    """The nodes, and what can befall them."""

    def __init__(self, folder, seed, addresses, networks, server):
        self._folder, self._seed, self._addresses = folder, seed, addresses
        self._networks, self._server = networks, server
        # A node is forked from a process that has done its imports, so a restart is quick.
        self._spawner = multiprocessing.get_context("forkserver")
        self._spawner.set_forkserver_preload(["tests.soak.node", "asyncpg", "pgqueuer", "numpy"])
        self._nodes = [self._start(slot) for slot in range(node.NODES)]

    async def suffer(self, mishap, slot, seconds):
        match mishap:
            case "kills":
                self._kill(slot)
                self._nodes[slot] = self._start(slot)
            case "pauses":
                os.kill(self._nodes[slot].pid, signal.SIGSTOP)
                await asyncio.sleep(seconds)
                os.kill(self._nodes[slot].pid, signal.SIGCONT)
            case "dropped connections":
                self._networks[slot].drop()
            case "stalled connections":
                self._networks[slot].stall(3 * seconds)
            case "server crashes":
                await asyncio.to_thread(self._server.restart, crash=True)

    def close(self):
        for slot in range(node.NODES):
            self._kill(slot)

    def _start(self, slot):
        arguments = self._addresses[slot], self._folder, self._seed, slot
        process = self._spawner.Process(target=node.run, args=arguments)
        process.start()
        return process

    def _kill(self, slot):
        self._nodes[slot].kill()
        with suppress(ProcessLookupError):  # It has not yet made its group.
            os.killpg(self._nodes[slot].pid, signal.SIGKILL)
        self._nodes[slot].join()


async def soak(db, folder, *, kills, seed, server=None):
    """`server` is the PostgreSQL that holds `db`, if it may be crashed."""
    journal, on_postgres = Journal(folder / "journal"), db.startswith("postgres")
    weights = _MISHAPS | (_SERVER_MISHAPS if on_postgres else {})
    weights = weights if server else weights | {"server crashes": 0}
    chance, mishaps = random.Random(seed), Counter()
    async with AsyncExitStack() as stack:
        stack.enter_context(closing(journal))
        networks, addresses = [], [db] * node.NODES
        if on_postgres:
            networks = [await stack.enter_async_context(Network(db)) for _ in addresses]
            addresses = [f"{each.url.partition('?')[0]}?{_IMPATIENT}" for each in networks]
        cluster = stack.enter_context(closing(Cluster(folder, seed, addresses, networks, server)))
        await _until(lambda: _has_begun(journal))
        while mishaps["kills"] < kills:
            await asyncio.sleep(chance.uniform(0, _LONGEST_LULL))
            [mishap] = chance.choices(list(weights), weights.values())
            await cluster.suffer(mishap, chance.randrange(node.NODES), chance.uniform(0.1, 2))
            mishaps[mishap] += 1
        (folder / "calm").touch()
        async with open_hub(db) as hub:
            await _until(lambda: _is_at_rest(hub, seed, journal))
            notes = journal.read()
            faults = await Checks(hub, db, seed, notes).run()
            learned = await _count_learned(hub)
    blamed = len(notes["blamed"])
    if blamed > 1 + kills // _KILLS_A_BLAME:
        faults.append(f"Too many claims were blamed for a kill: {blamed}.")
    return Report(mishaps, len(notes["begun"]), learned, blamed, faults)


async def _until(holds):
    """Giving up is no verdict: the checks say what is missing."""
    give_up = time.monotonic() + _CALM_SECONDS
    while not await holds() and time.monotonic() < give_up:
        await asyncio.sleep(0.2)


async def _has_begun(journal):
    return bool(journal.read()["started"])


async def _is_at_rest(hub, seed, journal):
    notes = journal.read()
    tenants = {claim_of(seed, n).tenant for n in notes["begun"]}
    jobs = [await hub.acting_as(Principal("auditor", tenant=each)).count_jobs() for each in tenants]
    return notes["begun"].keys() == notes["finished"].keys() and not any(jobs)


async def _count_learned(hub):
    auditors = [hub.acting_as(Principal("auditor", tenant=each)) for each in SHARED_TENANTS]
    views = [view for each in auditors for view in await each.cases(definition="claim", limit=None)]
    learning = [view for view in views if view.version == LEARNING_CLAIM.version]
    return sum(bool(view.episodic.get("suggestion")) for view in learning)


def _run(kind, options):
    folder = Path(tempfile.mkdtemp(prefix=f"casehub-soak-{kind}-"))
    with ExitStack() as stack:
        db, server = str(folder / "cases.db"), None
        if kind == "postgres":
            server = stack.enter_context(PostgresServer())
            db = stack.enter_context(server.database())
        report = asyncio.run(
            soak(db, folder, kills=options.kills, seed=options.seed, server=server)
        )
    mishaps = ", ".join(f"{count:,} {mishap}" for mishap, count in report.mishaps.most_common())
    print(f"{kind}: {report.claims:,} claims under {mishaps}.")
    print(f"{report.learned} had a learned suggestion.")
    print(f"{report.blamed} were blamed for a kill, and retried. {len(report.faults)} faults.")
    if report.faults:
        print(*report.faults[:50], f"The nodes' log is in {folder}.", sep="\n")
    else:
        shutil.rmtree(folder)
    return not report.faults


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=500, help="on each database")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    options = parser.parse_args()
    kinds = [options.only] if options.only else ["sqlite", "postgres"]
    sys.exit(not all([_run(kind, options) for kind in kinds]))  # noqa: C419 - each one runs


if __name__ == "__main__":
    main()
