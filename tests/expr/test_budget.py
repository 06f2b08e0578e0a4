"""Data cannot make an expression take more than its steps, and usual work takes few."""

import pytest

from casehub.budget.meter import METER, STEPS
from casehub.expr import ExpressionError, compile_expression

DATA = {
    "xs": list(range(20_000)),
    "few": list(range(60)),
    "names": [f"name {number}" for number in range(20_000)],
    "keyed": {str(number): number for number in range(20_000)},
    "text": "a" * 1_000_000,
    "bait": "a" * 50 + "!",
    "huge": 10**3000,
}
DOUBLED = "reduce .few[] as $x (0; [., .])"
RUNAWAYS = [
    "[.xs[] as $a | .xs[] | . + $a] | length",
    "[.xs[] + .xs[]] | length",
    "[.xs[] as $a | .xs[]] | length",
    ".xs as $all | .xs | map($all)",
    ".text as $text | .xs | map($text)",
    ".text * 99",
    'reduce .few[] as $x ("a"; . + .)',
    'reduce .few[] as $x ("a"; "\\(.)\\(.)")',
    "reduce .few[] as $x ([0]; . + .)",
    "reduce .xs[] as $x ({}; .[$x | tostring] = 1)",
    DOUBLED,
    f"{DOUBLED} | tojson",
    f"{DOUBLED} | flatten",
    f"{DOUBLED} | [..] | length",
    f"{DOUBLED} | walk(.) | length",
    f"{DOUBLED} | unique | length",
    f"{DOUBLED} | error",
    f"({DOUBLED}) == ({DOUBLED})",
    "reduce .few[] as $x ({}; {a: ., b: .}) | . * . | length",
    '.bait | test("^(a+)+$")',
    'try (.bait | test("^(a+)+$")) catch false',
    '.text as $text | .bait | gsub("a"; $text + $text)',
    '.text | [match(""; "g")] | length',
    ".text as $text | .bait | test($text)",
    '.names[] as $name | .bait | select(test($name + "[a-z]+x"))',
    ".text as $text | .names | join($text)",
    ".names | contains(.)",
    ".xs as $all | .xs | map(. as $x | $all | index($x))",
    ".xs as $all | .xs | map(IN($all[]))",
    ".text as $text | .xs | map($text | ascii_upcase | length)",
    ".text as $text | .xs | map($text | @uri | length)",
    ".text as $text | .xs | map($text | explode | length)",
    '.text as $text | .xs | map($text / "" | length)',
    ".keyed as $keyed | .xs | map($keyed | keys | length)",
    ".xs as $all | .xs | map($all[1:] | length)",
    ".xs as $all | .xs | map($all | sort | length)",
    ".xs as $all | .xs | map($all | tojson | length)",
    ".xs | map([] | .[9999999] = 1)",
    "[.xs[] as $x | .huge % (.huge / 1e200 | floor)] | length",
    "[.xs, (.xs[] | [])] | transpose | length",
    "[.xs[] as $a | .xs[] | try error] | length",
]


def run(source, data=DATA):
    return compile_expression(source, panels=None).value(data)


@pytest.mark.parametrize("source", RUNAWAYS)
def test_a_runaway_fails_by_naming_the_budget(source):
    with pytest.raises(ExpressionError, match="more than the budget of 2,000,000 steps"):
        run(source)


def test_an_error_about_an_enormous_value_looks_only_at_its_start():
    assert run(f"try ({DOUBLED} | . + 1) catch .").startswith("array ([[[[[[")


def test_a_long_text_that_is_nearly_a_number_is_refused_without_backtracking():
    assert run('try tonumber catch "no"', "1" * 500_000 + "x") == "no"


@pytest.mark.parametrize("layout", ["%F %T", "%F %z", "%F %Z !", "%F" + "%Z" * 30 + "!"])
def test_a_long_text_that_is_nearly_a_date_is_refused_without_backtracking(layout):
    text = "2026-01-31" + " " * 200_000 + "x" * 60
    assert run(f'try strptime("{layout}") catch "no"', text) == "no"


@pytest.mark.parametrize(
    "source",
    [
        "map(.n) | add",
        "map([.]) | add",
        "INDEX(.id)",
        "INDEX(.id) | with_entries(.value |= .n)",
        "map_values(.n)",
        ".[].seen = true",
        "del(.[] | select(.n % 2 == 0))",
        ". - .[1:]",
        "group_by(.n % 7)",
        "unique",
    ],
)
def test_usual_work_takes_steps_in_line_with_its_data(source):
    steps = []
    for count in (1000, 10_000):
        run(source, [{"id": f"row {n}", "n": n} for n in range(count)])
        steps.append(STEPS - METER.left)
    assert 0 < steps[1] < 13 * steps[0]


def test_the_same_input_takes_the_same_steps_whatever_is_cached():
    left = []
    for _ in range(2):
        run('test("^(seen|never)+ before$")', "seen before")
        left.append(METER.left)
    assert left[0] == left[1] < STEPS


def test_a_simple_guard_spends_nothing():
    assert run('.a == null and .n + 1 < 3 and .s == "x"', {"n": 1, "s": "x"}) is True
    assert METER.left == STEPS


def test_an_update_never_changes_a_value_that_it_has_already_handed_out():
    found = run(
        '(.a.b, .a, .a.b) |= (if type == "object" then {b: .b, was: .} else . + 1 end)',
        {"a": {"b": 0}},
    )
    assert found == {"a": {"b": 2, "was": {"b": 1}}}
