import json

import pytest

from casehub.definition.forms import check_form
from casehub.forms import fill
from tests.forms.models import Models, filled_in

SEEDS = range(100)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_value_filled_into_the_form_of_its_model_comes_back_equal(seed):
    model, value, typed = filled_in(seed, fill)
    schema = model.model_json_schema()

    form = fill(schema, typed)

    assert [(trail, each.problem) for trail, each in form.problems] == []
    check_form(schema, None, form.value)
    assert model.model_validate_json(json.dumps(form.value)) == value


@pytest.mark.parametrize("seed", SEEDS)
def test_a_form_that_begins_with_a_value_gives_it_back_untouched(seed):
    kind = Models(seed).model()
    value = kind.make()
    preset = value.model_dump(mode="json", by_alias=True)

    form = fill(kind.annotation.model_json_schema(), {}, preset=preset)

    assert [(trail, each.problem) for trail, each in form.problems] == []
    assert kind.annotation.model_validate_json(json.dumps(form.value)) == value
