"""Who has a task, and what that keeps others from."""

import pytest

from casehub import Conflict, InvalidInput, PermissionDenied, worker
from tests.definitions import case_with, task, work
from tests.hub.stage import giving

STAFF = {"candidateGroups": "staff"}
REVIEW = task("review", inputMapping="{doc}", expiresIn="P1D", **STAFF)
YES = {"outcome": "YES"}


def staff(stage, *names):
    return [stage.person(name, "staff", roles=["operator"]) for name in names]


@worker("job")
async def asks(input, work):
    return await work.ask("Right?", shows=input, groups=["staff"], exclude=["eve"])


ASKING = work("job", input="{doc}", evidence=".doc")
each_kind = pytest.mark.parametrize(
    "binding",
    [
        REVIEW,
        task("review", evidence=".doc", **STAFF),
        work("pay", input="{doc}", gate=STAFF),
        ASKING,
    ],
    ids=["task", "task with evidence", "gate", "question"],
)


async def opened(stage, *bindings, **input):
    case = await stage.start(case_with(*bindings), {"doc": 1, **input}, asks, giving("pay"))
    await case.settled()
    return case, *(each.id for each in await case.tasks())


@each_kind
async def test_a_claim_keeps_everyone_else_out_until_it_is_released(stage, binding):
    case, id = await opened(stage, binding)
    ana, bo = staff(stage, "ana", "bo")
    claimed = await ana.claim_task(id)
    assert (claimed.id, claimed.assignee, claimed.refusal) == (id, "ana", None)
    assert await ana.tasks() == await bo.tasks(assignee="ana") == [await ana.claim_task(id)]
    assert "ana, who has the task, to " in str(await case.explain())
    for other in (bo, stage.hub):
        assert await other.tasks() == await other.tasks(case_id=case.id) == []
        assert (await other.task(id)).refusal == "ana has this task."
        with pytest.raises(Conflict, match='"ana" already has'):
            await other.claim_task(id)
        with pytest.raises(PermissionDenied, match='"ana" has the task'):
            await other.complete_task(id, "APPROVED")

    await ana.release_task(id)
    assert [(each.id, each.due) for each in await bo.tasks()] == [(id, claimed.due)]
    await bo.complete_task(id, "APPROVED")
    with pytest.raises(Conflict, match='"bo" has completed it'):
        await ana.claim_task(id)


@each_kind
async def test_a_replacement_goes_to_the_same_person(stage, binding):
    case, id = await opened(stage, binding)
    ana, bo = staff(stage, "ana", "bo")
    await ana.claim_task(id)
    assert await ana.replacement_task(id) is None
    await case.after("doc", 2)
    await case.after("doc", 3)
    [new] = await ana.tasks()
    assert (new.id != id, new.assignee, await bo.tasks()) == (True, "ana", [])
    assert await ana.replacement_task(id) == new
    with pytest.raises(Conflict, match=f"Task {new.id} has replaced it"):
        await ana.complete_task(id, "APPROVED")


async def test_a_task_that_was_answered_is_asked_anew_of_everyone(stage):
    case, id = await opened(stage, task("review", evidence=".doc", **STAFF))
    [ana] = staff(stage, "ana")
    await ana.complete_task((await ana.claim_task(id)).id)
    await case.signal("doc", 2)
    assert ((await case.task()).assignee, await ana.replacement_task(id)) == (None, None)


@pytest.mark.parametrize(
    "keys",
    [{"candidateUsersExpression": ".doc"}, {"excludeUsers": '{bo: "ana"}[.doc]'}],
    ids=["no candidate", "excluded"],
)
async def test_a_replacement_does_not_go_to_one_who_may_not_answer_it(stage, keys):
    case, id = await opened(stage, task("review", evidence=".doc", **keys), doc="ana")
    await stage.person("ana").claim_task(id)
    await case.signal("doc", "bo")
    assert [each.assignee for each in await stage.person("bo").tasks()] == [None]


async def test_an_overdue_task_stays_with_its_assignee_but_not_its_replacement_if_escalated(stage):
    escalating = task("review", evidence=".doc", expiresIn="P1D", escalateTo="leads", **STAFF)
    case, id = await opened(stage, escalating)
    lee = stage.person("lee", "leads")
    await stage.hub.assign_task(id, "ana")
    await stage.advance(days=1)
    assert (await lee.tasks(), (await lee.task(id)).assignee) == ([], "ana")
    await stage.hub.release_task(id)
    await lee.claim_task(id)
    await case.signal("doc", 2)
    assert (await case.task()).assignee is None


@pytest.mark.parametrize(
    ("binding", "path", "value"),
    [
        (REVIEW, "review", YES),
        (REVIEW, "review.outcome", "YES"),
        (task("vote", forEach='["a"]', itemKey=".", **STAFF), "vote", {"a": YES}),
        (work("pay", gate=STAFF), "pay", "sent"),
    ],
)
async def test_only_the_assignee_may_answer_by_a_signal(stage, binding, path, value):
    case, id = await opened(stage, binding)
    ana, bo = staff(stage, "ana", "bo")
    await ana.claim_task(id)
    for other in (bo, stage.hub):
        with pytest.raises(PermissionDenied, match='"ana" has the task'):
            await other.case(case.id).signal(path, value)
    await ana.case(case.id).signal(path, value)
    assert await ana.tasks() == await ana.tasks(assigned=True) == []


async def test_withdrawing_a_task_does_not_open_it_to_signals_but_releasing_it_does(stage):
    case, id = await opened(stage, task("review", ".doc == 1", **STAFF))
    ana, bo = staff(stage, "ana", "bo")
    await ana.claim_task(id)
    await bo.case(case.id).signal("doc", 2)
    with pytest.raises(PermissionDenied, match='"ana" has the task'):
        await bo.case(case.id).signal("review", YES)
    await ana.release_task(id)
    await bo.case(case.id).signal("review", YES)


async def test_the_assignee_or_an_operator_passes_a_task_on_and_nobody_else(stage):
    case, id = await opened(stage, REVIEW)
    ana, bo = (stage.person(name, "staff") for name in ("ana", "bo"))
    operator = stage.person("op", roles=["operator"])
    with pytest.raises(PermissionDenied, match='"operator" to assign a task that is not their own'):
        await ana.assign_task(id, "bo")
    await operator.assign_task(id, "ana")
    for act in (bo.release_task(id), bo.assign_task(id, "bo")):
        with pytest.raises(PermissionDenied):
            await act
    await ana.assign_task(id, "bo")
    assert (await ana.tasks(), [each.id for each in await bo.tasks()]) == ([], [id])
    await operator.release_task(id)
    events = [each for each in await case.events() if each.type.startswith("Task")]
    assert [(each.type, each.data["actor"], each.data["assignee"]) for each in events] == [
        ("TaskAssigned", "op", "ana"),
        ("TaskAssigned", "ana", "bo"),
        ("TaskReleased", "op", "bo"),
    ]


async def test_having_a_task_makes_nobody_a_candidate(stage):
    _, review, sign = await opened(stage, REVIEW, task("sign", candidateUsers="ana"))
    operator, eve = stage.person("op", roles=["operator"]), stage.person("eve")
    for act in (eve.claim_task(review), operator.assign_task(review, "op")):
        with pytest.raises(PermissionDenied, match="it is for group staff"):
            await act
    with pytest.raises(PermissionDenied, match="it is for user ana"):
        await operator.assign_task(sign, "eve")
    await operator.assign_task(review, "eve")
    assert [each.refusal for each in await eve.tasks(assignee="eve")] == [
        "This task is for group staff."
    ]
    with pytest.raises(PermissionDenied, match="it is for group staff"):
        await eve.complete_task(review)


@pytest.mark.parametrize("binding", [task("review", excludeUsers=".by", **STAFF), ASKING])
async def test_someone_excluded_can_neither_claim_a_task_nor_be_given_it(stage, binding):
    _, id = await opened(stage, binding, by="eve")
    [eve] = staff(stage, "EVE")
    for act in (eve.claim_task(id), stage.hub.assign_task(id, "EVE")):
        with pytest.raises(PermissionDenied, match="excluded"):
            await act
    refusal = (await eve.task(id)).refusal
    assert refusal == "This case names you as someone who may not answer this task."


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        ({"notBy": "review"}, 'You have answered "review", so someone else'),
        ({"excludeUsers": ".review.completedBy"}, "This case names you"),
    ],
)
async def test_nobody_keeps_a_task_that_their_other_answer_rules_out(stage, rule, why):
    _, review, sign = await opened(stage, REVIEW, task("sign", **STAFF, **rule))
    ana, bo = staff(stage, "ana", "bo")
    await ana.claim_task(sign)
    for act in (ana.claim_task(review), bo.assign_task(review, "Ana")):
        with pytest.raises(PermissionDenied, match="one person may not answer both"):
            await act
    await ana.complete_task(review)
    assert [(each.id, each.assignee) for each in await bo.tasks()] == [(sign, None)]
    assert (await ana.task(sign)).refusal.startswith(why)


async def test_nor_a_workers_question(stage):
    case, *_ = await opened(stage, ASKING, task("sign", notBy="job", **STAFF))
    ids = {each.binding: each.id for each in await case.tasks()}
    ana, bo = staff(stage, "ana", "bo")
    await ana.claim_task(ids["job"])
    await ana.complete_task(ids["sign"])
    assert [(each.id, each.assignee) for each in await bo.tasks()] == [(ids["job"], None)]


async def test_nor_one_that_new_data_rules_out_while_other_keys_stay(stage):
    sign = task("sign", forEach="[1, 2]", inputMapping="$item", excludeUsers=".by[$key]")
    case, *ids = await opened(stage, sign)
    [ana] = staff(stage, "ana")
    for id in ids:
        await ana.claim_task(id)
    await case.signal("by.1", "Ana")
    assert [(await ana.task(id)).assignee for id in ids] == ["ana", None]


async def test_nor_one_that_new_data_parts_from_an_answer_that_they_have_given(stage):
    sign = task("sign", inputMapping="{}", excludeUsers="select(.large) | .review.completedBy")
    case, review, sign = await opened(stage, REVIEW, sign)
    [ana] = staff(stage, "ana")
    await ana.complete_task(sign)
    await ana.claim_task(review)
    await case.signal("large", True)
    assert (await ana.task(review)).assignee is None


async def test_lists_are_filtered_by_who_has_a_task(stage):
    case, a, b, c = await opened(stage, *(task(name, **STAFF) for name in "abc"))
    ana, bo = staff(stage, "ana", "bo")
    await ana.claim_task(a)
    await bo.claim_task(b)
    for wanted, ids in [
        ({}, [a, c]),
        ({"assignee": "bo"}, [b]),
        ({"assigned": True}, [a, b]),
        ({"assigned": False}, [c]),
    ]:
        for case_id in (None, case.id):
            assert [each.id for each in await ana.tasks(case_id=case_id, **wanted)] == ids


async def test_a_bad_order_or_assignee_is_refused(stage):
    _, id = await opened(stage, REVIEW)
    with pytest.raises(InvalidInput, match="The orders are oldest and urgency"):
        await stage.hub.tasks(order="newest")
    for act in (stage.hub.tasks(assignee=""), stage.hub.assign_task(id, "a\n")):
        with pytest.raises(InvalidInput, match="for an assignee"):
            await act
