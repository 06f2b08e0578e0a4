import os
import subprocess
import sys

import pytest

from casehub.errors import InvalidInput
from casehub.textfile import decode_text, read_text

ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("text", ["a: café 😀\n\nb: 2\n", "名前: 一郎\n", "1"])
def test_text_is_the_same_however_it_was_saved(text, mark, encoding):
    for ending in ("\n", "\r\n", "\r"):
        assert decode_text((mark + text.replace("\n", ending)).encode(encoding), "f") == text


def test_the_locale_does_not_matter(tmp_path):
    (tmp_path / "f").write_bytes("café".encode())
    code = "from casehub.textfile import read_text; print(ascii(read_text('f')))"
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}

    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | ascii_only
    )

    assert printed.strip() == rb"'caf\xe9'"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a\r\ncafé\r\n".encode("cp1252"), r"f:2: this is not UTF-8 text \(byte 0xE9\).*1252"),
        ("a\nbc".encode("utf-16")[:-1], "f:2: this is not UTF-16-LE text.*cut short"),
        (b"a: 1\nb: \0\n", "f:2: .*NUL byte"),
        (b"\0" * 64, "f:1: .*NUL byte"),
    ],
)
def test_what_is_not_text_is_refused_with_its_line(data, message):
    with pytest.raises(InvalidInput, match=message):
        decode_text(data, "f")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone", "no such file"), ("", "a folder, not a file"), ("a\0", "cannot be the name")],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_text(tmp_path / name)


def test_a_file_without_permission_says_so(tmp_path, monkeypatch):
    def deny(*_):
        raise PermissionError(13, "Permission denied")

    # Mode bits do not stop root, which is who runs the tests in a container.
    monkeypatch.setattr("pathlib.Path.open", deny)

    with pytest.raises(InvalidInput, match="secret: you have no permission"):
        read_text(tmp_path / "secret")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-32"])
def test_the_limit_counts_the_text_and_not_its_encoding(tmp_path, encoding):
    path = tmp_path / "f"
    path.write_bytes(("\r\n" * 10).encode(encoding))

    assert read_text(path, max_bytes=10) == "\n" * 10
    for most in (9, 1):
        with pytest.raises(InvalidInput, match=f"over the limit value_bytes of {most} bytes"):
            read_text(path, max_bytes=most, limit="value_bytes")
