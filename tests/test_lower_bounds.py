"""CI does not run `scripts/try_lower_bounds.py`, so these keep it in step with the project."""

import runpy
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(ROOT / "scripts/try_lower_bounds.py"))


@pytest.mark.parametrize("part", SCRIPT["REQUIREMENTS"])
def test_every_requirement_has_a_lower_bound(part):
    for requirement in map(Requirement, SCRIPT["REQUIREMENTS"][part]):
        assert {each.operator for each in requirement.specifier} & {">=", "==", "~="}, requirement


@pytest.mark.parametrize("part", SCRIPT["REQUIREMENTS"])
def test_every_part_is_tried_with_tests_that_exist(part):
    paths = [word for word in SCRIPT["TRIALS"][part].tests.split() if word.startswith("tests/")]
    assert paths
    assert [path for path in paths if not any(ROOT.glob(path))] == []
