"""Seeded definitions, and a seeded world in which a real hub runs them.

The world is the same whichever definition meets it. Signals and steering come at fixed times. What
a worker or a person does, and after how long, follows from what they are asked. No two delays are
alike, so no race decides anything.
"""

import json
from contextlib import suppress
from datetime import timedelta
from random import Random

from casehub import CasehubError, Decline, GiveUp, Principal, open_hub, worker
from casehub.case.model.instants import moment
from casehub.testing import ManualClock
from tests.case.random_cases import NAMES, PLACES, random_binding, random_definition
from tests.definitions import case_with, task, work

LIFE = timedelta(hours=14)


def child_definition(limit):
    return case_with(
        work("check", input="{asked}", output="{v: .v}", when=".v == null"),
        task("sign", f".v >= {limit} and .sign == null", inputMapping="{asked, v}"),
        name="child",
        done=f".v != null and (.v < {limit} or .sign != null)",
    )


def definitions(seed):
    """A definition with its child, and the same after one change."""
    random = Random(seed)
    bindings = [_traceable(random_binding(random, name)) for name in NAMES[: random.randint(2, 5)]]
    changed, goals, limit = list(bindings), random.random(), 2
    which = random.randrange(len(bindings))
    other = _traceable(random_binding(random, NAMES[which]))
    match random.choice(["guard"] * 3 + ["binding", "timing", "goals", "child"]):
        case "guard":
            changed[which] = {**bindings[which], "when": other["when"]}
        case "binding":
            changed[which] = other
        case "timing":
            changed[which] = {**bindings[which], "after": "PT1H7M"}
        case "child":
            limit = 1
        case "goals":
            return _family(bindings, goals, 2), _family(bindings, -goals, 2)
    return _family(bindings, goals, 2), _family(changed, goals, limit)


def _family(bindings, goals, limit):
    return [random_definition(Random(goals + 1), bindings)[1], child_definition(limit)]


def _traceable(binding):
    """Its input says who asks, so that the world can tell any two questions apart."""
    [kind] = {"capability", "humanTask", "subCase"} & binding.keys()
    key = "inputProjection" if kind == "capability" else "inputMapping"
    which = "$key" if "forEach" in binding else "null"
    given = f'{{asked: ["{binding["name"]}", {which}, ({binding[kind][key]})]}}'
    return {**binding, kind: {**binding[kind], key: given}}


def _dice(*about):
    return Random(json.dumps(about, sort_keys=True))


def _delay(dice):
    return timedelta(seconds=dice.uniform(1, 5000))


def _worker(capability, name):
    async def function(input, work):
        dice = _dice(capability, name, input.get("input", input))
        chance, result = dice.random(), {"v": dice.randint(0, 2)}
        await work.sleep(_delay(dice))
        if chance < 0.08:
            raise Decline("Not mine.")
        if chance < 0.16:
            raise GiveUp("It cannot be done.")
        if chance < 0.3 and work.attempt == 1:
            raise OSError("Try again.")
        if chance < 0.5:
            result = await work.step("work out", dict, result)
        elif chance < 0.58:
            answer = await work.ask("Is it so?", shows=input, outcomes=["APPROVED", "REJECTED"])
            result = {"v": answer["v"]}
        elif chance < 0.62:
            with suppress(TimeoutError):
                await work.receive("nothing", timeout=_delay(dice))
        return result

    return worker(capability, name=name, backoff=61.3)(function)


WORKERS = [
    _worker(each, name) for each in (*NAMES, "check", "undo") for name in ("first", "second")
]


def _happenings(random):
    """By the time since the start, what is done to the case."""
    for _ in range(random.randint(2, 7)):
        place = random.choice(PLACES)
        act = random.choice(
            [
                *[("signal", "x", random.randint(0, 2))] * 4,
                *[("signal", "y", random.choice([0, 1, 2, 2, "text"]))] * 2,
                ("signal", "docs", _docs(random)),
                ("signal", place, random.choice([None, {"v": 1}, {"v": 2}])),
                ("signal", "notes.n", random.randint(0, 2)),
            ]
        )
        yield LIFE * random.random(), act
    if random.random() < 0.25:
        since = LIFE * random.random() / 2
        yield from [(since, ("suspend",)), (since + 2 * _delay(random), ("resume",))]
    if random.random() < 0.4:
        yield LIFE * random.random(), ("retry",)
    if random.random() < 0.15:
        yield LIFE * random.random(), ("cancel",)


def _docs(random):
    return [{"id": name, "v": random.randint(0, 1)} for name in "kl"[: random.randint(0, 2)]]


class _Clock(ManualClock):
    def attach(self, follower):
        super().attach(follower)
        self.hub = follower

    async def next_job(self):
        """The world stops at each, since it may open a task."""
        due = await self.hub.next_due()
        return due and moment(due)


class World:
    """Runs one case for `LIFE`, in a hub of its own."""

    def __init__(self, seed, only=None):
        """With `only`, nothing is done to the case but these of the seed's happenings."""
        random = Random(seed)
        self.clock = _Clock()
        self.input = {"x": 0, "y": 1, "docs": _docs(random)}
        self.happenings = sorted(_happenings(random)) if only is None else only
        self.effective = []
        """The happenings that left a trace. Of the others a log cannot know."""

    def open(self, db, family):
        return open_hub(db, definitions=family, workers=WORKERS, clock=self.clock, drain=0)

    async def run(self, hub):
        clock, start, coming = self.clock, self.clock.now(), list(self.happenings)
        case, opened, refused = await hub.start("case", self.input), {}, set()
        await clock.advance(timedelta())
        while clock.now() < start + LIFE:
            answers = [
                (
                    opened.setdefault(task.id, clock.now())
                    + _delay(_dice(task.binding, task.input)),
                    task,
                )
                for task in await hub.tasks(limit=None)
                if task.id not in refused
            ]
            answer = min(answers, key=lambda each: each[0], default=None)
            stops = [start + LIFE, await clock.next_job(), answer and answer[0]]
            stop = min(filter(None, [*stops, coming and start + coming[0][0]]))
            await clock.advance(max(stop - clock.now(), timedelta()))
            if coming and stop == start + coming[0][0]:
                await self._do(case, coming.pop(0))
            elif answer and stop == answer[0] and not await _answer(hub, answer[1]):
                refused.add(answer[1].id)
            await clock.advance(timedelta())
        return case

    async def _do(self, case, happening):
        verb, *arguments = happening[1]
        seq = (await case.view()).seq
        with suppress(CasehubError):
            await getattr(case, verb)(*arguments)
        if (await case.view()).seq > seq:
            self.effective.append(happening)


async def _answer(hub, task):
    dice = _dice(task.input, task.binding)
    outcome = dice.choice(["APPROVED"] * 3 + ["REJECTED"])
    try:
        ana = hub.acting_as(Principal("ana"))
        await ana.complete_task(task.id, outcome, data={"v": dice.randint(0, 2)})
    except CasehubError:
        return False
    return True
