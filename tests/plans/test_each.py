"""Steps that fan out, and sub-cases."""

import asyncio
from dataclasses import dataclass
from typing import Literal

import pytest

from casehub import CasePlan
from casehub.definition import parse_definition
from tests.hub.stage import giving


@dataclass
class Document:
    id: str
    pages: int = 1


@dataclass
class Start:
    documents: list[Document]
    rate: int = 10


@dataclass
class Verdict:
    outcome: Literal["FINE", "FORGED"]


def documents(**pages):
    return [{"id": id, "pages": count} for id, count in pages.items()]


@pytest.fixture
def plan():
    plan = CasePlan("files", input=Start)

    @plan.worker(each="documents", key=lambda document: document.id)
    def cost(document: Document, rate: int) -> int:
        return document.pages * rate

    return plan


async def keys_fired(case, binding):
    return [event.data.get("key") for event in await case.logged("PlanItemOpened", binding)]


async def test_a_change_to_one_element_redoes_only_what_is_about_that_element(stage, plan):
    plan.task("check", Verdict, each="cost", title="{key} costs {item}")

    @plan.worker
    def total(cost: dict[str, int]) -> int:
        return sum(cost.values())

    case = await stage.start(plan, {"documents": documents(a=1, b=2, c=3)})
    assert (await case.settled()).working["total"] == 60
    view = await case.after("documents", documents(a=1, b=5, d=4))
    assert (view.working["cost"], view.working["total"]) == ({"a": 10, "b": 50, "d": 40}, 100)
    assert await keys_fired(case, "cost") == ["a", "b", "c", "b", "d"]
    assert sorted(await keys_fired(case, "check")) == ["a", "b", "b", "c", "d"]
    titles = sorted(task.title for task in await case.tasks())
    assert titles == ["a costs 10", "b costs 50", "d costs 40"]


@pytest.fixture
def payroll():
    """It fans out over a list that a worker computes."""
    plan = CasePlan("payroll", input=Start)

    @plan.worker(when=lambda documents: documents)
    def payees(documents: list[Document]) -> list[str]:
        return [each.id for each in documents if each.pages]

    @plan.worker(each="payees", key=lambda payee: payee)
    def pay(payee: str, rate: int) -> int:
        return rate

    plan.task("check", Verdict)
    return plan


async def test_a_list_that_is_computed_anew_redoes_only_the_elements_that_differ(stage, payroll):
    case = await stage.start(payroll, {"documents": documents(a=1, b=1)})
    await case.settled()
    assert (await case.after("documents", documents(a=2, c=1))).working["pay"] == {"a": 10, "c": 10}
    assert await keys_fired(case, "pay") == ["a", "b", "c"]
    assert (await case.after("rate", 7)).working["pay"] == {"a": 7, "c": 7}


@pytest.mark.parametrize(("left", "paid"), [(documents(a=0), {}), ([], None)])
async def test_a_list_that_comes_back_empty_or_is_skipped_leaves_no_result(
    stage, payroll, left, paid
):
    case = await stage.start(payroll, {"documents": documents(a=1, b=1)})
    await case.settled()
    assert (await case.after("documents", left)).working.get("pay") == paid


async def test_work_marked_once_outlasts_a_list_that_only_grows(stage, payroll):
    @payroll.worker(each="payees", key=lambda payee: payee, once=True)
    def letter(payee: str) -> str:
        return f"Dear {payee}"

    case = await stage.start(payroll, {"documents": documents(a=1)})
    await case.settled()
    view = await case.after("documents", documents(a=1, b=1))
    assert (view.status, await keys_fired(case, "letter")) == ("WAITING", ["a", "b"])


async def test_an_empty_list_gives_an_empty_dict_and_a_skipped_one_gives_none(stage, plan):
    @plan.worker(each="documents", when=lambda rate: rate > 0)
    def fee(document: Document) -> int:
        return 1

    @plan.worker
    def seen(fee: dict[str, int] | None = None) -> str:
        return repr(fee)

    plan.task("check", Verdict)
    case = await stage.start(plan, {"documents": []})
    assert (await case.settled()).working == {"documents": [], "cost": {}, "fee": {}, "seen": "{}"}
    assert "fee: done, since its list is empty" in str(await case.explain())
    assert (await case.after("documents", documents(a=1))).working["seen"] == "{'0': 1}"
    assert (await case.after("documents", [])).working["seen"] == "{}"
    view = await case.after("rate", 0)
    assert view.working == {"documents": [], "rate": 0, "cost": {}, "seen": "None"}


async def test_an_element_whose_key_is_empty_keeps_its_result(stage, plan):
    plan.task("check", Verdict)
    case = await stage.start(plan, {"documents": [{"id": ""}, {"id": "a"}]})
    assert (await case.settled()).working["cost"] == {"": 10, "a": 10}
    assert (await case.after("documents", [])).working["cost"] == {}
    assert (await case.after("documents", [{"id": "", "pages": 2}])).working["cost"] == {"": 20}


async def test_results_are_given_in_the_order_of_the_list_whichever_came_first(stage):
    plan, last_is_done = CasePlan("files", input=Start), asyncio.Event()

    @plan.worker(each=lambda documents: [each for each in documents if each.pages], key="id")
    async def text(document) -> str:
        if document.id == "a":
            last_is_done.set()
        await last_is_done.wait()
        return document.id

    @plan.worker
    def book(text: dict[str, str]) -> str:
        return "".join(text.values())

    case = await stage.start(plan, {"documents": documents(z=1, blank=0, m=1, a=1)})
    assert (await case.settled()).working["book"] == "zma"


async def test_work_that_was_given_results_in_order_is_redone_when_the_order_changes(stage, plan):
    @plan.worker
    def contents(cost: dict[str, int]) -> str:
        return "".join(cost)

    plan.task("check", Verdict)
    case = await stage.start(plan, {"documents": documents(a=1, b=2)})
    await case.settled()
    assert (await case.after("documents", documents(b=2, a=1))).working["contents"] == "ba"
    assert await keys_fired(case, "cost") == ["a", "b"]


@dataclass
class Screening:
    document: Document
    rate: int
    depth: int = 3


@dataclass
class Screened:
    score: int


@pytest.fixture
def screening():
    child = CasePlan("screening", input=Screening)

    @child.worker
    def score(document: Document, rate: int, depth: int) -> int:
        return document.pages * rate * depth

    return child


async def test_a_sub_case_takes_its_input_by_name_and_brings_its_workers(stage, plan, screening):
    plan.sub_case("screened", screening, each="documents", key="id")
    plan.sub_case(
        "first",
        screening,
        input=lambda documents: {"document": documents[0], "rate": 1},
        result="score",
    )

    @plan.worker(when=lambda screened: all(each.score > 0 for each in screened.values()))
    def total(screened: dict[str, Screened], first: int) -> int:
        return first + sum(each.score for each in screened.values())

    case = await stage.start(plan, {"documents": documents(a=1, b=2)})
    assert (await case.wait()).working["total"] == 3 + 30 + 60


async def test_a_case_that_moves_to_a_later_plan_takes_that_plans_sub_cases(stage, plan, screening):
    plan.task("check", Verdict)
    later = CasePlan("files", input=Start, version="2")
    later.sub_case("screened", screening, each="documents", result="score")
    later.task("check", Verdict)
    case = await stage.start(plan, {"documents": documents(a=1)}, giving("screening.score", 7))
    await case.settled()
    await case.migrate(later)
    assert (await case.settled()).working["screened"] == {"0": 7}


async def test_a_sub_case_may_be_a_definition_in_yaml(stage, plan):
    child = parse_definition("{name: echo, spec: {strict: true, completion: {settled: true}}}")
    plan.sub_case("echo", "echo", input=lambda cost: {"costs": cost}, result="costs")
    case = await stage.start(plan, {"documents": documents(a=1)}, children=[child])
    assert (await case.wait()).working["echo"] == {"a": 10}


async def test_a_plan_may_be_its_own_sub_case(stage):
    @dataclass
    class Countdown:
        left: int

    plan = CasePlan("countdown", input=Countdown)
    plan.sub_case(
        "rest", plan, when=lambda left: left, input=lambda left: {"left": left - 1}, result="sum"
    )

    @plan.worker(name="sum")
    def add(left: int, rest: int = 0) -> int:
        return left + rest

    assert (await (await stage.start(plan, {"left": 3})).wait()).working["sum"] == 6
