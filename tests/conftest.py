import pytest

from casehub.testing import ManualClock

pytest_plugins = ["tests.services.postgres"]


@pytest.fixture(params=["sqlite"])
def db(request, tmp_path):
    """The address of an empty database. A test that uses it runs on each kind."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "cases.db")


@pytest.fixture
def clock():
    return ManualClock()
