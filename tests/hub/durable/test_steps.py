"""A step's result is stored, and given back when its worker runs again."""

import asyncio
import threading
from collections import Counter
from dataclasses import dataclass
from functools import partial

import pytest

from casehub import GiveUp, Limits, worker
from tests.definitions import case_with, work
from tests.hub.stage import in_memory

JOB = case_with(work("job", input=".n", evidence=".n"), done=".job != null and .finish")


@dataclass
class Quote:
    cents: int


def counting():
    """A function that gives back its argument, and counts its calls in `calls`."""

    def echo(value):
        echo.calls[value] += 1
        return value

    echo.calls = Counter()
    return echo


async def test_a_recorded_step_does_not_run_again_on_a_later_attempt_or_after_a_retry(play):
    echo, broken = counting(), True

    @worker("job", attempts=2, backoff=0)
    async def job(n, work):
        values = [await work.step("item", echo, each) for each in range(3)]
        if broken:
            raise OSError("Down.")
        return values

    case = await play.start(JOB, {}, job)
    assert (await case.settled()).status == "FAULTED"
    await play.interlude()
    broken = False
    await case.retry()
    assert (await case.settled()).working["job"] == [0, 1, 2]
    assert echo.calls == {0: 1, 1: 1, 2: 1}


@in_memory
async def test_a_new_firing_and_another_worker_each_start_with_no_records(stage):
    echo = counting()

    @worker("job")
    async def first(n, work):
        await work.step("a", echo, f"first {n}")
        raise GiveUp("No.")

    @worker("job")
    async def second(n, work):
        return await work.step("a", echo, f"second {n}")

    case = await stage.start(JOB, {"n": 1}, first, second)
    assert (await case.settled()).working["job"] == "second 1"
    assert (await case.after("n", 2)).working["job"] == "second 2"
    assert set(echo.calls.values()) == {1}


@in_memory
async def test_an_exception_is_not_recorded(stage):
    calls = []

    async def flaky():
        calls.append(None)
        return 1 / (len(calls) - 1)

    @worker("job", backoff=0)
    async def job(n, work):
        return await work.step("flaky", flaky)

    case = await stage.start(JOB, {}, job)
    assert (await case.settled()).working["job"] == 1


@in_memory
async def test_a_result_looks_the_same_when_it_is_new_and_when_it_is_given_back(stage):
    seen = []

    async def quote(cents, *, name) -> Quote:
        return {"cents": cents}

    @worker("job")
    async def job(n, work):
        typed = await work.step("typed", quote, 5, name="a keyword of the function's own")
        seen.append((typed, await work.step("tuple", lambda: (1, Quote(2).cents))))
        await work.sleep(0)
        return True

    await (await stage.start(JOB, {}, job)).settled()
    assert seen == [(Quote(5), [1, 2])] * 2


class Quoter:
    def __call__(self, cents) -> "Quote":
        return {"cents": cents}


@in_memory
@pytest.mark.parametrize("function", [Quoter(), partial(Quoter()), partial(Quoter().__call__)])
async def test_a_postponed_annotation_is_read_where_it_was_written(stage, function):
    @worker("job")
    async def job(n, work):
        return (await work.step("quote", function, 5)).cents

    assert (await (await stage.start(JOB, {}, job)).settled()).working == {"job": 5}


@in_memory
async def test_a_step_whose_annotation_cannot_be_read_is_refused_before_it_acts(stage):
    payments = []

    def pay() -> "Receipt":  # noqa: F821
        payments.append(5)

    @worker("job")
    async def job(n, work):
        await work.step("pay", pay)

    fault = (await (await stage.start(JOB, {}, job)).settled()).fault
    assert """Step "pay": The annotation 'Receipt' cannot be read""" in fault
    assert payments == []


@in_memory
async def test_each_step_has_an_idempotency_key_of_its_own_that_outlasts_attempts(stage):
    keys = []

    @worker("job", backoff=0)
    async def job(n, work):
        def note():
            keys.append(work.idempotency_key)
            if len(keys) == 4:
                raise OSError("Down.")

        keys.append(work.idempotency_key)
        for name in "aab":
            await work.step(name, note)
        return True

    await (await stage.start(JOB, {}, job)).settled()
    assert len(set(keys[:4])) == 4
    assert keys[4:] == [keys[0], keys[3]]


async def test_a_plain_worker_runs_its_steps_on_its_own_thread_and_can_wait(play):
    threads, cleanups = [], []

    async def asked_async():
        return "async"

    @worker("job")
    def job(n, work):
        calls = work.blocking()
        try:
            own = threading.get_ident()
            calls.step("here", lambda: threads.append(threading.get_ident() == own))
            return [calls.step("async", asked_async), calls.receive("mail")]
        except Exception:
            return "caught"
        finally:
            cleanups.append(None)

    case = await play.start(JOB, {}, job)
    assert (await case.settled()).status == "WAITING"
    await play.interlude()
    await play.hub.send("mail", "hello")
    assert (await case.settled()).working["job"] == ["async", "hello"]
    assert (threads, len(cleanups)) == ([True], 2)


@in_memory
async def test_work_marked_once_goes_on_to_its_end_when_its_case_is_cancelled(stage):
    echo, begun, go_on, ended = counting(), asyncio.Event(), asyncio.Event(), asyncio.Event()

    @worker("job")
    async def job(n, work):
        await work.step("first", echo, 1)
        begun.set()
        await go_on.wait()
        await work.step("second", echo, 2)
        await work.step("third", echo, 3)
        ended.set()

    case = await stage.start(case_with(work("job", once=True)), {}, job)
    await begun.wait()
    await case.cancel()
    go_on.set()
    await ended.wait()
    assert echo.calls == {1: 1, 2: 1, 3: 1}


@in_memory
async def test_a_thread_that_has_timed_out_records_nothing_more(stage):
    late, over = threading.Event(), threading.Event()

    @worker("job", timeout=0.05, attempts=1)
    def job(n, work):
        try:
            late.wait()
            work.blocking().step("late", lambda: 1)
        finally:
            over.set()

    case = await stage.start(JOB, {}, job)
    await case.wait()
    late.set()
    await asyncio.to_thread(over.wait)
    assert await case.logged("StepRecorded") == []


async def wait_inside_a_step(work):
    await work.step("outer", work.receive, "mail")


@in_memory
@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda work: work.step("parse", lambda: {"a": {1}}), 'Step "parse": The result at .a is'),
        (lambda work: work.step("", int), "the name of a step"),
        (lambda work: work.step("  ", int), "The name of a step is blank"),
        (lambda work: work.step("called", 7), 'Step "called" needs a function'),
        (lambda work: work.step("big", lambda: "x" * 3000), "over the limit context_bytes"),
        (wait_inside_a_step, "work.receive cannot be called inside a step"),
        (lambda work: work.receive(""), "A reference must be text"),
        (lambda work: work.sleep(-1), "The duration of sleep"),
        (lambda work: work.ask("Fine?", form={"type": "nonsense"}), 'The question "Fine?" needs'),
        (lambda work: work.ask("Fine?", outcomes=["OK"], form={"required": ["outcome"]}), "Rename"),
        (lambda work: work.ask("Fine?", shows={1}), 'The question "Fine?" shows a value that is'),
        (lambda work: work.ask("Fine?", priority="high"), "has a priority that must be a number"),
    ],
)
async def test_a_workers_mistake_faults_at_once_by_name_and_loses_nothing(stage, misuse, message):
    echo, runs = counting(), []

    @worker("job", backoff=0)
    async def job(n, work):
        runs.append(await work.step("paid", echo, 1))
        return len(runs) > 1 or await misuse(work)

    case = await stage.start(JOB, {}, job, limits=Limits(context_bytes=2000))
    assert message in (await case.settled()).fault
    await case.retry()
    assert (await case.settled()).working["job"] is True
    assert (runs, echo.calls) == ([1, 1], {1: 1})
