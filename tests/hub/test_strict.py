"""What a case takes from outside: `input`, the schemas of signals, and `strict`."""

import re
from typing import Literal

import pytest
from pydantic import BaseModel, ConfigDict

from casehub import Conflict, InvalidInput, PermissionDenied
from tests.definitions import case_with, sub_case, task, work
from tests.hub.stage import giving, in_memory


class Payment(BaseModel):
    model_config = ConfigDict(extra="forbid")
    amount: float
    currency: Literal["EUR", "USD"] = "EUR"


class Start(BaseModel):
    payment: Payment
    note: str | None = None


PAYMENT = {"payment": {"amount": 5}}
FORM = {"REJECTED": {"type": "object", "required": ["reason"]}}
RISK = work("risk", input=".payment", evidence=".payment")
REVIEW = task("review", candidateUsers="ana", outcomes=["APPROVED", "REJECTED"], form=FORM)
SCREENING = {
    "path": "vendor.screening",
    "when": ".risk != null",
    "schema": {"type": "object", "required": ["hit"], "properties": {"hit": {"type": "boolean"}}},
}

strict_or_not = pytest.mark.parametrize("strict", [True, False], ids=["strict", "lenient"])


def payments(*bindings, **keys):
    keys = {"input": Start.model_json_schema(), "signals": [SCREENING], "strict": True, **keys}
    return case_with(*(bindings or (RISK, REVIEW)), **keys)


async def assert_refused(case, path, value, message, error=InvalidInput):
    before = await case.settled()
    with pytest.raises(error, match=re.escape(message)):
        await case.signal(path, value)
    assert (await case.view()).seq == before.seq


@strict_or_not
async def test_a_start_that_does_not_fit_the_input_is_refused_and_leaves_nothing(stage, strict):
    hub = await stage.open(payments(strict=strict))
    with pytest.raises(InvalidInput, match=r'payment\.amount must be a number, not "5"'):
        await hub.start("case", {"payment": {"amount": "5"}}, key="k")
    assert await hub.cases() == []
    assert (await (await hub.start("case", PAYMENT, key="k")).view()).working == PAYMENT


@pytest.mark.parametrize("result", [{"risk": {"score": 0}}, {"review": {}}, {"risk": False}])
async def test_a_strict_start_cannot_write_a_result(stage, result):
    hub = await stage.open(payments())
    with pytest.raises(
        InvalidInput, match=f"cannot hold {next(iter(result))}: that is for binding"
    ):
        await hub.start("case", {**PAYMENT, **result})


@in_memory
@pytest.mark.parametrize(
    ("binding", "given"),
    [
        (work("tests", ".ci == null", output="{ci: {tests: .}}"), {"ci": {}}),
        (work("tests", ".go", output="{ci: {tests: .}}"), {"ci": {"tests": 1}}),
        (work("tests", ".go", output="{tests: ., passed: .ok}"), {"passed": True}),
        (work("tests", ".report == null", output="."), {"report": 1}),
        (work("tests", ".done | not", output="."), {"done": True}),
        (work("tests", ".began | not", contextWrite={"began": True}), {"began": True}),
        (task("vote", forEach="[1]"), {"vote": {"0": {"outcome": "YES"}}}),
        (task("ask", ".go", outputMapping="."), {"outcome": "YES"}),
        (sub_case("child", "case", ".go"), {"child": {}}),
    ],
)
async def test_nor_anything_else_that_a_binding_writes(stage, binding, given):
    hub = await stage.open(payments(binding))
    with pytest.raises(InvalidInput, match="that is for binding"):
        await hub.start("case", {**PAYMENT, **given})


@in_memory
async def test_naming_an_answer_in_the_input_does_not_let_it_in(stage):
    case = await stage.start(payments(input={"properties": {"review": {}}}), {"review": None})
    await assert_refused(case, "review", {"outcome": "APPROVED"}, 'is for binding "review"')
    with pytest.raises(InvalidInput, match='is for binding "review"'):
        await stage.another({"review": {"outcome": "APPROVED"}})


@in_memory
async def test_work_may_enrich_a_field_of_the_input(stage):
    enrich = work("enrich", ".payment.currency == null", input=".payment", output="{payment: .}")
    worker = giving("enrich", lambda payment: {**payment, "currency": "USD"})
    case = await stage.start(payments(enrich), PAYMENT, worker)
    assert (await case.settled()).working == {"payment": {"amount": 5, "currency": "USD"}}


@in_memory
async def test_a_lenient_case_takes_a_result_at_its_start_and_any_signal(stage):
    case = await stage.start(payments(strict=False), {**PAYMENT, "risk": 0})
    assert (await case.after("reslut", 1)).working == {**PAYMENT, "risk": 0, "reslut": 1}


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("vendor.screning", {"hit": False}, 'Did you mean "vendor.screening"?'),
        ("reslut", 1, "takes only the signals that it declares and the fields of its input"),
        ("vendor", {"screening": {"hit": False}}, "takes only the signals that it declares"),
        ("risk", 0, 'that is for binding "risk"'),
        ("risk", None, 'that is for binding "risk"'),
        ("review.outcome", "APPROVED", 'that is for binding "review"'),
    ],
)
async def test_a_strict_case_takes_no_signal_that_it_does_not_declare(stage, path, value, message):
    case = await stage.start(payments(), PAYMENT, giving("risk"))
    await stage.restart()
    await assert_refused(case, path, value, message)


@strict_or_not
@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("vendor.screening", "garbage", 'it must be an object, not "garbage"'),
        ("vendor.screening", None, "it must be an object, not null"),
        ("vendor.screening.hit", "no", "hit must be true or false"),
        ("vendor.screening.source", "x", "hit is missing"),
        ("payment", {}, "payment.amount is missing"),
        ("payment.currency", "GBP", 'must be "EUR" or "USD"'),
        ("payment.amuont", 1, "payment.amuont is not a field"),
    ],
)
async def test_a_signal_must_leave_its_schema_fitting(stage, strict, path, value, message):
    case = await stage.start(payments(strict=strict), PAYMENT, giving("risk"))
    await stage.restart()
    await assert_refused(case, path, value, message)


@in_memory
async def test_a_schema_holds_for_a_signal_above_its_path_and_for_a_start(stage):
    case = await stage.start(payments(strict=False), PAYMENT)
    await assert_refused(case, "vendor", {"screening": "garbage"}, "does not fit its schema")
    with pytest.raises(InvalidInput, match="does not fit its schema"):
        await stage.another({**PAYMENT, "vendor": {"screening": "garbage"}})


@in_memory
async def test_a_strict_case_takes_declared_signals_and_fields_of_its_input(stage):
    case = await stage.start(payments(), PAYMENT, giving("risk", lambda payment: payment["amount"]))
    await case.settled()
    await case.signal("vendor.screening.hit", False)
    await case.signal("note", "late")
    assert (await case.after("payment.amount", 7)).working == {
        "payment": {"amount": 7},
        "note": "late",
        "risk": 7,
        "vendor": {"screening": {"hit": False}},
    }


async def test_a_strict_case_takes_a_signal_only_while_its_when_holds(stage):
    case = await stage.start(payments(), PAYMENT)
    await assert_refused(case, "vendor.screening", {"hit": False}, "only while `.risk", Conflict)
    with pytest.raises(Conflict, match="only while"):
        await stage.another({**PAYMENT, "vendor": {"screening": {"hit": False}}})


@in_memory
async def test_a_field_of_the_input_cannot_carry_a_result_or_an_early_signal(stage):
    check = work("check", ".go", output="{pr: {ok: .}}", conflictResolverStrategy="DEEP_MERGE")
    signals = [{"path": "pr.merged", "when": ".pr.ok"}]
    case = await stage.start(payments(check, input={"properties": {"pr": {}}}, signals=signals))
    await assert_refused(case, "pr", {"ok": True}, 'that is for binding "check"')
    await assert_refused(case, "pr", {"merged": True}, "only while `.pr.ok`", Conflict)


@in_memory
async def test_results_inside_a_field_do_not_keep_the_input_from_fitting(stage):
    keys = {"output": "{payment: {risk: .}}", "conflictResolverStrategy": "DEEP_MERGE"}
    definition = payments(work("risk", ".payment.risk == null", **keys))
    case = await stage.start(definition, PAYMENT, giving("risk", 1))
    await case.settled()
    assert (await case.after("payment.amount", 6)).working == {"payment": {"amount": 6, "risk": 1}}


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("review", "APPROVED", "is an object"),
        ("review", {"outcome": "MAYBE"}, "Its outcomes are APPROVED, REJECTED"),
        ("review", {"outcome": "REJECTED"}, "reason is missing"),
        ("review.outcome", "REJECTED", "reason is missing"),
        ("review.reason", "none", "with no outcome"),
        ("review.completedBy", None, "with no outcome"),
    ],
)
async def test_a_signalled_answer_must_meet_the_outcomes_and_the_form(stage, path, value, message):
    case = await stage.start(payments(signals=["review"]), PAYMENT)
    await assert_refused(case, path, value, message)
    ana = stage.person("ana", roles=["operator"]).case(case.id)
    await ana.signal("review", {"outcome": "REJECTED", "reason": "odd"})
    assert await case.tasks() == []


@in_memory
async def test_so_must_one_whose_mapping_keeps_only_the_outcome(stage):
    review = task("review", outcomes=["YES", "NO"], outputMapping="{review: .outcome}")
    case = await stage.start(payments(review, signals=["review"]), PAYMENT)
    await assert_refused(case, "review", "MAYBE", "Its outcomes are YES, NO")
    assert (await case.after("review", "NO")).working["review"] == "NO"


@in_memory
async def test_with_no_outcomes_a_signalled_outcome_is_the_forms_field_of_that_name(stage):
    form = {"properties": {"outcome": {"type": "integer"}}, "required": ["outcome"]}
    case = await stage.start(payments(task("review", form=form), signals=["review"]), PAYMENT)
    await assert_refused(case, "review", {"outcome": "good"}, "outcome must be")
    await assert_refused(case, "review", {}, "outcome is missing")
    assert (await case.after("review", {"outcome": 4})).working["review"]["outcome"] == 4


@in_memory
@pytest.mark.parametrize(
    ("mapping", "data"),
    [
        (".", {"review": {"outcome": "APPROVED"}}),
        (".", {"vendor": {"screening": {"hit": False}}}),
        ("{ci: .}", {"tests": "green"}),
    ],
)
async def test_the_data_of_one_answer_cannot_write_what_comes_from_elsewhere(stage, mapping, data):
    later = task("review", ".go"), work("tests", ".go", output="{ci: {tests: .}}")
    intake = task("intake", ".payment != null", outputMapping=mapping)
    case = await stage.start(payments(intake, *later), PAYMENT)
    with pytest.raises(InvalidInput, match="comes from elsewhere"):
        await case.answer(**data)
    await case.answer(go=False)
    assert await case.tasks() == []


@in_memory
async def test_a_declared_result_of_gated_work_needs_the_gates_approval_or_its_candidate(stage):
    definition = payments(work("pay", gate={"candidateUsers": "ana"}), signals=["pay"])
    case = await stage.start(definition, PAYMENT)
    bank = stage.person("bank", roles=["operator"]).case(case.id)
    with pytest.raises(PermissionDenied, match="it is for user ana"):
        await bank.signal("pay", "sent")
    await case.answer("APPROVED")
    await bank.signal("pay", "sent")
    assert (await case.view()).working["pay"] == "sent"


@in_memory
async def test_only_an_admin_overlays_the_semantic_data_of_a_strict_case(stage):
    hub = await stage.open(payments(semanticData={"limit": 1}))
    with pytest.raises(PermissionDenied, match="semantic data of a strict case"):
        await stage.person("bo", roles=["operator"]).start("case", PAYMENT, semantic={"limit": 9})
    case = await hub.start("case", PAYMENT, semantic={"limit": 9})
    assert (await case.view()).semantic == {"limit": 9}


@pytest.mark.parametrize(
    ("strict_one", "given", "message"),
    [
        ("child", {"payment": {}}, "payment.amount is missing"),
        ("child", {**PAYMENT, "review": {}}, 'is for binding "review"'),
        ("parent", {**PAYMENT, "review": {}}, 'is for binding "review"'),
    ],
)
async def test_a_sub_cases_input_is_checked_too(stage, strict_one, given, message):
    child = payments(name="child", strict=strict_one == "child")
    parent = case_with(sub_case("pay", "child"), strict=strict_one == "parent")
    view = await (await stage.start(parent, given, children=[child])).settled()
    assert (view.status, message in view.fault) == ("FAULTED", True)


@pytest.mark.parametrize(
    ("given", "message", "cure"),
    [
        ({"payment": {}}, "payment.amount is missing", ("payment.amount", 5)),
        ({**PAYMENT, "review": {}}, "review came from outside", ("review", None)),
    ],
)
async def test_a_case_moves_only_to_a_definition_that_would_have_taken_its_input(
    stage, given, message, cure
):
    case = await stage.start(case_with(RISK, REVIEW), given, giving("risk"))
    await case.settled()
    with pytest.raises(Conflict, match=message):
        await case.migrate(payments())
    await case.after(*cure)
    await case.migrate(payments())
    await assert_refused(case, "risk", 0, "the case is strict")
