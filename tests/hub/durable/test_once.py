"""A payment whose amount is corrected too late."""

import pytest

from casehub import RetryAfter, worker
from tests.definitions import case_with, work
from tests.hub.stage import held

PAYOUT = case_with(
    work("pay", input=".amount", evidence=".amount", once=True), done=".pay and .confirmed"
)


@pytest.mark.parametrize("moment", ["during", "after"])
async def test_a_corrected_amount_makes_one_payment_and_a_fault_that_says_why(play, moment):
    pay = held("pay")
    case = await play.start(PAYOUT, {"amount": 100}, pay)
    call = await pay.call()
    if moment == "during":
        await case.signal("amount", 90)
    await call.answer({"paid": call.input})
    await play.interlude()
    await case.signal("amount", 90)
    view = await case.after("confirmed", True)
    assert (view.status, view.working["pay"]) == ("FAULTED", {"paid": 100})
    assert '"pay" is marked once and has already acted, but its evidence, .amount' in view.fault
    await play.interlude()
    await case.retry()
    assert ((await case.settled()).status, pay.count) == ("COMPLETED", 1)


async def test_a_payment_cut_off_by_a_restart_is_repeated_as_it_was(stage):
    pay = held("pay")
    case = await stage.start(PAYOUT, {"amount": 100}, pay)
    first = await pay.call()
    await stage.restart(workers=[])
    await case.signal("amount", 90)
    await stage.restart(workers=[pay])
    again = await pay.call()
    assert (again.input, again.work.idempotency_key) == (100, first.work.idempotency_key)
    assert (await case.view()).status == "FAULTED"


async def test_a_payment_that_outlasts_its_case_is_not_cut_off_and_is_logged(stage):
    pay = held("pay")
    case = await stage.start(PAYOUT, {"amount": 100}, pay, drain=60)
    call = await pay.call()
    await case.cancel()
    call.result.set_result("paid")
    await stage.restart()
    [late] = await case.logged("ResultRefused")
    assert (late.data["result"], (await case.view()).working) == ("paid", {"amount": 100})


def pausing(pause, paid):
    @worker("pay", backoff=30)
    async def pay(amount, work):
        if pause == "receive":
            await work.receive("funds")
        elif pause == "sleep":
            await work.sleep(60)
        elif not hasattr(pay, "has_paused"):
            pay.has_paused = True
            raise RetryAfter(60) if pause == "RetryAfter" else ConnectionError
        paid.append(amount)
        return amount

    return pay


@pytest.mark.parametrize("pause", ["receive", "sleep", "RetryAfter", "failure"])
@pytest.mark.parametrize(("then", "in_the_end"), [("retry", [100]), ("cancel", [])])
async def test_a_payment_that_has_paused_goes_on_with_its_old_amount_only_at_a_retry(
    stage, pause, then, in_the_end
):
    paid = []
    case = await stage.start(PAYOUT, {"amount": 100}, pausing(pause, paid))
    await case.settled()
    await case.signal("amount", 90)
    await stage.hub.send("funds", True)
    await stage.advance(minutes=2)
    await stage.restart()
    assert ((await case.settled()).status, paid) == ("FAULTED", [])
    await getattr(case, then)()
    await case.settled()
    assert paid == in_the_end


async def test_a_fault_and_a_retry_neither_stop_nor_repeat_a_payment_that_has_gone_on(stage):
    pay = held("pay")

    @worker("pay")
    async def funded(amount, work):
        await work.receive("funds")
        return await pay(amount, work)

    case = await stage.start(PAYOUT, {"amount": 100}, funded)
    await stage.hub.send("funds", True)
    call = await pay.call()
    await case.signal("amount", 90)
    [wait] = [each for each in (await case.explain()).waits if each.kind == "work"]
    assert wait.text.endswith("and may be at it now.")
    await case.retry()
    await call.answer("paid")
    assert ((await case.settled()).working["pay"], pay.count) == ("paid", 1)
