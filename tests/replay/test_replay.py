"""What a replay finds, and what it leaves alone."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

import pytest

from casehub import (
    CaseEnded,
    CasePlan,
    Conflict,
    Decline,
    InvalidInput,
    PermissionDenied,
    Principal,
    Status,
    worker,
)
from casehub.case.model.facts import FACTS
from casehub.replay import replayer
from casehub.replay.past.readers import READERS
from tests.definitions import case_with, define, sub_case, task, work
from tests.hub.stage import giving, hearing, held, in_memory


def refund(limit, *, input="{amount}", version="1", **keys):
    return case_with(
        work("assess", input=input, evidence=".amount"),
        task("approve", ".assess.amount > .semantic.limit and .approve == null", **keys),
        semanticData={"limit": limit},
        version=version,
        goals=[
            {"name": "small", "condition": ".assess != null and .assess.amount <= .semantic.limit"},
            {"name": "approved", "condition": '.approve.outcome == "APPROVED"'},
        ],
        completion={"success": {"anyOf": ["small", "approved"]}},
    )


def assess():
    return giving("assess", lambda input: {"amount": input["amount"]})


async def refunds(stage, *amounts, definition=None, **options):
    """Those over the limit of 200 are approved by ana, an hour later."""
    await stage.open(definition or refund(200), workers=[assess()], **options)
    cases = [await stage.another({"amount": amount}) for amount in amounts]
    for case in cases:
        await case.settled()
    await stage.advance(hours=1)
    for open in await stage.hub.tasks():
        await stage.person("ana", "leads").complete_task(open.id, "APPROVED")
    return cases


def test_every_kind_of_fact_is_read_or_known_to_need_no_reading():
    assert set(READERS) == set(FACTS.values())


async def test_a_lower_limit_makes_a_case_wait_for_a_person(stage):
    _, middle, _ = await refunds(stage, 50, 150, 250)
    found = await stage.hub.replay(refund(100))
    assert (found.total, found.unchanged, found.skipped) == (3, 2, {})
    assert (found.tasks_before, found.tasks_after, found.needs) == (1, 2, {"approve": 1})
    [change] = found.changed
    assert (change.case_id, change.needs) == (middle.id, ["approve"])
    assert (change.before.status, change.before.goals) == (Status.COMPLETED, ["small"])
    assert (change.after.status, change.after.goals) == (Status.WAITING, [])
    assert str(change.parting) == ".assess.amount > .semantic.limit, with 150 and 100"


@in_memory
async def test_a_higher_limit_spares_a_task(stage):
    await refunds(stage, 250)
    [change] = (await stage.hub.replay(refund(300))).changed
    assert (change.before.tasks, change.after.tasks) == (["approve"], [])
    assert (change.after.goals, change.needs) == (["small"], [])


async def test_filters_choose_the_cases_and_progress_counts_them(stage):
    await refunds(stage, 150)
    since, seen = stage.hub.now(), []
    await (await stage.another({"amount": 160})).settled()
    found = await stage.hub.replay(refund(100), since=since, progress=lambda *n: seen.append(n))
    assert (found.total, len(found.changed), seen) == (1, 1, [(1, 1)])
    assert (await stage.hub.replay(refund(100), definition="other")).total == 0


@in_memory
async def test_only_an_operator_replays_and_only_their_tenants_cases(stage):
    await refunds(stage, 150)
    with pytest.raises(PermissionDenied, match="to replay cases"):
        await stage.person("ana").replay(refund(100))
    stranger = stage.hub.acting_as(Principal("bo", tenant="acme", roles={"operator"}))
    assert (await stranger.replay(refund(100))).total == 0


@in_memory
async def test_what_is_no_worker_is_refused(stage):
    await refunds(stage)
    with pytest.raises(InvalidInput, match="is not a worker"):
        await stage.hub.replay(refund(100), workers=[print])


@in_memory
async def test_no_observer_and_none_of_the_hubs_workers_is_called(stage):
    audit, assessor = hearing(CaseEnded), assess()
    case = await stage.start(refund(200), {"amount": 50}, assessor, observers=[audit])
    await case.settled()
    [change] = (await stage.hub.replay(refund(200, input="{amount, new: 1}"))).changed
    await case.settled()
    assert (change.needs, len(assessor.inputs), len(audit.events)) == (["assess"], 1, 1)
    assert str(change.parting) == "PlanItemOpened assess with .new = 1, in place of null"


@in_memory
async def test_a_passed_worker_is_called_only_for_an_input_that_is_new(stage):
    await refunds(stage, 50)
    passed = assess()
    await stage.hub.replay(refund(10), workers=[passed])
    assert passed.inputs == []
    found = await stage.hub.replay(refund(200, input="{amount, new: 1}"), workers=[passed])
    assert (found.changed, passed.inputs) == ([], [{"amount": 50, "new": 1}])
    assert passed.keys[0].startswith("replay-")


@in_memory
async def test_a_passed_worker_cannot_reach_real_cases(stage):
    @worker("assess")
    def meddle(input, work):
        asyncio.run(work.hub.start("case", {"amount": 1}))

    await refunds(stage, 50)
    found = await stage.hub.replay(refund(200, input="{}"), workers=[meddle])
    assert (found.needs, await stage.hub.count()) == ({"assess": 1}, 1)


@in_memory
async def test_once_work_is_never_done_again(stage):
    def paying(input):
        return case_with(work("pay", input=input, once=True), done=".pay != null")

    pay = giving("pay")
    await (await stage.start(paying("{amount}"), {"amount": 5}, pay)).settled()
    [change] = (await stage.hub.replay(paying("{amount: 6}"), workers=[pay])).changed
    assert (change.needs, change.after.once, len(pay.inputs)) == (["pay"], ["pay"], 1)


@in_memory
async def test_an_answer_is_not_carried_to_other_evidence(stage):
    def review(when):
        return case_with(
            task("review", when, inputMapping="{}", evidence=".amount"), done=".review != null"
        )

    case = await stage.start(review(".amount == 2"), {"amount": 1})
    await case.signal("amount", 2)
    await case.answer("APPROVED")
    found = await case.replay(review(".amount == 1"))
    assert (found.after.status, found.needs) == (Status.WAITING, ["review"])


@in_memory
async def test_an_answer_does_not_count_for_candidates_whom_the_person_may_not_be_among(stage):
    await refunds(stage, 250, definition=refund(200, candidateGroups=["leads"]))
    wider = await stage.hub.replay(refund(200, candidateGroups=["leads", "clerks"]))
    other = await stage.hub.replay(refund(200, candidateGroups=["directors"]))
    assert (wider.changed, other.needs) == ([], {"approve": 1})


@in_memory
async def test_a_new_projection_gets_the_raw_result(stage):
    def scoring(output):
        goals = [{"name": "sure", "condition": ".score.certainty > 0.5"}]
        return case_with(work("score", output=output), goals=goals, done=".score != null")

    score = giving("score", {"value": 1, "certainty": 0.9})
    await (await stage.start(scoring("{score: {value}}"), {}, score)).settled()
    [change] = (await stage.hub.replay(scoring("{score: .}"))).changed
    assert (change.before.goals, change.after.goals) == ([], ["sure"])


@in_memory
async def test_a_deadline_fires_by_the_new_definition_up_to_now(stage):
    def reminding(deadline):
        late = task("chase", ".system.workItemEscalated != null")
        return case_with(task("sign", expiresIn=deadline), late)

    case = await stage.start(reminding("P9D"))
    await stage.advance(days=3)
    assert not (await case.replay(reminding("P4D"))).changed
    found = await case.replay(reminding("P2D"))
    assert found.after.tasks == ["chase", "sign"]
    assert found.parting.at == stage.hub.now() - timedelta(days=1)


@in_memory
async def test_runs_that_part_only_in_time_say_when(stage):
    case = await stage.start(case_with(task("sign", expiresIn="P2D")))
    await stage.advance(days=2)
    parting = (await case.replay(case_with(task("sign", expiresIn="P1D")))).parting
    times = [(stage.hub.now() - timedelta(days=days)).isoformat() for days in (1, 0)]
    assert str(parting) == "TaskExpired sign at {}, in place of TaskExpired sign at {}".format(
        *times
    )


async def test_time_in_which_no_process_ran_changes_nothing(stage):
    hourly = case_with(work("poll", "true", on={"schedule": {"every": "PT1H"}}))
    case = await stage.start(hourly, {}, giving("poll"))
    await stage.close()
    await stage.advance(days=1)
    await stage.restart()
    await stage.advance(hours=1)
    found = await case.replay(hourly)
    assert len(await case.fired("poll")) == 2
    assert found.after.events == found.before.events


@in_memory
async def test_a_gate_that_is_no_longer_needed_lets_the_recorded_work_through(stage):
    def gated(limit):
        pay = work("pay", once=True, gate={"when": f".amount > {limit}"})
        return case_with(pay, done=".pay != null")

    case = await stage.start(gated(1), {"amount": 5}, giving("pay"))
    await stage.advance(hours=1)
    await case.answer("APPROVED")
    await case.settled()
    found = await case.replay(gated(9))
    assert (found.after.status, found.after.tasks, found.after.once) == ("COMPLETED", [], ["pay"])
    assert str(found.parting) == ".amount > 9, with 5"


@in_memory
async def test_a_policy_that_stops_rerouting_faults_at_the_recorded_decline(stage):
    def policy(on_decline):
        return case_with(work("do", outcomePolicy={"onDecline": on_decline}), done=".do != null")

    workers = giving("do", Decline("No."), name="first"), giving("do", name="second")
    case = await stage.start(policy("REROUTE"), {}, *workers)
    await case.settled()
    assert (await case.replay(policy("FAULT"))).after.status == Status.FAULTED


@in_memory
async def test_a_policy_that_begins_to_reroute_needs_the_worker_that_was_never_asked(stage):
    def policy(on_decline):
        return case_with(work("do", outcomePolicy={"onDecline": on_decline}), done=".do != null")

    workers = giving("do", Decline("No."), name="first"), giving("do", name="second")
    case = await stage.start(policy("FAULT"), {}, *workers)
    await case.settled()
    assert (await case.replay(policy("REROUTE"))).needs == ["do"]
    assert (await case.replay(policy("REROUTE"), workers=workers)).after.status == "COMPLETED"


@in_memory
async def test_a_time_out_meets_the_policy_for_time_outs(stage):
    def policy(**policy):
        return case_with(work("do", outcomePolicy=policy), done=".do != null")

    case = await stage.start(policy(), {}, held("do", timeout=0.01, attempts=1))
    await case.until("CaseFaulted")
    assert (await case.replay(policy(onExpired="REROUTE"))).after.status == Status.COMPLETED


async def test_work_that_waited_for_a_worker_is_answered_by_the_one_that_adopted_it(stage):
    definition = case_with(work("do"), done=".do != null")
    case = await stage.start(definition)
    await stage.advance(hours=1)
    await stage.restart(workers=[giving("do")])
    await case.settled()
    found = await case.replay(definition)
    assert (found.after.status, found.after.events) == (Status.COMPLETED, found.before.events)


@in_memory
async def test_a_message_comes_to_the_wait_that_got_it(stage):
    @worker("screen")
    async def screen(input, work):
        return await work.receive(await work.step("submit", lambda: "ref-1"))

    def screening(**keys):
        return case_with(work("screen", **keys), done='.screen == "clear"')

    case = await stage.start(screening(), {}, screen)
    await stage.advance(hours=1)
    await stage.hub.send("ref-1", "clear")
    await stage.advance(hours=5)
    found = await case.replay(screening(after="PT2H"))
    assert (found.changed, found.needs) == (False, [])
    assert found.after.events[-1].at - found.before.events[-1].at == timedelta(hours=2)


@in_memory
async def test_claims_comments_and_signed_answers_are_no_change(stage):
    definition = refund(200, candidateGroups=["leads"])
    case = await stage.start(definition, {"amount": 250}, assess())
    await case.settled()
    ana = stage.person("ana", "leads", roles={"operator"})
    await ana.claim_task((await case.task()).id)
    await case.comment("Looks fine.")
    await ana.case(case.id).signal("approve", {"outcome": "APPROVED"})
    signed = case_with(
        *(
            work("assess", input="{amount}"),
            task("approve", ".assess != null and .approve == null"),
        ),
        goals=[{"name": "signed", "condition": '.approve.completedBy == "ana"'}],
    )
    assert (await case.replay(definition)).parting is None
    assert (await case.replay(signed)).after.goals == ["signed"]


@in_memory
async def test_the_definition_takes_the_place_of_the_one_that_a_case_was_migrated_to(stage):
    case = await stage.start(refund(100), {"amount": 150}, assess())
    await stage.advance(hours=1)
    await case.migrate(refund(200, version="2"))
    assert not (await case.replay(refund(200, version="2"))).changed
    found = await case.replay(refund(120, version="3"))
    assert (found.after.status, found.after.tasks) == (Status.WAITING, ["approve"])


@in_memory
async def test_a_start_that_the_new_schema_refuses_is_a_change(stage):
    await refunds(stage, 50)
    demanding = case_with(task("a"), input={"required": ["customer"]})
    [change] = (await stage.hub.replay(demanding)).changed
    assert change.after.status is None
    assert "customer" in str(change.parting)


def recalling(**keys):
    memory = {"domain": "d", "entityId": '"customer:" + .customer'}
    return case_with(
        task("look", "(.episodic.memory | length) == 1 and .look == null"),
        episodic={"memory": memory, "remember": [{"on": "close", "text": '"Came."', **memory}]},
        done="(.episodic.memory | length) != 1 or .look != null",
        **keys,
    )


async def test_a_case_recalls_what_it_really_recalled(stage):
    await (await stage.start(recalling(), {"customer": "c1"})).settled()
    second = await stage.another({"customer": "c1"})
    await second.answer()
    await second.settled()
    found = await second.replay(recalling(version="2"))
    assert (found.changed, found.after.tasks) == (False, ["look"])


@in_memory
async def test_a_case_gets_the_suggestion_that_it_really_got(stage):
    def learning(least):
        return case_with(
            task("judge", f"(.episodic.suggestion.confidence // 0) < {least} and .judge == null"),
            cbr={"features": {"amount": ".amount"}, "solution": ".judge.outcome"},
            done=f".judge != null or (.episodic.suggestion.confidence // 0) >= {least}",
        )

    first = await stage.start(learning(2), {"amount": 5})
    await first.answer("PAY")
    await first.settled()
    second = await stage.another({"amount": 5})
    [change] = (await stage.hub.replay(learning(0.1))).changed
    assert (change.case_id, change.after.status) == (second.id, Status.COMPLETED)


@pytest.mark.parametrize("more", [{}, {"milestones": [{"name": "m", "condition": "false"}]}])
async def test_a_case_whose_precedent_has_been_erased_is_not_guessed_at(stage, more):
    def learning(least, **keys):
        return case_with(
            task("judge", f"(.episodic.suggestion.confidence // 0) < {least} and .judge == null"),
            cbr={"features": {"amount": ".amount"}, "solution": ".judge.outcome"},
            subjects=[".customer"],
            done=".judge != null",
            **keys,
        )

    first = await stage.start(learning(2), {"amount": 5, "customer": "c1"})
    await first.answer("PAY")
    await first.settled()
    second = await stage.another({"amount": 5, "customer": "c2"})
    assert len((await stage.hub.replay(learning(0.1, **more))).changed) == 1
    await stage.hub.erase_subject("c1")
    found = await stage.hub.replay(learning(0.1, **more))
    assert found.unchanged == 0
    assert found.skipped[second.id] == "Something that it recalled has been erased."


@in_memory
async def test_semantic_data_that_no_expression_reads_is_part_of_a_workers_input(stage):
    @worker("check")
    async def check(claim, work):
        return {"fits": claim["amount"] <= work.panels()["semantic"]["limits"]["meal"]}

    def policy(meal, least=0):
        return case_with(
            work("check", ".check == null and .amount > .semantic.limits.least", input="{amount}"),
            task("approve", ".check.fits == false and .approve == null"),
            semanticData={"limits": {"meal": meal, "least": least}},
            done=".check.fits",
        )

    await stage.open(policy(60), workers=[check])
    await (await stage.another({"amount": 50})).settled()
    assert (await stage.hub.replay(policy(60, least=1))).unchanged == 1
    assert (await stage.hub.replay(policy(40))).needs == {"check": 1}
    [change] = (await stage.hub.replay(policy(40), workers=[check])).changed
    assert change.after.tasks == ["approve"]


async def test_cases_that_cannot_be_replayed_are_named(stage):
    erased = await stage.start(recalling(), {"customer": "c1"})
    await stage.hub.erase_subject("customer:c1")
    await stage.restart(definitions=[case_with(task("look"))])
    blind = stage.case((await stage.hub.start("case", {"customer": "c2"})).id)
    found = await stage.hub.replay(recalling())
    assert (found.total, found.changed) == (2, [])
    assert found.skipped[erased.id] == "It has been erased."
    assert "really recalled none" in found.skipped[blind.id]
    with pytest.raises(Conflict, match=r"cannot be replayed.* erased"):
        await erased.replay(recalling())


async def test_a_changed_sub_case_is_replayed_within_its_parent(stage):
    parent = case_with(sub_case("audit", "child", inputMapping="{amount}"), done=".audit != null")

    def child(limit):
        sign = task("sign", f".amount > {limit} and .sign == null")
        return case_with(sign, name="child", done=f".amount <= {limit} or .sign != null")

    case = await stage.start(parent, {"amount": 5}, children=[child(9)])
    await case.settled()
    await stage.restart(definitions=[])
    assert (await stage.hub.replay(parent)).unchanged == 1
    await stage.restart(definitions=[child(1)])
    [change] = (await stage.hub.replay(parent)).changed
    assert change.needs == change.after.tasks == ["audit/sign"]
    assert str(change.parting) == ".amount > 1, with 5"


@in_memory
async def test_one_answer_does_not_serve_two_sub_cases(stage):
    child = case_with(task("sign", inputMapping="{amount}"), name="child", done=".sign != null")
    once = case_with(sub_case("audit", "child", inputMapping="{amount}"))
    case = await stage.start(once, {"amount": 5, "round": 1}, children=[child])
    await case.settled()
    [signing] = await stage.hub.tasks()
    await stage.hub.complete_task(signing.id)
    await case.settled()
    await stage.advance(hours=1)
    await stage.hub.case(case.id).signal("round", 2)
    each_round = sub_case("audit", "child", inputMapping="{amount, round}", evidence=".round")
    [change] = (await stage.hub.replay(case_with(each_round))).changed
    assert (change.after.tasks, change.needs) == (["audit/sign"] * 2, ["audit/sign"])


@in_memory
async def test_a_new_undo_shows_and_is_never_really_done(stage):
    def booking(**keys):
        return case_with(work("book", **keys), task("confirm"))

    release = giving("release")
    case = await stage.start(booking(), {}, giving("book"), release)
    await case.settled()
    await case.cancel()
    found = await case.replay(booking(undo="release"), workers=[release])
    assert (found.changed, found.after.undone, found.needs) == (True, ["book"], ["book (undo)"])
    assert release.inputs == []


@in_memory
async def test_work_that_ended_late_and_was_undone_is_replayed_whole(stage):
    definition, book = case_with(work("book", undo="release")), held("book")
    case = await stage.start(definition, {}, book, giving("release"))
    call = await book.call()
    await case.cancel()
    call.result.set_result("booked")
    await case.settled()
    found = await case.replay(definition)
    assert (found.after.undone, found.needs) == (["book"], [])
    assert found.after.events == found.before.events


@in_memory
async def test_a_plan_is_replayed_and_lends_its_workers_only_when_asked(stage):
    @dataclass
    class Start:
        amount: int
        bonus: int = 0

    def scoring(score):
        plan = CasePlan("scoring", input=Start)
        plan.worker(score)
        return plan

    def score(amount: int) -> int:
        return amount

    old = scoring(score)

    def score(amount: int, bonus: int) -> int:
        return amount + bonus

    new = scoring(score)
    await stage.open(old)
    await (await stage.hub.start(old, Start(5))).wait()
    assert (await stage.hub.replay(new)).needs == {"score": 1}
    assert (await stage.hub.replay(new, workers=[new])).unchanged == 1


@in_memory
async def test_trust_is_what_it_really_was(stage):
    def judged(threshold):
        rule = f"{{strategy: trust, threshold: {threshold}, minObservations: 1}}"
        return define(f"""
            capabilities: [{{name: judge, outputProjection: "{{verdict: .}}", routing: {rule}}}]
            bindings: [{{name: judge, when: .verdict == null, capability: judge}}]
            completion: {{doneWhen: .verdict != null}}
        """)

    await (await stage.start(judged(0.4), {}, giving("judge"))).settled()
    trusted = await stage.another()
    await trusted.settled()
    await stage.hub.revise(trusted.id, success=False)
    distrusted = await stage.another()
    assert (await distrusted.settled()).status == Status.FAULTED
    assert (await trusted.replay(judged(0.9))).after.status == Status.FAULTED
    assert (await distrusted.replay(judged(0.4))).parting is None
    assert (await distrusted.replay(judged(0.1))).needs == ["judge"]


async def test_a_sub_case_that_would_recall_what_it_never_did_is_not_guessed_at(stage):
    parent = case_with(sub_case("audit", "child"), done=".audit != null")
    case = await stage.start(parent, children=[case_with(task("look"), name="child")])
    await case.settled()
    await stage.restart(definitions=[recalling(name="child")])
    assert "really recalled none" in (await stage.hub.replay(parent)).skipped[case.id]


@in_memory
async def test_a_sub_case_that_could_not_start_is_refused_again(stage):
    parent = case_with(sub_case("audit", "child", inputMapping="{}"), done=".audit != null")
    child = case_with(task("look"), name="child", input={"required": ["amount"]})
    case = await stage.start(parent, children=[child])
    await case.settled()
    found = await case.replay(parent)
    assert (found.after.status, found.parting) == (Status.FAULTED, None)


RUNAWAYS = [
    work("poll", "true", on={"schedule": {"every": "PT1S"}}),
    sub_case("again", "case", forEach=".xs", inputMapping="{xs}"),
]


@in_memory
@pytest.mark.parametrize("runaway", RUNAWAYS, ids=["schedule", "recursion"])
async def test_a_case_that_would_run_away_is_skipped_and_the_others_are_replayed(
    stage, monkeypatch, runaway
):
    monkeypatch.setattr(replayer, "_SPARE_ACTIONS", 100)
    old = await stage.start(case_with(task("look")), {"xs": [1, 2, 3]})
    await stage.advance(days=90)
    await stage.another({"xs": []})
    found = await stage.hub.replay(case_with(task("look"), runaway))
    assert (found.total, list(found.skipped)) == (2, [old.id])
    assert "over the limit of 120 starts, results and ticks" in found.skipped[old.id]
