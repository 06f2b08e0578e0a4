import json
import random

import pytest

from casehub.expr import (
    Comparison,
    ExpressionError,
    ExpressionSyntaxError,
    PathSet,
    compile_expression,
)
from tests.expr.random_jq import Writer, random_object, random_value

PANELS = ("working", "semantic")
KEYS = ["a", "b", "semantic", "working"]


def compiled(source):
    return compile_expression(source, panels=PANELS, variables=["key", "item"])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (".risk.score", "working.risk.score"),
        (".", "working"),
        (".semantic", "semantic"),
        (".working.semantic.t", "working.semantic.t"),
        (".a[0].b", "working.a"),
        (".a[$key]", "working.a"),
        (".a[.b.c]", "working.a working.b.c"),
        ("{payment}", "working.payment"),
        (".pr | .x", "working.pr.x"),
        (".pr.x?", "working.pr.x"),
        (".pr as $p | $p.x", "working.pr.x"),
        (".a.b and .a", "working.a"),
        (".pr | select(.open) | .x", "working.pr.open working.pr.x"),
        ("(if .a then .b else .semantic end).x", "semantic.x working.a working.b.x"),
        (".xs | all(.ok)", "working.xs"),
        ("any(.xs[]; .ok)", "working.xs"),
        (".a | IN(1, 2)", "working.a"),
        ("first(.a, .b).x", "working.a.x working.b.x"),
        ('has("x")', "working.x"),
        ("keys", "working"),
        (r'"id:\(.a.id)"', "working.a.id"),
        ("reduce .xs[] as $x (0; . + $x.n)", "working.xs"),
        (". as {$a} | $a", "working.a"),
        (".a.b | 1", "working.a.b"),
        ("$item.x", ""),
        ("true", ""),
    ],
)
def test_it_reads_no_more_than_it_must(source, expected):
    assert sorted(".".join(path) for path in compiled(source).reads) == expected.split()


def test_without_panels_the_whole_value_overlaps_every_path():
    reads = compile_expression(".", panels=None).reads
    assert list(reads) == [()]
    assert reads.overlaps(PathSet([("a", "b")]))
    assert PathSet([("a", "b")]).overlaps(reads)
    assert not reads.overlaps(PathSet())


def test_paths_overlap_only_along_one_branch():
    paths = PathSet([("working", "a", "b")])
    others = [("working",), ("working", "a", "b", "c"), ("working", "a", "c"), ("semantic",)]
    assert [paths.overlaps(PathSet([other])) for other in others] == [True, True, False, False]


def test_branching_does_not_multiply_the_paths_without_bound():
    assert len(compiled(" | ".join(["(.a, .b)"] * 40)).reads) <= 64


def outcome(expression, data):
    try:
        return json.dumps(expression.value(data))
    except ExpressionError:
        return None


def changed(rng, panel, path):
    """Set or remove one key, making any missing parents. Returns the new panel and the path."""
    key = rng.choice(KEYS)
    if isinstance(panel.get(key, {}), dict) and rng.random() < 0.6:
        member, path = changed(rng, panel.get(key, {}), (*path, key))
        return {**panel, key: member}, path
    if rng.random() < 0.2:
        return {name: member for name, member in panel.items() if name != key}, (*path, key)
    return {**panel, key: random_value(rng, 2, KEYS)}, (*path, key)


@pytest.mark.parametrize("panels", [PANELS, None])
def test_a_change_outside_the_reads_never_changes_the_outcome(panels):
    rng = random.Random(0)
    writer = Writer(rng, KEYS)
    skipped = 0
    for _ in range(700):
        source = f"[{writer.expression(rng.randint(1, 3))}]"
        try:
            expression = compile_expression(source, panels=panels)
        except ExpressionSyntaxError:
            continue
        data = {panel: random_object(rng, 3, KEYS) for panel in PANELS}
        before = outcome(expression, data)
        for _ in range(25):
            if panels:
                name = rng.choice(PANELS)
                panel, path = changed(rng, data[name], (name,))
                data = {**data, name: panel}
            else:
                data, path = changed(rng, data, ())
            after = outcome(expression, data)
            if not expression.reads.overlaps(PathSet([path])):
                skipped += 1
                assert after == before, (source, path, data)
            before = after
    assert skipped > 4000


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (".risk.score < 1", [(("working", "risk", "score"), "<", True, 1)]),
        ("-1 >= .a", [(("working", "a"), "<=", True, -1)]),
        ('.review | .outcome != "NO"', [(("working", "review", "outcome"), "!=", True, "NO")]),
        (".a == [1, {b: null}]", [(("working", "a"), "==", True, [1, {"b": None}])]),
        (
            ".a > .semantic.t",
            [(("working", "a"), ">", False, None), (("semantic", "t"), "<", False, None)],
        ),
        ("(.a | length) > 0", []),
        ("(.a // 0) < 1", []),
        (".xs | all(.n < 1)", []),
        (".a | values", []),
        (".a | abs", []),
        ("$item.n < 1", []),
    ],
)
def test_it_lists_the_comparisons_of_plain_paths(source, expected):
    assert compiled(source).comparisons == tuple(Comparison(*each) for each in expected)
