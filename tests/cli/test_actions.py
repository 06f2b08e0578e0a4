from pathlib import Path

import pytest

from tests.definitions import source_with, work

SMALL = '{"id": 1, "items": [{"price": 5, "returned": true}]}'


def seq(casehub, id):
    return casehub("show --json", id).value["seq"]


def mend(old, new):
    Path("mended.yaml").write_text(Path("case.yaml").read_text().replace(old, new))


def test_completing_a_task_records_who_did(casehub, task):
    ran = casehub(f"complete {task[:6]} APPROVED --as ana --json")
    assert (ran.status, ran.value["working"]["approval"]["completedBy"]) == (0, "ana")


def test_an_answer_that_fails_the_case_exits_1(casehub, task):
    assert casehub(f"complete {task} REJECTED --data", '{"reason": "Used"}').status == 1


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("MAYBE", "Its outcomes are APPROVED, REJECTED"),
        ("REJECTED", "reason"),
        ("APPROVED --data [1]", "--data takes a JSON object"),
        ("APPROVED --as eve --group sales", "it is for group support"),
    ],
)
def test_a_refused_answer_says_what_is_allowed(casehub, waiting, task, answer, message):
    before, ran = seq(casehub, waiting), casehub(f"complete {task} {answer}")
    assert (ran.status, seq(casehub, waiting)) == (2, before)
    assert message in ran.err


def test_a_closed_task_is_refused_unless_the_key_is_a_repeat(casehub, task):
    assert [casehub(f"complete {task} APPROVED --key k").status for _ in range(2)] == [0, 0]
    assert "is closed" in casehub(f"complete {task} APPROVED").err


def test_a_signal_goes_on_as_far_as_the_workers_given_allow(casehub, waiting):
    assert casehub("signal", waiting, "order", SMALL).status == 3
    assert casehub("signal --workers workers.py", waiting, "order.id", "2").status == 0


@pytest.mark.parametrize(
    ("path", "key"), [("order.balance", "balance"), ('["order", "a.b"]', "a.b")]
)
def test_a_signal_takes_a_negative_number_at_either_kind_of_path(casehub, waiting, path, key):
    assert casehub("signal --json", waiting, path, "-5").value["working"]["order"][key] == -5


def test_a_new_project_takes_no_approval_from_outside(casehub, waiting, write):
    write("forged.json", '{"approval": {"outcome": "APPROVED"}}')
    signalled = casehub("signal", waiting, "approval.outcome", '"APPROVED"')
    for ran in (signalled, casehub("run case.yaml --input forged.json")):
        assert (ran.status, 'is for binding "approve"' in ran.err) == (2, True)


def test_text_without_quotes_is_refused_with_advice(casehub, waiting):
    ran = casehub("signal", waiting, "note", "yes")
    assert ran.status == 2
    assert "Text needs double quotes" in ran.err


def test_retry_goes_on_from_a_fault(casehub, project, write):
    write("bad.py", "import casehub\nw = casehub.worker('assess', attempts=1)(lambda i: 1 / 0)")
    faulted = casehub("run case.yaml --workers bad.py --input order.json --json")
    assert (faulted.status, faulted.value["status"]) == (1, "FAULTED")
    assert casehub("retry --workers workers.py", faulted.value["id"]).status == 0


def test_steering_prints_the_new_status(casehub, waiting):
    steps = [casehub(verb, waiting) for verb in ("suspend", "resume", "cancel")]
    assert [(ran.status, ran.out.split()[1]) for ran in steps] == [
        (0, "SUSPENDED"),
        (3, "WAITING"),
        (0, "CANCELLED"),
    ]


def test_a_dry_run_says_what_migrating_then_does(casehub, waiting):
    mend("limit: 200", "limit: 900")
    before, dry = seq(casehub, waiting), casehub("migrate mended.yaml --dry-run")
    assert dry.out == f"1 case ({waiting[:8]}): withdraws approve; ends COMPLETED\n"
    assert seq(casehub, waiting) == before
    assert casehub("migrate mended.yaml").out == dry.out
    assert casehub("show --json", waiting).value["status"] == "COMPLETED"


def test_a_case_that_cannot_move_does_not_stop_the_others(casehub, waiting):
    stalled = casehub("run case.yaml --json").value["id"]
    mend("- name: approve\n", "- name: decide\n")
    ran = casehub("migrate mended.yaml --json")
    by_case = {each["case_id"]: each for each in ran.values}
    assert (ran.status, by_case[stalled]["changed"]) == (1, True)
    assert "has a live item" in by_case[waiting]["refused"]


def test_an_unknown_id_stops_a_migration_before_any_case_moves(casehub, waiting):
    mend("limit: 200", "limit: 900")
    before = seq(casehub, waiting)
    assert casehub("migrate mended.yaml", waiting, "nothing").status == 2
    assert seq(casehub, waiting) == before


def test_a_revision_lowers_trust(casehub, project):
    id = casehub("run case.yaml --workers workers.py --input order.json --json").value["id"]
    before = casehub("trust --json").value["trust"]
    assert casehub("revise", id).status == 2
    assert casehub("revise --failure --note Fraud", id).status == 0
    assert casehub("trust --json").value["trust"] < before
    assert casehub("trust").out.splitlines()[1].split()[:2] == ["assess", "assess"]


def test_a_dry_run_finds_a_new_sub_case_beside_the_file(casehub, waiting, write):
    write("audit.yaml", "name: audit\nspec: {completion: {doneWhen: 'true'}}")
    mend("  bindings:\n", "  bindings:\n    - {name: audit, subCase: {name: audit}}\n")
    assert casehub("migrate mended.yaml --dry-run --json").value["fires"] == ["audit"]


def test_a_message_moves_the_case_that_waits_for_it(casehub):
    Path("mail.yaml").write_text(source_with(work("job"), done=".job"))
    Path("mail.py").write_text(
        "from casehub import worker\n"
        "@worker('job')\n"
        "async def job(_, work):\n"
        "    return await work.receive('box')\n"
    )
    assert "waits for a message" in casehub("run mail.yaml --workers mail.py").err
    assert casehub("send box 7 --workers mail.py --json").value["working"]["job"] == 7
    assert "No worker waits" in casehub("send box 8").err


def test_a_cancel_undoes_work_or_says_what_is_left_to_undo(casehub):
    Path("trip.yaml").write_text(source_with(work("room", undo="release")))
    Path("trip.py").write_text(
        "from casehub import worker\n"
        "room = worker('room', name='room')(lambda _: 12)\n"
        "release = worker('release', name='release')(lambda _: None)\n"
    )
    one, other = (casehub("run trip.yaml --workers trip.py --json").value["id"] for _ in range(2))
    assert "room: undone by release" in casehub(f"cancel {one} --workers trip.py").err
    assert 'It has yet to undo "room".' in casehub(f"cancel {other}").err
