"""A claim with a worker, a task and a sub-case, as an event log and as a document."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from casehub import InvalidInput, NotFound, PermissionDenied, Principal
from tests.definitions import case_with, sub_case, task, work
from tests.hub.stage import giving, in_memory

CLAIM = case_with(
    work("read", input=".amount", undo="unread"),
    task("review", ".read and .review == null", expiresIn="P2D", outputMapping="{review: .}"),
    sub_case("audit", "audit", ".review and .audit == null"),
    fields={"customer": ".customer", "amount": ".amount"},
    subjects=[".customer"],
    done=".audit != null",
)
AUDIT = case_with(work("sign"), name="audit", done=".sign != null")
ADA = {"customer": "Zoë", "amount": -12.5}


async def claim(stage, input=ADA):
    workers = giving("read", name="reader"), giving("sign"), giving("unread")
    case = await stage.start(CLAIM, input, *workers, children=[AUDIT])
    await case.settled()
    return case


async def review(stage, case):
    await stage.advance(hours=3)
    ana = stage.person("ana")
    await ana.complete_task((await ana.claim_task((await case.task()).id)).id)
    await case.settled()


async def joined(pieces):
    return b"".join([piece async for piece in pieces])


async def rows(hub, **filters):
    text = (await joined(hub.export_csv(**filters))).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


async def document(case):
    return json.loads(await joined(case.export_json()))


def steps(rows):
    return [(row["concept:name"], row["lifecycle:transition"], row["org:resource"]) for row in rows]


async def test_the_event_log_says_who_did_what_and_when(stage):
    case = await claim(stage)
    await review(stage, case)
    [child] = await case.children()

    log = await rows(stage.hub, definition="case")
    assert steps(log) == [
        ("(started)", "complete", "local"),
        ("read", "start", "reader"),
        ("read", "complete", "reader"),
        ("review", "start", "(none)"),
        ("review", "assign", "ana"),
        ("review", "complete", "ana"),
        ("audit", "start", "(none)"),
        ("audit", "complete", child.id),
        ("(ended)", "complete", "(none)"),
    ]
    asked, _, answered = log[3:6]
    times = [datetime.fromisoformat(row["time:timestamp"]) for row in (asked, answered)]
    assert times == [stage.clock.now() - timedelta(hours=3), stage.clock.now()]
    assert asked["concept:instance"] == answered["concept:instance"] != log[1]["concept:instance"]
    assert {name: value for name, value in asked.items() if name.startswith("case:")} == {
        "case:concept:name": case.id,
        "case:casehub:definition": "test/case",
        "case:casehub:status": "COMPLETED",
        "case:casehub:parent": "",
        "case:amount": "-12.5",
        "case:customer": "Zoë",
    }
    assert {row["case:casehub:parent"] for row in await rows(stage.hub, parent=case.id)} == {
        case.id
    }


@in_memory
async def test_an_undo_is_an_activity_of_its_own(stage):
    case = await claim(stage)
    await case.cancel()
    await case.settled()
    log = steps(await rows(stage.hub))
    assert log[-3] == ("(ended)", "complete", "local")
    assert log[-2:] == [("read (undo)", "start", "unread"), ("read (undo)", "complete", "unread")]


@in_memory
@pytest.mark.parametrize(
    ("value", "cell"),
    [
        *((text, f"'{text}") for text in ["=1+1", "+49 30", "-2+3", "@SUM(A1)", " =1", "\t1"]),
        *((text, f"'{text}") for text in ["007", "12e3", "4111111111111111", "'tis"]),
        *((text, f"'{text}") for text in ["1-2", "3/4/26", "12:30", "9 AM", "SEPT2", "May 2026"]),
        *((text, f"'{text}") for text in ["1.10", "1,000", "(5)", "50%", "123456789012"]),
        *((text, text) for text in ['a;"b",\nc', "0", "2026-03-01", "a=b"]),
        *((text, text) for text in ["10115", "May", "Mayor 1", "A-1", "2026-03-01T09:30:00Z"]),
        ("a;=1;'b\n- c", "a;'=1;''b\n'- c"),
        (["=1", 2], '["=1",2]'),
        (True, "true"),
    ],
)
async def test_text_stays_text_in_a_spreadsheet(stage, value, cell):
    await claim(stage, {"customer": "c1", "amount": value})
    assert {row["case:amount"] for row in await rows(stage.hub)} == {cell}


@in_memory
@pytest.mark.parametrize("value", ["a;=1+1;", 'a; "@b', "a\n=1+1", "a\t+1", ["a;=1+1;"]])
async def test_a_spreadsheet_with_another_separator_finds_no_formula(stage, value):
    await claim(stage, {"customer": "c1", "amount": value})
    text = b"".join([each async for each in stage.hub.export_csv()]).decode("utf-8-sig")
    for separator in ";\t":
        read = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        assert not [cell for row in read for cell in row if cell.lstrip(' "')[:1] in set("=+@")]


@in_memory
async def test_many_cases_come_a_few_at_a_time_with_progress(stage):
    await claim(stage)
    for _ in range(39):
        await stage.another(ADA)
    seen = []
    pieces = [each async for each in stage.hub.export_csv(progress=lambda *done: seen.append(done))]
    assert seen == [(16, 40), (32, 40), (40, 40)]
    assert [piece.count(b"(started)") for piece in pieces] == [0, 16, 16, 8]


@in_memory
async def test_an_export_keeps_to_roles_and_tenants(stage):
    case = await claim(stage)
    stranger = stage.hub.acting_as(Principal("eve", tenant="acme", roles={"admin"}))
    assert await rows(stranger) == []
    with pytest.raises(NotFound):
        await document(stranger.case(case.id))
    with pytest.raises(PermissionDenied):
        await rows(stage.person("ana"))
    with pytest.raises(InvalidInput, match="no field 'colour'"):
        await anext(stage.hub.export_csv(where={"colour": "red"}))


async def test_an_erased_case_has_its_outline_and_none_of_its_data(stage):
    case = await claim(stage)
    await review(stage, case)
    before = steps(await rows(stage.hub))
    await stage.hub.erase_subject("Zoë")

    assert steps(await rows(stage.hub)) == [(name, step, "(none)") for name, step, _ in before]
    whole = await document(case)
    assert [each["erased"] for each in whole["cases"]] == [True, True]
    assert "Zoë" not in str(whole) + str(await rows(stage.hub))


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
@pytest.mark.parametrize("in_its_row", ["seq = seq", "status = 'X', created_at = 'x'"])
async def test_a_damaged_case_is_named_and_the_rest_are_exported(stage, caplog, in_its_row):
    case = await claim(stage)
    await review(stage, case)
    [child] = await case.children()
    await stage.close()
    with closing(sqlite3.connect(stage.db)) as file, file:
        file.execute("UPDATE commits SET at = at + 1 WHERE case_number = 2")
        file.execute(f"UPDATE cases SET {in_its_row} WHERE number = 2")
    await stage.restart()

    first, *rest = await rows(stage.hub)
    assert (first["case:concept:name"], first["concept:name"]) == (child.id, "(unreadable)")
    assert {row["case:concept:name"] for row in rest} == {case.id}
    assert child.id in caplog.text
    assert list((await document(case))["missing"]) == [child.id]


async def test_the_document_has_every_event_of_the_family_and_the_definitions(stage):
    case = await claim(stage)
    began = stage.clock.now()
    for count in range(110):
        await case.signal("count", {"due": count})
    await review(stage, case)
    [child] = await case.children()

    whole = await document(stage.person("auditor").case(case.id[:8]))
    assert (whole["case_id"], whole["exported_by"], whole["missing"]) == (case.id, "auditor", {})
    for told, real in zip(whole["cases"], [case, child], strict=True):
        assert (told["id"], told["working"]) == (real.id, (await real.view()).working)
        logged = [(event.seq, event.type) for event in await real.events()]
        assert [(event["seq"], event["type"]) for event in told["events"]] == logged
    events, acts = whole["cases"][0]["events"], whole["cases"][0]["acts"]
    assert [(act["type"], act["binding"]) for act in acts if act["actor"] == "ana"] == [
        ("TaskClaimed", "review"),
        ("PlanItemCompleted", "review"),
    ]
    assert next(event["input"] for event in events if "input" in event) == -12.5
    [due] = [event["data"]["offer"]["due"] for event in events if "offer" in event["data"]]
    assert datetime.fromisoformat(due) == began + timedelta(days=2)
    assert next(each for each in events if each["type"] == "Signalled")["data"]["value"] == {
        "due": 0
    }
    sources = {hash: each["source"] for hash, each in whole["definitions"].items()}
    assert sources == {CLAIM.hash: CLAIM.source, AUDIT.hash: AUDIT.source}
