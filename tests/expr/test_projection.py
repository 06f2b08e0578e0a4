import pytest

from casehub.expr import compile_expression


def projection(source):
    return compile_expression(source, panels=None, variables=["key"])


@pytest.mark.parametrize(
    ("source", "places"),
    [
        (".", ()),
        (".result", ()),
        ("{a: {b: .}}", (("a", "b"),)),
        ("{a: ., b: .x, c: {d: .}}", (("a",), ("c", "d"))),
        ("{x: {($key): .}}", (("x", None),)),
        (r'{x: {"\($key)": .}}', (("x", None),)),
        ("{x: {($key | tostring): {y: .}}}", (("x", None, "y"),)),
        ("{x: {($key): .text}}", (("x", None),)),
        ("{x: {($key): {text}}}", (("x", None),)),
        ("{x: {(.id): .}}", (("x",),)),
        ("{a: {b: .x, c: .y}, d}", (("a",), ("d",))),
        (".inner | {a: {b: .}}", (("a",),)),
        ("{a: {b: (. + {seen: true})}}", (("a", "b"),)),
        ("if .ok then {a: .} else {b: .} end", (("a",), ("b",))),
    ],
)
def test_places_are_where_the_result_lands(source, places):
    assert projection(source).places == places


@pytest.mark.parametrize(
    ("source", "first_key", "written"),
    [
        (".", None, None),
        ("{}", None, ()),
        ("{risk: .}", "risk", (("risk",),)),
        ("{b: {c: ., d: 1}, a}", "b", (("b", "c"), ("b", "d"), ("a",))),
        ("{a: null, b: {}}", "a", (("a",), ("b",))),
        ("{x: {($key): .}}", "x", (("x",),)),
        ("{($key): ., a: 1}", "a", None),
        (". + {a: 1}", "a", None),
        ("{a: 1} + {b: 2}", "a", (("a",), ("b",))),
        (".x as $x | {a: $x}", "a", (("a",),)),
        ("if .ok then {a: 1} end", "a", None),
        ("{a: 1} | with_entries(.)", None, None),
    ],
)
def test_it_knows_the_keys_that_it_spells_out(source, first_key, written):
    assert (projection(source).first_key, projection(source).written) == (first_key, written)
