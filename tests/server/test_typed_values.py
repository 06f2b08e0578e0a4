"""A value in one box, as a signal's or a solution's is typed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casehub import Limits
from casehub.server.pages.case.typed_values import as_typed, value_of
from casehub.values import identical


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("12.5", 12.5),
        (" true ", True),
        ("[1, 2]", [1, 2]),
        ("in review", "in review"),
        ("007", "007"),
        ("1,200", "1,200"),
        ("1٢", "1٢"),
        ('"12.5"', "12.5"),
        ('"[draft]"', "[draft]"),
    ],
)
def test_what_looks_like_json_is_json_and_the_rest_is_text(typed, value):
    assert identical(value_of(typed, "The value", Limits()), value)


@given(st.text() | st.text('01.-e"[ true') | st.integers(-99, 99) | st.lists(st.text()))
@settings(derandomize=True, max_examples=100, deadline=None)
def test_a_value_that_is_shown_in_the_box_is_read_back_the_same(value):
    assert identical(value_of(as_typed(value), "The value", Limits()), value)
