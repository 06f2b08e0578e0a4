"""Single values, as people write them."""

import pytest

from casehub.forms import fill

NUMBER, INTEGER = {"type": "number"}, {"type": "integer"}
DECIMAL = {"anyOf": [{"type": "number", "minimum": 0}, {"type": "string"}]}
MOMENT = {"type": "string", "format": "date-time"}


def formatted(name):
    return {"type": "string", "format": name}


def entered(schema, *texts, **root):
    """The first control of a form with one required field, and the form's value."""
    schema = {"properties": {"a": schema}, "required": ["a"], **root}
    names = [each.name for each in fill(schema, {}).controls]
    form = fill(schema, dict(zip(names, texts, strict=False)))
    return form.controls[0], form.value.get("a")


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        (NUMBER, "2,190.50", 2190.5),
        (NUMBER, "2.190,50", 2190.5),
        (NUMBER, "2\u00a0190,5", 2190.5),
        (NUMBER, "2'190.50", 2190.5),
        (NUMBER, "1.234.567", 1234567),
        (NUMBER, "12,34,567", 1234567),
        (NUMBER, "7,19", 7.19),
        (NUMBER, "0.190", 0.19),
        (NUMBER, "1234.567", 1234.567),
        (NUMBER, "−.5", -0.5),
        (NUMBER, "1.250e1", 12.5),
        (INTEGER, "7.190", 7190),
        (INTEGER, " 018446744073709551617 ", 2**64 + 1),
        (DECIMAL, "19,99", 19.99),
        (DECIMAL, "2,190.50", 2190.5),
        (DECIMAL, "12345678901234567890.12", "12345678901234567890.12"),
        (DECIMAL, '"unknown"', "unknown"),
        ({"type": "string"}, "007", "007"),
        ({"type": "string"}, '""', ""),
        ({"type": "string"}, "c26\n\n", "c26"),
        ({"type": "string"}, '"c26\n"', "c26\n"),
        ({"type": "string"}, '"a"', '"a"'),
        (formatted("email"), " a@x.org ", "a@x.org"),
        (formatted("time"), "9:05", "09:05:00"),
        (formatted("duration"), "1 week, 1.5 h", "P7DT1H30M"),
        (formatted("duration"), "pt4h", "PT4H"),
    ],
)
def test_a_text_is_read_by_the_type_of_its_field(schema, text, value):
    control, found = entered(schema, text)
    assert (control.problem, found, type(found)) == ("", value, type(value))


@pytest.mark.parametrize(
    ("schema", "text", "meanings"),
    [
        (NUMBER, "7.190", [7190, 7.19]),
        (NUMBER, "-7,125", [-7125, -7.125]),
        (DECIMAL, "999.999", [999999, 999.999]),
        (INTEGER, "1,000", [1000, 1]),
    ],
)
def test_a_number_that_can_be_read_in_two_ways_is_asked_about(schema, text, meanings):
    control, value = entered(schema, text)
    assert value is None and control.problem.startswith("Do you mean")
    assert [entered(schema, each.text)[1] for each in control.meanings] == meanings


@pytest.mark.parametrize("text", ["9007199254740993.0", "12345678901234567.89", "1e-400"])
def test_a_number_is_rounded_only_once_its_author_agrees(text):
    control, value = entered(NUMBER, text)
    assert value is None and control.problem.startswith("Not all those digits")
    assert [entered(NUMBER, each.text)[1] for each in control.meanings] == [float(text)]


@pytest.mark.parametrize(
    ("schema", "text", "problem"),
    [
        (NUMBER, "", "Fill this in."),
        (NUMBER, "1,2,3", "Enter a number, such as 1200.50."),
        (NUMBER, "12 euros", "Enter a number, such as 1200.50."),
        (NUMBER, "1,23.4", "Enter a number, such as 1200.50."),
        (NUMBER, "nan", "Enter a number, such as 1200.50."),
        (NUMBER, "1e999", "That number is too large."),
        (INTEGER, "7.5", "Enter a whole number, such as 1200."),
        (INTEGER, "9" * 5000, "Enter a whole number, such as 1200."),
        (DECIMAL, "-1", "Enter 0 or more."),
        ({"multipleOf": 0.01}, "0.0150", "Enter a multiple of 0.01."),
        ({"maxLength": 3}, "four", "Use at most 3 characters. This has 4."),
        ({"type": "string"}, " \n", "Fill this in."),
        ({"pattern": r"^[A-Z]{2}-\d{4}$"}, "x", "Write it like AA-0000."),
        ({"pattern": "^NL", "examples": ["NL91"]}, "x", "Write it like NL91."),
        ({"pattern": r"^(?=.*\d)[a-z\d]+$"}, "x", "This is not written in the way that is needed."),
        (formatted("email"), "nobody", "Enter an email address, such as name@example.org."),
        (
            formatted("date"),
            "3/4/2026",
            "Enter a date that exists, year first, such as 2026-01-31.",
        ),
        (formatted("time"), "25:00", "Enter a time of day, such as 14:30."),
        *(
            (formatted("duration"), text, "Enter a length of time, such as 2 days or 1 h 30 min.")
            for text in ("3 moons", "P1D1D", "PT1S1H", "1 h " * 50 + "5 days")
        ),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_mistake_is_told_in_words(schema, text, problem):
    assert entered(schema, text)[0].problem == problem


def test_a_bound_of_draft_4_is_told_as_exclusive():
    draft = {"$schema": "http://json-schema.org/draft-04/schema#"}
    control, _ = entered({"minimum": 0, "exclusiveMinimum": True}, "0", **draft)
    assert control.problem == "Enter more than 0."


@pytest.mark.parametrize(
    ("zone", "value", "reading"),
    [
        ("Europe/Paris", "2026-07-01T09:30:00+02:00", "Wednesday 1 July 2026, 09:30 UTC+02:00"),
        ("utc", "2026-07-01T09:30:00+00:00", "Wednesday 1 July 2026, 09:30 UTC"),
        ("", "2026-07-01T09:30:00", "Wednesday 1 July 2026, 09:30 in no time zone"),
    ],
)
def test_a_date_and_time_is_in_the_zone_beside_it(zone, value, reading):
    control, found = entered(MOMENT, "2026-07-01 09:30", zone)
    assert (found, control.reading) == (value, reading)


def test_an_hour_that_comes_twice_is_asked_about():
    control, _ = entered(MOMENT, "2026-10-25T02:30", "Europe/Paris")
    meant = [entered(MOMENT, each.text, "Europe/Paris")[1] for each in control.meanings]
    assert meant == ["2026-10-25T02:30:00+02:00", "2026-10-25T02:30:00+01:00"]


@pytest.mark.parametrize(
    "zone",
    [
        "Mars/Olympus",
        "../etc",
        "Europe",
        "+25:00",
        "+23:59:59",
        "\0",
        "__init__/a",
        "a/" * 999 + "a",
    ],
    ids=lambda zone: ascii(zone[:20]),
)
def test_a_zone_that_does_not_exist_is_a_problem_of_its_own(zone):
    schema = {"properties": {"a": MOMENT}}
    when, where = (each.name for each in fill(schema, {}).controls)
    [(trail, _)] = fill(schema, {when: "2026-07-01T09:30", where: zone}).problems
    assert trail == "A › Time zone"


def test_choices_that_would_look_alike_are_told_apart():
    values = [1, "1", True, "Yes", "", " a", "a\r\n", {"a": 1}]
    control, _ = entered({"enum": values})
    labels = [each.label for each in control.options]
    assert labels == ["1", '"1"', "true", '"Yes"', '""', '" a"', '"a\\r\\n"', '{"a": 1}']
    assert [entered({"enum": values}, each.text)[1] for each in control.options] == values


def test_constants_with_titles_are_one_choice():
    control, _ = entered({"oneOf": [{"const": "nl", "title": "Dutch"}, {"enum": ["de", "fr"]}]})
    assert [each.label for each in control.options] == ["Dutch", "de", "fr"]


def test_nobody_is_taken_to_agree_because_yes_is_the_only_answer():
    assert entered({"const": True})[0].problem == "Choose one."
