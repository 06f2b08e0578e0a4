import gc
import json
import re
from base64 import b64encode
from datetime import date
from decimal import Decimal
from enum import IntEnum, StrEnum
from hashlib import sha256

import pytest

from casehub import InvalidInput, Limits
from casehub.values import (
    admit,
    check_name,
    collector_paused_for,
    digest,
    encode,
    fingerprint,
    same,
    show,
    show_path,
)


def admitted(value, **limits):
    return admit(value, "The input", Limits(**limits))[0]


@pytest.mark.parametrize(
    "value", [2**63 + 1, -(10**3999), 0.1, 1.0, -0.0, 1e308, "\0", "🧾e\u0301", {"": [None, True]}]
)
def test_json_comes_back_exactly(value):
    assert repr(admitted(value)) == repr(value)


def test_tuples_and_enums_become_plain_json():
    value = {StrEnum("Key", "a").a: (IntEnum("Number", "one").one,)}
    assert repr(admitted(value)) == "{'a': [1]}"


def test_what_is_admitted_is_a_copy():
    given = {"list": []}
    admitted(given)["list"].append(1)
    assert given == {"list": []}


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (float("nan"), "is NaN"),
        (float("-inf"), "is infinite"),
        (Decimal(1), "is of type Decimal"),
        ({1}, "is of type set"),
        (b"", "is of type bytes"),
        (date(2026, 1, 1), "is of type date"),
        ("\ud800", "holds a lone surrogate"),
        pytest.param(10**4000, "is an integer of more than 4,000 digits", id="vast"),
    ],
)
def test_what_is_not_json_is_refused_with_its_path(value, cause):
    with pytest.raises(InvalidInput, match=re.escape(f'The input at .a[1]["b c"] {cause}')):
        admitted({"a": [0, {"b c": value}]})


@pytest.mark.parametrize(("key", "cause"), [(1, "keys must be text"), ("\ud800", "lone surrogate")])
def test_a_bad_key_is_refused_in_a_message_that_can_be_printed(key, cause):
    with pytest.raises(InvalidInput, match=cause) as refusal:
        admitted({key: 1})
    assert str(refusal.value).isascii()


@pytest.mark.parametrize("nesting", [100, 10**6])
def test_a_value_that_holds_itself_is_refused(nesting):
    loop = []
    loop.append(loop)
    with pytest.raises(InvalidInput, match="nested deeper"):
        admitted(loop, nesting=nesting)


def test_a_value_may_reach_each_limit_but_not_pass_it():
    assert admitted([["é"]], nesting=2, value_bytes=8) == [["é"]]
    with pytest.raises(InvalidInput, match="limit nesting of 1"):
        admitted([["é"]], nesting=1)
    with pytest.raises(InvalidInput, match="8 bytes, over the limit value_bytes of 7"):
        admitted([["é"]], value_bytes=7)


@pytest.mark.parametrize("limit", [0, -1, 1.5, True, "8 MB"])
def test_a_limit_is_a_positive_whole_number(limit):
    with pytest.raises(InvalidInput, match="value_bytes must be 1 or more"):
        Limits(value_bytes=limit)


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ({"a": 1, "b": [{"c": 2, "d": 3}]}, {"b": [{"d": 3, "c": 2}], "a": 1}, True),
        ([True], [1], False),
        ({"a": None}, {}, False),
        ([1, 2], [2, 1], False),
        (2**63, 2**63 + 1, False),
        (900, 900.0, True),
        ({"a": [0, 10**22], "b": 1.5}, {"a": [-0.0, 1e22], "b": 1.5}, True),
        (2**53 + 1, float(2**53), False),
        ([True], [1.0], False),
        (["1.0,"], ["1,"], False),
    ],
)
def test_values_are_the_same_just_when_their_fingerprints_are(one, other, alike):
    assert same(one, other) == (fingerprint(one) == fingerprint(other)) == alike


def test_a_digest_is_the_head_of_the_sha256_of_sorted_json():
    """Digests are stored, so this can never change."""
    expected = b64encode(sha256(b'{"a":null,"b":[1]}').digest()[:16]).decode().rstrip("=")
    assert digest({"b": [1], "a": None}) == expected


@pytest.mark.parametrize("name", ["", "a\n", "a\tb", "\ud800", "x" * 513, None])
def test_a_name_is_short_printable_text(name):
    with pytest.raises(InvalidInput, match="1 to 512 printable characters for a group"):
        check_name(name, "a group")


def test_values_and_paths_are_shown_on_one_short_line():
    assert show({"a": "line\nbreak"}) == '{"a": "line\\nbreak"}'
    assert show("x" * 100, width=5) == '"xxx…'
    assert [show_path(path) for path in ([], [0], ["a", "b.c"])] == [".", ".[0]", '.a["b.c"]']


def test_a_value_that_shares_its_parts_is_refused_before_it_is_spelled_out():
    bomb = ["x" * 1000]
    for _ in range(60):
        bomb = [bomb, bomb]
    with pytest.raises(InvalidInput, match="over the limit value_bytes"):
        admitted(bomb)


@pytest.mark.parametrize("then", [[9, 1.0, 2], [9.0, 1.0, 2.0], [9, 1, 2], [9.0, 1, 2.0]])
@pytest.mark.parametrize("now", [[9, 1, 2], [9.0, 1, 2]])
def test_a_digest_of_format_1_stands_for_every_spelling_of_its_value(then, now):
    stored = digest({"a": then, 'b"1': "2.0", "c": 0.5})
    assert fingerprint({"a": now, 'b"1': "2.0", "c": 0.5}, stored) == stored
    assert fingerprint({"a": now, 'b"1': "2", "c": 0.5}, stored) != stored


def test_a_large_value_is_measured_to_the_byte_before_it_is_walked():
    value = [{"a": [n, 0.5, None, "text", {}, []], "b": (True,)} for n in range(10_000)]
    size = len(json.dumps(value, separators=(",", ":")))
    assert len(admitted(value, value_bytes=size)) == 10_000
    with pytest.raises(InvalidInput, match="goes over the limit value_bytes"):
        admitted(value, value_bytes=size - 1)


ROWS = [{"n": n, "tags": ["a"]} for n in range(20_000)]
"""Enough to be surveyed before the walk has come to its end."""


def test_a_large_value_comes_back_exactly_and_as_a_copy():
    last = [2**63 + 1, -(10**3900), 1.0, -0.0, 1e308, 5e-324, "\0🧾", (1, {"b": None, "a": True})]
    value, size = admit([ROWS, last], "The input", Limits())
    assert repr(value[1]) == repr([*last[:-1], list(last[-1])])
    assert value[0] == ROWS
    assert value[0][0] is not ROWS[0]
    assert size == len(encode(value))


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (float("nan"), "is NaN"),
        (10**4000, "is an integer of more than 4,000 digits"),
        ("\ud800", "holds a lone surrogate"),
        ({1: 2}, "has a key of type int"),
        ({1}, "is of type set"),
    ],
    ids=["nan", "integer", "surrogate", "key", "set"],
)
def test_what_is_not_json_is_refused_at_the_end_of_a_large_value_too(last, cause):
    with pytest.raises(InvalidInput, match=rf"The input at \.last\S* {cause}"):
        admitted({"rows": ROWS, "last": last})


def test_nesting_late_in_a_large_value_is_refused_before_the_walk_reaches_it():
    def stop(value):
        raise AssertionError("The walk has come this far.")

    value = {"rows": ROWS, "odd": Decimal(1), "deep": [0, [], {"a": 1, "b": ([[]],)}]}
    with pytest.raises(InvalidInput, match=r"at \.deep\[2\]\.b\[0\]\[0\] is nested deeper .* of 5"):
        admit(value, "The input", Limits(nesting=5), convert=stop)
    assert admit(value, "The input", Limits(nesting=6), convert=str)[0]["odd"] == "1"


@pytest.mark.parametrize(
    ("number", "cause"),
    [(float("nan"), "NaN"), (float("-inf"), "infinite"), (-(10**4000), "an integer of more")],
    ids=["nan", "infinity", "integer"],
)
def test_a_bad_number_late_in_a_large_value_is_refused_before_the_walk_reaches_it(number, cause):
    value = {"rows": ROWS, "odd": Decimal(1), "last": [1, 0.5, 10**4000 - 1, number]}
    with pytest.raises(InvalidInput, match=rf"at \.last\[3\] is {cause}"):
        admit(value, "The input", Limits(), convert=pytest.fail)


def test_the_collector_does_not_go_through_a_large_value_while_it_is_copied():
    value, collections = [[] for _ in range(400_000)], []
    gc.callbacks.append(lambda phase, info: collections.append(phase))
    try:
        assert admitted(value) == value
    finally:
        gc.callbacks.pop()
    assert collections.count("start") < 10
    assert gc.isenabled()


def test_a_collector_that_the_program_has_turned_off_stays_off():
    gc.disable()
    try:
        admitted([[]] * 400_000)
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_the_collector_is_left_alone_for_less_than_a_megabyte():
    with collector_paused_for(b"[]" * 400_000):
        assert gc.isenabled()
