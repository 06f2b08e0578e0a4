"""A key that was added after the first release never makes a file that loaded an error."""

import hashlib

import pytest

from casehub.definition import parse_definition
from casehub.definition.assembly import bindings
from casehub.definition.syntax import keys
from casehub.definition.syntax.shapes import Key, Record
from tests.definition.later_keys import add_key, add_keys
from tests.definition.writing import define, one_binding, problems, source

TASK = "humanTask: {}, when: .b == null"


def warnings(spec="", top=""):
    return [str(each) for each in define(spec, top).warnings if each.code.endswith("-key")]


def keeps_the_first_hash(spec="", top=""):
    return define(spec, top).hash == hashlib.sha256(source(spec, top).encode()).hexdigest()


@pytest.fixture(autouse=True)
def more_keys(monkeypatch):
    add_keys(monkeypatch)


@pytest.fixture
def audit_needs_once(monkeypatch):
    """A check across keys, which reports at the old key."""

    def check(section):
        if "audit" in section and not section["once"]:
            section.refuse("once", "work that is audited needs this.")

    monkeypatch.setattr(bindings, "_check_companions", check)


@pytest.mark.parametrize(
    ("spec", "strict", "warned"),
    [
        ("strict: true", True, []),
        ("strict: false", False, []),
        ("strict:", False, []),
        ("strict: very", False, ["unusable-key"]),
        ("strict: [true]", False, ["unusable-key"]),
        ("stirct: true", False, ["unknown-key"]),
    ],
)
def test_strict_is_itself_a_later_key(spec, strict, warned):
    definition = define(spec)

    assert (definition.strict, [each.code for each in definition.warnings]) == (strict, warned)
    assert keeps_the_first_hash(spec) is not strict


def test_a_near_miss_is_a_warning():
    assert warnings(top="labels: [a]") == [
        'case.yaml:4: the definition has an unknown key "labels". Did you mean "label"? '
        "It is ignored. [unknown-key]"
    ]


def test_a_value_that_cannot_be_used_is_a_warning():
    assert warnings("input: see the wiki") == [
        'case.yaml:3: spec.input must be a map, not see the wiki. "input" is ignored. '
        "[unusable-key]"
    ]


@pytest.mark.parametrize(
    ("spec", "top"),
    [
        ("input: see the wiki", ""),
        ("input: {maximum: .inf}", ""),
        ("", "labels: [a]"),
        ("", "attachments: [[]]"),
        ("", "attachments: [a, {}]"),
    ],
)
def test_what_is_ignored_leaves_the_hash_alone_and_is_an_error_if_strict(spec, top):
    assert len(warnings(spec, top)) == 1
    assert keeps_the_first_hash(spec, top)
    assert len(problems(f"strict: true\n{spec}", top)) == 1


def test_a_near_miss_of_an_old_key_stays_an_error(monkeypatch):
    add_key(monkeypatch, keys.BINDING, "then", keys.JQ)

    assert problems(one_binding("capability: work, hen: .a")) == [
        'case.yaml:4: binding "b" has an unknown key "hen". Did you mean "when"?'
    ]


def test_a_mistake_inside_a_later_key_sets_all_of_it_aside(monkeypatch):
    add_key(monkeypatch, keys.SPEC, "audit", Record({"by": Key(keys.JQ, "Who.", required=True)}))

    assert warnings("audit: {}") == [
        'case.yaml:3: spec.audit needs the key "by". "audit" is ignored. [unusable-key]'
    ]


def test_an_error_across_keys_sets_aside_only_the_key_that_causes_it(audit_needs_once):
    spec = f"""
        input: {{}}
        bindings:
          - {{name: a, {TASK}, audit: u, once: true}}
          - {{name: b, {TASK}, audit: u}}
          - {{name: c, {TASK}, audit: u, once: true}}
          - {{name: d, {TASK}, audit: u}}
    """

    assert warnings(spec) == [
        f'case.yaml:{line}: binding "{name}", once: work that is audited needs this. '
        '"audit" is ignored. [unusable-key]'
        for line, name in [(6, "b"), (8, "d")]
    ]


def test_an_error_of_the_old_keys_is_still_an_error(audit_needs_once):
    found = problems(one_binding("capability: wrok, audit: u"), "label: Fine")

    assert [line.endswith("[unusable-key]") for line in found] == [False, True]
    assert '"wrok" is not under spec.capabilities' in found[0]


def test_the_hash_changes_with_each_key_that_takes_effect_and_with_no_other(monkeypatch):
    text = source("strict: true", "owner: ana")
    first = parse_definition(text, file="a/case.yaml").hash
    add_key(monkeypatch, keys.DEFINITION, "team", keys.NAME)
    unused = parse_definition(text, file="b/case.yaml").hash
    add_key(monkeypatch, keys.DEFINITION, "owner", keys.NAME)

    assert first == unused != parse_definition(text).hash


def test_the_hash_of_a_file_with_a_later_key_is_the_same_in_every_process():
    of_source = hashlib.sha256(source("strict: true").encode()).hexdigest()
    hashed = f'["{of_source}",["spec","strict"]]'

    assert define("strict: true").hash == hashlib.sha256(hashed.encode()).hexdigest()
