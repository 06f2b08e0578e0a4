import random

import pytest

from casehub.expr import Clause, ExpressionError, compile_expression
from tests.expr.random_jq import Writer, random_object

CONTEXT = {
    "working": {"yes": True, "n": 1, "pr": {"open": True, "draft": True}},
    "semantic": {"limit": 5},
}


def compiled(source):
    return compile_expression(source, panels=CONTEXT, variables=["item"])


@pytest.mark.parametrize(
    ("source", "texts"),
    [
        (".yes", []),
        (".no or .yes", []),
        (".yes and .n  >  2 and .no", [".n  >  2", ".no"]),
        ("(.no and .yes) or (.n == 2)", [".no", ".n == 2"]),
        (".no and (.yes or .other)", [".no"]),
        (".no and .no", [".no"]),
        (".yes | not", [".yes | not"]),
        ("(.no or .n == 1) | not", ["(.n == 1) | not"]),
        ("(.yes and .pr.open) | not", [".yes | not", ".pr.open | not"]),
        ("(.yes or (.no | not)) | not", [".yes | not", ".no"]),
        (".pr | .open and (.draft | not)", [".pr | .draft | not"]),
        ("# why\n.yes and # more\n.no # end\n", [".no"]),
        ('.yes and "a and b" == "é"', ['"a and b" == "é"']),
        ("[.n] | all(. > 1 and . < 5)", ["[.n] | all(. > 1 and . < 5)"]),
        (".n as $n | $n > 1 and .yes", [".n as $n | $n > 1 and .yes"]),
        (".no != null and (.no | keys) == []", [".no != null"]),
        (".yes and .n.deeper", [".n.deeper"]),
        (".n.deeper or .yes", [".n.deeper"]),
        ("empty or .yes", ["empty or .yes"]),
    ],
)
def test_it_blames_the_smallest_clauses_in_the_authors_words(source, texts):
    assert [clause.text for clause in compiled(source).failing(CONTEXT)] == texts


def test_a_clause_shows_the_values_that_it_read():
    assert compiled(".yes and .n > .semantic.limit and .risk.score").failing(CONTEXT) == [
        Clause(".n > .semantic.limit", {("working", "n"): 1, ("semantic", "limit"): 5}),
        Clause(".risk.score", {("working", "risk", "score"): None}),
    ]


def test_clauses_see_the_variables():
    [clause] = compiled("$item.a and $item.b").failing(CONTEXT, {"item": {"a": 1}})
    assert clause.text == "$item.b"


def holds(source, data):
    try:
        return compile_expression(source, panels=None).holds(data)
    except ExpressionError:
        return False


def test_there_is_blame_exactly_when_it_does_not_hold_and_no_blamed_clause_holds():
    rng = random.Random(0)
    writer = Writer(rng)

    def condition(depth):
        if depth == 0:
            return writer.expression(1)
        shape = rng.choice(["({} and {})", "({} or {})", "({} | not)", "(.a | {})"])
        return shape.format(condition(depth - 1), condition(depth - 1))

    for _ in range(400):
        source, data = condition(rng.randint(1, 3)), random_object(rng)
        clauses = compile_expression(source, panels=None).failing(data)
        assert bool(clauses) != holds(source, data), source
        assert not any(holds(clause.text, data) for clause in clauses), source
