import pytest

from casehub.definition import load_definition, writers_of
from tests.definition.writing import FILES, define


@pytest.mark.parametrize(
    ("path", "writers"),
    [
        (("working", "decision", "outcome"), ["adjust"]),
        (("working", "stage"), ["adjust"]),
        (("working", "reminded"), ["remind", "chase"]),
        (("extracted",), ["extract"]),
        (("working", "documents"), []),
        (("working", "claim"), []),
    ],
)
def test_writers_are_those_whose_output_or_context_write_meets_the_path(path, writers):
    assert writers_of(load_definition(FILES / "every_key.yaml"), path) == writers


def test_an_output_that_names_no_keys_counts_only_when_no_other_is_known():
    definition = define("""
        capabilities: [{name: any}]
        bindings:
          - {name: one, capability: any, when: .risk == null}
          - {name: other, capability: any}
          - {name: ask, humanTask: {}}
    """)

    assert writers_of(definition, ("working", "ask")) == ["ask"]
    assert writers_of(definition, ("working", "risk", "score")) == ["one"]
    assert writers_of(definition, ("working", "else")) == ["one", "other"]
    assert writers_of(definition, ("semantic", "else")) == []
