"""For random expressions and random facts, the translation gives what Python gives."""

import json
import os
import random
from collections import Counter

import pytest

from casehub import CasePlan
from casehub.expr import ExpressionError
from tests.plans import random_conditions
from tests.plans.programs import run_program
from tests.plans.random_conditions import Start, random_expression, random_input

SEEDS = range(int(os.environ.get("CASEHUB_TEST_SEEDS", "2")))
EXPRESSIONS, INPUTS = 200, 12
FAULT = "a fault"


def lambdas_of(folder, expressions):
    facts = ", ".join(Start.model_fields)
    lines = "".join(f"    lambda {facts}: {each},\n" for each in expressions)
    names = {name: value for name, value in vars(random_conditions).items() if name[0] != "_"}
    return run_program(folder, f"lambdas = [\n{lines}]\n", **names)["lambdas"]


def by_python(function, facts, *, on_none):
    try:
        return function(**dict(facts))
    except (TypeError, AttributeError) as error:
        assert "None" in str(error) or "can only join" in str(error)
        return on_none
    except (LookupError, ZeroDivisionError, ValueError):
        return FAULT


def by_jq(expression, given):
    try:
        return expression.value({"working": given})
    except ExpressionError:
        return FAULT


def trials(rng, texts, functions, expressions):
    for given in (random_input(rng) for _ in range(INPUTS)):
        facts = Start.model_validate_json(json.dumps(given))
        for text, function, expression in zip(texts, functions, expressions, strict=True):
            yield function, facts, by_jq(expression, given), (text, expression.source, given)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_condition_holds_just_when_it_does_in_python(seed, tmp_path):
    rng, plan, seen = random.Random(seed), CasePlan("random", input=Start), Counter()
    texts = [random_expression(rng, "test", rng.randint(2, 4)) for _ in range(EXPRESSIONS)]
    functions = lambdas_of(tmp_path, texts)
    for number, function in enumerate(functions):
        plan.goal(f"g{number}", function)

    conditions = [goal.condition for goal in plan.definition.goals]
    for function, facts, translated, example in trials(rng, texts, functions, conditions):
        expected = by_python(function, facts, on_none=False)
        assert translated is (expected if expected is FAULT else bool(expected)), example
        seen[translated] += 1
    assert min(seen[True], seen[False]) > seen.total() / 4 > seen[FAULT] > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_a_value_is_the_one_that_python_computes(seed, tmp_path):
    rng, plan = random.Random(seed), CasePlan("random", input=Start)
    sorts = rng.choices(["int", "float", "text", "bool", "ints", "texts"], k=EXPRESSIONS)
    texts = [random_expression(rng, sort, rng.randint(1, 3)) for sort in sorts]
    functions = lambdas_of(tmp_path, texts)
    plan.precedents({f"f{number}": each for number, each in enumerate(functions)})

    features = plan.definition.cbr.features.values()
    for function, facts, translated, example in trials(rng, texts, functions, features):
        assert translated == by_python(function, facts, on_none=None), example
