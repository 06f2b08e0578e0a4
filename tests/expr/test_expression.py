import json
import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from casehub.expr import ExpressionError, ExpressionSyntaxError, compile_expression
from casehub.expr.syntax.vocabulary import ALLOWED, FORMATS
from casehub.limits import Limits
from casehub.values import admit
from tests.expr.random_jq import Writer, random_object


def value(source, data=None, **variables):
    return compile_expression(source, panels=None, variables=variables).value(data, variables)


@pytest.mark.parametrize(
    ("source", "holds"),
    [("false", False), ("null", False), ("empty", False), ("0", True), ('""', True), ("[]", True)],
)
def test_it_holds_unless_it_gives_false_null_or_nothing(source, holds):
    assert compile_expression(source, panels=None).holds(None) is holds


def test_no_output_is_null():
    assert value(".[]", []) is None


def test_variables_are_given_by_name():
    assert value("{($key): $item}", key="k", item=1) == {"k": 1}


def test_large_integers_stay_exact():
    big = 2**80 + 1
    source = "[., . + 1, . * 2, . * 3 / 3, floor, (tostring | tonumber), . == . + 1, pow(2; 80)]"
    assert value(source, big) == [big, big + 1, big * 2, big, big, big, False, big - 1]


def test_a_computed_whole_number_is_an_integer():
    assert repr(value("[1.5 * 2, (4 | sqrt), ([0.5, 0.5] | add)]")) == "[3, 2, 1]"


def test_an_infinity_becomes_the_largest_number():
    assert value("[1e308 * 10, -1e999]") == [sys.float_info.max, -sys.float_info.max]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("1, 2", "several values"),
        ("nan", "NaN"),
        ("{a: [-1 | sqrt]}", "NaN"),
        ('"[NaN]" | fromjson', "NaN"),
        ('"nan" | tonumber', "NaN"),
        ("infinite - infinite", "NaN"),
        ("1 / 0", "divisor is zero"),
        ('error("no such customer")', "no such customer"),
        ("error({code: 7})", '{"code":7}'),
        ('"a" | test("(")', "not a valid regex"),
        ("1e300 | todate", "failed: "),
        (r'"\"\\ud800\"" | fromjson', "cannot be parsed"),
        ('reduce ("x" * 20 | explode[]) as $_ (10; . * .)', "4,000 digits"),
        ('reduce ("x" * 2000 | explode[]) as $_ (0; [.])', "nested too deep"),
    ],
)
def test_a_failure_at_run_time_names_its_cause(source, cause):
    expression = compile_expression(source, panels=None)
    for evaluate in (expression.value, expression.holds):
        with pytest.raises(ExpressionError, match=cause):
            evaluate(None)


def test_a_failure_says_where_it_stands_and_what_it_read():
    label = 'case.yaml:31: binding "x", when'
    expression = compile_expression(".a.b > .semantic.t", panels=["semantic"], label=label)
    with pytest.raises(ExpressionError) as raised:
        expression.holds({"working": {"a": 7}, "semantic": {"t": 1}})
    assert str(raised.value) == (
        f'{label}: `.a.b > .semantic.t` failed: Cannot index number with string ("b").'
        " It read .semantic.t = 1, .a = 7."
    )


def test_a_failure_over_large_data_is_short():
    with pytest.raises(ExpressionError) as raised:
        value("error(.)", "x" * 100_000)
    assert len(str(raised.value)) < 400


class Untouchable(list):
    def __iter__(self):
        raise AssertionError("The value was walked.")


@pytest.mark.parametrize("source", [".", "{big, n: (.n * 1.5)}", ". + {n: 2}", ".n += 1"])
def test_data_that_is_only_passed_on_is_not_walked(source):
    big = Untouchable([1])
    assert value(source, {"big": big, "n": 1})["big"] is big


def test_any_value_is_storable_and_leaves_the_data_as_it_was():
    rng = random.Random(0)
    writer = Writer(rng)
    values = 0
    for _ in range(800):
        source, data = f"[{writer.expression(3)}]", random_object(rng)
        before = json.dumps(data)
        try:
            admit(value(source, data), source, Limits())
            values += 1
        except ExpressionError:
            pass
        assert json.dumps(data) == before, source
    assert values > 200


def test_dates_do_not_depend_on_the_time_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        try:
            assert value('0 | strftime("%s %H %z")') == "0 00 +0000"
        finally:
            patch.undo()
            time.tzset()


def test_threads_compile_and_run_side_by_side():
    def run(n):
        return value(f"walk(numbers + {n} // .) | [.. | numbers] | first(.[])", {"a": [1]})

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, range(200))) == list(range(1, 201))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "is empty"),
        ("# only a comment", "is empty"),
        (".a and", "ends too soon"),
        ("(.a", "expected `)`"),
        (".a .b c", "unexpected `c` at character 7"),
        (".a && .b", "unexpected character '&'"),
        ('"open', "unterminated string"),
        (r'"\(.a +)"', "inside `\\(…)`"),
        (".a == APPROVED", "unknown function `APPROVED`. A key is written `.APPROVED`"),
        ("lenght", "Did you mean `length`?"),
        ("map", "`map` takes 1 argument, not 0"),
        ("_some(.)", "unknown function"),
        ("$itme", "unknown variable `$itme`; there is $item"),
        ("(1 as $x | $x) + $x", "unknown variable `$x`"),
        ("reduce 1 as $x ($x; .)", "unknown variable `$x`"),
        ("break $out", "no `label`"),
        ("@yaml", "unknown format `@yaml`"),
        ("$ENV.HOME", "unknown variable `$ENV`"),
        ("$__loc__", "unknown variable"),
        ("def f: f; f", "`def` is not allowed"),
        ('import "a" as a; 1', "`import` is not allowed"),
        ("1" * 4001, "4,000 digits"),
        ("1" * 5000, "out of range"),
        ('"\ud800"', "lone surrogate"),
        ("[" * 5000, "nested"),
        ('{"\\(' * 20 + "1" + ')"}' * 20, "nested"),
        ("-" * 5000 + ".", "nested"),
        (".a" * 5000, "nested"),
        (". | " * 5000 + ".", "nested"),
        (7, "is text, not int"),
    ],
    ids=lambda each: ascii(each)[:30],
)
def test_bad_text_is_refused_with_its_cause(source, cause):
    with pytest.raises(ExpressionSyntaxError) as raised:
        compile_expression(source, panels=None, variables=["item"])
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    "source",
    [
        *["env", "now", "input", "inputs", "halt", "halt_error", "debug", "stderr", "localtime"],
        *["repeat(.)", "while(.; .)", "until(.; .)", "range(3)", "recurse(.)", "combinations"],
        *['strflocaltime("%H")', r'"\(now)"', ". as {(env): $x} | $x", "if false then now end"],
    ],
)
def test_what_is_impure_or_endless_is_refused(source):
    with pytest.raises(ExpressionSyntaxError, match="is not allowed, since"):
        compile_expression(source, panels=None)


def test_long_lists_and_long_conditions_are_not_deep():
    assert value(f"IN({', '.join(map(str, range(2000)))})", 1999) is True
    assert value(" or ".join(f". == {n}" for n in range(2000)), 1999) is True


def test_nested_calls_compile_in_linear_time():
    assert value("map(" * 22 + "." + ")" * 22, []) == []


def test_mangled_text_compiles_or_is_refused_and_nothing_else():
    rng = random.Random(0)
    writer = Writer(rng, ["a", "semantic", "working"])
    scraps = [*'.[]{}()|,:;"\\$@?#-= \n\0é', "\\(", "\\u", " as ", " label $x | ", "..", "1e", ""]
    refused = 0
    for _ in range(3000):
        source = writer.expression(rng.randint(0, 2))
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(source) + 1)
            source = source[:at] + rng.choice(scraps) + source[at + rng.randrange(3) :]
        try:
            compile_expression(source, panels=["semantic"]).failing({"working": {}})
        except ExpressionSyntaxError:
            refused += 1
    assert 1500 < refused < 2900


def test_the_reference_lists_exactly_the_allowed_builtins():
    page = (Path(__file__).parents[2] / "docs/reference/expressions.md").read_text()
    table = page.split("## Builtins")[1].split("All of jq's syntax")[0]
    allowed = {name for name, _ in ALLOWED} | {f"@{name}" for name in FORMATS}
    assert set(re.findall(r"`(.+?)`", table)) == allowed


@pytest.mark.parametrize(
    ("time", "seconds"),
    [
        ("1970-01-02T00:00:00Z", 86_400),
        ("1970-01-02t00:00:00.25z", 86_400.25),
        ("1970-01-02 02:00:00+02:00", 86_400),
        ("1970-01-01T23:00:00.500000000-01:00", 86_400.5),
        ("1970-01-01T23:59:60+00:00", 86_400),
    ],
)
def test_fromdate_reads_every_time_of_rfc_3339(time, seconds):
    assert value(f'"{time}" | [fromdate, fromdateiso8601]') == [seconds, seconds]


def test_fromdate_does_not_guess_a_zone():
    assert "does not match" in value('try ("1970-01-02T00:00:00" | fromdate) catch .')
