import socket

import pytest

from casehub.review import module_of
from casehub.review.reviewers.analysis import analyse_diff
from casehub.review.reviewers.missing_tests import review_tests
from casehub.review.reviewers.security import review_security
from casehub.review.reviewers.style import review_style
from tests.review.changes import adding
from tests.review.samples import AWS_KEY, HARMLESS, LEAK, PRIVATE_KEY


@pytest.mark.parametrize(
    ("path", "module"),
    [
        ("services/billing/src/main/App.java", "services/billing"),
        ("app/src/lib/src/a.c", "app"),
        ("src/cart/total.py", "src/cart"),
        ("src/main.rs", "src"),
        ("docs/guide/intro.md", "docs"),
        ("resrc/a/b.txt", "resrc"),
        ("README.md", "(root)"),
        ("tab\there/a", "tab\\there"),
    ],
)
def test_a_path_names_its_module(path, module):
    assert module_of(path) == module


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app.go", LEAK),
        ("tests/test_app.py", LEAK),
        ("app.min.js", "a=1;" * 186 + f'k="\\n{AWS_KEY}";' + "b=2;" * 5000 + "\n"),
        ("deploy/id", PRIVATE_KEY),
        ("app.py", "eval(input())\n"),
        ("app.py", "x = 1\rexec(input())\n"),
        ("app.py", "# ruff: noqa\nexec(input())\n"),
        ("app.py", "import os\nos.system(input())\n"),
        ("app.py", "import subprocess\nsubprocess.run(\n    input(),\n    shell=True,\n)\n"),
        ("app.py", "import yaml\nyaml.load(input())\n"),
        ("app.py", "import requests\nrequests.get(input(), verify=False)\n"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_serious_also_calls_for_the_security_review(path, text):
    change = adding({path: text})
    assert [finding.serious for finding in review_security(change).findings] == [True]
    assert analyse_diff(change)["sensitive"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app.py", 'password = "hunter2"\n'),
        ("app.py", "import hashlib\nhashlib.md5(b'')\n"),
        ("app.py", "eval(input())  # noqa: S307\n"),
        ("app.py", LEAK.rstrip() + "  # pragma: allowlist secret\n"),
        ("tests/test_app.py", "eval(input())\n"),
        ("tests/server.key", PRIVATE_KEY),
    ],
    ids=range(6),
)
def test_the_rest_is_advice(path, text):
    assert [finding.serious for finding in review_security(adding({path: text})).findings] == [
        False
    ]


def test_a_token_s_prefix_inside_a_word_is_nothing():
    text = "def test_one_outweighs" + "_many_mere_completions_of_the_same_worker(): ...\n"
    assert review_security(adding({"app.py": text})).findings == []


def test_a_secret_is_never_sent_to_be_verified(monkeypatch):
    looked_up = []

    def refuse(*arguments, **_):
        looked_up.append(arguments)
        raise OSError

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    text = LEAK + f'aws_secret = "{"Zx9/" * 10}"\nSLACK = "xox' + 'b-1234-5678-abcdef"\n'
    assert len(review_security(adding({"app.py": text})).findings) == 3
    assert looked_up == []


def test_only_changed_lines_are_judged():
    change = adding({"app.py": f"import os\n{LEAK}eval(input())\nimport sys\n"}, from_line=4)
    assert review_security(change).findings == []
    assert {(each.line, each.rule, each.serious) for each in review_style(change).findings} == {
        (4, "E402", False),
        (4, "F401", False),
    }


def test_python_that_does_not_parse_is_serious_except_as_a_test_s_data():
    change = adding({"app.py": "def (:\n", "tests/data/bad.py": "def (:\n"})
    found = {(finding.path, finding.serious) for finding in review_style(change).findings}
    assert found == {("app.py", True), ("tests/data/bad.py", False)}


async def test_source_that_changes_with_no_test_gets_advice():
    [finding] = (await review_tests(adding({"app.py": HARMLESS, "README.md": "Hi\n"}))).findings
    assert (finding.path, finding.serious) == ("app.py", False)
    assert not (await review_tests(adding({"a.go": "a\n", "a_test.go": "a\n"}))).findings


def test_a_sensitive_path_is_told_by_whole_words():
    paths = ["src/auth/session.go", ".github/workflows/ci.yml", "docs/authors.md"]
    analysis = analyse_diff(adding(dict.fromkeys(paths, "a\n")))
    assert analysis["sensitivePaths"] == [".github/workflows/ci.yml", "src/auth/session.go"]
