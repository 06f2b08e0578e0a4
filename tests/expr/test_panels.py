import pytest

from casehub.expr import ExpressionSyntaxError, compile_expression

PANELS = ("working", "semantic", "system", "extracted")
WORKING = {"a": 1, "xs": [1, 2], "name": "semantic", "semantic": {"t": "data"}, "working": {"a": 2}}
CONTEXT = {"working": WORKING, "semantic": {"t": "panel"}, "system": {}, "extracted": {"page": 3}}


def compiled(source):
    return compile_expression(source, panels=PANELS)


@pytest.mark.parametrize(
    "source",
    [
        ".semantic.t",
        '.["semantic"].t',
        '."semantic".t',
        '.["semantic"]?.t?',
        ".semantic | .t",
        ". | . | .semantic.t",
        "select(.a == 1) | .semantic.t",
        "values | .semantic.t",
        "first(., .) | .semantic.t",
        "if .a then . else empty end | .semantic.t",
        "if .a then .semantic.t end",
        ".a as $a | .semantic.t",
        ". as $root | .xs[0] | $root.semantic.t",
        ". as {semantic: {$t}} | $t",
        '. as {$semantic, ("a" + ""): $a} | $semantic.t',
        "{a, semantic} | .semantic.t",
        '{"semantic"}.semantic.t',
        r'"\(.semantic.t)"',
        "reduce .semantic[] as $t (null; $t)",
        "reduce .xs[] as $x (.semantic.t; .)",
        "foreach .a as $x (.semantic; .; .t)",
        ".missing // .semantic.t",
        "try .semantic.t",
        "(.a = .semantic.t).a",
        "(.b += .semantic.t).b",
        "{panel: .a | tostring, x: .semantic.t}.x",
    ],
)
def test_a_panels_name_at_the_root_means_the_panel(source):
    assert compiled(source).value(CONTEXT) == "panel"


@pytest.mark.parametrize(
    "source",
    [
        ".working.semantic.t",
        ".working | .semantic.t",
        ".working as $w | $w.semantic.t",
        ".[.name].t",
        'getpath(["semantic", "t"])',
        "del(.a) | .semantic.t",
        "[.] | map(.semantic.t)[0]",
        ". as $x | .working as $x | $x.semantic.t",
    ],
)
def test_a_key_named_like_a_panel_is_plain_data_anywhere_else(source):
    assert compiled(source).value(CONTEXT) == "data"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (".", WORKING),
        (".a", 1),
        (".working.a", 1),
        (".working.working.a", 2),
        ("keys", sorted(WORKING)),
        ('has("system")', False),
        (".extracted.page", 3),
        (".xs[.extracted.page - 2]", 2),
        ("(.working.a = 5).a", 5),
        ("pick(.working.a)", {"a": 1}),
    ],
)
def test_everything_else_at_the_root_means_working(source, expected):
    assert compiled(source).value(CONTEXT) == expected


def test_a_missing_panel_is_null_even_if_working_has_a_key_of_its_name():
    assert compiled(".system").value({"working": {"system": "forged"}}) is None


def test_without_panels_no_name_is_special():
    expression = compile_expression("[.working, .semantic]", panels=None)
    assert expression.value({"working": 1, "semantic": 2}) == [1, 2]


@pytest.mark.parametrize(
    "source",
    ["(.a // .) | .semantic", "(., .a).system", "reduce .xs[] as $x (.; .semantic)"],
)
def test_a_name_that_may_or_may_not_be_the_panel_is_refused(source):
    with pytest.raises(ExpressionSyntaxError, match="root only at times"):
        compiled(source)


@pytest.mark.parametrize("source", [".semantic.t = 1", "del(.system)", "pick(.a, .semantic.t)"])
def test_another_panel_is_no_place_to_set_or_delete(source):
    with pytest.raises(ExpressionSyntaxError, match="no place in `working`"):
        compiled(source)


@pytest.mark.parametrize(
    ("source", "bare_keys", "names_working"),
    [
        (".a.b + .semantic.t", {"a"}, False),
        (".working.a and (.b | .c)", {"b"}, True),
        ("{a, semantic}", {"a"}, False),
        (".xs | map(.y) | with_entries(.value += 1)", {"xs"}, False),
        (".a.working", {"a"}, False),
    ],
)
def test_it_tells_how_the_author_named_the_working_panel(source, bare_keys, names_working):
    expression = compiled(source)
    assert (expression.bare_keys, expression.names_working) == (bare_keys, names_working)


def test_only_the_whole_input_is_whole():
    sources = [".", " (.) ", ".working", ".semantic", ".a", ".working.working", "{}"]
    assert [s for s in sources if compiled(s).is_whole] == [".", " (.) ", ".working"]
    assert compile_expression(".", panels=None).is_whole
    assert not compile_expression(".working", panels=None).is_whole
