from datetime import timedelta

import pytest

from casehub.definition.duration import parse_duration, show_duration


@pytest.mark.parametrize(
    ("text", "seconds", "words"),
    [
        ("P3D", 3 * 86_400, "3 days"),
        ("P1W", 7 * 86_400, "7 days"),
        ("P1DT1H1M1S", 90_061, "1 day 1 hour 1 minute 1 second"),
        ("pt1,5h", 5_400, "1 hour 30 minutes"),
        ("PT0.05S", 0.05, "0.05 seconds"),
        ("PT10S", 10, "10 seconds"),
        ("PT0S", 0, "0 seconds"),
    ],
)
def test_a_duration_is_read_and_shown(text, seconds, words):
    assert parse_duration(text) == timedelta(seconds=seconds)
    assert show_duration(parse_duration(text)) == words


@pytest.mark.parametrize("text", ["", "P", "PT", "P1DT", "3d", "P1H", "-P1D", "P٣D", "\ud800"])
def test_anything_else_is_told_what_is_allowed(text):
    with pytest.raises(ValueError, match="ISO 8601: P2W, P3D"):
        parse_duration(text)


@pytest.mark.parametrize("text", ["P1M", "P1Y"])
def test_months_and_years_are_refused_with_the_reason(text):
    with pytest.raises(ValueError, match="vary in length"):
        parse_duration(text)


def test_a_duration_past_any_date_is_refused():
    with pytest.raises(ValueError, match="longest duration is P36500D"):
        parse_duration("P999999999999W")
