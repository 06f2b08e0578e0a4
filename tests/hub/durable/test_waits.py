"""A worker waits for a message, a person or a time, and holds nothing meanwhile."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta

import pytest
from pydantic import BaseModel

from casehub import Conflict, InvalidInput, Limits, PermissionDenied, Principal, open_hub, worker
from tests.definitions import case_with, task, work
from tests.erasure.traces import holds
from tests.hub.stage import in_memory, soon

JOB = case_with(work("job", input=".n", evidence=".n"), subjects=[".who"])


def receiving(count=1, **options):
    @worker("job", name="job")
    async def job(n, work):
        try:
            return [await work.receive("mail", **options) for _ in range(count)]
        except TimeoutError:
            return "timed out"

    return job


def asking(**options):
    @worker("job", name="job")
    async def job(n, work):
        return await work.ask(f"Is {n} right?", shows={"n": n}, **options)

    return job


async def test_messages_sent_before_and_after_the_wait_are_each_received_once_in_order(play):
    await play.open(JOB, workers=[receiving(4)])
    await play.hub.send("mail", 1)
    await play.hub.send("mail", 2, key="two")
    case = await play.another()
    view = await case.settled()
    assert (view.status, view.stalled) == ("WAITING", False)
    assert 'waiting for a message to "job"' in (await case.explain()).summary
    await play.interlude()
    await play.hub.send("mail", "a repeat", key="two")
    await play.hub.send("mail", 3)
    await play.hub.send("mail", None)
    assert (await case.settled()).working["job"] == [1, 2, 3, None]


async def test_each_message_goes_to_one_receiver_whichever_hub_sends_it(stage, db):
    hub = await stage.open(JOB, workers=[receiving(2)])
    async with open_hub(db, clock=stage.clock) as other:

        async def send_all():
            for number in range(40):
                await (hub, other)[number % 2].send("mail", number)

        *cases, _ = await asyncio.gather(*(stage.another() for _ in range(20)), send_all())
        received = [(await case.settled()).working["job"] for case in cases]
    assert all(first < second for first, second in received)
    assert sorted(number for pair in received for number in pair) == list(range(40))


async def test_a_message_stays_in_its_tenant_and_needs_an_operator(stage):
    case = await stage.start(JOB, {}, receiving())
    await stage.hub.acting_as(Principal("x", tenant="other", roles={"admin"})).send("mail", 1)
    with pytest.raises(PermissionDenied, match="operator"):
        await stage.person("ana").send("mail", 2)
    with pytest.raises(InvalidInput, match="The message is of type set"):
        await stage.hub.send("mail", {3})
    assert (await case.settled()).status == "WAITING"
    assert await case.logged("WaitEnded") == []


async def test_a_time_out_is_recorded_and_leaves_a_later_message_for_the_next_receiver(play):
    case = await play.start(JOB, {"n": 1}, receiving(timeout=timedelta(days=2)))
    await case.settled()
    await play.interlude()
    await play.advance(days=2)
    assert (await case.settled()).working["job"] == "timed out"
    await play.hub.send("mail", "late")
    assert (await case.after("n", 2)).working["job"] == ["late"]


async def test_a_message_that_came_in_time_counts_however_late_it_is_looked_at(stage):
    await stage.open(JOB, workers=[receiving(timeout=0)])
    await stage.hub.send("mail", "early")
    assert (await (await stage.another()).settled()).working["job"] == ["early"]


async def test_a_message_that_nobody_receives_is_kept_for_seven_days(stage, db):
    await stage.open(JOB, workers=[receiving()])
    await stage.hub.send("mail", "forgotten")
    await stage.advance(days=6)
    await stage.hub.send("mail", "kept")
    await stage.advance(days=1)
    assert (await (await stage.another()).settled()).working["job"] == ["kept"]


async def test_a_cancelled_or_retracted_wait_takes_no_message(stage):
    cancelled = await stage.start(JOB, {"n": 1}, receiving())
    await cancelled.settled()
    retracted = await stage.another({"n": 1})
    await retracted.settled()
    await cancelled.cancel()
    await retracted.after("n", 2)
    await stage.hub.send("mail", "one")
    assert (await retracted.settled()).working["job"] == ["one"]
    assert await cancelled.logged("WaitEnded") == []


async def test_what_was_received_is_erased_with_its_case_and_a_reference_is_never_stored(stage, db):
    @worker("job")
    async def job(n, work):
        return await work.step("kept", str, await work.receive("zeldapeng's mail"))

    case = await stage.start(JOB, {"who": "ann"}, job)
    await stage.hub.send("zeldapeng's mail", "quixotry", key="k")
    await case.settled()
    assert (await holds(db, "quixotry"), await holds(db, "zeldapeng")) == (True, False)
    await stage.hub.erase_subject("ann")
    assert not await holds(db, "quixotry")


async def test_a_question_is_an_ordinary_task(play):
    class Note(BaseModel):
        note: str

    job = asking(outcomes=["YES", "NO"], form=Note, groups=["analysts"], exclude=["Bo"], priority=3)
    case = await play.start(JOB, {"n": 5}, job)
    await case.settled()
    await play.interlude()
    ana, bo = play.person("ana", "analysts"), play.person("bo", "analysts")
    [question] = await ana.tasks()
    assert (question.title, question.input, question.priority) == ("Is 5 right?", {"n": 5}, 3)
    assert question.id in str(await case.explain())
    assert await bo.tasks() == await play.person("eve").tasks() == []
    with pytest.raises(PermissionDenied, match="excluded"):
        await bo.complete_task(question.id, "YES", data={"note": "Mine."})
    with pytest.raises(InvalidInput, match="note"):
        await ana.complete_task(question.id, "YES")
    await ana.complete_task(question.id, "YES", data={"note": "Fine."})
    answer = {"note": "Fine.", "outcome": "YES", "completedBy": "ana"}
    assert (await case.settled()).working["job"] == answer
    with pytest.raises(Conflict, match='"ana" has completed it'):
        await ana.complete_task(question.id, "NO")


async def test_a_question_for_named_users_is_theirs_alone(stage):
    case = await stage.start(JOB, {}, asking(users=["ana", "bo"]))
    await case.settled()
    ana, bo, eve = (stage.person(name, "analysts") for name in ("ana", "bo", "eve"))
    question = await case.task()
    assert [await each.tasks() for each in (ana, bo, eve)] == [[question], [question], []]
    with pytest.raises(PermissionDenied):
        await eve.complete_task(question.id)
    await bo.complete_task(question.id)
    assert (await case.settled()).working["job"]["completedBy"] == "bo"


async def test_an_answer_about_old_evidence_never_counts(stage):
    case = await stage.start(JOB, {"n": 1}, asking())
    await case.settled()
    old = await case.task()
    await case.after("n", 2)
    with pytest.raises(Conflict, match="withdrawn"):
        await stage.hub.complete_task(old.id)
    assert (await case.task()).title == "Is 2 right?"


async def test_an_overdue_question_stays_open(play):
    case = await play.start(JOB, {}, asking(due=3600))
    await case.settled()
    await play.advance(hours=1)
    await play.interlude()
    assert (await case.task()).overdue
    await case.answer("OK")
    assert (await case.settled()).working["job"]["outcome"] == "OK"


async def test_a_pause_goes_by_the_hubs_clock_and_not_by_the_workers_time_out(play):
    @worker("job", timeout=30)
    async def job(n, work):
        await work.sleep(timedelta(days=3))
        return "rested"

    case = await play.start(JOB, {}, job)
    await case.settled()
    await play.advance(days=2)
    await play.interlude()
    assert "in 1 day" in str(await case.explain())
    await play.advance(days=1)
    assert (await case.settled()).working["job"] == "rested"


async def test_a_plain_worker_asks_and_pauses(play):
    @worker("job")
    def job(n, work):
        calls = work.blocking()
        calls.sleep(3600)
        answer = calls.ask("Fine?", outcomes=(each for each in ("YES", "NO")))
        calls.sleep(timedelta(hours=2))
        return answer["outcome"]

    case = await play.start(JOB, {}, job)
    await case.settled()
    assert await case.tasks() == []
    await play.advance(hours=1)
    await case.settled()
    await play.interlude()
    await case.answer("NO")
    await case.settled()
    await play.advance(minutes=119)
    assert [wait.kind for wait in (await case.explain()).waits] == ["sleep"]
    await play.advance(minutes=1)
    assert (await case.settled()).working["job"] == "NO"


async def test_branches_wait_side_by_side_and_each_keeps_its_own_pause(stage):
    async def branch(work, name, hours, delay):
        await work.step(name, asyncio.sleep, delay)
        await work.sleep(hours * 3600)
        return await work.receive(name)

    @worker("job")
    async def job(n, work):
        return await asyncio.gather(
            branch(work, "slow", 5, 0.2), branch(work, "quick", 1, 0), work.ask("Ready?")
        )

    case = await stage.start(JOB, {}, job)
    await case.settled()
    await case.answer("YES")
    for name in ("slow", "quick"):
        await stage.hub.send(name, name.upper())
    await stage.advance(hours=4)
    await case.settled()
    assert [wait.kind for wait in (await case.explain()).waits] == ["sleep"]
    await stage.advance(hours=1)
    assert (await case.settled()).working["job"][:2] == ["SLOW", "QUICK"]


async def test_waiting_workers_hold_no_slot_and_survive_a_snapshot(stage):
    @worker("job", concurrency=1)
    async def job(n, work):
        return [await work.step("count", int, n), await work.receive(f"mail {n}")]

    case = await stage.start(
        case_with(work("job", input=None, forEach=".ns")), {"ns": [*range(60)]}, job
    )
    await case.settled()
    await stage.restart()
    for n in range(60):
        await stage.hub.send(f"mail {n}", -n)
    assert (await case.settled()).working["job"] == {str(n): [n, -n] for n in range(60)}


async def test_a_pause_is_not_taken_again_when_the_step_before_it_stops_raising(stage):
    answers = [ConnectionError("Down."), "Sent."]

    def notify():
        if isinstance(answer := answers.pop(0), Exception):
            raise answer

    @worker("job")
    async def job(n, work):
        with suppress(ConnectionError):
            await work.step("notify", notify)
        await work.sleep(3600)
        return "rested"

    case = await stage.start(JOB, {}, job)
    await case.settled()
    await stage.advance(hours=1)
    assert (await case.settled()).working == {"job": "rested"}


@pytest.mark.parametrize("edge", ["9999-12-31T23:59:59-05:00", "0001-01-01T00:00:00+05:00"])
async def test_a_question_due_at_the_edge_of_the_calendar_can_be_listed(stage, edge):
    due = datetime.fromisoformat(edge)
    case = await stage.start(JOB, {}, asking(due=due))
    await case.settled()
    [question] = await stage.hub.tasks()
    assert question.overdue == (due.year == 1)
    assert question.id in str(await case.explain())


@pytest.mark.parametrize(("first", "second"), [("job", "sign"), ("sign", "job")])
async def test_not_by_counts_the_answer_to_a_workers_question(stage, first, second):
    case = await stage.start(case_with(work("job"), task("sign", notBy=["job"])), {}, asking())
    await case.settled()
    ana, bo = stage.person("ana"), stage.person("bo")
    ids = {each.binding: each.id for each in await ana.tasks()}
    await ana.complete_task(ids[first])
    await case.settled()
    assert await ana.tasks() == []
    with pytest.raises(PermissionDenied, match="notBy"):
        await ana.complete_task(ids[second])
    await bo.complete_task(ids[second])
    working = (await case.settled()).working
    assert (working[first]["completedBy"], working[second]["completedBy"]) == ("ana", "bo")


async def test_work_marked_once_takes_no_answer_about_old_evidence_until_a_retry_accepts_it(play):
    once = case_with(work("job", input=".n", evidence=".n", once=True))
    case = await play.start(once, {"n": 1}, asking())
    await case.settled()
    question = await case.task()
    assert "has changed" in (await case.after("n", 2)).fault
    await play.interlude()
    assert await play.hub.tasks() == []
    assert "cannot be answered until the case is retried" in str(await case.explain())
    with pytest.raises(Conflict, match="cannot be answered until the case is retried"):
        await play.hub.complete_task(question.id, "YES")
    await case.retry()
    await case.answer("NO")
    assert (await case.settled()).working["job"]["outcome"] == "NO"


async def race(*calls):
    """What those gave that were done first. The others are cancelled."""
    tasks = [asyncio.ensure_future(call) for call in calls]
    done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for loser in pending:
        loser.cancel()
    return [each.result() for each in tasks if each in done]


async def test_waits_that_lose_a_race_are_closed_and_stay_so(play):
    @worker("job")
    async def job(_, work):
        won = await race(
            work.receive("mail"), work.ask("Stop?"), work.sleep(3600), work.receive("phone")
        )
        return [*won, await work.receive("door"), await work.receive("mail")]

    case = await play.start(JOB, {}, job)
    await case.settled()
    question = await case.task()
    for reference in ("phone", "mail", "door"):
        await play.hub.send(reference, reference)
        await case.settled()
        await play.interlude()
        if reference == "phone":
            assert [wait.kind for wait in (await case.explain()).waits] == ["message"]
    assert (await case.view()).working["job"] == ["phone", "door", "mail"]
    assert len(await case.logged("WaitOpened")) == 6
    with pytest.raises(Conflict, match="its worker no longer asks"):
        await play.hub.complete_task(question.id)


@in_memory
async def test_a_wait_that_is_cancelled_after_a_recorded_call_is_the_same_wait_in_each_run(stage):
    @worker("job")
    async def job(_, work):
        early = asyncio.ensure_future(work.receive("mail"))
        await work.sleep(60)
        early.cancel()
        return await work.receive("mail")

    case = await stage.start(JOB, {}, job)
    await stage.advance(minutes=1)
    await stage.hub.send("mail", "letter")
    assert (await case.settled()).working["job"] == "letter"
    assert len(await case.logged("WaitCancelled")) == 1


@pytest.mark.parametrize("cancels", [True, False])
async def test_a_message_that_comes_just_before_its_wait_is_given_up_is_seen(stage, cancels):
    woke, go_on = asyncio.Event(), asyncio.Event()

    @worker("job")
    async def job(_, work):
        mail = asyncio.ensure_future(work.receive("mail"))
        await work.receive("phone")
        woke.set()
        await work.step("dawdle", go_on.wait)
        if mail.done():
            return mail.result()
        if cancels:
            mail.cancel()
            await work.step("give up", int)
        return "no mail"

    case = await stage.start(JOB, {}, job)
    await stage.hub.send("phone", None)
    await soon(woke.wait())
    seq = (await case.view()).seq
    await stage.hub.send("mail", "letter")
    await case.until("WaitEnded", after=seq)
    go_on.set()
    assert (await case.settled()).working["job"] == "letter"
    assert [step.data["name"] for step in await case.logged("StepRecorded")] == ["dawdle"]


@in_memory
async def test_a_cancelled_wait_is_opened_again_by_a_run_that_needs_it(stage):
    async def flaky(work):
        if work.attempt == 1:
            await stage.case(work.case_id).until("WaitOpened")
            raise OSError("Not now.")

    @worker("job", backoff=0)
    async def job(_, work):
        async with asyncio.TaskGroup() as group:
            answer = group.create_task(work.ask("Fine?"))
            group.create_task(work.step("flaky", flaky, work))
        return answer.result()["outcome"]

    case = await stage.start(JOB, {}, job)
    await case.settled()
    await case.answer("YES")
    assert (await case.settled()).working["job"] == "YES"


@in_memory
@pytest.mark.parametrize("due", ["2099-01-01t02:00:00+02:00", "2098-12-31T23:59:60Z"])
async def test_a_questions_deadline_may_be_a_time_in_text(stage, due):
    case = await stage.start(JOB, {}, asking(due=due))
    await case.settled()
    assert (await case.task()).due.isoformat() == "2099-01-01T00:00:00+00:00"


@in_memory
@pytest.mark.parametrize(
    ("title", "options", "message"),
    [
        (" ", {}, "The title of a question is blank."),
        ("Fine?", {"users": ["ana"], "exclude": ["Ana"]}, '"Fine?" excludes all of its users.'),
        ("Fine?", {"users": []}, '"Fine?" is for an empty list of people.'),
        ("Fine?", {"groups": ()}, "To ask anyone, leave out groups and users."),
        ("Fine?", {"due": "soon"}, "is not a time such as"),
        ("Fine?", {"due": "2099-01-31T09:00:00"}, "needs a time zone"),
    ],
)
async def test_a_question_that_cannot_be_put_fails_its_work(stage, title, options, message):
    @worker("job")
    async def job(_, work):
        return await work.ask(title, **options)

    case = await stage.start(JOB, {}, job)
    assert message in (await case.settled()).fault
    assert await case.tasks() == []


async def test_messages_count_against_the_limit_of_their_item_and_are_not_lost(stage):
    case = await stage.start(JOB, {}, receiving(2), limits=Limits(context_bytes=1000))
    for letter in "ab":
        await stage.hub.send("mail", letter * 600)
    assert "has recorded more than the limit context_bytes of 1,000" in (await case.settled()).fault
    await stage.restart(limits=Limits())
    await case.retry()
    assert (await case.settled()).working["job"] == ["a" * 600, "b" * 600]
