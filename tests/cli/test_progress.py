"""The verbs that go through many cases say how far they have come."""

import sys

import pytest

CLEARED = "\r\x1b[K"
VERBS = {
    "replay case.yaml": "1 of 1 replayed",
    "stats refund": "1 of 1 counted",
    "export --format csv": "1 of 1 exported",
    "copy casehub.db moved.db": "Copying and checking: 100%",
}


@pytest.mark.parametrize(("words", "last"), VERBS.items())
def test_a_terminal_shows_progress_and_is_left_clean(casehub, waiting, monkeypatch, words, last):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    ran = casehub(words)
    assert ran.status == 0
    assert ran.err.endswith(f"{CLEARED}{last}{CLEARED}")
    assert CLEARED not in ran.out


def test_a_pipe_gets_no_progress(casehub, waiting):
    assert [casehub(words).err for words in VERBS] == [""] * len(VERBS)
