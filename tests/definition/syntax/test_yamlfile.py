import subprocess
import sys

import pytest

from casehub.definition import parse_definition
from casehub.limits import Limits
from tests.definition.writing import define, problems_in, source

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)
)
DEEP_BY_ALIAS = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
TOO_MUCH = {
    "aliases": (BOMB, "definition_bytes"),
    "merges": (MERGE_BOMB, "definition_bytes"),
    "size": ("#" * 2_000_000, "definition_bytes"),
    "brackets": ("[" * 500_000, "nesting"),
    "dashes": ("- " * 200_000, "nesting"),
    "deep aliases": (DEEP_BY_ALIAS, "nesting"),
}


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("on", "on"),
        ("NO", "NO"),
        ("48:00", "48:00"),
        ("2024-01-31", "2024-01-31"),
        ("1_000", "1_000"),
        ("010", 10),
        ("0x1F", 31),
        ("0o17", 15),
        ("1e3", 1000.0),
        ("'1'", "1"),
        ("!!str 1", "1"),
        ("~", None),
        ("True", True),
        (str(2**63 + 1), 2**63 + 1),
        ('"\\0\\ud83d\\ude00"', "\0😀"),
        ("{1: a, true: b}", {"1": "a", "true": "b"}),
    ],
)
def test_values_follow_yaml_1_2(written, value):
    read = define(top=f"semanticData:\n  x: {written}").semantic["x"]

    assert (read, type(read)) == (value, type(value))


def test_a_merge_key_fills_in_what_is_not_stated():
    top = "semanticData: {a: &a {x: 1, y: 1}, b: &b {y: 2, z: 2}, c: {x: 3, <<: [*a, *b]}}"

    assert define(top=top).semantic["c"] == {"x": 3, "y": 1, "z": 2}


def test_an_empty_document_after_the_definition_is_harmless():
    assert parse_definition(f"---\n{source()}\n---\n").name == "test"


@pytest.mark.parametrize(
    ("top", "line", "message"),
    [
        ("name: again", 4, 'duplicate key "name", first on line 1'),
        ("semanticData: {x: .nan}", 4, "not a finite number"),
        ("semanticData: {x: 1e999}", 4, "not a finite number"),
        pytest.param(f"semanticData: {{x: {'9' * 5000}}}", 4, "4,000 digits", id="long integer"),
        ('title: "\\ud800"', 4, "lone surrogate"),
        ("title: !!python/name:os.system a", 4, "means nothing here"),
        ("title: *gone", 4, "no finished &anchor"),
        ("semanticData: &a {x: *a}", 4, "no finished &anchor"),
        ("semanticData: {[a]: 1}", 4, "a key must be text"),
        ("semanticData:\n\tx: 1", 5, "Use spaces, not tabs"),
        ("title: a: b", 4, "quote text that holds"),
        ('title: "a\nsummary: b', 5, "that starts on line 4"),
        ("title: \x1b[2J", 4, "control code U+001B"),
        ("---\nname: other", 5, "a second YAML document"),
    ],
)
def test_bad_yaml_is_refused_with_its_line_and_cause(top, line, message):
    [problem] = problems_in(f"name: test\nspec: {{}}\n\n{top}\n")

    assert problem.startswith(f"case.yaml:{line}: ")
    assert message in problem


@pytest.mark.parametrize("text", ["", "\n\n", "# nothing\n", "---\n"])
def test_an_empty_file_says_so(text):
    assert problems_in(text) == ["case.yaml:1: the file is empty."]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on address space")
@pytest.mark.parametrize("kind", TOO_MUCH)
def test_a_file_past_a_limit_is_refused_by_name_in_little_memory(tmp_path, kind):
    text, limit = TOO_MUCH[kind]
    (tmp_path / "case.yaml").write_text(text)
    code = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30));"
        "from casehub.definition import load_definition; load_definition('case.yaml')"
    )

    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)

    refusal = run.stderr.splitlines()[-1]
    assert refusal.startswith("casehub.errors.DefinitionError: case.yaml")
    assert f"the limit {limit} of" in refusal


def test_limits_can_be_set():
    text = source(top="semanticData: {a: [[1]]}")

    assert parse_definition(text, limits=Limits(nesting=4)).semantic == {"a": [[1]]}
    assert "nesting of 3" in problems_in(text, limits=Limits(nesting=3))[0]
    assert "definition_bytes of 20" in problems_in(text, limits=Limits(definition_bytes=20))[0]
