import json
from dataclasses import asdict
from datetime import timedelta

import pytest

from casehub import CaseEnded, observer, open_hub, worker
from casehub.case.explain.explanation import Choice, Explanation, Wait
from casehub.case.explain.summary import explain_erased
from casehub.case.model.state import State, Status
from tests.definitions import define

REVIEW = """
    capabilities: [{name: score, outputProjection: "{risk: .}"}]
    bindings:
      - {name: score, when: .payment != null and .risk == null, capability: score}
      - name: analyst
        when: .risk.score != null and .risk.score >= 0.8 and .review == null
        humanTask: {title: Check it, candidateGroups: [analysts], expiresIn: PT4H,
                    escalateTo: [leads], outputMapping: "{review: .}"}
    milestones: [{name: scored, condition: .risk != null}]
    goals: [{name: cleared, kind: success, condition: .review.outcome == "APPROVED"}]
    completion: {success: {allOf: [cleared]}}
"""


@worker("score", attempts=2, backoff=60)
async def score(input):
    return {"score": 1 / input["payment"]}


@pytest.fixture
def explained(db, clock):
    async def explain(spec, given=None, *, others=(), later=None, **options):
        definitions = [define(spec), *others]
        async with open_hub(db, definitions=definitions, clock=clock, **options) as hub:
            case = await hub.start("case", given)
            await case.settle()
            if later:
                await clock.advance(later)
            return await case.explain()

    return explain


def named(standings, name):
    return next(each for each in standings if each.name == name)


def kinds(why):
    return [wait.kind for wait in why.waits]


async def test_a_stalled_case_names_the_clause_and_the_value_that_it_saw(explained):
    why = await explained(REVIEW, {"payment": 2}, workers=[score])
    [clause] = named(why.bindings, "analyst").clauses
    assert (why.stalled, why.waits) == (True, [])
    assert (clause.text, clause.seen[0].value) == (".risk.score >= 0.8", 0.5)
    assert "needs `.risk.score >= 0.8`, but .risk.score is 0.5" in str(why)


async def test_what_is_missing_comes_with_who_would_supply_it(explained):
    why = await explained(REVIEW, workers=[score])
    assert named(why.goals, "cleared").clauses[0].seen[0].suppliers == ["analyst"]
    assert '.risk is missing ("score" would supply it)' in str(named(why.milestones, "scored"))
    assert "No binding supplies .payment." in why.summary


async def test_an_open_task_says_whom_it_is_for_and_when_it_is_due(explained):
    why = await explained(REVIEW, {"payment": 1}, workers=[score])
    [wait] = why.waits
    assert why.summary.endswith('is waiting for an answer to "analyst".')
    assert wait.text.startswith(f'Someone in analysts to answer "Check it" (task {wait.id}).')
    assert "It is due in 4 hours" in wait.text
    assert [each.state for each in why.bindings] == ["done", "asking"]


async def test_an_overdue_task_names_those_it_was_escalated_to(explained):
    why = await explained(REVIEW, {"payment": 1}, workers=[score], later=timedelta(days=3))
    assert "Someone in analysts or leads" in str(why)
    assert "It was due 3 days ago" in str(why)


async def test_work_that_nobody_offers_says_so(explained):
    why = await explained(REVIEW, {"payment": 1})
    assert kinds(why) == ["no worker"]
    assert 'offers "score"' in str(why)


async def test_work_for_a_worker_whose_process_has_gone_says_so(explained):
    await explained(REVIEW, workers=[score])
    why = await explained(REVIEW, {"payment": 1})
    assert [(wait.kind, wait.id) for wait in why.waits] == [("absent worker", "score")]


async def test_a_retry_gives_its_time_and_the_last_error(explained):
    why = await explained(REVIEW, {"payment": 0}, workers=[score])
    assert kinds(why) == ["retry"]
    assert "Attempt 2" in str(why)
    assert "division by zero" in str(why)


async def test_a_fault_gives_its_reason(explained):
    why = await explained(REVIEW, {"payment": 0}, workers=[score], later=timedelta(hours=1))
    assert (why.status, kinds(why)) == ("FAULTED", ["fault"])
    assert named(why.bindings, "score").state == "stuck"
    assert "division by zero" in why.summary


async def test_a_guard_that_cannot_be_evaluated_is_explained_all_the_same(explained):
    why = await explained(
        "bindings: [{name: ask, when: .a.b > 1, humanTask: {title: Ask}}]", {"a": "text"}
    )
    assert why.status == "FAULTED"
    assert why.bindings[0].clauses[0].text == ".a.b > 1"


async def test_timers_and_expected_signals_are_waits(explained):
    why = await explained("""
        signals: [{path: reply, when: .reply == null}]
        bindings:
          - {name: remind, when: .reply == null, after: P3D, humanTask: {title: Remind}}
          - {name: poll, on: {schedule: {every: PT2H}}, humanTask: {title: Poll}}
          - {name: read, when: .reply != null, humanTask: {title: Read}}
    """)
    assert kinds(why) == ["timer", "timer", "signal"]
    assert [each.state for each in why.bindings] == ["delayed", "scheduled", "blocked"]
    assert ".reply is missing (a signal would supply it)" in str(why)


async def test_a_child_is_named_with_how_it_stands(explained):
    child = define("completion: {doneWhen: .never}", name="child")
    why = await explained("bindings: [{name: sub, subCase: {name: child}}]", others=[child])
    assert str(why.waits[0]) == f'Sub-case {why.waits[0].id} of "sub", which is stalled.'


async def test_a_fan_out_is_counted_and_its_waits_are_abridged_only_in_print(explained):
    why = await explained(
        "bindings: [{name: ask, forEach: .docs, humanTask: {title: Read}}]", {"docs": [0] * 30}
    )
    assert why.bindings[0].text == "30 items: 30 asking"
    assert len(why.waits) == 30
    assert str(why).endswith("- and 18 more like that.")


async def test_a_parked_observer_shows_after_the_case_has_ended(explained):
    @observer(CaseEnded)
    async def audit(event, hub):
        raise OSError("the archive is down")

    why = await explained(
        "completion: {doneWhen: .done}", {"done": True}, observers=[audit], later=timedelta(days=9)
    )
    assert (why.status, kinds(why)) == ("COMPLETED", ["observer"])
    assert "parked" in str(why)
    assert "the archive is down" in str(why)


async def test_it_is_json_and_a_large_value_is_clipped(explained):
    why = await explained("completion: {doneWhen: .text == 1}", {"text": "x" * 100_000})
    assert why.goals[0].clauses[0].seen[0].clipped
    assert len(json.dumps(asdict(why))) < 2000


def test_an_erased_case_says_only_that():
    why = explain_erased("claim", State("abc", "default", ended=Status.COMPLETED))
    assert str(why) == why.summary
    assert "has been erased" in why.summary


def test_the_scores_behind_a_choice_are_printed():
    scores = [
        {"worker": "a", "trust": 0.9, "observations": 12, "running": 1, "score": 0.74},
        {"worker": "b", "trust": 0.2, "observations": 30, "running": 0, "eligible": False},
    ]
    why = Explanation(
        case_id="abc",
        definition="claim",
        status=Status.RUNNING,
        stalled=False,
        summary="Summary.",
        choices=[Choice(binding="assess", worker="a", scores=scores)],
        waits=[Wait(kind="work", text="Work.")],
    )
    assert str(why).splitlines()[2:6] == [
        "Chosen by trust",
        "  assess went to a",
        "    a: score 0.74, trust 0.90, 12 observations, 1 running",
        "    b: trust 0.20, 30 observations, 0 running; not trusted enough",
    ]


async def test_a_choice_by_trust_comes_with_every_candidates_score(explained):
    spec = REVIEW.replace("{name: score, output", "{name: score, routing: {}, output")
    rival = worker("score", name="rival")(lambda input: {"score": 0})
    [choice] = (await explained(spec, {"payment": 2}, workers=[score, rival])).choices
    assert {each["worker"] for each in choice.scores} == {"score", "rival"}
    assert str(choice).startswith(f"score went to {choice.worker}\n")


async def test_a_result_that_came_as_a_signal_counts_as_done(db):
    async with open_hub(db, definitions=[define(REVIEW)]) as hub:
        case = await hub.start("case")
        await case.signal("risk", {"score": 0.1})
        assert named((await case.explain()).bindings, "score").state == "done"
