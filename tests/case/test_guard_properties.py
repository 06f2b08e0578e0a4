"""Whatever people who are not admins try on a strict case, its guards hold.

The test keeps its own record of who was allowed to answer what, from the calls that were taken.
"""

import random
from collections import Counter

import pytest

from casehub import CasehubError
from tests.definitions import case_with, task, work
from tests.hub.stage import giving

GROUPS = {"ana": "staff", "ANA": "staff", "bo": "staff", "cy": "staff", "eve": "guests"}
SEATS = ("review", "sign", "vote.a", "vote.b", "pay")
RIVALS = [("review", "sign"), ("vote.a", "vote.b"), ("review", "pay")]
ASKED = {"candidateGroups": "staff", "outcomes": ["APPROVED"], "evidence": ".doc"}
GUARDED = case_with(
    task("review", inputMapping="{doc}", **ASKED),
    task("sign", inputMapping="{doc}", excludeUsers=".review.completedBy", **ASKED),
    task("vote", forEach='["a", "b"]', itemKey=".", notBy="vote", **ASKED),
    work(
        "pay",
        '.review.outcome == "APPROVED" and .pay == null',
        input="{doc}",
        evidence=".doc",
        gate={"when": ".semantic.asks", "candidateGroups": "staff", "notBy": "review"},
    ),
    strict=True,
    input={"required": ["doc"], "properties": {"doc": {"type": "integer"}}},
    signals=["review", "vote"],
    semanticData={"asks": True},
)


def answer(rng):
    named = rng.choice([{}, {}, {"completedBy": rng.choice([*GROUPS, None])}])
    return {"outcome": rng.choice(["APPROVED"] * 3 + ["MAYBE"]), **named}


def signal(rng):
    seat = rng.choice(SEATS)
    return rng.choice(
        [
            ("doc", rng.randrange(3)),
            (seat, answer(rng)),
            (seat, answer(rng)),
            (f"{seat}.outcome", "APPROVED"),
            (f"{seat}.completedBy", rng.choice([*GROUPS, None])),
            ("vote", {key: answer(rng) for key in rng.sample("ab", rng.randint(1, 2))}),
        ]
    )


def value_at(working, seat):
    for key in seat.split("."):
        working = (working or {}).get(key)
    return working


class Trial:
    def __init__(self, stage, rng):
        self.stage, self.rng, self.doc = stage, rng, 0
        self.authors = {seat: set() for seat in SEATS}
        """Who has given each answer about the present document."""

    def someone(self):
        name = self.rng.choice(list(GROUPS))
        return name, self.stage.person(name, GROUPS[name], roles=["operator"])

    async def start(self):
        while True:
            smuggled = self.rng.choice([{}, {self.rng.choice(["sign", "pay"]): answer(self.rng)}])
            semantic = self.rng.choice([None, {"asks": False}])
            try:
                case = await self.someone()[1].start(
                    "case", {"doc": 0, **smuggled}, semantic=semantic
                )
            except CasehubError:
                continue
            self.case = self.stage.case(case.id)
            return

    async def complete(self):
        (name, hub), tasks = self.someone(), await self.case.tasks()
        if tasks:
            chosen = self.rng.choice(tasks)
            await hub.complete_task(chosen.id, "APPROVED")
            seat = f"vote.{chosen.input}" if chosen.binding == "vote" else chosen.binding
            self.authors[seat] = {name}

    async def signal(self):
        (name, hub), (path, value) = self.someone(), signal(self.rng)
        await hub.case(self.case.id).signal(path, value)
        if path == "doc" and value != self.doc:
            self.doc, self.authors = value, {seat: set() for seat in SEATS}
        for seat in [f"vote.{key}" for key in value] if path == "vote" else SEATS:
            if path == "vote" or f"{path}.".startswith(f"{seat}."):
                self.authors[seat].add(name)

    async def check(self):
        working = (await self.case.settled()).working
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
    await stage.open(GUARDED, workers=[giving("pay")])
    rng, seen = random.Random(seed), Counter()
    for _ in range(10):
        trial = Trial(stage, rng)
        await trial.start()
        for _ in range(30):
            try:
                await rng.choice([trial.complete, trial.signal, trial.signal])()
            except CasehubError:
                seen["refused"] += 1
            seen.update(await trial.check())
    assert seen.keys() == {*SEATS, "refused"}
