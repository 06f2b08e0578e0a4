from pathlib import Path

import pytest


@pytest.fixture
def closed(casehub, write):
    write("case.yaml", "name: a\nsubjects: [.who]\nspec: {completion: {doneWhen: .who}}")
    write("in.json", '{"who": "customer:7", "note": "confidential"}')
    return casehub("run case.yaml --input in.json --json").value["id"]


def test_erase_leaves_a_tombstone_that_can_still_be_looked_at(casehub, closed):
    assert casehub("erase customer:7 --dry-run --json").value["cases"] == [closed]
    assert "confidential" in casehub("show", closed).out
    assert closed in casehub("erase customer:7").out
    assert b"confidential" not in Path("casehub.db").read_bytes()
    assert "has been erased" in casehub("why", closed).out
    assert "(erased)" in casehub("show", closed).out
    assert "CaseStarted" in casehub("log", closed).out


def test_a_hold_keeps_a_case_until_it_is_released(casehub, closed):
    assert "(held)" in casehub("hold", closed, "In court").out
    assert casehub("erase customer:7 --json").value["held"] == [closed]
    assert casehub("prune --older-than 0d --json").value["pruned"] == 0
    casehub("release", closed)
    assert casehub("prune --older-than 0d --dry-run").out == "Would prune 1 case.\n"
    assert casehub("prune --older-than 0d").out == "Pruned 1 case.\n"
    assert casehub("cases").out == ""


@pytest.mark.parametrize(("age", "status"), [("12h", 0), ("P90D", 0), ("90", 2), ("3m", 2)])
def test_an_age_is_never_guessed(casehub, closed, age, status):
    assert casehub("prune --older-than", age).status == status
    assert casehub("show", closed).status == 0


def test_only_an_admin_erases(casehub, closed):
    assert 'needs the role "admin"' in casehub("erase customer:7 --role operator").err
