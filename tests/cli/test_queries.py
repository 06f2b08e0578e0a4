import asyncio
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from casehub import open_hub
from casehub.testing import ManualClock
from tests.definitions import define


@pytest.mark.parametrize(
    "verb",
    [
        *("cases", "show a", "log a", "why a", "tasks", "trust", "roster", "retry a"),
        *("erase a", "prune --older-than 1d", "memory export", "memory search a --domain d"),
    ],
)
def test_a_database_that_is_not_there_is_not_made(casehub, verb):
    ran = casehub(verb)
    assert (ran.status, list(Path().iterdir())) == (2, [])
    assert "There is no database at casehub.db" in ran.err


def test_looking_fires_no_timer_that_is_due(casehub):
    async def start_long_ago():
        reminder = define("bindings: [{name: remind, after: P1D, humanTask: {title: Remind}}]")
        clock = ManualClock(start=datetime(2001, 1, 1, tzinfo=UTC))
        async with open_hub("casehub.db", definitions=[reminder], clock=clock) as hub:
            return (await hub.start("case")).id

    id = asyncio.run(start_long_ago())
    assert [casehub(verb, id).status for verb in ("show", "log")] == [0, 0]
    assert "No process is running to fire it." in casehub("why", id).out
    assert casehub("tasks").out == ""


def test_a_prefix_of_an_id_is_enough(casehub, waiting):
    assert casehub("show --json", waiting[:5]).value["id"] == waiting
    assert '  assessment: {"items": 1, "amount": 640}' in casehub("show", waiting[:5]).out


def test_another_tenants_case_does_not_exist(casehub, waiting):
    assert casehub("show --tenant other", waiting).status == 2
    assert casehub("cases --tenant other").out == ""


def test_stalled_cases_can_be_listed_and_explained(casehub, waiting):
    stalled = casehub("run case.yaml --json").value["id"]
    [_, row] = casehub("cases --stalled").out.splitlines()
    assert row.split()[:4] == [stalled, "refund", "WAITING", "(stalled)"]
    assert "needs `.order != null`, but .order is missing" in casehub("why", stalled).out
    assert casehub("why --json", stalled).value["stalled"] is True


def test_a_list_that_is_cut_short_says_how_to_go_on(casehub, waiting):
    newest = casehub("run case.yaml --json").value["id"]
    assert f"--after {newest}" in casehub("cases --limit 1").err
    assert casehub("cases --json --after", newest[:8]).value["id"] == waiting


def test_the_log_has_a_line_for_each_event(casehub, waiting):
    types = [event["type"] for event in casehub("log --json", waiting).values]
    assert types == ["CaseStarted", "PlanItemOpened", "PlanItemCompleted", "PlanItemOpened"]
    assert [line.split()[3] for line in casehub("log", waiting).out.splitlines()[1:]] == types


@pytest.mark.parametrize(
    ("who", "count"), [("--as ana", 1), ("--as ana --group support", 1), ("--group sales", 0)]
)
def test_tasks_are_those_that_the_user_could_complete(casehub, waiting, who, count):
    assert len(casehub(f"tasks --json {who}").values) == count


def test_a_name_can_be_retired_from_the_roster(casehub, waiting):
    assert casehub("roster").out.splitlines()[1].split()[:4] == ["worker", "assess", "assess", "no"]
    assert casehub("roster --retire assess").out == ""
    assert casehub("roster --retire assess").status == 2


def test_case_text_is_never_an_escape_code_or_markup(casehub, project, write):
    text = "\x1b[2J\x9b31m\u202e[bold]\r\nx"
    order = {"id": text, text: 1, "items": [{"price": 900, "returned": True}]}
    write("in.json", json.dumps({"order": order, text: 1}))
    ran = casehub("run case.yaml --workers workers.py --input in.json --json")
    id = ran.value["id"]
    shown = [ran.out, ran.err, casehub("tasks").out]
    shown += [casehub(verb, id).out for verb in ("show", "log", "why")]
    assert ran.value["working"]["order"] == order
    assert all("[bold]" in each and each.replace("\n", "").isprintable() for each in shown)
    assert len(casehub("tasks").out.splitlines()) == 2


def test_a_damaged_case_is_listed_and_paged_past(casehub, waiting):
    newer = casehub("run case.yaml --workers workers.py --input large-order.json --json").value
    with closing(sqlite3.connect("casehub.db")) as connection, connection:
        connection.execute("UPDATE commits SET at = at + 1 WHERE case_number = 2")

    assert "is damaged" in casehub("cases --json").values[0]["fault"]
    assert casehub("cases --json --after", newer["id"][:8]).value["id"] == waiting
    assert casehub("tasks --json").value["case_id"] == waiting
    assert f"Case {newer['id']} is damaged" in casehub("show", newer["id"]).err
