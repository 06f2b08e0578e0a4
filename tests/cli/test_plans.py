"""The verbs that take a definition take a plan."""

from pathlib import Path

import pytest

from casehub.definition import parse_definition
from tests.plans.programs import TWO_PLANS


@pytest.fixture
def project(casehub):
    assert casehub("init --python .").out == "casehub run plan.py --input order.json\n"


def test_init_writes_a_plan_that_runs_with_its_own_workers(casehub, project):
    view = casehub("run plan.py --input order.json --json").value
    assert (view["status"], view["working"]["payment"]) == ("COMPLETED", "Paid 45 back.")


def test_a_case_moves_to_a_mended_plan_whose_workers_go_on(casehub, project):
    case = casehub("run plan.py --input large-order.json --json").value["id"]
    Path("mended.py").write_text(Path("plan.py").read_text().replace("= 200", "= 1000"))
    assert casehub("migrate mended.py --workers mended.py").status == 0
    assert "needs `amount > LIMIT`, but .amount is 640" in casehub("why", case).out


def test_the_higher_version_does_the_work_whatever_the_order_of_the_files(casehub, project):
    later = Path("plan.py").read_text().replace('version="1"', 'version="2"')
    Path("later.py").write_text(later.replace("Paid", "Sent"))
    view = casehub("run later.py --definition plan.py --input order.json --json").value
    assert view["working"]["payment"] == "Sent 45 back."


def test_replay_says_what_a_mended_plan_would_have_done(casehub, project):
    casehub("run plan.py --input order.json")
    Path("stricter.py").write_text(Path("plan.py").read_text().replace("= 200", "= 10"))
    assert [casehub("replay --check", file).status for file in ("plan.py", "stricter.py")] == [0, 1]


def test_check_prints_the_yaml_of_each_plan_and_graph_draws_the_main_one(casehub, write):
    write("family.py", TWO_PLANS)
    sources = casehub("check --strict --print family.py").out.split("---\n")[1:]
    assert [parse_definition(each).name for each in sources] == ["parent", "child"]
    assert "sub-case child" in casehub("graph family.py").out


def test_run_brings_sub_plans_and_takes_the_name_of_one_among_several(casehub, write):
    write("family.py", TWO_PLANS + "other = CasePlan('other', input=Start)\n")
    write("one.json", '{"n": 1}')
    assert "Name one, as in family.py:parent." in casehub("run family.py --input one.json").err
    assert casehub("run family.py:parent --input one.json --json").value["working"]["more"] == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TWO_PLANS + "parent.goal('g', lambda m: m)", 'bad.py:16: goal "g": there is no fact "m"'),
        ("def (", "bad.py:1: this is not valid Python"),
        ("\n\n1 / 0", "loading it failed. ZeroDivisionError"),
        ("plan = 1", "there is no CasePlan at its top level"),
    ],
)
def test_check_reports_what_is_wrong_with_a_python_file(casehub, write, text, message):
    write("bad.py", text)
    ran = casehub("check bad.py")
    assert (ran.status, message in ran.out) == (2, True)
