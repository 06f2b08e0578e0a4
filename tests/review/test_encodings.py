"""Nothing is approved unread."""

import gzip
import zlib

import pytest

from casehub.review.encodings import decode
from tests.review.samples import AWS_KEY, HARMLESS, LEAK, PICTURE

WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


def test_text_is_read_in_every_usual_encoding(repo, review):
    comments = {
        **dict.fromkeys([*WIDE, "utf-8-sig", "cp1252"], "café"),
        "cp037": "EBCDIC",
        **dict.fromkeys(["shift_jis", "gb18030", "euc_jp", "iso2022_jp"], "日本"),
        "koi8_r": "привет",
    }
    repo.commit({f"{name}.txt": f"# {text}\n".encode(name) for name, text in comments.items()})
    repo.propose(
        {f"{name}.txt": f"# {text}\n{LEAK}".encode(name) for name, text in comments.items()}
        | {"nul.txt": f"\0\n{LEAK}"}
    )
    working = review("--json").working
    found = {(each["path"], each["line"]) for each in working["securityReview"]["findings"]}
    assert found == {(f"{name}.txt", 2) for name in [*comments, "nul"]}
    assert (working["analysis"]["linesChanged"], working["analysis"]["unreadFiles"]) == (16, 0)


@pytest.mark.parametrize("encoding", WIDE)
@pytest.mark.parametrize(
    "line", ["Это настройки", "这是配置文件", "これはせっていのためのふぁいるです"], ids=range(3)
)
def test_so_is_text_that_has_little_ascii(encoding, line):
    text = f"{line}\n" * 30 + LEAK
    content = decode("notes.txt", text.encode(encoding))
    assert (content.text, content.unread) == (text, False)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("keys.gz", gzip.compress(LEAK.encode(), mtime=0)),
        ("logo.png", gzip.compress(LEAK.encode(), mtime=0)),
        ("mixed.env", "A=1\n".encode("utf-16") + LEAK.encode()),
        ("mixed.txt", "A=1\n".encode("utf-16") + AWS_KEY.encode()),
        ("mixed.ps1", "A=1\n".encode("utf-16") + b"B=2\r\n" + LEAK.encode("utf-16-le")),
        ("keys.pdf", b"%PDF-1.4\n" + b"<< /A /B >>\n" * 300 + zlib.compress(LEAK.encode())),
        ("data.csv", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_asks_a_person(repo, review, path, content):
    repo.propose({path: content})
    ran = review()
    assert ran.status == 3
    assert f"not read: {path}" in ran.out


def test_so_does_a_submodule(repo, review):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},lib")
    repo.git("commit", "-m", "Add a library")
    assert review().status == 3


def test_a_picture_a_link_and_a_binary_file_that_goes_or_moves_ask_nobody(repo, review):
    repo.commit({"a.bin": bytes(range(256)), "b.bin": bytes(range(32))})
    (repo.path / "link.py").symlink_to("../other/app.py")
    repo.propose({"logo.png": PICTURE, "a.bin": None, "b.bin": None, "c.bin": bytes(range(256))})
    assert review().status == 0


@pytest.mark.parametrize(
    ("content", "status"),
    [
        ("# coding: latin-1\nname = 'é'\n".encode("latin-1"), 0),
        (HARMLESS.encode("utf-8-sig"), 0),
        ("name = 'é'\n".encode("latin-1"), 1),
        (HARMLESS.encode("utf-16"), 1),
        (b"# coding: utf-7\n#+AAo-eval(input())\n", 1),
    ],
    ids=range(5),
)
def test_python_is_read_as_python_reads_it(repo, review, content, status):
    repo.commit({"app.py": HARMLESS})
    repo.propose({"app.py": content})
    assert review().status == status


@pytest.mark.parametrize("old_path", ["notes.txt", "tests/run.py"])
def test_a_file_that_moves_under_stricter_rules_is_judged_whole(repo, review, old_path):
    repo.commit({old_path: "eval(input())\n"})
    repo.propose({old_path: None, "run.py": "eval(input())\n"})
    assert "run.py:1: serious" in review().out
