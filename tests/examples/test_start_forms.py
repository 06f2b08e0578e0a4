"""An example's `input` describes all of its sample, so the page can start such a case."""

from pathlib import Path

import pytest
import yaml

from casehub import InvalidInput, load_definition, open_hub
from casehub.forms import fill

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    "sample",
    [
        "expense_claim/claim.json",
        "fraud_check/doubtful.json",
        "incident_response/alert.json",
        "insurance_claim/claim.yaml",
        "support_agent/ticket.json",
    ],
)
def test_the_start_form_has_a_field_for_all_that_the_sample_holds(sample):
    file = EXAMPLES / sample
    given = yaml.safe_load(file.read_text())
    form = fill(load_definition(file.with_name("case.yaml")).input, {}, preset=given)
    assert (form.problems, form.value) == ([], given)


@pytest.mark.parametrize(
    ("example", "given", "missing"),
    [
        ("expense_claim", {"claim": {"employee": "ben", "expenses": [{"item": "Bus"}]}}, "amount"),
        ("incident_response", {"alert": {"service": "shop"}}, "errors"),
        ("incident_response", {"deploys": [{"id": "shop-1"}]}, "service"),
    ],
)
async def test_a_start_that_lacks_what_a_worker_needs_is_refused(example, given, missing):
    definition = load_definition(EXAMPLES / example / "case.yaml")
    async with open_hub(":memory:", definitions=[definition]) as hub:
        with pytest.raises(InvalidInput, match=missing):
            await hub.start(definition.name, given)
