"""Cases that use what the second release added, as it stores them, and the code that finishes them.

Each traveller is named for the point at which their case is stored.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from casehub import CasePlan, GiveUp, Principal, RetryAfter, WorkContext, open_hub, worker
from casehub.definition import parse_definition
from casehub.memory import MemoryQuery
from casehub.testing import ManualClock
from tests.releases.story import shown

DAY = timedelta(days=1)
TRIP = """
namespace: releases
name: trip
label: "Trip of #{traveller} to #{city}"
fields: {city: .city, nights: .nights}
episodic:
  memory: {domain: trips, entityId: '"traveller:" + .traveller', distinct: true}
  remember:
    - on: room
      domain: trips
      entityId: '"traveller:" + .traveller'
      key: '"latest"'
      text: '"Went to " + .city'
spec:
  input: {type: object, required: [traveller, city, nights]}
  capabilities:
    - {name: book, inputProjection: "{traveller, city}", outputProjection: "{room: .room}"}
    - {name: release}
    - {name: visa, inputProjection: .traveller, outputProjection: "{visa: .}"}
  bindings:
    - {name: room, needs: [], when: .room == null, capability: book, evidence: .city, undo: release}
    - {name: visa, needs: room, when: .visa == null, capability: visa}
    - name: review
      needs: visa
      when: .review == null
      evidence: .nights
      humanTask: {candidateGroups: [desk], notBy: visa, priority: .nights, outcomes: [APPROVED]}
    - name: chase
      on: {schedule: {every: P90D, from: guard}}
      when: .visa == null
      humanTask: {}
  completion: {doneWhen: .review != null}
"""


@dataclass
class Claim:
    traveller: str
    receipts: list[int]


@dataclass
class Approval:
    outcome: Literal["APPROVED", "REJECTED"]


class Agency:
    """The workers and the plan. `done` counts each act that has had its effect."""

    def __init__(self, troubles=None):
        self.done = Counter()
        self.troubles = troubles or {}
        self.workers = [
            worker("book", attempts=1)(self.book),
            worker("release", attempts=1)(self.release),
            worker("visa", rate="1000/m")(self.visa),
        ]
        self.expenses = self._plan()

    async def act(self, traveller, what):
        if trouble := self.troubles.get((traveller, what)):
            await trouble()
        self.done[f"{traveller}: {what}"] += 1
        return what

    async def book(self, trip):
        await self.act(trip["traveller"], f"book {trip['city']}")
        return {"room": trip["city"], "code": "Only the undo needs this."}

    async def release(self, booking, work):
        traveller = booking["input"]["traveller"]
        assert booking["result"]["code"] == "Only the undo needs this."
        await work.step("release", self.act, traveller, f"release {booking['result']['room']}")
        if traveller == "undoing":
            await work.sleep(DAY)

    async def visa(self, traveller, work):
        steps = [await work.step("apply", self.act, traveller, "apply")]
        reply = asyncio.create_task(work.receive(f"visa:{traveller}", timeout=60 * DAY))
        patience = asyncio.create_task(work.sleep(30 * DAY))
        await asyncio.wait([reply, patience], return_when=asyncio.FIRST_COMPLETED)
        patience.cancel()
        steps += [await work.step("stamp", self.act, traveller, f"stamp {n}") for n in (1, 2)]
        answer = await work.ask("Same person?", shows=await reply, outcomes=["YES"], due=DAY)
        await work.sleep(DAY)
        steps.append(await work.step("collect", self.act, traveller, "collect"))
        return {"steps": steps, "reply": await reply, "answer": answer["outcome"]}

    def _plan(self):
        plan = CasePlan("expenses", input=Claim, label="Expenses of {traveller}")

        @plan.worker(each="receipts")
        async def euros(receipt: int, traveller: str) -> int:
            await self.act(traveller, f"convert {receipt}")
            return 2 * receipt

        plan.task("approval", Approval, shows=["euros"], when=lambda euros: len(euros) > 0)

        async def take_back(traveller: str, refund: int) -> None:
            await self.act(traveller, f"take back {refund}")

        @plan.worker(once=True, undo=take_back)
        async def refund(
            traveller: str, euros: dict[str, int], work: WorkContext, approval=None
        ) -> int:
            await work.step("transfer", self.act, traveller, "transfer")
            await work.receive(f"bank:{traveller}")
            return sum(euros.values())

        plan.signal("filed", bool)
        plan.goal("done", lambda filed: filed)
        return plan

    def open(self, db, clock, **options):
        definitions = [parse_definition(TRIP), self.expenses]
        return open_hub(db, definitions=definitions, workers=self.workers, clock=clock, **options)


def clerk(hub, name):
    return hub.acting_as(Principal(name, groups={"desk"}))


async def answer(hub, case, outcome):
    """Its one task, for whoever has it."""
    await case.settle()
    [task] = await hub.tasks(case_id=case.id, assigned=True) or await hub.tasks(case_id=case.id)
    name = task.assignee or ("bo" if task.binding == "review" else "ana")
    await clerk(hub, name).complete_task(task.id, outcome)
    await case.settle()


async def reply(hub, traveller):
    await hub.send(f"visa:{traveller}", {"for": traveller}, key="delivery")


async def seen(hub):
    """More than `shown` has, by names that every later release keeps."""

    def picked(records, names):
        return [{name: str(getattr(each, name)) for name in names.split()} for each in records]

    cases = [hub.case(view.id) for view in await hub.cases()]
    tasks = await hub.tasks(order="urgency", assigned=False) + await hub.tasks(assigned=True)
    rows, jobs = await hub.summaries(), await hub.count_jobs()
    return {
        "rows": picked(rows, "id label fields fault attention held erased updated_at"),
        "tasks": picked(tasks, "id case_label title input due overdue priority assignee"),
        "events": [picked(await each.events(), "seq type at binding") for each in cases],
        "comments": [picked(await each.comments(), "seq at author text") for each in cases],
        "tokens": picked(await hub.tokens.listed(), "id"),
        "jobs": picked([jobs[address] for address in sorted(jobs)], "due scheduled parked"),
    }


async def memories_of(hub, traveller):
    query = MemoryQuery(entity_ids=[f"traveller:{traveller}"], domain="trips", tenant_id="default")
    return [memory.text for memory in await hub.memory.query(query)]


class Story:
    def __init__(self):
        self.clock, self.agency, self.ids = ManualClock(), Agency(), {}

    async def tell(self, db):
        async with self.agency.open(db, self.clock, drain=0) as self.hub:
            await self.waits_and_people()
            await self.undos_and_erasures()
            await self.plans()
            await self.interruptions()
        async with open_hub(db, definitions=[parse_definition(TRIP)], clock=self.clock) as self.hub:
            await reply(self.hub, "sent to")
            await self.hub.case(self.ids["sent to"]).settle()
            await reply(self.hub, "early")
            await self.start("early")
            await self.hub.tokens.create(Principal("ana"))
            told = {"views": await shown(self.hub), "seen": await seen(self.hub)}
        now = self.clock.now().isoformat()
        return {**told, "ids": self.ids, "done": self.agency.done, "now": now}

    async def start(self, traveller, *, settle=True):
        trip = {"traveller": traveller, "city": "Oslo", "nights": 3}
        case = await self.hub.start("trip", trip, key=traveller)
        self.ids[traveller] = case.id
        if settle:
            await case.settle()
        return case

    async def asked(self, traveller):
        case = await self.start(traveller)
        await reply(self.hub, traveller)
        await case.settle()
        return case

    def trouble(self, traveller, what, error):
        async def fail():
            raise error

        self.agency.troubles[traveller, what] = fail

    def hold_up(self, traveller, what):
        """Gives an event that is set once the act has begun, and one that lets it fail."""
        begun, over = asyncio.Event(), asyncio.Event()

        async def hang():
            begun.set()
            await over.wait()
            raise ConnectionError("The line is dead.")

        self.agency.troubles[traveller, what] = hang
        return begun, over

    async def waits_and_people(self):
        hub, ana, bo = self.hub, clerk(self.hub, "ana"), clerk(self.hub, "bo")
        completed, claimed, assigned = [
            await self.asked(each) for each in ("completed", "claimed", "assigned")
        ]
        for case in (completed, claimed, assigned):
            await answer(hub, case, "YES")
        asking = await self.asked("asking")
        await self.clock.advance(2 * DAY)
        await answer(hub, completed, "APPROVED")
        await completed.comment("Had a good time. 😀", key="note")

        [review] = await hub.tasks(case_id=claimed.id)
        await bo.claim_task(review.id)
        await claimed.signal("nights", 9)
        await bo.case(claimed.id).comment("Why nine nights?")
        [review] = await hub.tasks(case_id=assigned.id)
        await bo.claim_task(review.id)
        await bo.release_task(review.id)
        await hub.assign_task(review.id, "cy")

        [question] = await hub.tasks(case_id=asking.id)
        await ana.claim_task(question.id)
        for count in range(200):  # So that a snapshot holds its steps, its wait and its claim.
            await asking.signal("count", count)
        await answer(hub, await self.asked("sleeping"), "YES")
        await self.start("receiving")
        await self.start("sent to")

    async def undos_and_erasures(self):
        rebooked = await self.start("rebooked")
        await rebooked.signal("city", "Rome")
        await rebooked.settle()
        for traveller in ("parked", "half erased"):
            self.trouble(traveller, "release Oslo", ConnectionError("The hotel is shut."))
        for traveller in ("undoing", "parked", "erased", "half erased"):
            case = await self.start(traveller)
            await case.comment(f"A note on {traveller}.")
            await case.cancel()
            await case.settle()
        for traveller in ("erased", "half erased"):
            await self.hub.erase_subject(f"traveller:{traveller}")

    async def plans(self):
        for traveller, receipts in {"approving": [5, 7], "banking": [], "refunded": [4]}.items():
            case = await self.hub.start(self.agency.expenses, Claim(traveller, receipts))
            self.ids[traveller] = case.id
            await case.settle()
        await answer(self.hub, case, "APPROVED")
        await self.hub.send("bank:refunded", "done")
        await case.settle()

    async def interruptions(self):
        self.trouble("faulted", "stamp 2", GiveUp("The stamp is lost."))
        await self.asked("faulted")

        begun, over = self.hold_up("late", "book Oslo")
        late = await self.start("late", settle=False)
        await begun.wait()
        await late.cancel()
        over.set()
        await late.settle()

        self.trouble("postponed", "stamp 2", RetryAfter(3600, "The office is at lunch."))
        await self.start("postponed")
        await reply(self.hub, "postponed")
        await self.clock.advance(timedelta(0))

        begun, _ = self.hold_up("cut off", "stamp 2")
        await self.start("cut off")
        await reply(self.hub, "cut off")
        await begun.wait()
