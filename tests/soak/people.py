"""The people of the soak, who start a claim, answer its tasks, and do what its turn says."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from casehub import Conflict, NotFound, PermissionDenied, Principal
from tests.soak.claims import MENDED_CLAIM

GLANCE_SECONDS = 0.05


class People:
    """Everything that they do can be done again, by whichever process comes next."""

    def __init__(self, hub, claim, journal):
        self._claim, self._journal = claim, journal
        self._admin, self._ana, self._ben = (
            hub.acting_as(Principal(name, tenant=claim.tenant, groups={"adjusters"}, roles=roles))
            for name, roles in [("root", {"admin"}), ("ana", ()), ("ben", ())]
        )

    async def see_through(self):
        # Pruning frees the start key, so a start after it would make a second case.
        if self._claim.turn != "prune" or self._claim.n not in self._journal.read()["ended"]:
            await self._bring_to_end()
            self._journal.note("ended", self._claim.n)
        await self._follow_up()

    async def _bring_to_end(self):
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
                await self._retry(view.fault)
            free = await self._admin.tasks(case_id=case.id)
            for task in [*free, *await self._admin.tasks(case_id=case.id, assigned=True)]:
                with suppress(Conflict, NotFound):  # It has been withdrawn.
                    await self._answer(case, task)
            await asyncio.sleep(GLANCE_SECONDS)

    async def _follow_up(self):
        claim, admin = self._claim, self._admin
        match claim.turn:
            case "erase":
                await admin.erase_subject(claim.input["customer"])
            case "revise":
                case = await admin.find("claim", str(claim.n))
                await admin.revise(case.id, success=False, note="It was a fraud.")
            case "hold":
                await admin.erase_subject(claim.input["customer"])
                await admin.prune(older_than=timedelta(0))
            case "prune":
                while await admin.count():
                    await admin.prune(older_than=timedelta(0))
                    await asyncio.sleep(GLANCE_SECONDS)

    async def _retry(self, fault):
        if self._claim.turn == "retry" and "out of date" in fault:
            kind = "mended"
        else:
            kind = "blamed" if "Its process died" in fault else "faulted"
        self._journal.note(kind, self._claim.n, fault)
        await self._act("retry")

    async def _act(self, action):
        await self._admin.act_on_cases(action, where={"n": self._claim.n})

    async def _steer(self, case):
        match self._claim.turn:
            case "cancel":
                await asyncio.sleep(self._claim.n % 5 / 100)
                await (case.cancel() if self._claim.n % 2 else self._act("cancel"))
            case "suspend":
                await case.suspend()
                await asyncio.sleep(GLANCE_SECONDS)
                await self._act("resume")
            case "migrate":
                await case.migrate(MENDED_CLAIM)
            case "hold":
                await case.hold("It is in dispute.")

    async def _answer(self, case, task):
        claim = self._claim
        if task.binding == "review" and task.assignee != "ana":
            await self._ben.claim_task(task.id)
            await self._ben.assign_task(task.id, "ana")
        if task.binding == "verify":
            await self._ana.claim_task(task.id)
            await self._ana.complete_task(task.id, data={"seen": task.input})
        elif task.binding == "advise":
            await self._ana.complete_task(task.id, "APPROVED")
            self._journal.note("allowed", claim.n, task.input["arguments"]["number"])
        elif task.binding == "vote":
            try:
                await self._ana.complete_task(task.id)
            except PermissionDenied:
                await self._ben.complete_task(task.id)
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
