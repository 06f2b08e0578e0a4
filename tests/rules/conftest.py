import pytest

from tests.rules.policy import ENGINES
from tests.services.drools import drools_jars  # noqa: F401 - a fixture


@pytest.fixture(scope="session", params=ENGINES)
def language(request):
    if request.param == "drl":
        request.getfixturevalue("drools_jars")
    return request.param


@pytest.fixture
def engine_of(language, tmp_path):
    """An engine for whichever of the two texts is in its language. Both start on line 2."""

    def make(*, clp, drl):
        texts = {"clp": f"; Rules\n{clp}", "drl": f"package a; import casehub.facts.*;\n{drl}"}
        file = tmp_path / f"règles v1.{language}"
        file.write_text(texts[language], encoding="utf-8")
        return ENGINES[language](file)

    return make
