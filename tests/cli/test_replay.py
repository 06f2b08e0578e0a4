import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def refunds(casehub, project):
    """Of 45 and 640, under a limit of 200, and a file with a limit of 40."""
    for order in ("order.json", "large-order.json"):
        casehub(f"run case.yaml --workers workers.py --input {order}")
    Path("lower.yaml").write_text(Path("case.yaml").read_text().replace("limit: 200", "limit: 40"))
    return [view["id"] for view in reversed(casehub("cases --json").values)]


def test_changes_are_grouped_with_the_clause_that_causes_them(casehub, refunds):
    ran = casehub("replay lower.yaml")
    first, *rest = ran.out.splitlines()
    assert (ran.status, first[:26]) == (0, "2 cases under refund 1, in")
    assert rest == [
        "  1  unchanged",
        f'  1  small → would wait for "approve"  ({refunds[0][:8]})',
        "       first at: .assessment.amount > .semantic.limit, with 45 and 40",
        "Tasks for people: 1 before, 2 after.",
        "No answer in the log for: approve (1 case).",
    ]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("case.yaml", 0),
        ("lower.yaml", 1),
        ("lower.yaml --status waiting", 0),
        ("lower.yaml --since 90d", 1),
        ("case.yaml --until 90d", 1),
    ],
)
def test_check_passes_only_if_some_case_was_replayed_and_none_changed(
    casehub, refunds, words, status
):
    assert casehub(f"replay --check {words}").status == status


def test_one_case_is_shown_side_by_side(casehub, refunds):
    ran = casehub(f"replay lower.yaml {refunds[0][:8]} --check")
    [parting] = [line.split() for line in ran.out.splitlines() if line.startswith("|")]
    assert " ".join(parting[3:]) == "GoalReached small PlanItemOpened approve (task)"
    assert ran.status == 1
    assert casehub(f"replay lower.yaml {refunds[0]} --status waiting").status == 2


def test_workers_are_called_only_when_the_command_names_them(casehub, refunds, monkeypatch):
    Path("new.yaml").write_text(Path("case.yaml").read_text().replace("{order}", "{order, a: 1}"))
    monkeypatch.setenv("CASEHUB_WORKERS", "workers.py")
    assert casehub("replay new.yaml --json").value["needs"] == {"assess": 2}
    assert "assess" not in casehub("replay new.yaml --json --workers workers.py").value["needs"]


def _stored():
    return {file.name: file.read_bytes() for file in Path().glob("casehub.db*") if file.is_file()}


def test_the_database_is_left_byte_for_byte_as_it_was(casehub, refunds):
    before = _stored()
    assert casehub("replay lower.yaml --workers workers.py").status == 0
    assert casehub(f"replay lower.yaml {refunds[0]}").status == 0
    assert _stored() == before != {}


def test_it_works_beside_a_process_that_is_running_cases(casehub, refunds):
    program = """
import asyncio, json, casehub, workers
async def main():
    given = {"definitions": ["case.yaml"], "workers": [workers.assess]}
    async with casehub.open_hub("casehub.db", **given) as hub:
        while True:
            await (await hub.start("refund", json.load(open("order.json")))).wait()
            print(flush=True)
            await asyncio.sleep(0.01)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as running:
        try:
            totals = set()
            while len(totals) < 3:
                assert running.stdout.readline()
                found = casehub("replay lower.yaml --json").value
                assert found["skipped"] == {}
                assert len(found["changed"]) >= found["total"] - 2
                totals.add(found["total"])
        finally:
            running.kill()


def test_a_file_of_plans_is_replayed(casehub, write):
    plan = """
        from dataclasses import dataclass
        from casehub import CasePlan

        @dataclass
        class Start:
            amount: int
            bonus: int = 0

        plan = CasePlan("scoring", input=Start)

        @plan.worker
        def score(amount: int) -> int:
            return amount
    """
    write("old_plan.py", plan)
    write("new_plan.py", plan.replace("(amount: int)", "(amount: int, bonus: int)"))
    write("start.json", '{"amount": 5}')
    assert casehub("run old_plan.py --input start.json").status == 0
    assert casehub("replay new_plan.py --json").value["needs"] == {"score": 1}
    assert casehub("replay new_plan.py --check --workers new_plan.py").status == 0
