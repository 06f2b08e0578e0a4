import pytest

from casehub import Conflict, InvalidInput, PermissionDenied
from tests.definitions import case_with, task, work
from tests.hub.stage import giving

REASON = {"type": "object", "required": ["reason"], "properties": {"reason": {"type": "string"}}}


async def test_a_task_shows_what_its_definition_says(stage):
    review = task(
        "review",
        title="Check #{order.id} for #{order.customer}",
        inputMapping="{order}",
        outcomes=["YES", "NO"],
        form=REASON,
        candidateGroups=["leads"],
        candidateUsers=["ana"],
        scopeExpression=".order.customer",
        types=["money"],
    )
    order = {"id": 7, "customer": "#{secret}"}
    case = await stage.start(case_with(review), {"order": order, "secret": 1})
    shown = await case.task()
    assert (shown.case_id, shown.binding) == (case.id, "review")
    assert (shown.title, shown.input) == ("Check 7 for #{secret}", {"order": order})
    assert (shown.outcomes, shown.form) == (["YES", "NO"], REASON)
    assert (shown.candidate_groups, shown.candidate_users) == (["leads"], ["ana"])
    assert (shown.scope, shown.types, shown.due) == ("#{secret}", ["money"], None)


async def test_an_answer_lands_under_the_bindings_name_and_cannot_forge_its_author(stage):
    case = await stage.start(case_with(task("review")), {"secret": 1})
    shown = await case.task()
    forged = {"note": "Fine", "completedBy": "boss", "outcome": "YES"}
    await stage.person("ana").complete_task(shown.id, "NO", data=forged)
    answer = {"note": "Fine", "completedBy": "ana", "outcome": "NO"}
    assert (shown.input, (await case.view()).working["review"]) == ({}, answer)


@pytest.mark.parametrize(
    ("name", "groups", "roles", "may"),
    [
        ("ana", [], [], True),
        ("bo", ["leads"], [], True),
        ("root", [], ["admin"], True),
        ("cy", ["others"], ["operator"], False),
        ("leads", ["ana"], [], False),
        ("author", ["leads"], [], False),
        ("author", [], ["admin"], False),
    ],
)
async def test_only_candidates_who_are_not_excluded_see_and_complete_a_task(
    stage, name, groups, roles, may
):
    review = task("review", candidateGroups=["leads"], candidateUsers=["ana"], excludeUsers=".by")
    case = await stage.start(case_with(review), {"by": "author"})
    person, id = stage.person(name, *groups, roles=roles), (await case.task()).id
    assert len(await person.tasks()) == len(await person.tasks(case_id=case.id)) == may
    if may:
        await person.complete_task(id)
    else:
        with pytest.raises(PermissionDenied, match="for group leads or user ana"):
            await person.complete_task(id)
    assert ("review" in (await case.view()).working) == may


async def test_exclusion_is_checked_at_completion_and_cannot_be_signalled_away(stage):
    case = await stage.start(case_with(task("review", excludeUsers=".by")), {"by": ["ana"]})
    await case.signal("by", ["bo"])
    for name in ("ana", "bo"):
        with pytest.raises(PermissionDenied, match="excluded"):
            await stage.person(name).complete_task((await case.task()).id)


@pytest.mark.parametrize(
    ("outcome", "data", "complaint"),
    [
        ("MAYBE", {}, 'the outcome "MAYBE". Its outcomes are YES, NO'),
        (None, {}, "no outcome. Its outcomes are YES, NO"),
        ("NO", {}, "reason"),
        ("NO", {"reason": 5}, "reason must be text, not 5"),
        ("YES", [1], "must be an object"),
        ("YES", {"n": float("nan")}, r"\.n is NaN"),
    ],
)
async def test_a_bad_answer_is_told_what_is_allowed_and_changes_nothing(
    stage, outcome, data, complaint
):
    case = await stage.start(case_with(task("review", outcomes=["YES", "NO"], form={"NO": REASON})))
    before, id = await case.view(), (await case.task()).id
    with pytest.raises(InvalidInput, match=complaint):
        await stage.hub.complete_task(id, outcome, data=data)
    assert await case.view() == before
    await stage.hub.complete_task(id, "YES")


async def test_a_task_whose_input_changes_is_withdrawn_and_offered_again(stage):
    case = await stage.start(case_with(task("review", inputMapping="{x}")), {"x": 1})
    old = await case.task()
    await case.signal("unrelated", 1)
    assert await case.task() == old
    await case.signal("x", 2)
    assert (await case.task()).input == {"x": 2}
    with pytest.raises(Conflict, match="its input has changed"):
        await stage.hub.complete_task(old.id)


async def test_a_task_is_withdrawn_by_its_guard_but_not_by_its_own_context_write(stage):
    review = task("review", ".go and .asked == null", inputMapping=".", contextWrite={"asked": 1})
    case = await stage.start(case_with(review), {"go": True})
    assert (len(await case.tasks()), await case.fired()) == (1, ["review"])
    assert (await case.after("go", False)).working == {"go": False}
    assert await case.tasks() == []
    await case.signal("go", True)
    assert (await case.task()).input == {"go": True}


async def test_a_binding_that_repeats_a_tasks_context_write_withdraws_it(stage):
    first = task("first", ".busy == null", contextWrite={"busy": True})
    second = task("second", contextWrite={"busy": True})
    case = await stage.start(case_with(first, second))
    assert (await case.task()).binding == "second"


async def test_a_signal_that_repeats_a_tasks_context_write_withdraws_it(stage):
    review = task("review", ".asked == null", contextWrite={"asked": True})
    case = await stage.start(case_with(review))
    await case.signal("asked", True)
    assert await case.tasks() == []


async def test_an_answer_that_cannot_be_mapped_is_kept_and_not_asked_for_again(stage):
    definition = case_with(task("review", evidence=".sha + .review.n"))
    case = await stage.start(definition, {"sha": "a"})
    await case.answer(n=1)
    assert ((await case.view()).status, await case.tasks()) == ("FAULTED", [])
    await case.migrate(case_with(task("review"), version="2"))
    await case.retry()
    assert (await case.view()).working["review"]["n"] == 1


def gated(when=None, **keys):
    gate = {"title": "Pay?", **keys.pop("gate", {})}
    return case_with(work("pay", when, input="{amount}", gate=gate, **keys))


async def test_a_gate_shows_the_workers_input_and_lets_it_run_after_approval(stage):
    pay = giving("pay")
    case = await stage.start(gated(), {"amount": 5}, pay)
    shown = await case.task()
    assert (shown.input, shown.outcomes) == ({"amount": 5}, ["APPROVED", "REJECTED"])
    assert ((await case.settled()).status, pay.inputs) == ("WAITING", [])
    await case.answer("APPROVED", note="Fine")
    approval = {"by": "local", "at": stage.clock.now().isoformat(), "data": {"note": "Fine"}}
    assert (await case.settled()).system["actionGateApproved"] == {"pay": approval}
    assert pay.inputs == [{"amount": 5}]


async def test_a_gate_asks_only_when_its_own_condition_holds(stage):
    small = await stage.start(gated(gate={"when": ".amount > 9"}), {"amount": 5}, giving("pay"))
    large = await stage.another({"amount": 50})
    assert "pay" in (await small.settled()).working
    assert [each.case_id for each in await stage.hub.tasks()] == [large.id]


async def test_a_gate_is_asked_anew_when_the_workers_input_changes_unseen(stage):
    pay = giving("pay")
    case = await stage.start(gated(gate={"inputMapping": "{to}"}), {"amount": 5, "to": "bo"}, pay)
    old = await case.task()
    await case.signal("amount", 5000)
    assert (old.input, (await case.task()).id != old.id) == ({"to": "bo"}, True)


@pytest.mark.parametrize("changes", [[("go", False), ("go", True)], [("to", "bo")]])
async def test_a_rejected_gate_opens_again_only_for_its_guard_or_its_evidence(stage, changes):
    pay = giving("pay")
    definition = gated(".go", evidence=".to", contextWrite={"paying": True})
    case = await stage.start(definition, {"go": True, "amount": 5}, pay)
    await case.answer("REJECTED")
    view = await case.after("amount", 4)
    assert view.system["actionGateRejected"]["pay"]["by"] == "local"
    assert (view.working, await case.tasks()) == ({"go": True, "amount": 4}, [])
    for path, value in changes:
        view = await case.after(path, value)
    assert ("actionGateRejected" in view.system, len(await case.tasks())) == (False, 1)
    assert pay.inputs == []


async def test_a_rejection_is_seen_by_the_bindings_that_read_it(stage):
    appeal = task("appeal", ".system.actionGateRejected.pay != null")
    case = await stage.start(case_with(work("pay", gate={"title": "Pay?"}), appeal))
    await case.answer("REJECTED")
    assert (await case.task()).binding == "appeal"


async def test_new_evidence_voids_a_gates_approval(stage):
    case = await stage.start(gated(evidence=".amount"), {"amount": 5})
    await case.answer("APPROVED")
    view = await case.after("amount", 6)
    assert ("actionGateApproved" in view.system, (await case.task()).input) == (
        False,
        {"amount": 6},
    )


async def test_retry_of_approved_work_does_not_ask_again(stage):
    pay = giving("pay", OSError("down"), attempts=1)
    case = await stage.start(gated(), {"amount": 5}, pay)
    await case.answer("APPROVED")
    assert (await case.settled()).status == "FAULTED"
    pay.result = True
    await case.retry()
    assert (await case.settled()).working["pay"] is True


async def test_tasks_are_listed_oldest_first_in_pages_and_by_label(stage):
    await stage.open(case_with(task("review", scopeExpression=".shop", types=["money"])))
    ids = [(await stage.another({"shop": shop})).id for shop in "abab"]
    first = await stage.hub.tasks(limit=3)
    await stage.hub.complete_task(first[-1].id)
    rest = await stage.hub.tasks(after=first[-1].id)
    assert [each.case_id for each in first + rest] == ids
    assert [each.case_id for each in await stage.hub.tasks(scope="b", limit=2)] == ids[1::2]
    assert [len(await stage.hub.tasks(type=type)) for type in ("money", "legal")] == [3, 0]


@pytest.mark.parametrize(
    ("priority", "expected"), [(3, 3), ("-1.5", -1.5), (".amount / 10", 25), (".absent", 0)]
)
async def test_a_priority_is_a_number_or_is_read_from_the_case(stage, priority, expected):
    case = await stage.start(case_with(task("review", priority=priority)), {"amount": 250})
    assert (await case.task()).priority == expected


async def test_an_expression_adds_candidates_to_those_that_are_named(stage):
    review = task("review", candidateUsers=["ana"], candidateUsersExpression=".owners")
    case = await stage.start(case_with(review), {"owners": ["bo", "ana", 7]})
    assert (await case.task()).candidate_users == ["ana", "bo", "7"]
    assert [len(await stage.person(name).tasks()) for name in ("ana", "bo", "cy")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("keys", "value", "wanted"),
    [
        ({"priority": ".x"}, "high", 'a number, not "high"'),
        ({"candidateUsersExpression": ".x"}, None, "at least one name, not null"),
        ({"candidateUsersExpression": ".x"}, {"id": 1}, "a name or a list of names"),
        ({"candidateUsersExpression": ".x"}, "a" * 513, "names of 1 to 512"),
    ],
)
async def test_an_unusable_priority_or_candidate_faults_the_case(stage, keys, value, wanted):
    case = await stage.start(case_with(task("review", **keys)), {"x": value})
    assert f"must give {wanted}" in (await case.view()).fault
    assert await stage.hub.tasks() == []


@pytest.mark.parametrize(("owner", "meant"), [("ana", "user ana"), (None, "admins")])
async def test_computed_candidates_hold_for_a_signal_before_the_task_opens(stage, owner, meant):
    review = task("review", when=".ready", candidateUsersExpression=".owner")
    case = await stage.start(case_with(review), {"owner": owner})
    seen_by_bo = stage.person("bo", roles=["operator"]).case(case.id)
    with pytest.raises(PermissionDenied, match=f"it is for {meant}"):
        await seen_by_bo.signal("review", {"outcome": "YES"})
