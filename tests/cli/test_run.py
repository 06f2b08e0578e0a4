import io
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("project")

RUN = "run case.yaml --workers workers.py"
PARENT = """
    name: parent
    spec:
      bindings: [{name: sub, when: .sub == null, subCase: {name: refund}}]
      completion: {doneWhen: .sub != null}
"""
DIVIDING = """
    from casehub import worker

    @worker("assess", attempts=1)
    def assess(input):
        return {"amount": 300 / input["order"]["id"]}
"""


def order(id, price):
    return json.dumps({"order": {"id": id, "items": [{"price": price, "returned": True}]}})


def test_results_go_to_stdout_and_progress_to_stderr(casehub, db):
    ran = casehub(f"{RUN} --input order.json --db", db)
    assert ran.status == 0
    assert ran.out.splitlines()[1:] == ['  assessment: {"items": 1, "amount": 45}']
    assert "assess: done by assess" in ran.err


def test_a_case_that_waits_exits_3_and_says_for_what(casehub):
    ran = casehub(f"{RUN} --input large-order.json")
    assert ran.status == 3
    assert 'Someone in support to answer "Refund 640 for order 1002?"' in ran.err


def test_json_lines_give_one_view_a_line_in_the_order_of_the_file(casehub, write):
    write("in.jsonl", "\n".join(order(id, 1) for id in range(45)))
    ran = casehub(f"{RUN} --input in.jsonl --json --parallel 2")
    assert ran.status == 0
    assert [view["working"]["order"]["id"] for view in ran.values] == list(range(45))


def test_a_fault_outweighs_a_wait_in_the_exit_status(casehub, write):
    write("broken.py", DIVIDING)
    write("in.jsonl", f"{order(1, 1)}\n{order(0, 1)}")
    ran = casehub("run case.yaml --workers broken.py --input in.jsonl")
    assert (ran.status, [line.split()[2] for line in ran.out.splitlines()]) == (
        1,
        ["WAITING", "FAULTED"],
    )
    assert "division by zero" in ran.out


def test_with_a_key_a_second_run_starts_nothing_twice(casehub, write):
    write("in.jsonl", f"{order(1, 1)}\n{order(2, 1)}")
    first, second = (casehub(f"{RUN} --input in.jsonl --key .order.id").out for _ in range(2))
    assert first == second
    write("in.jsonl", f"{order(1, 9)}\n{order(3, 1)}")
    ran = casehub(f"{RUN} --input in.jsonl --key .order.id")
    assert (ran.status, len(casehub("cases --json").values)) == (2, 3)
    assert 'Line 1: The key "1" has already started' in ran.err


def test_input_can_come_from_stdin_and_semantic_data_can_be_overlaid(casehub, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(order(1, 900).encode())))
    assert casehub(f"{RUN} --input - --semantic", '{"limit": 1000}').status == 0


def test_definitions_beside_the_file_serve_its_sub_cases(casehub, write):
    write("parent.yaml", PARENT)
    ran = casehub("run parent.yaml --workers workers.py --input order.json --json")
    assert ran.value["working"]["sub"]["assessment"]["amount"] == 45


def test_a_sub_case_that_does_not_load_is_reported_with_its_own_error(casehub, write):
    write("parent.yaml", PARENT)
    write("case.yaml", Path("case.yaml").read_text().replace("when:", "wehn:", 1))
    ran = casehub("run parent.yaml")
    assert (ran.status, Path("casehub.db").exists()) == (2, False)
    assert 'Did you mean "when"?' in ran.err


def test_wait_stays_for_a_timer(casehub, write):
    write("case.yaml", Path("case.yaml").read_text().replace("evidence: .order", "after: PT0.2S"))
    assert casehub(f"{RUN} --input order.json --wait").status == 0


def test_a_timeout_leaves_the_case_for_later(casehub):
    assert casehub(f"{RUN} --input large-order.json --wait --timeout 0").status == 3


def test_what_workers_print_does_not_spoil_the_json(casehub, write):
    write("noisy.py", "import casehub\nw = casehub.worker('assess')(lambda i: print('hi') or {})")
    ran = casehub("run case.yaml --workers noisy.py --input order.json --json")
    assert ran.value["status"] == "COMPLETED"
    assert "hi\n" in ran.err


def test_workers_can_come_from_a_module_named_in_the_environment(casehub, write, monkeypatch):
    write("listed.py", "import casehub\nALL = [casehub.worker('assess')(lambda i: {'amount': 1})]")
    monkeypatch.setenv("CASEHUB_WORKERS", "listed")
    monkeypatch.setenv("CASEHUB_DB", "other.db")
    assert casehub("run case.yaml --input order.json").status == 0
    assert [each.name for each in Path().glob("*.db")] == ["other.db"]


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("in.jsonl", "{}\n\n{oops\n{}", "--input in.jsonl", "in.jsonl:3: this is not JSON"),
        ("in.jsonl", "{}\n7", "--input in.jsonl", "in.jsonl:2: a case's input is an object"),
        ("in.json", "[{}, 7]", "--input in.json", "in.json: item 2: a case's input is an object"),
        ("in.json", '{"a": NaN}', "--input in.json", "in.json:1: the input at .a is NaN"),
        ("in.json", "{}", "--input in.json --key .id", "in.json:1: --key must give text"),
        ("in.json", "{}", "--input in.json --key .[", "--key takes a jq expression"),
        ("in.jsonl", '{"a":1}\n{"a":1,"b":2}', "--input in.jsonl --key .a", "line 1 has the same"),
        ("x", "", "--input absent.json", "absent.json: there is no such file"),
        ("x", "", "--semantic 3", "--semantic takes a JSON object"),
        ("case.yaml", "name: [", "", "case.yaml:1:"),
        ("x", "", "--workers absent.py", "absent.py: there is no such file"),
        ("x", "", "--workers absent.module", "there is no such file or module"),
        ("w.py", "def (", "--workers w.py", "w.py:1: this is not valid Python"),
        ("w.py", "pass\nimport absent", "--workers w.py", "w.py:2: loading it failed"),
        ("w.py", "raise SystemExit(0)", "--workers w.py", "w.py:1: loading it failed"),
        ("w.py", "x = 1", "--workers w.py", "w.py: there is no worker or observer"),
        ("x", "", "--memory ftp://host", "Memory cannot be opened"),
        ("x", "", "--embedder ./absent", "absent"),
        ("x", "", "--role none", 'needs the role "operator"'),
        ("x", "", "--role boss", 'There is no role "boss"'),
        ("x", "", "--timeout nan", "--timeout"),
        ("x", "", "--db absent/cases.db", "its folder does not exist"),
    ],
)
def test_bad_input_is_named_and_makes_no_database(casehub, write, name, text, options, message):
    write(name, text)
    ran = casehub(f"run case.yaml {options}")
    assert (ran.status, ran.out, list(Path().glob("*.db*"))) == (2, "", [])
    assert message in ran.err


@pytest.mark.parametrize("verb", [f"{RUN} --input order.json", "cases"])
def test_another_applications_database_is_left_as_it_is(casehub, verb):
    with closing(sqlite3.connect("theirs.db")) as theirs:
        theirs.execute("CREATE TABLE t (a)")
    before = Path("theirs.db").read_bytes()
    ran = casehub(f"{verb} --db theirs.db")
    assert (ran.status, Path("theirs.db").read_bytes()) == (2, before)
    assert "theirs.db is not a casehub database" in ran.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_give_the_same_result(casehub, encoding):
    Path("case.yaml").write_text(Path("case.yaml").read_text(), encoding, newline="\r\n")
    lines = f"{order('ID', 1)}\n\n{order(2, 1)}\n".replace("ID", "é")
    Path("in.jsonl").write_text(lines, encoding, newline="\r\n")
    ran = casehub(f"{RUN} --input in.jsonl --json")
    assert [view["working"]["order"]["id"] for view in ran.values] == ["é", 2]


@pytest.mark.parametrize(
    "verb", ["run --workers workers.py --input order.json", "migrate", "replay"]
)
def test_a_definition_may_come_through_a_pipe(casehub, waiting, verb):
    reading, writing = os.pipe()
    os.write(writing, Path("case.yaml").read_bytes())
    os.close(writing)
    ran = casehub(verb, f"/dev/fd/{reading}")
    os.close(reading)
    assert ran.status == 0, ran.err
