"""The benchmarks' casehub side, at tiny sizes. Each checks its own results, or raises."""

import sqlite3
from contextlib import closing
from dataclasses import astuple

import pytest

from benchmarks import (
    durable_steps,
    engine,
    find,
    hindsight,
    inbox,
    long_case,
    plans,
    precedents,
    steps,
    trial,
    waiting_cases,
    workload_r,
    workloads,
)
from benchmarks.measuring import WrongResult, in_own_process

TINY = trial.Sizes(seconds=0, in_flight=4, cases=2, steps=5)


async def test_w_and_loop_give_the_right_results(db):
    async with workloads.open_system(db) as system:
        assert await system.w(steps.request(7)) == steps.right_decision(7)
        assert await system.loop(steps.context(), 5) == 5


async def test_r_gives_the_right_result_and_remembers_it(db):
    async with workload_r.open_system(db) as system:
        assert await system.w(steps.request(7)) == steps.right_decision(7)


@pytest.mark.parametrize("name", ["casehub", "bare-log"])
def test_a_turn_in_its_own_process_gives_every_figure(name, tmp_path):
    figures = in_own_process(trial.on_sqlite, engine.SYSTEMS[name], tmp_path / "cases.db", TINY)
    assert min(astuple(figures)) > 0
    assert 75 < figures.loop_kb < 200


async def test_a_system_that_skips_its_steps_is_refused():
    class Idler:
        async def w(self, request):
            return steps.right_decision(request["number"])

    with pytest.raises(WrongResult, match="The steps run"):
        await trial.latency(Idler(), 1)


def test_a_system_that_does_not_wait_for_the_disk_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "hasty.db")) as file:
        file.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON;"
            "CREATE TABLE log (data); INSERT INTO log VALUES (1);"
        )
        with pytest.raises(WrongResult, match="synchronous"):
            trial.check_durability(tmp_path / "hasty.db")


def test_each_ratio_is_to_the_best_peer_on_that_measure(capsys):
    turns = {
        "casehub": [trial.Figures(1000, 2, 1, 300)],
        "quick": [trial.Figures(50, 8, 2, 900)],
        "lean": [trial.Figures(25, 16, 4, 100)],
    }
    engine.print_ratios(turns, ["quick", "lean"], [350])
    rows = [line.split()[-5:] for line in capsys.readouterr().out.strip().splitlines()[1:]]
    assert [(peer, ratio, verdict) for peer, ratio, _, _, verdict in rows] == [
        ("quick", "20.00×", "met"),
        ("quick", "0.25×", "met"),
        ("quick", "0.50×", "MISSED"),
        ("lean", "3.00×", "MISSED"),
        ("quick", "7.00×", "met"),
    ]


async def test_a_young_case_and_an_old_one_reopen_and_count_on(tmp_path):
    seconds = await long_case.ageing(tmp_path, 10, 200, rounds=1)
    assert [len(pair) for pair in seconds.values()] == [2, 2, 2]


async def test_a_fan_out_adds_up_its_documents(tmp_path):
    assert len(await long_case.fanning_out(tmp_path, [3, 12], rounds=1)) == 2


async def test_a_crowded_case_takes_its_signals(tmp_path):
    assert len(await long_case.unrelated_signals(tmp_path, [2, 10], rounds=1)) == 2


async def test_steps_count_up_and_waiting_workers_can_be_woken(tmp_path):
    assert await durable_steps.casehub_step(tmp_path / "steps.db", 5) > 0
    assert len(await durable_steps.bytes_while_waiting(tmp_path / "waits.db", [2, 4])) == 2


async def test_waiting_cases_open_afresh_list_their_tasks_and_expire(tmp_path):
    office = waiting_cases.Office(tmp_path, 20, page=3)
    await office.fill()
    assert 10e6 < office.open_afresh(linger=0)["peak_bytes"] < 1e9
    assert len(await waiting_cases.tasks_and_timers([office], rounds=2)) == 4


async def test_w_decides_rightly_as_a_plan_and_in_yaml_with_the_same_evidence(tmp_path):
    assert list(await plans.measure(tmp_path, cases=2, most=2, rounds=1)) == ["YAML", "plan"]
    assert all(each.evidence for each in plans.yaml_with_evidence().bindings.values())
    assert plans.seconds_to_compile(2) > 0


async def test_retrieval_agrees_with_a_scan(tmp_path):
    seconds = await precedents.measure(tmp_path, 30, questions=3)
    assert [len(each) for each in seconds.values()] == [4, 4, 4]


async def test_the_inbox_gives_its_pages_in_the_order_of_the_inputs(tmp_path):
    medians = await inbox.measure({500: tmp_path / "cases.db"}, rounds=1)
    assert len(medians) == 3


@pytest.mark.parametrize("look", hindsight.LOOKS)
async def test_each_look_back_finds_what_the_cases_did(look, tmp_path):
    await hindsight.run_cases(tmp_path / "cases.db", range(100))
    assert min(await hindsight.cost_of_look(tmp_path / "cases.db", look, 100)) > 0


async def test_a_server_is_timed_while_it_counts(tmp_path):
    await hindsight.run_cases(tmp_path / "cases.db", range(20))
    answers = await hindsight.answers_beside_stats(tmp_path / "cases.db")
    assert min(answers["idle"]) > 0 < min(answers["during stats"])


async def test_each_search_gives_what_the_inputs_say(tmp_path):
    medians = await find.measure({100: tmp_path / "cases.db"}, rounds=1)
    assert len(medians) == len(find.SEARCHES) + 2
