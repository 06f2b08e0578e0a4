import pytest
from ruamel.yaml import YAML

from casehub import Limits
from casehub.definition import parse_definition
from tests.definition.writing import problems_in

PADDING = "name: test\nspec: {}\nsemanticData:\n" + "".join(f"    k{n}: v\n" for n in range(1000))
BOMB = "    a0: &a0 [x]\n" + "".join(
    f"    a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9)
)
TOWER = "    a0: &a0 [x]\n" + "".join(f"    a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(120))


@pytest.mark.parametrize(
    "ending", [BOMB, TOWER, "    deep: " + "[" * 200], ids=["bomb", "tower", "brackets"]
)
def test_a_late_excess_gets_the_same_refusal_without_the_slow_reading(ending, monkeypatch):
    with monkeypatch.context() as unsurveyed:
        unsurveyed.setattr("casehub.definition.syntax.yamlfile.first_excess", lambda *_: None)
        slowly = problems_in(PADDING + ending)
    monkeypatch.delattr(YAML, "parse")
    assert problems_in(PADDING + ending) == slowly
    assert "limit" in slowly[0]


def test_a_long_file_that_is_just_within_the_limits_loads():
    text = PADDING + "    a: &a [[x]]\n    b: [*a]\n"
    assert parse_definition(text, limits=Limits(nesting=5)).semantic["b"] == [[["x"]]]
    assert "nesting" in problems_in(text, limits=Limits(nesting=4))[0]
