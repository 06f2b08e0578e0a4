"""What holds for any definition and any order of commands. CASEHUB_TEST_SEEDS tries more."""

import os
from collections import Counter
from itertools import groupby

import pytest
from msgspec.structs import asdict

from casehub import Limits
from casehub.case.model import codec, commands, facts
from casehub.case.model.facts import FACTS
from casehub.case.model.fold import apply, fold
from casehub.case.model.panels import differences
from casehub.case.model.reader import Reader
from casehub.case.model.state import Phase
from casehub.case.rules import jobs
from casehub.case.rules.draft import Draft, Memo
from casehub.case.rules.reversal import undo
from casehub.expr import PathSet
from casehub.values import encode
from tests.case.random_cases import BLANK, ROUTES, life, stamp, take

SEEDS = range(int(os.environ.get("CASEHUB_TEST_SEEDS", "120")))


def for_every_seed(check):
    """One test for all seeds, which names those that fail."""

    def test():
        failures = {}
        for seed in SEEDS:
            try:
                check(life(seed))
            except Exception as error:
                failures[seed] = error
        for seed, error in failures.items():
            error.add_note(f"This is seed {seed}. Those that fail: {list(failures)}")
            raise error

    return test


def contents(state, *, less=()):
    """With the panels as text, since the order of their keys shows in what workers are given."""
    fields = {**asdict(state), "panels": encode(state.panels).decode()}
    fields["ledger"] = {root: list(layers.items()) for root, layers in state.ledger.items()}
    return {
        name: value
        for name, value in fields.items()
        if name not in ("touched", "owned", "waits_changed", *less)
    }


def read_back(draft):
    return codec.decode_entries(draft.state.seq, draft.now, *codec.encode_entries(draft.entries))


def batches(lived):
    """The commands of each instant in one draft, except that a migration goes alone."""
    definition, state = lived.definition, BLANK
    for (now, _), steps in groupby(
        lived.steps, lambda step: (step.now, isinstance(step.command, commands.Migrate))
    ):
        draft = Draft(definition, state, now, ROUTES, Limits())
        for step in steps:
            take(draft, step.command)
        definition, state = draft.definition, draft.state
        yield draft


@for_every_seed
def test_folding_the_stored_log_gives_each_live_state(lived):
    state = BLANK
    for step in lived.steps:
        state = fold(state, read_back(step.draft))
        assert contents(state) == contents(step.draft.state)


@for_every_seed
def test_a_snapshot_and_the_log_after_it_give_the_live_state(lived):
    for at in range(0, len(lived.steps), 7):
        state = codec.decode_snapshot(codec.encode_snapshot(lived.steps[at].draft.state), {})
        for step in lived.steps[at + 1 : at + 10]:
            state = fold(state, read_back(step.draft))
            assert contents(state, less=["seen"]) == contents(step.draft.state, less=["seen"])


@for_every_seed
def test_every_change_to_a_panel_is_reported(lived):
    state = fold(BLANK, lived.entries[:1])
    for entry in lived.entries[1:]:
        before = state.panels
        reported = PathSet(apply(state, entry))
        for path in differences(before, state.panels, ()):
            assert reported.overlaps(PathSet([path])), entry


class Forgetful(Reader):
    def elements(self, binding, panels):
        return Reader().elements(binding, panels)


class Thorough(Draft):
    """Evaluates every expression after every change, and remembers nothing."""

    def touches(self, reads):
        return True


@for_every_seed
def test_evaluating_only_what_changed_does_what_evaluating_everything_would(lived):
    definition, state = lived.definition, BLANK
    for step in lived.steps:
        memo = Memo()
        memo.reader = Forgetful()
        draft = Thorough(definition, state, step.now, ROUTES, Limits(), memo)
        take(draft, step.command)
        assert step.draft.entries == draft.entries, step.command
        definition, state = draft.definition, draft.state


@for_every_seed
def test_commands_that_share_a_commit_do_what_they_would_one_at_a_time(lived):
    assert [entry for draft in batches(lived) for entry in draft.entries] == lived.entries


@for_every_seed
def test_a_refused_command_emits_nothing(lived):
    assert [step for step in lived.steps if step.refused and step.draft.entries] == []


def is_in_first_call(item):
    return item.called and (item.attempt, item.postponements, item.resumed_run) == (1, 0, None)


def called_for(state):
    wanted = {
        (
            f"work/{item.id}/{item.run}",
            jobs.worker_address("undo" if item.undoes else item.binding, item.route.worker),
        )
        for item in state.live.values()
        if item.phase is Phase.WORKING and not state.suspended
        if not (item.once and state.faults) or is_in_first_call(item)
    }
    if item := undo.parked(state):
        address = jobs.worker_address("undo", item.route.worker)
        wanted.add((f"parked-undo/{item.id}/{item.run}", address))
    if state.timers and not state.halted:
        wanted.add((f"tick/{min(state.timers.values())}", jobs.ENGINE))
    return wanted


@for_every_seed
def test_the_stored_jobs_are_those_that_the_state_calls_for(lived):
    for drafts in ([step.draft for step in lived.steps], batches(lived)):
        stored = {}
        for draft in drafts:
            added, dropped = jobs.plan(draft, {})
            for name in dropped:
                del stored[name]
            assert stored.keys().isdisjoint(job.name for job in added)
            kinds = "work", "tick", "parked-undo"
            stored.update({job.name: job.address for job in added if job.kind in kinds})
            assert set(stored.items()) == called_for(draft.state)


def stamps_in(value):
    for key, member in value.items() if isinstance(value, dict) else ():
        yield from [key] if key.startswith("about/") else stamps_in(member)


@for_every_seed
def test_no_result_outlives_its_evidence(lived):
    for step in lived.steps:
        if step.draft.definition is not lived.definition:
            return
        panels = step.draft.state.panels
        for found in stamps_in(panels["working"]):
            _, name, key, _ = found.split("/")
            assert found == stamp(lived.definition.bindings[name], key, panels), step.command


@for_every_seed
def test_work_marked_once_is_never_opened_again_after_its_call(lived):
    called = set()
    for step in lived.steps:
        if step.draft.definition is not lived.definition:
            return
        for entry in step.draft.entries:
            kind = type(entry.fact).__name__
            if kind == "WorkerCalled" and not lived.definition.bindings[entry.binding].undo:
                called.add((entry.binding, step.draft.before.live[entry.fact.item].key))
            elif kind == "PlanItemOpened":
                assert (entry.binding, entry.fact.key) not in called


@for_every_seed
def test_a_result_is_undone_at_most_once_and_no_badly_ended_case_keeps_one(lived):
    entries, state = lived.entries, lived.steps[-1].draft.state
    begun = {each.fact.item for each in entries if type(each.fact) is facts.WorkerCalled}
    begun &= {each.seq for each in entries if getattr(each.fact, "undoable", False)}
    results = (facts.PlanItemCompleted, facts.ResultKept, facts.ResultRefused)
    done = {
        each.fact.item
        for each in entries
        if isinstance(each.fact, results) and each.fact.actor == "first"
    }
    undone = [each.fact.of for each in entries if type(each.fact) is facts.UndoOpened]
    assert len(undone) == len(set(undone))
    assert set(undone) <= done
    if state.ended in ("CANCELLED", "FAILED") and not state.is_undoing:
        assert begun & done <= set(undone)


@for_every_seed
def test_nothing_fires_while_its_earlier_work_is_being_undone(lived):
    state = BLANK.copy()
    for entry in lived.entries:
        if type(entry.fact) is facts.PlanItemOpened:
            undoing = [(deed.binding, deed.key) for deed in undo.outstanding(state)]
            assert (entry.binding, entry.fact.key) not in undoing
        apply(state, entry)


@pytest.fixture(scope="module")
def events_seen():
    return Counter(type(entry.fact).__name__ for seed in SEEDS for entry in life(seed).entries)


def test_the_random_cases_reach_the_events_of_every_rule(events_seen):
    rules = {name for name in FACTS if name.startswith(("Plan", "Binding", "Milestone", "Goal"))}
    rules |= {"RetractionWaived", "ResultKept", "ResultRefused", "GateAnswered", "CaseMigrated"}
    rules |= {"ChildCancelled", "TaskExpired", "Ticked", "DelayElapsed", "ReroutesExhausted"}
    rules |= {"UndoCompleted", "UndoFailed", "LateWorkEnded", "ScheduleStopped"}
    assert rules - {"PlanItemRebased"} <= events_seen.keys()
