"""Whatever people who are not admins try on a strict case, its guards hold.

The test keeps its own record of who was allowed to answer what, from the calls that were taken.
"""

import random
from collections import Counter

import pytest

from casehub import CasehubError, worker
from tests.definitions import case_with, task, work
from tests.hub.stage import giving

GROUPS = {"ana": "staff", "ANA": "staff", "bo": "staff", "cy": "staff", "eve": "guests"}
SEATS = ("review", "sign", "vote.a", "vote.b", "pay", "check")
RIVALS = [("review", "sign"), ("vote.a", "vote.b"), ("review", "pay"), ("sign", "check")]
ASKED = {"candidateGroups": "staff", "outcomes": ["APPROVED"], "evidence": ".doc"}
GUARDED = case_with(
    task("review", inputMapping="{doc}", **ASKED),
    task("sign", inputMapping="{doc}", excludeUsers=".review.completedBy", notBy="check", **ASKED),
    task("note", ".outcome == null", inputMapping="{}", outputMapping="."),
    work("check", input="{doc}", evidence=".doc"),
    task("vote", forEach='["a", "b"]', itemKey=".", inputMapping="{doc}", notBy="vote", **ASKED),
    work(
        "pay",
        '.review.outcome == "APPROVED" and .pay == null',
        input="{doc}",
        evidence=".doc",
        gate={"when": ".semantic.asks", "candidateGroups": "staff", "notBy": "review"},
    ),
    strict=True,
    input={"required": ["doc"], "properties": {"doc": {"type": "integer"}}},
    signals=["review", "vote", "pay"],
    semanticData={"asks": True},
)


@worker("check")
async def asking(input, work):
    return await work.ask("Fine?", shows=input, groups="staff", outcomes="APPROVED")


def answer(rng):
    named = rng.choice([{}, {}, {"completedBy": rng.choice([*GROUPS, None])}])
    return {"outcome": rng.choice(["APPROVED"] * 3 + ["MAYBE"]), **named}


def smuggled(rng):
    """For a start or for the data of an answer: at times, the result of other work."""
    return rng.choice([{}, {rng.choice(["review", "sign", "pay", "check"]): answer(rng)}])


def signal(rng):
    seat = rng.choice(SEATS)
    return rng.choice(
        [
            ("doc", rng.choice([0, 1, 2, "torn"])),
            (seat, answer(rng)),
            (seat, answer(rng)),
            (f"{seat}.outcome", "APPROVED"),
            (f"{seat}.completedBy", rng.choice([*GROUPS, None])),
            ("vote", {key: answer(rng) for key in rng.sample("ab", rng.randint(1, 2))}),
        ]
    )


def seat_of(task):
    return f"{task.binding}.{task.key}" if task.key else task.binding


def value_at(working, seat):
    for key in seat.split("."):
        working = (working or {}).get(key)
    return working


class Trial:
    def __init__(self, stage, rng):
        self.stage, self.rng, self.doc = stage, rng, 0
        self.authors = {seat: set() for seat in SEATS}
        """Who has given each answer about the present document."""
        self.assignees, self.known = {}, {}
        self.moved = False
        """Whether a vote has gone to another seat than the one that it was sent to."""

    def someone(self):
        name = self.rng.choice(list(GROUPS))
        return name, self.stage.person(name, GROUPS[name], roles=["operator"])

    async def start(self):
        while True:
            given = {"doc": 0, **smuggled(self.rng)}
            semantic = self.rng.choice([None, {"asks": False}])
            try:
                case = await self.someone()[1].start("case", given, semantic=semantic)
            except CasehubError:
                continue
            self.case = self.stage.case(case.id)
            await self.case.settled()
            await self.some_task()
            return

    async def some_task(self):
        """Mostly an open one, whoever has it. Else one that was, as on a page left open."""
        tasks = await self.open_tasks()
        self.known.update((each.id, each) for each in tasks)
        return self.rng.choice(
            tasks if tasks and self.rng.random() < 0.7 else [*self.known.values()]
        )

    async def open_tasks(self):
        assigned = await self.stage.hub.tasks(case_id=self.case.id, assigned=True)
        return [*await self.stage.hub.tasks(case_id=self.case.id, assigned=False), *assigned]

    async def complete(self):
        (name, hub), chosen = self.someone(), await self.some_task()
        outcome = self.rng.choice(["APPROVED"] * 4 + ["REJECTED"])
        await hub.complete_task(chosen.id, outcome, data=smuggled(self.rng))
        seat = seat_of(chosen)
        assert seat == "note" or chosen.input == {"doc": self.doc}, seat
        if chosen.binding == "vote":
            last = (await self.case.logged("PlanItemCompleted", "vote"))[-1]
            self.moved |= last.data["key"] != chosen.key
            seat = f"vote.{last.data['key']}"
        await self.note_answer(seat, name)
        self.authors[seat] = {name} if outcome == "APPROVED" else set()

    async def claim(self):
        name, hub = self.someone()
        taken = await hub.claim_task((await self.some_task()).id)
        assert self.assignees.setdefault(seat_of(taken), name) == name
        assert taken.binding == "note" or GROUPS[name] == "staff"

    async def assign(self):
        chosen, name = await self.some_task(), self.rng.choice(list(GROUPS))
        await self.someone()[1].assign_task(chosen.id, name)
        self.assignees[seat_of(chosen)] = name

    async def release(self):
        chosen = await self.some_task()
        await self.someone()[1].release_task(chosen.id)
        self.assignees.pop(seat_of(chosen), None)

    async def signal(self):
        (name, hub), (path, value) = self.someone(), signal(self.rng)
        await hub.case(self.case.id).signal(path, value)
        if path == "doc" and value != self.doc:
            self.doc, self.authors = value, {seat: set() for seat in SEATS}
        for seat in [f"vote.{key}" for key in value] if path == "vote" else SEATS:
            if path == "vote" or f"{path}.".startswith(f"{seat}."):
                await self.note_answer(seat, name)
                # Once the gate is passed, the result is a worker's, and no person's answer.
                if not (seat == "pay" and self.authors[seat]):
                    self.authors[seat].add(name)

    async def note_answer(self, seat, name):
        """Only its assignee answers for a seat, and so loses the seats that clash with it."""
        assert self.assignees.get(seat, name) == name, seat
        if seat not in map(seat_of, await self.open_tasks()):
            self.assignees.pop(seat, None)
        for rival in {each for pair in RIVALS if seat in pair for each in pair} - {seat}:
            if self.assignees.get(rival, "").lower() == name.lower():
                del self.assignees[rival]

    async def check_assignees(self):
        for each in await self.open_tasks():
            assert each.assignee == self.assignees.get(seat_of(each)), seat_of(each)

    async def check(self):
        working = (await self.case.settled()).working
        await self.check_assignees()
        assert working["doc"] == self.doc != "torn"
        done = [seat for seat in SEATS if value_at(working, seat) is not None]
        for seat in done:
            assert {GROUPS[name] for name in self.authors[seat]} == {"staff"}, seat
            if seat != "pay":
                given = value_at(working, seat)
                assert given["outcome"] == "APPROVED", seat
                assert given["completedBy"].lower() in self.people(seat), seat
        for one, other in RIVALS:
            if one in done and other in done:
                assert not self.people(one) & self.people(other), (one, other)
        return done

    def people(self, seat):
        return {name.lower() for name in self.authors[seat]}


@pytest.mark.parametrize("seed", range(4))
async def test_no_work_is_done_without_its_answer_and_nobody_gives_two_that_clash(stage, seed):
    await stage.open(GUARDED, workers=[giving("pay", {}), asking])
    rng, seen = random.Random(seed), Counter()
    for _ in range(10):
        trial = Trial(stage, rng)
        await trial.start()
        answers = [trial.complete, trial.signal] * 4
        for _ in range(40):
            act = rng.choice([*answers, trial.claim, trial.claim, trial.assign, trial.release])
            try:
                await act()
                seen[act.__name__] += 1
            except CasehubError:
                seen["refused"] += 1
            seen.update(await trial.check())
        seen.update(["moved"] * trial.moved)
    acts = {"complete", "signal", "claim", "assign", "release", "moved", "refused"}
    assert seen.keys() == {*SEATS, *acts}
