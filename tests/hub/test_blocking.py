"""The hub as plain calls. What a fork and an exit do to it is in test_blocking_processes.py."""

import asyncio
import inspect
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import pytest

from casehub import (
    BlockingCase,
    BlockingHub,
    Case,
    CasehubError,
    DefinitionError,
    Hub,
    InvalidInput,
    PermissionDenied,
    Principal,
    StorageError,
    open_hub,
    open_hub_blocking,
    worker,
)
from casehub.hub.blocking import BlockingTokens
from casehub.storage.tables.tokens import Tokens
from tests.definitions import case_with, task, work
from tests.hub.programs.elsewhere import CASE, NOTE
from tests.hub.stage import PATIENCE, giving

ASKING = case_with(task("ask"), done=".ask")


def public(kind):
    return {name for name in dir(kind) if not name.startswith("_")}


@pytest.mark.parametrize(
    ("kind", "view", "own"),
    [
        (Hub, BlockingHub, {"asynchronous", "open", "close"}),
        (Case, BlockingCase, set()),
        (Tokens, BlockingTokens, set()),
    ],
)
def test_both_surfaces_are_equal(kind, view, own):
    """A new method needs a line in the view, such as `name = blocking(Hub.name)`."""
    assert public(view) - own == public(kind) - {"blocking"}
    for name in public(view) - own:
        original, plain = getattr(kind, name), getattr(view, name)
        assert isinstance(original, property) == isinstance(plain, property), name
        if not isinstance(original, property):
            assert inspect.signature(plain).parameters == inspect.signature(original).parameters
            assert made_by(plain) == maker_for(original), name


def made_by(method):
    return method.__code__.co_qualname.partition(".")[0] if hasattr(method, "__wrapped__") else None


def maker_for(method):
    gives = str(inspect.signature(method).return_annotation)
    gives_handle = re.search(r"\b(Case|Hub)\b", gives)
    if inspect.iscoroutinefunction(method):
        return "giving_case_or_none" if gives_handle else "blocking"
    if gives_handle or method.__name__ == "cursor":
        return None
    return "iterated" if "AsyncGenerator" in gives else "immediate"


def test_it_is_opened_with_the_same_arguments():
    assert inspect.signature(open_hub_blocking).parameters == inspect.signature(open_hub).parameters


def test_many_threads_share_one_hub_from_its_first_call_on(db):
    hub = open_hub_blocking(db, definitions=iter([CASE]), workers=iter([giving("a")]))

    def run(number):
        return hub.start("case", key=str(number % 10)).wait(timeout=PATIENCE)

    with ThreadPoolExecutor(8) as threads:
        views = list(threads.map(run, range(40)))
    assert {view.status for view in views} == {"COMPLETED"}
    assert len({view.id for view in views}) == hub.count() == 10
    hub.close()


def test_whatever_it_hands_out_blocks_too(db):
    with open_hub_blocking(db, definitions=[ASKING]) as hub:
        ana, events = hub.acting_as(Principal("ana")), hub.subscribe()
        case = hub.start("case", key="k")
        with pytest.raises(PermissionDenied):
            ana.case(case.id).cancel()

        answered = ana.complete_task(ana.tasks()[0].id, data={"fine": True})

        assert answered.wait().status == "COMPLETED"
        assert (hub.find("case", "k").view().id, hub.find("case", "other")) == (case.id, None)
        assert next(events).type == "CaseStarted"
        assert [each.seq for each in hub.subscribe(case_id=case.id)] == [
            each.seq for each in case.events()
        ]
        hub.memory.store(NOTE)
        assert ana.memory.count("ana", tenant_id="default") == 1
        assert hub.tokens.named(hub.tokens.create(ana.principal)).principal == ana.principal


def test_a_wait_that_times_out_says_so():
    with open_hub_blocking(":memory:", definitions=[ASKING]) as hub, pytest.raises(TimeoutError):
        hub.start("case").wait(timeout=0.01)


def test_mistakes_show_before_the_first_call(tmp_path):
    with pytest.raises(DefinitionError):
        open_hub_blocking(":memory:", definitions=[tmp_path / "missing.yaml"])
    with pytest.raises(StorageError):
        open_hub_blocking(tmp_path)


def test_the_file_is_the_one_that_was_meant_when_it_was_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hub = open_hub_blocking("cases.db", definitions=[ASKING])
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    with hub:
        hub.start("case")
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_jobs_are_left_alone_until_the_hub_is_used(tmp_path):
    with open_hub_blocking(tmp_path / "cases.db", definitions=[CASE]) as first:
        case_id = first.start("case").id
    hub = open_hub_blocking(tmp_path / "cases.db", workers=[giving("a")])
    case = hub.acting_as(Principal("ana")).case(case_id)
    assert "casehub-hub" not in [thread.name for thread in threading.enumerate()]
    assert case.wait(timeout=PATIENCE).status == "COMPLETED"
    hub.close()


def test_closing_ends_what_other_threads_wait_for_and_refuses_later_calls(db):
    with ThreadPoolExecutor(2) as threads:
        with open_hub_blocking(db, definitions=[ASKING]) as hub:
            case = hub.start("case")
            events = hub.subscribe(case_id=case.id)
            waits = threads.submit(case.wait), threads.submit(list, events)
            case.settle()
        assert [type(each.exception(PATIENCE)) for each in waits] == [StorageError] * 2
    hub.close()
    with pytest.raises(StorageError, match="closed"):
        case.view()


def test_a_worker_may_call_the_hub_while_closing_waits_for_it(tmp_path):
    running, closing = threading.Event(), threading.Event()

    @worker("a", attempts=1)
    def count(_):
        running.set()
        closing.wait(PATIENCE)
        return [hub.count() for _ in range(50)][-1]

    definitions = [case_with(work("a"), done=".a")]
    with open_hub_blocking(tmp_path / "db", definitions=definitions, workers=[count]) as hub:
        case = hub.start("case")
        running.wait(PATIENCE)
        closing.set()
    with open_hub_blocking(tmp_path / "db") as hub:
        assert hub.case(case.id).view().working["a"] == 1


async def test_the_view_of_a_running_hub_serves_every_thread_but_the_loops_own():
    async with open_hub(":memory:", definitions=[ASKING]) as hub:
        view = hub.blocking()
        case = await asyncio.to_thread(view.start, "case")
        with pytest.raises(CasehubError, match="deadlock"):
            case.cancel()
        with pytest.raises(InvalidInput, match="open_hub_blocking"):
            view.close()
        assert (await hub.case(case.id).view()).status == "WAITING"


async def test_another_event_loop_may_await_it(db):
    with open_hub_blocking(db, definitions=[ASKING]) as blocking:
        hub = blocking.asynchronous()
        events = hub.subscribe(after=hub.cursor())
        case = await hub.start("case")
        assert (await anext(events)).case_id == case.id
        assert await hub.tokens.find(await hub.tokens.create(Principal("ana")), "token")
        await events.aclose()


def test_jobs_start_from_the_context_of_the_opening_and_not_of_the_first_call():
    current = ContextVar("current", default="none")
    current.set("at the opening")
    workers = [giving("a", lambda _: current.get())]
    hub = open_hub_blocking(":memory:", definitions=[CASE], workers=workers)
    current.set("of the first request")
    with hub:
        assert hub.start("case").wait(timeout=PATIENCE).working["a"] == "at the opening"
