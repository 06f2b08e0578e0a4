"""The people of the soak, who start a claim, answer its tasks, and do what its turn says."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from functools import partial

from casehub import Conflict, NotFound, PermissionDenied, Principal
from tests.soak.claims import CLAIM, LEARNING_CLAIM, MENDED_CLAIM
from tests.soak.website import post

GLANCE_SECONDS = 0.05


class People:
    """Everything that they do can be done again, by whichever process comes next."""

    def __init__(self, hub, claim, journal):
        self._claim, self._journal = claim, journal
        root, ana, ben = (
            Principal(name, tenant=claim.tenant, groups={"adjusters"}, roles=roles)
            for name, roles in [("root", {"admin"}), ("ana", ()), ("ben", ())]
        )
        self._admin, self._ana, self._ben = map(hub.acting_as, (root, ana, ben))
        self._admin_posts, self._ana_posts = partial(post, hub, root), partial(post, hub, ana)

    async def see_through(self):
        # Pruning frees the start key, so a start after it would make a second case.
        if self._claim.turn != "prune" or self._claim.n not in self._journal.read()["ended"]:
            await self._bring_to_end()
            self._journal.note("ended", self._claim.n)
        await self._follow_up()

    async def _bring_to_end(self):
        claim, blocking = self._claim, self._admin.blocking()
        version = self._definition().version
        case = await self._admin.start("claim", claim.input, key=str(claim.n), version=version)
        self._journal.note("started", claim.n, case.id)
        bank = f"bank:{claim.n}"
        await self._admin_posts("/messages", {"reference": bank, "value": "first"}, key="first")
        await asyncio.to_thread(blocking.send, bank, "second", key="second")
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

    def _definition(self):
        """A start that learns waits for a fit, which outlasts most nodes. So it is tried once."""
        n = self._claim.n
        if n % 10 != 7 or n in self._journal.read()["learning"]:
            return CLAIM
        self._journal.note("learning", n)
        return LEARNING_CLAIM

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
            answer = {"outcome": outcome, "data": task.input}
            await self._ana_posts(f"/tasks/{task.id}/complete", answer)
            self._journal.note("reviewed", claim.n, task.input["amount"])
        elif task.input["amount"] != claim.amount:
            await self._ben.claim_task(task.id)
            # The approval that has just been given must now stop counting. Ben keeps the gate.
            await case.signal("amount", claim.amount, key="correction")
        else:
            await self._ben.complete_task(task.id, "APPROVED")
