import csv
import io
import json
import re

import pytest


def test_a_case_is_one_json_document(casehub, waiting):
    ran = casehub("export", waiting[:8])
    assert (ran.status, json.loads(ran.out)["case_id"]) == (0, waiting)


def test_the_csv_takes_the_filters_of_cases(casehub, waiting):
    assert casehub("run case.yaml --workers workers.py --input order.json").status == 0
    ran = casehub("export --format csv --status waiting")
    rows = csv.DictReader(io.StringIO(ran.out.removeprefix("\ufeff")))
    assert {row["case:concept:name"] for row in rows} == {waiting}


@pytest.mark.parametrize("words", ["", "7cc4 --format csv", "7cc4 --stalled", "--stalled"])
def test_an_unclear_request_prints_no_file(casehub, words):
    ran = casehub(f"export {words}")
    assert (ran.status, ran.out) == (2, "")
    assert "--format csv" in ran.err


def test_the_log_shows_times_as_times(casehub, write):
    write(
        "case.yaml",
        """
        namespace: test
        name: late
        spec:
          bindings:
            - {name: ask, when: .ask == null, humanTask: {expiresIn: P2D}}
            - {name: nag, when: .ask == null, after: P1D, humanTask: {}}
        """,
    )
    log = casehub("log", casehub("run case.yaml --json").value["id"]).out
    assert len(re.findall(r'due "\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"', log)) == 2
    assert not re.search(r"\d{16}", log)


def test_a_copy_has_the_cases_and_is_not_overwritten(casehub, waiting):
    assert "Cases: 1. Memories: 0." in casehub("copy casehub.db moved.db").out
    assert casehub("show --db moved.db --json", waiting).value["status"] == "WAITING"
    again = casehub("copy casehub.db moved.db")
    assert (again.status, "moved.db is not empty" in again.err) == (2, True)
