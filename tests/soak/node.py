"""One process of the soak. It works, and also plays the people: so callers are killed too."""

import asyncio
import logging
from contextlib import suppress
from itertools import chain, count, takewhile

from casehub import Conflict, NotFound, Principal, StorageError, open_hub
from tests.soak.claims import CLAIM, MENDED_CLAIM, SCREENING, claim_of, staff
from tests.soak.journal import Journal

NODES = 3
_CLAIMS_AT_ONCE = 3
_GLANCE_SECONDS = 0.05


def run(db, folder, seed, slot):
    """Runs until it is killed. Once the file `calm` is there, it begins no new claim."""
    logging.basicConfig(filename=folder / "nodes.log", format=f"%(asctime)s {slot} %(message)s")
    journal = Journal(folder / "journal")
    try:
        asyncio.run(_serve(db, folder, seed, slot, journal))
    except BaseException as error:
        logging.exception("The node has crashed.")
        journal.note("crashed", slot, repr(error))


async def _serve(db, folder, seed, slot, journal):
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
        async with open_hub(db, definitions=[CLAIM, SCREENING], **staff(journal)) as hub:
            journal.note("opened", slot)
            await asyncio.gather(*(attend(hub) for _ in range(_CLAIMS_AT_ONCE)))
            await asyncio.Event().wait()

    await _patiently(serve)


async def _patiently(act):
    while True:
        with suppress(StorageError):
            return await act()
        await asyncio.sleep(_GLANCE_SECONDS)


class People:
    """Everything that they do can be done again, by whichever process comes next."""

    def __init__(self, hub, claim, journal):
        self._claim, self._journal = claim, journal
        self._admin, self._ana, self._ben = (
            hub.acting_as(Principal(name, tenant=claim.tenant, groups={"adjusters"}, roles=roles))
            for name, roles in [("root", {"admin"}), ("ana", ()), ("ben", ())]
        )

    async def see_through(self):
        claim = self._claim
        case = await self._admin.start("claim", claim.input, key=str(claim.n))
        self._journal.note("started", claim.n, case.id)
        for letter in ("first", "second"):
            await self._admin.send(f"bank:{claim.n}", letter, key=letter)
        with suppress(Conflict):  # It has ended since an earlier process did this.
            await self._ben.case(case.id).comment(f"Rang {claim.input['customer']}.", key="rang")
            await self._steer(case)
        while (view := await case.view()).status not in ("COMPLETED", "FAILED", "CANCELLED"):
            if view.fault:
                self._journal.note("faulted", claim.n, view.fault)
                await case.retry()
            free = await self._admin.tasks(case_id=case.id)
            for task in [*free, *await self._admin.tasks(case_id=case.id, assigned=True)]:
                with suppress(Conflict, NotFound):  # It has been withdrawn.
                    await self._answer(case, task)
            await asyncio.sleep(_GLANCE_SECONDS)
        if claim.turn == "erase":
            await self._admin.erase_subject(claim.input["customer"])

    async def _steer(self, case):
        match self._claim.turn:
            case "cancel":
                await asyncio.sleep(self._claim.n % 5 / 100)
                await case.cancel()
            case "suspend":
                await case.suspend()
                await asyncio.sleep(_GLANCE_SECONDS)
                await case.resume()
            case "migrate":
                await case.migrate(MENDED_CLAIM)

    async def _answer(self, case, task):
        claim = self._claim
        if task.binding == "review" and task.assignee != "ana":
            await self._ben.claim_task(task.id)
            await self._ben.assign_task(task.id, "ana")
        if task.binding == "verify":
            await self._ana.claim_task(task.id)
            await self._ana.complete_task(task.id, data={"seen": task.input})
        elif task.binding == "review":
            outcome = "REJECTED" if claim.turn == "reject" else "APPROVED"
            await self._ana.complete_task(task.id, outcome, data=task.input)
            self._journal.note("reviewed", claim.n, task.input["amount"])
        elif task.input["amount"] != claim.amount:
            await self._ben.claim_task(task.id)
            # The approval that has just been given must now stop counting. Ben keeps the gate.
            await case.signal("amount", claim.amount, key="correction")
        else:
            await self._ben.complete_task(task.id, "APPROVED")
