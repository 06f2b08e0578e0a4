"""Seeded definitions, and seeded lives of their cases.

Inputs are `.x`, `.y` and the list `.docs`. Bindings write a few shared keys, so that they collide.
Each result carries a stamp that says which evidence it was made for.
"""

from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from random import Random

from casehub import LOCAL, CasehubError, Limits, Status
from casehub.case.model import commands
from casehub.case.model.fold import apply
from casehub.case.model.state import Phase, State
from casehub.case.rules.decide import decide
from casehub.case.rules.draft import Draft
from casehub.case.rules.items.work import needs_logging
from casehub.case.rules.reversal import undo
from casehub.case.rules.routing import Candidate
from casehub.definition import SubCase
from tests.definitions import case_with, sub_case, task, work

NAMES = ("p", "q", "r", "s", "t")
PLACES = ("a", "b", "c", "d")
HOUR = 3600 * 10**6
ROUTES = {name: [Candidate("first"), Candidate("second")] for name in (*NAMES, "undo")}
PINS = {"/child@": "the child's hash"}
BLANK = State("0" * 24, "default")


def _clause(random):
    place = random.choice(PLACES)
    return random.choice(
        [
            f".{place} == null",
            f".{place} != null",
            f".{place}.v != 1",
            ".x != 1",
            ".y > 0",
            ".y + 1 > 1",  # Fails while .y is text.
            ".notes.n != 0",
            ".busy != true",
            ".episodic.milestones == []",
            "(.episodic.workers | length) < 2",
            ".system.workItemEscalated == null",
        ]
    )


def _condition(random):
    clauses = [_clause(random) for _ in range(random.randint(1, 2))]
    return random.choice([" and ", " or "]).join(clauses)


def random_binding(random, name):
    place, other, keys = random.choice(PLACES), random.choice(PLACES), {}

    def sometimes(chance, key, *values):
        if random.random() < chance:
            keys[key] = random.choice(values)

    inputs = ["{}", "{x}", "{y}", f"{{{other}}}", "."]
    output = random.choice([f"{{{place}: .}}"] * 3 + [f"{{{place}: {{{name}: .}}}}"])
    if random.random() < 0.25:
        keys.update(forEach=".docs", itemKey=".id")
        inputs, output = ["$item", "{id: $key}", "{d: $item, x}"], f"{{{place}: {{($key): .}}}}"
        sometimes(0.6, "evidence", "$item.v")
    else:
        sometimes(0.6, "evidence", ".x", ".x", ".x", f".{other}.v")
    sometimes(0.12, "once", True)
    sometimes(0.25, "contextWrite", {"busy": True}, {place: {"v": 0}})
    sometimes(0.3, "conflictResolverStrategy", "FIRST_WRITER_WINS", "FAIL", "DEEP_MERGE")
    sometimes(0.3, "outcomePolicy", {"onFailure": "REROUTE"}, {"onExpired": "FAULT"})
    sometimes(0.1, "after", "PT2H")
    schedules = [{"schedule": {"every": "PT3H", "from": origin}} for origin in ("start", "guard")]
    listening = [{"contextChange": {"listenPanel": panel}} for panel in ("notes", "working")]
    sometimes(0.2, "on", *schedules, *listening)
    when = random.choice([f".{place} == null", f".{place} == null and ({_condition(random)})"])
    when = random.choice([when, _condition(random)])

    given, kind = random.choice(inputs), random.random()
    if kind < 0.25:
        sometimes(0.5, "expiresIn", "PT2H")
        return task(name, when, inputMapping=given, outputMapping=output, **keys)
    if kind < 0.4:
        if random.random() < 0.6:
            keys.update(groupId="group", requiredCount=1, onThresholdReached="CANCEL")
        else:
            sometimes(0.4, "waitForCompletion", False)
        return sub_case(name, "child", when, inputMapping=given, outputMapping=output, **keys)
    sometimes(0.2, "gate", {"title": "Go on?"}, {"when": ".y > 0", "expiresIn": "PT2H"})
    sometimes(0.4, "undo", "undo")
    return work(name, when, input=given, output=output, **keys)


def random_definition(random, bindings=None):
    bindings = bindings or [random_binding(random, name) for name in NAMES[: random.randint(2, 5)]]
    return bindings, case_with(
        *bindings,
        panels=["notes"],
        limits={"maxFirings": 4},
        milestones=[
            {"name": "m", "condition": f".{random.choice(PLACES)} != null"},
            {
                "name": "n",
                "entryCriteria": _clause(random),
                "condition": _condition(random),
                "slaDuration": "PT4H",
            },
        ],
        goals=[
            {"name": "g", "condition": _condition(random)},
            {"name": "h", "condition": f".{random.choice(PLACES)}.v == 2 and .y == 2"},
        ],
        completion={"success": {"allOf": ["g", "h"]}},
    )


def stamp(binding, key, panels):
    """Names the evidence that these panels hold for a binding, where it is a plain input."""
    working = panels["working"]
    if binding.once or binding.evidence is None:
        return None
    if binding.evidence.source == ".x":
        return f"about/{binding.name}//{working['x']}"
    if binding.evidence.source == "$item.v":
        versions = {doc["id"]: doc["v"] for doc in working["docs"]}
        return f"about/{binding.name}/{key}/{versions.get(key)}"
    return None


@dataclass
class Step:
    now: int
    command: commands.Command
    draft: Draft
    refused: bool


@dataclass
class Life:
    """A case that took one command to a draft, and handed its memo on, as a hub does."""

    definition: object
    steps: list = field(default_factory=list)

    @property
    def entries(self):
        return [entry for step in self.steps for entry in step.draft.entries]

    @property
    def migrated(self):
        return self.steps[-1].draft.definition is not self.definition


def take(draft, command):
    """False if the command was refused."""
    try:
        decide(draft, command)
    except CasehubError:
        return False
    return True


@cache
def life(seed):
    random = Random(seed)
    bindings, definition = random_definition(random)
    lived, state, memo, now, asked = Life(definition), BLANK, None, 0, []
    command = commands.Start("local", {"x": 0, "y": 1, "docs": _docs(random)}, pins=PINS)
    for number in range(60):
        draft = Draft(definition, state, now, ROUTES, Limits(), memo)
        lived.steps.append(Step(now, command, draft, not take(draft, command)))
        definition, state, memo = draft.definition, draft.state, draft.memo
        asked += [(item, state.seen[item.id]) for item in state.live.values()]
        if state.ended and not state.is_undoing and random.random() < 0.3:
            break
        if number == 30 and seed % 4 == 0:
            bindings[-1] = random_binding(random, bindings[-1]["name"])
            target = random_definition(random, bindings)[1]
            command = commands.Migrate("local", target, PINS, _contexts(lived.entries))
        elif random.random() < 0.12:
            now, command = now + random.randint(1, 3) * HOUR, commands.Tick()
        else:
            command = _command(random, definition, state, asked)
    return lived


def _contexts(entries):
    state, contexts = BLANK.copy(), {}
    for entry in entries:
        apply(state, entry)
        contexts[entry.seq] = state.panels
    return contexts


def _docs(random):
    names = random.sample(["k", "l", "m"], random.randint(0, 3))
    return [{"id": name, "v": random.randint(0, 1)} for name in names]


def _command(random, definition, state, asked):
    chance = random.random()
    if (state.halted or undo.parked(state)) and chance < 0.3:
        return (commands.Resume if state.suspended else commands.Retry)("local")
    if chance > 0.97:
        return (commands.Cancel if chance > 0.99 else commands.Suspend)("local")
    if chance < 0.6 and state.live:
        item = random.choice(list(state.live.values()))
        return _answer(random, definition, item, state.seen[item.id])
    if chance < 0.65 and asked:
        return _answer(random, definition, *random.choice(asked))  # It is probably late.
    place = random.choice(PLACES)
    path, value = random.choice(
        [
            *[(("working", "x"), random.randint(0, 2))] * 4,
            *[(("working", "y"), random.choice([0, 0, 1, 1, 2, 2, "text"]))] * 2,
            *[(("working", "docs"), _docs(random))] * 2,
            (("working", "busy"), random.choice([True, False])),
            (("working", place), random.choice([None, {"v": 1}, {"k": {"v": 2}}])),
            (("working", place, "v"), random.randint(0, 2)),
            (("working", place, random.choice(["k", "p"])), {"v": 1}),
            (("notes", "n"), random.randint(0, 2)),
        ]
    )
    return commands.Signal(LOCAL, path, value)


def _answer(random, definition, item, seen):
    binding = definition.bindings[item.binding]
    result = {"v": random.randint(0, 2)}
    if made_for := stamp(binding, item.key, seen):
        result[made_for] = True
    if item.phase is Phase.ASKING:
        outcome = random.choice(["APPROVED", "APPROVED", "REJECTED"])
        return commands.CompleteTask(LOCAL, item.id, outcome, {} if item.offer.gate else result)
    if isinstance(binding.action, SubCase):
        status = random.choice([Status.COMPLETED] * 4 + [Status.FAILED])
        return commands.EndChild(item.id, item.child.id if item.child else "", status, result)
    if needs_logging(item):
        return commands.Call(item.id, item.run)
    if random.random() < 0.25:
        how, pause = random.choice([("declined", None), ("failed", None), ("failed", timedelta(1))])
        return commands.Fail(item.id, item.run, how, "No.", pause)
    return commands.Succeed(item.id, item.run, item.binding, "first", result)
