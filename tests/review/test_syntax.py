import pytest

from casehub.review import Change, ChangedFile
from casehub.review.patch import compared_lines
from casehub.review.reviewers.analysis import analyse_diff
from casehub.review.reviewers.style import review_style
from tests.review.changes import PR

CALL = "def f():\n    return max(\n        1,\n    )\n\n\ndef g():\n    return 2\n"
UNCLOSED = CALL.replace("    )\n", "")


def is_serious(path, old, new):
    added, removed = compared_lines(old, new)
    file = ChangedFile(path=path, status="modified", added=added, removed=removed, text=new)
    change = Change(pr=PR, files=[file])
    assert analyse_diff(change)["hasCode"]
    return any(finding.serious for finding in review_style(change).findings)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("app.py", CALL, UNCLOSED),
        ("app.py", CALL, CALL.replace("def g", "if True:\ndef g")),
        ("app.py", "def f():\n    x = 1\n", "def f():\n"),
        ("app.py", "x = 1\n", "x = 1\nreturn x  # noqa\n"),
        ("app.py", "x = 1\n", "x = 1\nfrom __future__ import annotations\n"),
        ("app.py", "async def f():\n    await g()\n", "def f():\n    await g()\n"),
        ("app.py", "if x:\n\ta = 1\n", "if x:\n\ta = 1\n        b = 2\n"),
        ("app.py", "type A = int\n", "type A = int\nbreak\n"),
        ("app.py", "x = 1\n", "x = 1\n\0\n"),
        ("tests/test_app.py", CALL, UNCLOSED),
        ("examples/shop.py", CALL, UNCLOSED),
        ("app/templates/loader.py", CALL, UNCLOSED),
        ("bin/run", f"#!/usr/bin/env python3\n{CALL}", f"#!/usr/bin/env python3\n{UNCLOSED}"),
        ("scripts/new.py", "", UNCLOSED),
        ("tests/test_new.py", "", UNCLOSED),
        ("package.json", '{\n"a": 1,\n"b": 2\n}\n', '{\n"a": 1,\n}\n'),
        ("pyproject.toml", "a = [\n1,\n]\n", "a = [\n1,\n"),
        ("ci.yml", "a:\n  b: 1\n", "a:\n  b: 1\n c: 2\n"),
        ("ci.yaml", "a: &x 1\nb: *x\n", "b: *x\n"),
        ("ci.yaml", "a: &x 1\nb: *x\n", "a: &x 1\n---\nb: *x\n"),
        ("app/template.py", 'x = "{{ a }}"\n', 'x = "{{ a }}"\n(\n'),
        ("app.py", "x = 1\n", f"x = {'(' * 300}{')' * 300}\n"),
        ("uv.lock", "a = 1\n", "a =\n"),
        ("shop.csproj", "<a/>\n", "<a>\n"),
        ("pom.xml", "<a>\n<b/>\n</a>\n", "<a>\n<b/>\n"),
    ],
    ids=range(25),
)
def test_a_file_that_no_longer_parses_is_serious(path, old, new):
    assert is_serious(path, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("app.py", "x = 1\n", "x = 1\ntype Pair[T] = tuple[T, T]\n"),
        ("app.py", "print 'a'\n", "print 'a'\nprint 'b'\n"),
        ("{{cookiecutter.name}}/app.py", "", "import {{ cookiecutter.name }}\n"),
        ("app/templates/model.py", "x = 1\n", "class ${name}:\n    x = 1\n"),
        ("gen/model.py", "", "{% if typed %}\nimport typing\n{% endif %}\n"),
        ("analysis.py", "", "%matplotlib inline\n"),
        ("pkg/docs/snippet.py", "", "    return 1\n"),
        ("tests/fixtures/broken.py", CALL, UNCLOSED),
        ("tsconfig.json", "{\n}\n", '{\n// Strict\n"a": "http://b",\n}\n'),
        ("chart/templates/pod.yaml", "a: 1\n", "{{- if .on }}\na: 1\n{{- end }}\n"),
        ("a.jsonc", "{\n}\n", "{\n// Empty\n}\n"),
        ("app.py", "x = 1\n", "lazy import json\n"),
        ("stack.yaml", "a: 1\n", "a: !Ref b\n---\nc: 2\n"),
    ],
    ids=range(13),
)
def test_what_is_newer_or_was_never_meant_to_parse_is_not(path, old, new):
    assert not is_serious(path, old, new)
