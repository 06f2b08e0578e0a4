import json

import pytest

from casehub.cli import main
from tests.examples.running import EXAMPLES, answer, input_of, open_example


@pytest.fixture
def run_payments(db, capsys, monkeypatch):
    monkeypatch.chdir(EXAMPLES / "fraud_check")

    def run(
        definition="case.yaml --workers workers.py",
        input="payments.jsonl",
        status=0,
        part="working",
    ):
        command = f"run {definition} --input {input} --json --db"
        with pytest.raises(SystemExit) as exit:
            main([*command.split(), db])
        assert exit.value.code == status
        return [json.loads(line)[part] for line in capsys.readouterr().out.splitlines()]

    return run


def test_each_payment_gets_the_checks_that_it_calls_for(run_payments):
    assert [
        (each["decision"]["outcome"], sorted(each.keys() & {"country", "history"}))
        for each in run_payments()
    ] == [
        ("APPROVED", []),
        ("APPROVED", ["country"]),
        ("REJECTED", ["country"]),
        ("APPROVED", ["country"]),
        ("REJECTED", ["country"]),
        ("APPROVED", []),
        ("REJECTED", ["country", "history"]),
    ]


def test_a_past_rejection_counts_and_a_second_run_decides_the_same(run_payments):
    first = run_payments()
    assert first[-1]["decision"]["reasons"] == ["rejected before (p3)", "a card from GB used in BR"]
    assert run_payments() == first


async def test_an_analysts_rejection_is_remembered_too(db):
    doubtful = input_of("fraud_check/doubtful.json")
    async with open_example("fraud_check", db) as hub:
        await answer(hub, await hub.start("fraud-check", doubtful), "analyst", "REJECTED")
        doubtful["payment"] |= {"id": "p9", "at": "2026-03-03T09:00:00Z"}
        view = await (await hub.start("fraud-check", doubtful)).settle()
    assert view.working["history"] == {"risk": 0.6, "reason": "rejected before (p8)"}


@pytest.mark.parametrize("db", [":memory:"])
def test_the_plan_decides_every_payment_as_the_yaml_does(run_payments):
    def results(definition):
        every = [*run_payments(definition), *run_payments(definition, "doubtful.json", status=3)]
        return [{k: v for k, v in each.items() if k != "payment"} for each in every]

    by_plan = results("plan.py")
    assert by_plan == results("case.yaml --workers workers.py")
    assert {each["decision"]["outcome"] for each in by_plan} == {"APPROVED", "REVIEW", "REJECTED"}


@pytest.mark.parametrize("db", [":memory:"])
def test_the_plan_has_the_fields_of_the_yaml(run_payments):
    by_plan = run_payments("plan.py", part="fields")
    assert by_plan == run_payments(part="fields")
    assert by_plan[0].keys() == {"amount", "customer", "country"}
