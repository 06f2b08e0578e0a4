"""One person never gives two answers that exclude each other, by whatever way or in any order."""

import pytest

from casehub import PermissionDenied
from tests.definitions import case_with, sub_case, task, work
from tests.hub.stage import giving, in_memory

OUTCOMES = ["APPROVED", "REJECTED"]
APPROVED = {"outcome": "APPROVED"}
REVIEW = task("review", outcomes=OUTCOMES, evidence=".sha")

both_rules = pytest.mark.parametrize(
    "rule",
    [{"excludeUsers": ".review.completedBy"}, {"notBy": ["review"]}],
    ids=lambda r: next(iter(r)),
)


def operator(stage, name):
    return stage.person(name, roles=["operator"])


def paying(rule, review=REVIEW, when=".review != null"):
    return case_with(review, work("pay", f"{when} and .pay == null", gate=rule))


async def answer(stage, case, name, binding, outcome="APPROVED", **data):
    first = next(each for each in await case.tasks() if each.binding == binding)
    await stage.person(name).complete_task(first.id, outcome, data=data)


async def assert_excluded(stage, case, name, binding):
    assert binding not in [each.binding for each in await stage.person(name).tasks()]
    with pytest.raises(PermissionDenied, match="excluded by"):
        await answer(stage, case, name, binding)


@both_rules
async def test_whoever_signals_an_answer_is_excluded_as_if_they_had_completed_the_task(play, rule):
    case = await play.start(paying(rule))
    await operator(play, "ana").case(case.id).signal("review", APPROVED)
    await play.interlude()
    assert (await case.view()).working["review"] == {**APPROVED, "completedBy": "ana"}
    await assert_excluded(play, case, "ana", "pay")
    await answer(play, case, "bo", "pay")


@in_memory
@pytest.mark.parametrize(
    ("path", "value"),
    [("review", {**APPROVED, "completedBy": "bo"}), ("review.completedBy", "bo")],
)
async def test_only_an_admin_may_name_someone_else(stage, path, value):
    case = await stage.start(paying({}))
    with pytest.raises(PermissionDenied, match="only an admin may name someone else"):
        await operator(stage, "ana").case(case.id).signal(path, value)
    assert (await case.view()).working == {}


@both_rules
async def test_an_admin_and_the_person_named_are_both_excluded(stage, rule):
    case = await stage.start(paying(rule))
    root = stage.person("root", roles=["admin"]).case(case.id)
    await root.signal("review", {**APPROVED, "completedBy": "ana"})
    assert (await case.view()).working["review"]["completedBy"] == "ana"
    await assert_excluded(stage, case, "ana", "pay")
    await assert_excluded(stage, case, "root", "pay")


@in_memory
async def test_an_admin_may_record_the_votes_of_several_people_but_of_each_once(stage):
    vote = task("vote", forEach="[1, 2]", excludeUsers="[.vote[]?.completedBy]")
    case = await stage.start(case_with(vote))
    await case.signal("vote.0", {"completedBy": "ana"})
    with pytest.raises(PermissionDenied):
        await case.signal("vote.1", {"completedBy": "Ana"})
    await case.signal("vote.1", {"completedBy": "bo"})
    assert await case.tasks() == []


@in_memory
@both_rules
@pytest.mark.parametrize(("path", "value"), [("review.outcome", "APPROVED"), ("review.note", "")])
async def test_changing_one_field_of_an_answer_excludes_both_its_authors(stage, rule, path, value):
    case = await stage.start(paying(rule, when=".go"))
    await answer(stage, case, "ana", "review", "REJECTED")
    await operator(stage, "bo").case(case.id).signal(path, value)
    assert (await case.after("go", True)).working["review"]["completedBy"] == "bo"
    await assert_excluded(stage, case, "ana", "pay")
    await assert_excluded(stage, case, "bo", "pay")


@in_memory
@both_rules
@pytest.mark.parametrize(("path", "value"), [("review.completedBy", None), ("review", "fine")])
async def test_nobody_can_take_their_name_off_an_answer(stage, rule, path, value):
    rule = {key: each + "?" if key == "excludeUsers" else each for key, each in rule.items()}
    case = await stage.start(paying(rule, when=".go"))
    await answer(stage, case, "ana", "review")
    await operator(stage, "ana").case(case.id).signal(path, value)
    await case.signal("go", True)
    await assert_excluded(stage, case, "ana", "pay")


@in_memory
@pytest.mark.parametrize(
    ("mapping", "excluded", "path", "value"),
    [
        ("{review: .outcome, reviewer: .completedBy}", ".reviewer", "review", "APPROVED"),
        ("{review: {ok: .outcome, by: .completedBy}}", ".review.by", "review", {"ok": "APPROVED"}),
        ("{review: {by: [.completedBy], sum: (.n * 2)}}", ".review.by", "review", {"sum": 2}),
        ("{review: {by: .completedBy, odd: [-.n, .s[:1]]}}", ".review.by", "review", {}),
        ("{pr: {review: .}, review: true}", ".pr.review.completedBy", "pr", {"review": APPROVED}),
    ],
)
async def test_the_sender_is_excluded_wherever_the_mapping_keeps_the_name(
    stage, mapping, excluded, path, value
):
    review = task("review", outputMapping=mapping)
    case = await stage.start(paying({"excludeUsers": excluded}, review, when=".go"))
    await operator(stage, "ana").case(case.id).signal(path, value)
    await case.signal("go", True)
    await assert_excluded(stage, case, "ana", "pay")
    await answer(stage, case, "bo", "pay")


@in_memory
async def test_a_stranger_cannot_signal_a_copy_of_the_outcome(stage):
    mapping = '{review: ., approved: (.outcome == "APPROVED")}'
    case = await stage.start(case_with(task("review", candidateUsers="ana", outputMapping=mapping)))
    with pytest.raises(PermissionDenied, match="it is for user ana"):
        await operator(stage, "bo").case(case.id).signal("approved", True)


@in_memory
async def test_a_sub_case_that_is_given_a_signalled_answer_knows_who_sent_it(stage):
    child = case_with(task("sign", excludeUsers=".review.completedBy"), name="child")
    parent = case_with(REVIEW, sub_case("pay", "child", ".review != null", inputMapping="{review}"))
    case = await stage.start(parent, children=[child])
    await operator(stage, "ana").case(case.id).signal("review", APPROVED)
    await case.settled()
    await assert_excluded(stage, (await case.children())[0], "ana", "sign")


@both_rules
@pytest.mark.parametrize(("first", "second"), [("review", "sign"), ("sign", "review")])
async def test_with_both_halves_open_either_answer_excludes_from_the_other(
    play, rule, first, second
):
    case = await play.start(case_with(REVIEW, task("sign", **rule)))
    await answer(play, case, "ana", first)
    await play.interlude()
    await assert_excluded(play, case, "ana", second)
    with pytest.raises(PermissionDenied, match="excluded by"):
        await operator(play, "ana").case(case.id).signal(second, APPROVED)
    await answer(play, case, "bo", second)


@in_memory
@pytest.mark.parametrize("rule", [{"excludeUsers": "[.vote[]?.completedBy]"}, {"notBy": "vote"}])
@pytest.mark.parametrize("key", ["$key", "$item"])
async def test_nobody_votes_twice_not_even_in_one_signal(stage, rule, key):
    mapping = f"{{vote: {{({key}): .}}}}"
    vote = task("vote", forEach='["a", "b"]', itemKey=".", outputMapping=mapping, **rule)
    case = await stage.start(case_with(vote))
    ana = operator(stage, "ana").case(case.id)
    with pytest.raises(PermissionDenied, match="excluded by"):
        await ana.signal("vote", {"a": APPROVED, "b": APPROVED})
    await ana.signal("vote.a", {**APPROVED, "completedBy": "ana"})
    await assert_excluded(stage, case, "ana", "vote")


@in_memory
async def test_an_exclusion_by_key_leaves_the_other_keys_free(stage):
    sign = task("sign", forEach="[1, 2]", excludeUsers=".review[$key].completedBy")
    case = await stage.start(case_with(task("review", forEach="[1, 2]"), sign))
    await answer(stage, case, "ana", "review")
    offered = await stage.person("ana").tasks()
    assert [(each.binding, each.input) for each in offered] == [("review", 2), ("sign", 2)]


@pytest.mark.parametrize(
    "rule", [{"excludeUsers": ".system.actionGateApproved.pay.by"}, {"notBy": "pay"}]
)
async def test_whoever_passed_any_gate_of_a_fan_out_is_excluded(play, rule):
    pay = work("pay", forEach="[1, 2]", gate={"title": "Pay?"})
    case = await play.start(case_with(pay, task("audit", ".go", **rule)), {}, giving("pay"))
    await answer(play, case, "ana", "pay")
    await answer(play, case, "bo", "pay")
    await case.after("go", True)
    await play.interlude()
    await assert_excluded(play, case, "ana", "audit")
    await assert_excluded(play, case, "bo", "audit")


@both_rules
async def test_an_answer_that_is_retracted_and_given_again_excludes_its_new_author(play, rule):
    case = await play.start(paying(rule))
    await answer(play, case, "ana", "review")
    await case.signal("sha", "b")
    await answer(play, case, "bo", "review")
    await play.interlude()
    await assert_excluded(play, case, "bo", "pay")
    await answer(play, case, "ana", "pay")


@in_memory
@both_rules
async def test_a_retraction_frees_nobody_for_a_question_that_was_already_put(stage, rule):
    case = await stage.start(paying(rule, when=".go"))
    await answer(stage, case, "ana", "review")
    await case.signal("go", True)
    await case.signal("sha", "b")
    await assert_excluded(stage, case, "ana", "pay")


@in_memory
async def test_an_answer_that_could_not_be_merged_yet_excludes_too(stage):
    review = task("review", outputMapping="{review: (.n | keys)}")
    case = await stage.start(case_with(review, task("sign", notBy="review")))
    await answer(stage, case, "ana", "review")
    assert (await case.view()).status == "FAULTED"
    await assert_excluded(stage, case, "ana", "sign")


async def test_a_migration_that_adds_not_by_goes_by_the_answers_so_far(play):
    case = await play.start(paying({"title": "Pay?"}))
    await answer(play, case, "ana", "review")
    await case.migrate(paying({"notBy": "review"}))
    await play.interlude()
    await assert_excluded(play, case, "ana", "pay")


async def test_who_answered_outlives_a_snapshot(stage):
    case = await stage.start(paying({"notBy": "review"}))
    await answer(stage, case, "ana", "review")
    for number in range(140):
        await case.signal("note", number)
    await stage.restart()
    await assert_excluded(stage, case, "ana", "pay")


SPELLINGS = [
    ("Sam.Lee@example.org", "sam.lee@example.org"),
    ("Jos\u00e9", "JOSE\u0301"),
    ("Strau\u00df", "STRAUSS"),
    ("ana", "\uff41na"),
    ("I\u015f\u0131k", "I\u015eIK"),
    ("an\u200ba ", "ana"),
]


@pytest.mark.parametrize(("written", "id"), SPELLINGS)
async def test_exclusion_ignores_letter_case_and_unicode_form(stage, written, id):
    case = await stage.start(case_with(task("sign", excludeUsers=".author")), {"author": written})
    await assert_excluded(stage, case, id, "sign")


@in_memory
async def test_not_by_ignores_letter_case_and_candidates_do_not(stage):
    case = await stage.start(paying({"notBy": "review", "candidateUsers": ["ANA", "bo"]}))
    await answer(stage, case, "ana", "review")
    await assert_excluded(stage, case, "ANA", "pay")
    with pytest.raises(PermissionDenied, match="it is for"):
        await answer(stage, case, "Bo", "pay")
