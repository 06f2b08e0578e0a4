import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casehub.definition import split_path
from casehub.definition.paths import split_place
from casehub.errors import InvalidInput
from casehub.values import show_path

PANELS = ("working", "semantic", "episodic", "system", "extracted")


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        ("review", ("working", "review")),
        (".review.status", ("working", "review", "status")),
        ("working.working", ("working", "working")),
        ("extracted.a", ("extracted", "a")),
        (".semantic.a", ("semantic", "a")),
        (["files", "a.py", ""], ("working", "files", "a.py", "")),
        ('.contacts["a@x.org"].ok', ("working", "contacts", "a@x.org", "ok")),
        (r'.["a \"b\"]"][""]', ("working", 'a "b"]', "")),
    ],
)
def test_a_path_comes_back_panel_first(path, keys):
    assert split_path(path, PANELS) == keys


@pytest.mark.parametrize(
    "path", ["", ".", "a.", "..a", "a..b", "a[0]", "a. b", "\ud800", [], ["a", 0], None, b"a"]
)
def test_an_empty_or_malformed_path_is_refused(path):
    with pytest.raises(InvalidInput, match="path"):
        split_path(path, PANELS)


@pytest.mark.parametrize(
    "path", ["[0]", "a[", "a[b]", "a[01]", 'a["b"]c', r'a["\x"]', r'a["\ud800"]']
)
def test_brackets_hold_a_position_or_a_quoted_key(path):
    with pytest.raises(InvalidInput, match="is not a path"):
        split_place(path, PANELS)


@given(st.lists(st.text() | st.integers(-99, 99), max_size=5))
@settings(derandomize=True, max_examples=100, deadline=None)
def test_a_path_is_read_as_it_is_shown(steps):
    path = ("working", "first", *steps)
    keys, inside = split_place(show_path(path), PANELS)
    assert keys + inside == path


@pytest.mark.parametrize("path", ["working", ".extracted", ["system"]])
def test_a_panel_alone_is_refused(path):
    with pytest.raises(InvalidInput, match="whole panel"):
        split_path(path, PANELS)


def test_a_path_that_is_too_deep_is_refused_without_reading_the_rest():
    assert split_place("working.a.b[0]", PANELS, nesting=3) == (("working", "a", "b"), (0,))
    with pytest.raises(InvalidInput, match="deeper than the limit nesting of 3"):
        split_place("working.a.b[0][0] and no path", PANELS, nesting=3)
