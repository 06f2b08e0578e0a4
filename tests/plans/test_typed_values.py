"""Aliases, enums, dates and decimals, on their way into a case and out of its formulas."""

from __future__ import annotations

from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum

import pytest
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from casehub import CasePlan, InvalidInput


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
    await stage.hub.complete_task(task.id, data=answer)
    assert Answer.model_validate((await case.settled()).working["check"]) == answer


async def test_a_decimal_is_a_number_where_cases_and_tasks_are_sorted(stage, plan):
    plan.task("check", Answer, priority=lambda total: total)
    case = await stage.start(plan, {})
    assert (await case.task()).priority == 9.5
    found = [await stage.hub.count(where={"total": {">": least}}) for least in (9, 10)]
    assert found == [1, 0]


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
