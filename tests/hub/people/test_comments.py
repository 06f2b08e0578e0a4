"""What people say about a case."""

import asyncio

import pytest

from casehub import Conflict, Event, InvalidInput
from casehub.storage.tables.log import SNAPSHOT_EVENTS
from tests.definitions import case_with, task
from tests.erasure.traces import holds
from tests.hub.stage import hearing, in_memory

ORDER = case_with(task("ship"), subjects=[".customer"])


@in_memory
async def test_a_comment_is_on_the_timeline_and_in_no_panel(stage):
    audit = hearing(Event)
    case = await stage.start(ORDER, {"customer": "c7"}, observers=[audit])
    before, text = await case.view(), ' <b>"Rang"</b> #{customer}\n\0 twice 🙂 '
    await stage.person("vic").case(case.id).comment(text)

    [comment], after = await case.comments(), await case.settled()
    assert (comment.author, comment.text, comment.at) == ("vic", text, stage.hub.now())
    [heard] = [each for each in audit.events if each.type == "Commented"]
    assert (heard.seq, heard.changed_panels) == (comment.seq, ())
    assert (after.working, after.system, after.status) == (before.working, before.system, "WAITING")


@in_memory
async def test_a_comments_key_is_its_authors_own_and_blocks_no_signal(stage):
    case = await stage.start(ORDER)
    for person in ("vic", "ana"):
        await stage.person(person).case(case.id).comment("Seen.", key="delivery-7")
    await case.signal("delivered", True, key="delivery-7")

    assert [each.author for each in await case.comments()] == ["vic", "ana"]
    assert (await case.view()).working["delivered"]
    with pytest.raises(Conflict, match="for something else"):
        await stage.person("vic").case(case.id).comment("Other words.", key="delivery-7")


@in_memory
async def test_comments_are_paged_and_go_on_after_the_end(stage):
    case = await stage.start(ORDER)
    for text in ("one", "two"):
        await case.comment(text, key=text)
    await case.cancel()
    for text in ("two", "three"):
        await case.comment(text, key=text)
    first, *rest = await case.comments()
    assert [each.text for each in (first, *rest)] == ["one", "two", "three"]
    assert await case.comments(after=first.seq, limit=1) == rest[:1]


@in_memory
async def test_a_comment_is_text_that_is_neither_blank_nor_endless(stage):
    case = await stage.start(ORDER)
    for text in ("", " \n", None, 7, "\ud800", "x" * 10_001):
        with pytest.raises(InvalidInput, match="comment"):
            await case.comment(text)
    assert await case.comments() == []


async def test_an_erasure_leaves_no_byte_of_a_comment_its_author_or_an_assignee(stage, db):
    case = await stage.start(ORDER, {"customer": "c7"})
    traces = "lives-at-1-elm-row", "author-vic", "claimant-ana", "assignee-bo"
    await stage.person("author-vic").case(case.id).comment(traces[0] * 400, key=traces[0])
    await stage.hub.assign_task(
        (await stage.person("claimant-ana").claim_task((await case.task()).id)).id, "assignee-bo"
    )
    await asyncio.gather(*(case.signal("count", n) for n in range(SNAPSHOT_EVENTS)))
    assert [await holds(db, each) for each in traces] == [True] * 4

    await stage.hub.erase_subject("c7")
    assert [await holds(db, each) for each in traces] == [False] * 4
    assert await case.comments() == await stage.hub.tasks(assigned=True) == []
    with pytest.raises(Conflict, match="has been erased"):
        await case.comment("Too late.")


@pytest.mark.parametrize("role", ["answers", "claims", "comments"])
async def test_an_erased_persons_name_stays_only_in_cases_about_others(stage, db, role):
    async def act_in(customer, name):
        case, person = await stage.another({"customer": customer}), stage.person(name)
        acts = {"answers": person.complete_task, "claims": person.claim_task}
        if role in acts:
            await acts[role]((await case.task()).id)
        else:
            await person.case(case.id).comment("Seen.")

    await stage.open(ORDER)
    await act_in("only-in-own", "only-in-own")
    await act_in("c7", "acts-elsewhere")
    assert len((await stage.hub.erase_subject("only-in-own")).cases) == 1
    assert (await stage.hub.erase_subject("acts-elsewhere")).cases == []
    assert [await holds(db, name) for name in ("only-in-own", "acts-elsewhere")] == [False, True]
