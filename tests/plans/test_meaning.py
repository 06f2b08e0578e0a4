"""What a plan does when it runs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Literal

import pytest
from pydantic import BaseModel, ConfigDict

from casehub import CasePlan, InvalidInput, NotFound, PermissionDenied, WorkContext
from casehub.memory import MemoryQuery
from tests.hub.stage import Stage, giving


@dataclass
class Order:
    amount: int
    note: str = ""


@dataclass
class Start:
    order: Order
    coupon: str | None = None
    limit: int = 100


class Review(BaseModel):
    outcome: Literal["APPROVED", "REJECTED"]
    note: str = ""


@pytest.fixture
def plan():
    return CasePlan("orders", input=Start)


@pytest.fixture
def start(stage, plan):
    async def start(amount=10, **more):
        await stage.open(plan)
        case = stage.case((await stage.hub.start(plan, Start(Order(amount), **more))).id)
        await case.settled()
        return case

    return start


def results(view):
    return {k: v for k, v in view.working.items() if k not in ("order", "coupon", "limit")}


def with_review(plan):
    @plan.worker
    def risk(order: Order) -> float:
        return order.amount / 100

    plan.task(
        "review",
        Review,
        title="Check {order.amount}",
        shows=["risk"],
        groups="analysts",
        when=lambda risk: risk >= 0.8,
    )

    @plan.worker(when=lambda risk, review=None: risk < 0.8 or review.outcome == "APPROVED")
    async def charge(order: Order, work: WorkContext) -> str:
        return f"{order.amount} for {work.binding}"

    plan.goal("blocked", lambda review: review.outcome == "REJECTED", failure=True)


async def test_a_plan_brings_its_workers_and_goes_on_after_a_restart(db, clock, plan):
    with_review(plan)
    stage = Stage(db, clock)
    try:
        await stage.open(plan)
        case = stage.case((await stage.hub.start(plan, Start(Order(90)))).id)
        await case.settled()
        await stage.restart()
        task = await case.task()
        assert (task.title, task.input) == ("Check 90", {"risk": 0.9})
        assert (task.outcomes, list(task.form["properties"])) == (
            ["APPROVED", "REJECTED"],
            ["note"],
        )
        await case.answer("APPROVED")
        view = await case.settled()
    finally:
        await stage.close()
    assert (view.status, view.working["charge"]) == ("COMPLETED", "90 for charge")


async def test_work_goes_on_without_an_optional_fact_that_is_skipped(plan, start):
    with_review(plan)
    view = await (await start(10)).view()
    assert (view.status, results(view)) == ("COMPLETED", {"risk": 0.1, "charge": "10 for charge"})


async def test_a_failure_goal_ends_the_case(plan, start):
    with_review(plan)
    case = await start(90)
    await case.answer("REJECTED")
    assert ((await case.settled()).status, await case.fired("charge")) == ("FAILED", [])


async def test_why_quotes_a_condition_as_it_was_written_and_says_what_waits_for_what(plan, start):
    with_review(plan)

    @plan.worker
    def archive(review: Review) -> None: ...

    waiting, done = await start(90), None
    assert 'charge: has not run, since it waits for "review"' in str(await waiting.explain())
    done = str(await (await start(10)).explain())
    assert "review: skipped\n    needs `risk >= 0.8`, but .risk is 0.1" in done
    assert 'archive: skipped, since it needs "review", which was skipped' in done


async def test_a_result_of_none_counts_as_done_and_differs_from_a_skip(plan, start):
    @plan.worker(when=lambda order: order.amount > 5)
    def lookup() -> int | None:
        return None

    @plan.worker
    def needing(lookup: int | None) -> str:
        return repr(lookup)

    @plan.worker
    def using(lookup: int | None = 7) -> str:
        return repr(lookup)

    plan.signal("end", bool)
    plan.goal("ended", lambda end: end)
    case = await start(10)
    assert results(await case.view()) == {"lookup": None, "needing": "None", "using": "None"}
    assert results(await case.after("order.amount", 1)) == {"using": "7"}


async def test_a_start_cannot_pass_null_off_as_the_result_of_work_that_is_skipped(stage, plan):
    @plan.worker(when=lambda coupon: coupon)
    def ceiling() -> int | None: ...

    plan.task("review", Review, when=lambda order, ceiling=100: order.amount > ceiling)
    with pytest.raises(InvalidInput, match="cannot hold ceiling"):
        await stage.start(plan, {"order": {"amount": 500}, "ceiling": None})


async def test_a_correction_redoes_what_read_it_and_nothing_else(plan, start):
    @plan.worker(when=lambda order: order.amount > 0)
    def by_amount() -> int:
        return 1

    @plan.worker
    def by_order(order: Order) -> str:
        return order.note

    plan.task("review", Review, shows="by_amount")
    case = await start()
    task = await case.task()
    assert (await case.after("order.note", "urgent")).working["by_order"] == "urgent"
    assert (await case.fired("by_amount"), await case.task()) == (["by_amount"], task)
    await case.after("order.amount", 11)
    assert (await case.task()).id != task.id


async def test_nothing_is_built_on_a_result_while_one_before_it_is_done_again(plan, start):
    plan.task("review", Review, shows="order")
    plan.signal("go", bool)

    @plan.worker(when=lambda review: review.outcome == "REJECTED")
    def penalty() -> int:
        return 5

    @plan.worker
    def price(penalty: int = 0) -> int:
        return 10 + penalty

    @plan.worker(once=True)
    def charge(price: int, go: bool) -> int:
        return price

    case = await start()
    await case.answer("APPROVED")
    await case.settled()
    await case.signal("order.note", "look again")
    assert results(await case.after("go", True)) == {"price": 10, "go": True}
    await case.answer("REJECTED")
    assert (await case.settled()).working["charge"] == 15


async def test_the_condition_of_an_open_task_is_not_read_while_its_fact_is_gone(plan, start):
    plan.task("review", Review, when=lambda risk: risk * 2 > 1)

    @plan.worker
    def risk(order: Order) -> float:
        return order.amount / 100

    case = await start(90)
    assert (await case.after("order.amount", 10)).status == "COMPLETED"


async def test_a_gate_is_withdrawn_while_the_input_of_its_work_may_change(plan, start):
    plan.task("review", Review, shows="order")

    @plan.worker(when=lambda review: review.outcome == "REJECTED")
    def penalty() -> int:
        return 5

    @plan.worker(gate={"title": "Pay {limit}?", "groups": ["finance"]})
    def pay(penalty: int = 0) -> int:
        return penalty

    case = await start()
    await case.answer("APPROVED")
    await case.settled()
    assert (await case.task()).title == "Pay 100?"
    await case.after("order.note", "look again")
    assert (await case.task()).binding == "review"


async def test_work_that_is_rejected_at_its_gate_is_skipped(plan, start):
    @plan.worker(gate={"when": lambda order: order.amount > 50})
    def pay(order: Order) -> int:
        return order.amount

    @plan.worker
    def report(pay: int = 0) -> int:
        return pay

    assert results(await (await start(10)).view()) == {"pay": 10, "report": 10}
    case = await start(90)
    await case.answer("REJECTED")
    view = await case.settled()
    assert (view.status, results(view)) == ("COMPLETED", {"report": 0})


async def test_a_signal_is_waited_for_only_by_work_that_needs_it_and_is_not_skipped(plan, start):
    plan.signal("parcel", Order)

    @plan.worker(when=lambda order: order.amount > 50)
    def inspect(parcel: Order) -> int:
        return parcel.amount

    @plan.worker
    def notify(parcel: Order | None = None, coupon: str = "none") -> str:
        return f"{parcel and parcel.amount} {coupon}"

    assert (await (await start(10)).view()).status == "COMPLETED"
    case = await start(90)
    assert (await case.view()).working["notify"] == "None none"
    assert "is waiting for a signal at .parcel" in str(await case.explain())
    with pytest.raises(InvalidInput, match="amount"):
        await case.signal("parcel", {"amount": "many"})
    view = await case.after("parcel", Order(3))
    assert (view.status, view.working["inspect"], view.working["notify"]) == (
        "COMPLETED",
        3,
        "3 none",
    )


async def test_a_case_with_success_goals_completes_only_when_one_holds_and_all_is_done(plan, start):
    plan.goal("small", lambda order, limit: order.amount < limit)
    plan.task("review", Review)
    small = await start(10)
    assert (await small.view()).status == "WAITING"
    large = await start(900)
    await large.answer("APPROVED")
    assert (await large.settled()).stalled
    assert "needs `order.amount < limit`, but .order.amount is 900 and" in str(
        await large.explain()
    )
    assert (await large.after("limit", 1000)).status == "COMPLETED"


async def test_a_plan_is_strict_and_json_from_outside_gets_the_defaults(stage, plan):
    @plan.worker(when=lambda order, limit: limit == 100 and order.note == "")
    def total(order, limit) -> int:
        return order.amount + limit

    await stage.open(plan)
    for given in ({"order": {"amount": "1"}}, {"order": {"amount": 1}, "total": 0}):
        with pytest.raises(InvalidInput):
            await stage.hub.start("orders", given)
    case = await stage.hub.start("orders", {"order": {"amount": 1}})
    assert (await case.settle()).working["total"] == 101


async def test_facts_arrive_in_their_declared_types_and_the_function_stays_callable(plan, start):
    noon = datetime(2026, 1, 1, 12, tzinfo=UTC)

    @plan.worker
    def at() -> datetime:
        return noon

    def priced(at: datetime, rate: Decimal) -> Decimal:
        return at.hour * rate

    plan.worker(partial(priced, rate=Decimal("0.1")), name="price")
    assert at() == noon
    assert (await (await start()).view()).working["price"] == "1.2"


async def test_what_is_no_time_is_refused_before_a_condition_meets_it(plan, start):
    plan.signal("at", datetime)
    plan.goal("late", lambda at: at > datetime(2026, 1, 1, 12, tzinfo=UTC))
    case = await start()
    with pytest.raises(InvalidInput):
        await case.signal("at", "yesterday")
    assert (await case.after("at", "2026-01-01T13:30:00+02:00")).status == "WAITING"
    assert (await case.after("at", "2026-01-01T11:30:00-02:00")).status == "COMPLETED"


async def test_a_worker_may_run_on_an_executor(plan, start):
    with ThreadPoolExecutor(1, "own") as executor:

        @plan.worker(executor=executor, rate="100/s")
        def where(limit: int) -> str:
            return f"{limit} on {threading.current_thread().name}"

        assert (await (await start()).view()).working["where"] == "100 on own_0"


async def test_a_result_that_misses_its_declared_type_faults_the_case(plan, start):
    @plan.worker
    def count() -> int:
        return "many"

    view = await (await start()).view()
    assert view.status == "FAULTED"
    assert "does not fit int" in view.fault


async def test_after_counts_from_when_the_work_could_begin(stage, plan, start):
    plan.task("review", Review)
    plan.signal("reply", str)

    @plan.worker(after=timedelta(days=3), when=lambda review, reply=None: reply is None)
    def chase() -> bool:
        return True

    case = await start()
    await stage.advance(days=5)
    await case.answer("APPROVED")
    await stage.advance(days=2)
    assert "chase" not in (await case.settled()).working
    await stage.advance(days=1)
    assert (await case.settled()).working["chase"] is True


async def test_a_cron_line_does_not_fill_the_log_while_its_work_waits(stage, plan, start):
    plan.task("review", Review)

    @plan.worker(every="0 * * * *")
    def parcel(review: Review) -> str:
        return "sent"

    case = await start()
    await stage.advance(days=2)
    assert await case.logged("Ticked") == []
    await case.answer("APPROVED")
    await stage.advance(hours=1)
    assert (await case.settled()).working["parcel"] == "sent"


async def test_a_cron_line_goes_by_its_time_zone(stage, plan, start):
    @plan.worker(every="30 9 * * *", timezone="Asia/Kolkata")
    def called() -> datetime:
        return stage.hub.now()

    case = await start()
    for _ in range(24):
        await stage.advance(hours=1)
        view = await case.settled()
    assert view.working["called"].endswith("T04:00:00Z")


async def test_a_fault_names_the_step_and_the_option_as_the_plan_does(plan, start):
    plan.task("review", Review, users=lambda coupon: coupon)
    assert ': task "review", users: ' in (await (await start()).view()).fault


async def test_every_renews_a_fact_and_only_a_new_value_redoes_what_follows(stage, plan, start):
    states = iter(["sent", "sent", "delivered"])

    @plan.worker(every=timedelta(hours=1))
    def parcel() -> str:
        return next(states)

    @plan.worker
    def told(parcel: str) -> str:
        return parcel

    plan.goal("delivered", lambda parcel: parcel == "delivered")
    case = await start()
    for _ in range(3):
        await stage.advance(hours=1)
        view = await case.settled()
    assert (view.status, await case.fired("told")) == ("COMPLETED", ["told", "told"])


async def test_undo_takes_back_work_done_once_before_it_is_done_again(plan, start):
    ledger = []

    def refund(charge: Decimal, order: Order, reason: str) -> None:
        ledger.append(("refund", charge, order.amount))

    @plan.worker(once=True, undo=refund)
    def charge(order: Order) -> Decimal:
        ledger.append(("charge", order.amount))
        return Decimal(order.amount)

    plan.task("review", Review, shows="charge")
    case = await start(10)
    await case.after("order.amount", 20)
    await case.cancel()
    await case.settled()
    assert ledger == [("charge", 10), ("refund", 10, 10), ("charge", 20), ("refund", 20, 20)]


async def test_a_task_has_its_people_its_deadline_and_its_priority(stage, plan, start):
    class Signature(BaseModel):
        model_config = ConfigDict(extra="forbid")
        code: int

    plan.task("review", Review, users=lambda coupon: coupon, priority=lambda order: order.amount)
    plan.task("sign", Signature, not_by="review", due=timedelta(hours=4), escalate_to="leads")

    @plan.worker
    def signed(sign: Signature, review: Review) -> int:
        return sign.code

    case = await start(7, coupon="ana")
    review, sign = await case.tasks()
    assert (review.priority, sign.due) == (7, stage.hub.now() + timedelta(hours=4))
    await stage.person("ana").complete_task(review.id, "APPROVED")
    with pytest.raises(PermissionDenied):
        await stage.person("ana").complete_task(sign.id, data={"code": 1})
    await stage.person("bo").complete_task(sign.id, data={"code": 2})
    assert (await case.settled()).working["signed"] == 2


async def test_a_plan_recalls_remembers_and_finds_precedents(stage):
    plan = CasePlan(
        "orders",
        input=Start,
        label="Order of {order.amount}",
        fields={"large": lambda order: order.amount > 5},
        subjects="coupon:{coupon}",
    )
    plan.recall("orders", about="coupon:{coupon}")
    plan.remember("orders", about="coupon:{coupon}", text="Saw {seen}", when=lambda seen: seen)
    plan.precedents({"amount": lambda order: order.amount}, solution=lambda seen: seen[:4])

    @plan.worker
    def seen(memory, precedents, suggestion) -> str:
        return f"{[each['text'] for each in memory]} {suggestion and suggestion['solution']}"

    await stage.open(plan)
    for expected in ("[] None", "['Saw [] None'] [] N"):
        view = await (await stage.hub.start(plan, Start(Order(10), "A"))).settle()
        assert view.working["seen"] == expected
    assert len(await stage.hub.cases(subject="coupon:A")) == 2


async def test_a_memory_is_stored_on_a_result_and_replaces_the_one_with_its_key(stage, plan):
    plan.worker(lambda order: order.amount, name="price")
    plan.task("review", Review)
    plan.remember("prices", about="shop", on="price", text="Costs {price}", key="{coupon}")
    await stage.open(plan)
    for amount, coupon in [(1, "A"), (2, "B"), (3, "A")]:
        view = await (await stage.another(Start(Order(amount), coupon))).settled()
    kept = await stage.hub.memory.query(
        MemoryQuery(entity_ids=["shop"], domain="prices", tenant_id="default")
    )
    assert (view.status, {each.text for each in kept}) == ("WAITING", {"Costs 2", "Costs 3"})


async def test_recall_ranks_by_a_question_and_may_count_a_text_once(stage, plan):
    plan.recall("notes", about="shop", question=lambda coupon: coupon, recent=2, distinct=True)
    plan.remember("notes", about="shop", text="{order.note}", when=lambda order: order.note)
    plan.worker(lambda memory: [each["text"] for each in memory], name="seen")
    await stage.open(plan)
    for note in ["late and broken parcel", "parcel", "parcel", "wrong size", "wrong colour"]:
        await (await stage.another(Start(Order(1, note)))).settled()
    view = await (await stage.another(Start(Order(1), "parcel"))).settled()
    assert view.working["seen"] == ["parcel", "late and broken parcel"]


async def nearest(stage, plan, past, new):
    """The amounts of the precedents of `new`, the closest first."""
    plan.worker(lambda precedents: [each["solution"] for each in precedents], name="amounts")
    await stage.open(plan)
    for order in (*past, new):
        view = await (await stage.another(Start(order))).settled()
    return view.working["amounts"]


FEATURES = {"amount": lambda order: order.amount, "note": lambda order: order.note}


@pytest.mark.parametrize(("heavy", "closest"), [("amount", 10), ("note", 900)])
async def test_weights_decide_which_precedent_is_closest(stage, plan, heavy, closest):
    plan.precedents(FEATURES, weights={heavy: 9}, solution=FEATURES["amount"])
    amounts = await nearest(stage, plan, [Order(10, "a"), Order(900, "b")], Order(10, "b"))
    assert amounts[0] == closest


async def test_precedents_may_be_found_by_a_problem_in_words(stage, plan):
    plan.precedents(problem="{order.note}", vector_weight=1, solution=FEATURES["amount"])
    past = [Order(1, "wrong size"), Order(2, "broken parcel"), Order(3, "wrong colour")]
    amounts = await nearest(stage, plan, past, Order(4, "the parcel is broken"))
    assert amounts[0] == 2


async def test_a_learned_suggestion_has_a_probability_where_a_vote_is_certain(stage):
    def plan_with(similarity):
        plan = CasePlan("orders", input=Start, version=similarity)
        features = {"amount": FEATURES["amount"]}
        plan.precedents(features, similarity=similarity, solution=lambda verdict: verdict)
        plan.worker(lambda order: "PAY" if order.amount < 500 else "REFUSE", name="verdict")
        return plan

    async def suggestion(version, amount):
        case = await stage.another(Start(Order(amount)), version=version)
        return (await case.settled()).episodic["suggestion"]

    await stage.open(plan_with("weighted"), plan_with("learned"))
    for at in range(40):
        await suggestion("weighted", at * 617 % 1000)
    voted, learned = await suggestion("weighted", 40), await suggestion("learned", 40)
    assert (voted["solution"], voted["confidence"], learned["solution"]) == ("PAY", 1, "PAY")
    assert 0.8 < learned["confidence"] < 1


async def test_a_condition_may_be_jq_and_waits_for_what_it_reads(plan, start):
    with_review(plan)

    @plan.worker(when='.review.outcome != "REJECTED"')
    def ship() -> bool:
        return True

    case = await start(90)
    assert await case.fired("ship") == []
    await case.answer("APPROVED")
    assert (await case.settled()).working["ship"] is True


async def test_a_worker_of_the_hub_takes_the_place_of_a_plans_own(stage, plan):
    with_review(plan)
    await stage.open(plan, workers=[giving("orders.risk", 0.5, name="stand-in")])
    view = await (await stage.hub.start(plan, Start(Order(90)))).settle()
    assert (view.status, view.working["risk"]) == ("COMPLETED", 0.5)


async def test_only_a_plan_that_the_hub_was_opened_with_can_be_started(stage, plan):
    await stage.open(plan)
    with pytest.raises(NotFound):
        await stage.hub.start(CasePlan("other", input=Start), Start(Order(1)))
    plan.task("late", Review)
    with pytest.raises(InvalidInput, match="before you open the hub"):
        await stage.hub.start(plan, Start(Order(1)))


async def test_a_case_moves_to_a_later_plan_and_keeps_what_is_done(stage, plan):
    with_review(plan)
    later = CasePlan("orders", input=Start, version="2")
    with_review(later)

    @later.worker
    def thank(charge: str) -> bool:
        return True

    await stage.open(plan, later)
    case = stage.case((await stage.hub.start(plan, Start(Order(90)))).id)
    await case.settled()
    await case.migrate(later)
    await case.answer("APPROVED")
    assert (await case.settled()).working["thank"] is True
    assert await case.fired() == ["risk", "review", "charge", "thank"]
