"""What only a real process shows: a terminal, signals, pipes and what it imports."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.plans.programs import TWO_PLANS

pty = pytest.importorskip("pty")

CASEHUB = [sys.executable, "-m", "casehub"]
LARGE = "run case.yaml --workers workers.py --input large-order.json"
BLOCKING = """
    import os, threading
    from casehub import worker

    @worker("assess")
    def assess(input):
        os.write(2, b"blocked\\n")
        threading.Event().wait()
"""


@contextmanager
def started(words, **streams):
    with subprocess.Popen([*CASEHUB, *words.split()], **streams) as process:
        try:
            yield process
        finally:
            process.kill()


class Terminal:
    def __init__(self, end, process):
        self.process = process
        self.seen = ""
        self._end = end
        self._mark = 0

    def expect(self, text):
        while text not in self.seen[self._mark :]:
            more = os.read(self._end, 4096)
            assert more, self.seen
            self.seen += more.decode(errors="replace")
        self._mark = self.seen.index(text, self._mark) + len(text)

    def answer(self, prompt, keys):
        self.expect(prompt)
        os.write(self._end, keys.encode())


@contextmanager
def at_a_terminal(words):
    ours, theirs = pty.openpty()
    with started(words, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        try:
            yield Terminal(ours, process)
        finally:
            os.close(ours)


def test_a_task_and_its_form_are_asked_in_place_until_the_answers_fit(casehub, project):
    with at_a_terminal(f"{LARGE} --as ana") as terminal:
        terminal.answer("2 REJECTED, or Enter", "maybe\n")
        terminal.answer("is not one of them", "rej\n")
        terminal.answer("Reason: ", "\n")
        terminal.answer("Reason: ", "Déjà used\n")
        terminal.expect("FAILED")
        assert terminal.process.wait() == 1
    approval = casehub("cases --json").value["working"]["approval"]
    assert approval == {"reason": "Déjà used", "outcome": "REJECTED", "completedBy": "ana"}


LOGIN = """
name: login
spec:
  bindings:
    - name: ask
      when: .ask == null
      humanTask:
        title: Log in
        form: {properties: {secret: {type: string, format: password}, note: {type: string}}}
  completion: {doneWhen: .ask != null}
"""


def test_a_password_is_not_shown_as_it_is_typed_and_the_next_answer_is(casehub, write):
    write("login.yaml", LOGIN)
    with at_a_terminal("run login.yaml") as terminal:
        terminal.answer("Answer it now?", "y\n")
        terminal.answer("Secret (optional): ", " open sesame\n")
        terminal.expect("Note (optional): ")
        assert "sesame" not in terminal.seen
        terminal.answer("", "In sight\n")
        terminal.expect("In sight\r\n")
        terminal.expect("COMPLETED")
        assert terminal.process.wait() == 0
    assert casehub("cases --json").value["working"]["ask"]["secret"] == " open sesame"


@pytest.mark.parametrize("keys", ["\n", "\x04"])
def test_enter_or_ctrl_d_leaves_the_task_open(project, keys):
    with at_a_terminal(LARGE) as terminal:
        terminal.answer("leave it open: ", keys)
        terminal.expect("casehub why")
        assert terminal.process.wait() == 3


def test_ctrl_c_at_a_question_ends_cleanly_and_keeps_the_task(casehub, project):
    with at_a_terminal(LARGE) as terminal:
        terminal.expect("leave it open: ")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.process.wait() == 130
    assert casehub("tasks --json").value["binding"] == "approve"


def test_an_act_on_many_cases_shows_how_far_it_is(casehub, write):
    write("login.yaml", LOGIN)
    write("many.jsonl", "{}\n" * 130)
    assert casehub("run login.yaml --input many.jsonl").status == 3
    with at_a_terminal("cancel --status waiting") as terminal:
        terminal.expect("\x1b[K0 of 130 cases")
        terminal.expect("\x1b[K128 of 130 cases")
        terminal.expect("\x1b[KCancelled 130 of 130 cases.")
        assert terminal.process.wait() == 0


def test_work_serves_another_process_until_sigterm(casehub, project, write):
    write("family.py", TWO_PLANS)
    write("one.json", '{"n": 1}')
    parent, child = casehub("check --print family.py").out.split("---\n")[1:]
    write("parent.yaml", parent)
    write("child.yaml", child)
    words = "work --workers workers.py --definition family.py"
    with started(words, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "Working until Ctrl-C. Present: assess, child.more.\n"
        assert casehub("run case.yaml --input order.json").status == 0
        assert casehub("run parent.yaml --input one.json --json").value["working"]["more"] == 2
        process.terminate()
        assert process.stderr.read() == "Stopped. What is left resumes at the next start.\n"
        assert process.wait() == 0


def test_a_closed_pipe_ends_it_quietly(waiting):
    reading, writing = os.pipe()
    os.close(reading)
    with started(f"log {waiting}", stdout=writing, stderr=subprocess.PIPE) as process:
        os.close(writing)
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_json_is_utf_8_and_text_is_spelled_out_in_a_narrow_locale(casehub):
    casehub("memory add c --domain d 東京")
    narrow = {**os.environ, "PYTHONIOENCODING": "ascii"}
    search = [*CASEHUB, "memory", "search", "c", "--domain", "d"]
    assert b"\\u6771\\u4eac" in subprocess.check_output(search, env=narrow)
    assert "東京".encode() in subprocess.check_output([*search, "--json"], env=narrow)


def test_help_loads_no_engine():
    command = [sys.executable, "-X", "importtime", "-m", "casehub", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in loaded
    assert loaded.isdisjoint({"asyncio", "rich", "pydantic", "msgspec", "casehub.hub"})


def test_work_that_sigterm_cuts_short_is_resumed_by_the_next_run(casehub, project, write):
    write("slow.py", BLOCKING)
    keyed = "run case.yaml --input order.json --key .order.id"
    with started(f"{keyed} --workers slow.py", stderr=subprocess.PIPE, text=True) as process:
        assert "blocked\n" in process.stderr
        process.terminate()
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == 143
    assert casehub(f"{keyed} --workers workers.py").status == 0
    assert casehub("cases --json").value["status"] == "COMPLETED"
