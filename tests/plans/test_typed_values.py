"""Aliases, enums, dates and decimals, on their way into a case and out of its formulas."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal
from uuid import UUID, uuid4

import pytest
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from casehub import CasePlan, Conflict, InvalidInput


class Outcome(Enum):
    YES = "yes"
    NO = "no"


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, extra="forbid")


class Line(Model):
    unit_price: Decimal


class Order(Model):
    order_lines: list[Line] = []
    total: Decimal = Decimal("9.5")
    placed_at: datetime = datetime.fromisoformat("2040-01-02T03:00")
    wanted_on: date | None = None


class Answer(Model):
    outcome: Outcome
    valid_until: date | None = None


@pytest.fixture
def plan():
    return CasePlan("orders", input=Order, fields={"total": lambda total: total})


async def test_a_start_and_a_signal_take_the_values_of_their_types(stage, plan):
    plan.signal("paid_on", date)
    plan.signal("verdict", Outcome)

    @plan.worker(when=lambda total: total == Decimal("1E+2"))
    def seen(order_lines: list[Line], paid_on: date, verdict: Outcome) -> str:
        return f"{order_lines[0].unit_price} {paid_on:%d %B} {verdict.name}"

    case = await stage.start(plan, {"total": Decimal("1E+2")})
    await case.signal("orderLines", [Line(unit_price=Decimal("0.10"))])
    await case.signal("paid_on", date(2030, 1, 2))
    assert (await case.after("verdict", Outcome.NO)).working["seen"] == "0.10 02 January NO"


async def test_text_that_is_no_decimal_is_refused_before_it_can_fault_the_case(stage, plan):
    plan.task("check", Answer)
    case = await stage.start(plan, {})
    with pytest.raises(InvalidInput, match="total"):
        await case.signal("total", "lots")


async def test_a_task_takes_its_answer_as_a_model(stage, plan):
    plan.task("check", Answer)
    case = await stage.start(plan, {})
    task, answer = await case.task(), Answer(outcome=Outcome.YES, valid_until=date(2031, 1, 1))
    with pytest.raises(InvalidInput, match="outcome is 'no', but that of the data is 'yes'"):
        await stage.hub.complete_task(task.id, Outcome.NO, data=answer)
    with pytest.raises(InvalidInput, match="is given as data=Answer"):
        await stage.hub.complete_task(task.id, answer)
    await stage.hub.complete_task(task.id, data=answer)
    assert Answer.model_validate((await case.settled()).working["check"]) == answer


async def test_a_decimal_is_a_number_where_cases_and_tasks_are_sorted(stage, plan):
    plan.task("check", Answer, priority=lambda total: total)
    case = await stage.start(plan, {})
    assert (await case.task()).priority == 9.5
    found = [await stage.hub.count(where={"total": {">": least}}) for least in (9, 10)]
    assert found == [1, 0]


async def test_cases_are_found_by_a_decimal_a_date_or_an_enum(stage):
    fields = {
        "total": lambda total: total,
        "wanted": lambda wanted_on: wanted_on,
        "verdict": lambda verdict: verdict,
    }
    plan = CasePlan("orders", input=Order, fields=fields)
    plan.signal("verdict", Outcome)
    plan.task("check", Answer)
    case = await stage.start(plan, Order(total=Decimal("19.99"), wanted_on=date(2040, 5, 6)))
    await case.after("verdict", Outcome.NO)
    where = {"total": Decimal("19.99"), "wanted": {">": date(2040, 5, 5)}, "verdict": Outcome.NO}
    assert await stage.hub.count(where=where) == 1
    assert await stage.hub.count(where={**where, "total": {">": Decimal("19.99")}}) == 0


class Offer(BaseModel):
    rate: Decimal = Field(ge=Decimal("0.1"), lt=20, decimal_places=2)
    line: Line | None = None


async def test_the_bounds_of_a_decimal_hold_for_its_text_as_for_a_number(stage):
    plan = CasePlan("offers", input=Offer)
    plan.task("counter", Offer)
    case = await stage.start(plan, Offer(rate=Decimal("0.10")))
    task = await case.task()
    for rate, message in [
        (20, "rate must be less than 20"),
        ("2E+1", "rate must be less than 20"),
        ("0.09", "rate must be at least 0.1"),
        ("1.005", "rate must be a multiple of 0.01"),
        (1.005, "rate must be a multiple of 0.01"),
        ("lots", 'rate must be a number, not "lots"'),
        ("1e999999999", "cannot be checked"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            await stage.hub.start(plan, {"rate": rate})
        with pytest.raises(InvalidInput, match=message):
            await case.signal("rate", rate)
        with pytest.raises(InvalidInput, match=message):
            await stage.hub.complete_task(task.id, data={"rate": rate})
    await stage.hub.complete_task(task.id, data={"rate": "19.990"})


async def test_a_mistake_inside_an_optional_value_is_named(stage):
    plan = CasePlan("offers", input=Offer)
    plan.task("check", Answer)
    with pytest.raises(InvalidInput, match=r"line\.unitPrice is missing"):
        await stage.start(plan, {"rate": 1, "line": {}})


async def test_a_retraction_and_a_replay_quote_the_plan_and_not_its_jq(stage, plan):
    plan.task("check", Answer, shows=["wanted_on"], when=lambda total: total > Decimal(5))
    case = await stage.start(plan, Order())
    task = await case.task()
    await case.after("total", Decimal(8))
    with pytest.raises(Conflict, match=r"its evidence, \.total or \.wantedOn, has changed"):
        await stage.hub.complete_task(task.id, Outcome.YES)

    laxer = CasePlan("orders", input=Order)
    laxer.task("check", Answer, shows=["wanted_on"], when=lambda total: total > Decimal(50))
    parting = (await stage.hub.case(task.case_id).replay(laxer)).parting
    assert str(parting) == 'total > Decimal(50), with "9.5"'


@pytest.mark.parametrize(
    ("given", "due", "expected"),
    [
        ({}, lambda placed_at: placed_at, datetime(2040, 1, 2, 3, tzinfo=UTC)),
        ({"wantedOn": "2040-05-06"}, lambda wanted_on: wanted_on, datetime(2040, 5, 6, tzinfo=UTC)),
        ({}, lambda wanted_on: wanted_on, None),
    ],
)
async def test_a_task_may_be_due_on_a_date_or_at_a_time_with_no_zone(
    stage, plan, given, due, expected
):
    plan.task("check", Answer, due=due)
    case = await stage.start(plan, given)
    assert (await case.task()).due == expected


async def test_settings_and_messages_may_be_models(stage):
    plan = CasePlan("orders", input=Order, semantic=Line(unit_price=Decimal(1)))

    @plan.worker
    async def prices(semantic: Line, work) -> list[Line]:
        return [semantic, await work.receive("quote")]

    await stage.open(plan)
    await stage.hub.send("quote", Line(unit_price=Decimal(3)))
    case = await stage.hub.start(plan, Order(), semantic=Line(unit_price=Decimal(2)))
    assert (await case.wait()).working["prices"] == [{"unitPrice": "2"}, {"unitPrice": "3"}]


async def test_a_case_is_found_by_the_plan_that_started_it(stage, plan):
    await stage.open(plan)
    case = await stage.hub.start(plan, Order(), key="7")
    assert (await stage.hub.find(plan, "7")).id == case.id


async def test_cases_are_listed_by_their_plan_or_its_definition(stage, plan):
    namesake = CasePlan("orders", input=Order, namespace="other")
    hub = await stage.open(plan, namesake)
    mine, _ = [await hub.start(each, Order()) for each in (plan, namesake)]
    assert [case.id for case in await hub.cases(definition=plan)] == [mine.id]
    assert await hub.count(definition=namesake.definition) == 1


class Tip(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)
    tip_cents: int = 0


class Ticket(BaseModel):
    id: UUID = Field(default_factory=uuid4)


class Card(BaseModel):
    kind: Literal["card"]
    fee: int = 0
    note: str = ""


class Wire(BaseModel):
    kind: Literal["wire"]
    fee: int = 500
    note: str = ""


@pytest.mark.parametrize(
    ("type", "unclear", "message", "clear"),
    [
        (
            list[Tip],
            [{"tip_cents": 900}],
            "[0].tip_cents is not a field (the fields are tipCents)",
            [{"tipCents": 900, "unknown": 1}],
        ),
        (Ticket, {}, "id is missing", Ticket()),
        (Card | Wire, {"kind": "wire"}, "not valid under any", {"kind": "wire", "fee": 500}),
        (dict[int, str], {"07": "a"}, 'and is "07"', {"7": "a", "-1": "b", "0": "c"}),
        (dict[int, str], {"7\n": "a"}, "must match", {}),
    ],
    ids=["a name beside an alias", "a computed default", "two defaults", "a key", "a line break"],
)
async def test_json_is_refused_in_which_a_worker_would_find_more_than_a_condition(
    stage, plan, type, unclear, message, clear
):
    plan.signal("payment", type)
    plan.worker(lambda payment: "paid", name="pay")
    case = await stage.start(plan, {})
    with pytest.raises(InvalidInput, match=re.escape(message)):
        await case.signal("payment", unclear)
    assert (await case.after("payment", clear)).working["pay"] == "paid"


class Address(BaseModel):
    country: Annotated[str, AfterValidator(str.upper)] = "IT"


class Shipment(BaseModel):
    to: Address = Address()


async def test_validators_run_for_a_worker_and_for_conditions_only_if_a_model_is_sent(stage):
    plan = CasePlan("shipments", input=Shipment)
    plan.worker(lambda to: to.country, name="given")
    plan.worker(lambda: True, name="customs", when=lambda to: to.country == "CH")
    sent = {"to": {"country": "ch"}}
    as_json, as_model = await stage.start(plan, sent), await stage.another(Shipment(**sent))
    assert (await as_json.settled()).working == {**sent, "given": "CH"}
    assert (await as_model.settled()).working["customs"] is True


async def test_a_title_may_hold_braces_and_a_field_of_a_default(stage):
    plan = CasePlan("shipments", input=Shipment)
    plan.task("check", Answer, title="To {to.country}, #{to.country}, #{{to}}")
    case = await stage.start(plan, {})
    assert (await case.task()).title == "To IT, #IT, #{to}"
