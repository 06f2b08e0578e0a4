"""Holds the results to those of the C implementation of jq."""

import itertools
import json
import random
import re

import jq
import pytest

from casehub.expr import compile_expression
from casehub.expr.syntax.vocabulary import FORMATS
from tests.expr.random_jq import OF_JQ, TAKES_A_PLACE, Writer, random_object, random_value

INPUTS = [
    *[None, True, False, 0, 1, -1, 2.5, -2.5, 0.25, 86400],
    *["", "a", "a,b a", " Ab\n", "12", "1.50", "true", "YQ==", "2024-02-29T03:04:05Z"],
    *[[], [1, 2, 1], [None, 1], ["a", "b"], [[1, 2], [3]], [1, "a", None, True, [2]], [["a"]]],
    *[[{"a": 2}, {"a": 1, "b": [0]}], [{"key": "a", "value": 1}, {"name": "b"}]],
    *[{}, {"a": 1}, {"b": {"a": [1]}, "a": None}],
]
ARGUMENTS = [
    *["null", "true", "0", "1", "-1", "1.5", '""', '"a"', '","', '"g"', "[]", "[1]", '["a"]'],
    *['[["a"]]', '{"a": 1}', ".", ".a?", ".[]?", "(1, 2)", '("a", "b")', "empty"],
]
PLACES = [".", ".a", ".b.a[0]", ".[]", ".[0]", ".[-1]", ".[1:]", "..", ".[0, 1]", ".a // .b"]
# Python has no year 0, where small random numbers put a date.
TAKES_A_DATE = {"mktime", "strftime", "todate", "todateiso8601"}
NAN_AS_TEXT = 'walk(if type == "number" and isnan then "NaN" else . end)'


def comparable(value):
    """jq's numbers are all doubles, and it may write one in several ways."""
    if isinstance(value, list):
        return [comparable(element) for element in value]
    if isinstance(value, dict):
        return {comparable(key): comparable(member) for key, member in value.items()}
    if isinstance(value, str):
        return re.sub(r"-0(?![.\d])", "0", value)
    return repr(value) if value is None or isinstance(value, bool) else float(f"{value:.13g}")


def assert_as_jq(sources, inputs):
    """Returns how many runs gave values, not an error. One program, as jq compiles slowly."""
    attempts = ", ".join(f'(try [{source}] catch "error")' for source in sources)
    program = f"[{attempts}] | {NAN_AS_TEXT}"
    theirs, ours = jq.compile(program), compile_expression(program, panels=None)
    succeeded = 0
    for data in inputs:
        results = zip(sources, ours.value(data), theirs.input_value(data).first(), strict=True)
        for source, our, their in results:
            assert comparable(our) == comparable(their), f"{data!r} | {source}"
            succeeded += their != "error"
    return succeeded


@pytest.mark.parametrize(("name", "arity"), sorted(OF_JQ))
def test_every_builtin_agrees_with_jq(name, arity):
    choices = list(itertools.product(PLACES if name in TAKES_A_PLACE else ARGUMENTS, repeat=arity))
    chosen = random.Random(0).sample(choices, min(len(choices), 60))
    if arity == 3:
        chosen.append(('"a"', '("x", "y")', '"i"'))
    sources = [f"{name}({'; '.join(each)})" if each else name for each in chosen]
    succeeded = assert_as_jq(sources, INPUTS)
    assert succeeded or name == "error"


@pytest.mark.parametrize(
    "shape",
    [
        *(f". {operator} X" for operator in ("+", "-", "*", "/", "%", "<", "==", "//", "and")),
        *(".[X]", ".[X]?", ".[X:]", ".[:X]", ".a[X]?", "{(X | values): 1}", ".[]? |= X"),
    ],
)
def test_every_operator_agrees_with_jq(shape):
    inputs = [data for data in INPUTS if data != 86400]
    assert assert_as_jq([shape.replace("X", argument) for argument in ARGUMENTS], inputs)


def test_every_format_agrees_with_jq():
    sources = [f"@{name}" for name in FORMATS if name != "base64d"]
    assert assert_as_jq([*sources, "@base64 | @base64d"], [*INPUTS, "<&'\">é", ["a\t'\"b"]])


def test_regexes_agree_with_jq():
    regexes = [
        *[r"^b", r"b$", r"a.b", r"\Aa", r"b\z", r"b\Z", r"(?<x>a)(?<y>x)?", r"(?<x>\w)\k<x>"],
        *[r"[[:alpha:]]+", r"[^[:digit:][:space:]]", r"[[:upper:][:punct:]]", r"[]a]", r"[a|~]"],
        *[r"\p{Lu}", r"\P{L}", r"[\p{Nd}-]", r"\x{e9}", r"(?i)A", r"(?<=a)b", r"\d+ \b", "("],
    ]
    uses = r"""
        (null, "g", "ix", "m", "s") as $f | test($r; $f), match($r; $f), capture($r; $f),
        scan($r; $f), split($r; $f), sub($r; "<\(.x)>"; $f)"""
    sources = [f"{json.dumps(regex)} as $r | {uses}" for regex in regexes]
    assert assert_as_jq(sources, ["ab", "a\nb\n", "aab]|12 Éé-!", ""]) == 4 * (len(regexes) - 1)


def test_dates_agree_with_jq():
    layouts = ["%F %T", "%a, %d %b %Y %H:%M:%S %z", "%A %e %B %y %I:%M %p", "%D %R", "%Y-%m", "%H"]
    sources = [
        *("gmtime", "todate | fromdate", "gmtime | mktime", "gmtime | .[2] += 40 | todate"),
        'strftime("%j %u %w %U %V %G %-d %Z %%")',
        *(f'strftime("{layout}") | ., strptime("{layout}")' for layout in layouts),
    ]
    times = [0, -100.5, 951782400, 1709175845.25, 1735689599]
    assert assert_as_jq(sources, times) == len(sources) * len(times)


@pytest.mark.parametrize(
    "source",
    [
        "[null < 30, ([] | all), nan < nan, nan == nan, ([null, 1] | min)]",
        "3 // 2 as $x | [$x]",
        '"2024-01-02T03:04:05+0200 x" | strptime("%FT%T%z")',
        "reduce (1, 2) as $x (0; if $x == 1 then empty else [.] end)",
        "foreach (1, 2, 3) as $x (0; if $x == 2 then empty else [.] end)",
        '"\\(1, 2)\\(3, 4)"',
        "[[1, 2], [3, 4]] | .[][0, 1], .[][(0, 1):(1, 2)]",
        "1 | (.a.b)?, (try .a.b? catch 0), (try (.a // 2) catch 0)",
        "{b: 1} | (.a // .b) |= 2",
        '"a" * 3000 | gsub("a"; "b") | length',
        "limit(2; limit(3; 1, 2, 3, error)), first(first(1, 2), 3)",
        "1 as $key | {a: 2} | with_entries(.value += $key)",
        "[2.5, -2.5, 0.49999999999999994] | map(round), pow(-8; 0.5), (0 | log)",
    ],
)
def test_corners_agree_with_jq(source):
    assert assert_as_jq([source], [None])


@pytest.mark.parametrize("seed", range(3))
def test_random_expressions_agree_with_jq(seed):
    rng = random.Random(seed)
    writer = Writer(rng, builtins={each for each in OF_JQ if each[0] not in TAKES_A_DATE})
    succeeded = 0
    for _ in range(15):
        sources = [writer.expression(rng.randint(1, 3)) for _ in range(40)]
        inputs = [*(random_object(rng) for _ in range(4)), random_value(rng), random_value(rng)]
        succeeded += assert_as_jq(sources, inputs)
    assert succeeded > 1500
