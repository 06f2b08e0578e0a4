import pytest

from casehub.testing import ManualClock

pytest_plugins = ["tests.services.postgres"]


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """The address of an empty database. A test that uses it runs on each kind."""
    if request.param == "postgres":
        # A test that kills a process should not wait long for its work to be taken over.
        url = request.getfixturevalue("postgres_url")
        return f"{url}{'&' if '?' in url else '?'}casehub.takeover=4"
    return str(tmp_path / "cases.db")


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def other_db(db, tmp_path, postgres_server):
    """An empty database of the other kind."""
    if db.startswith("postgres"):
        yield str(tmp_path / "other.db")
    else:
        with postgres_server.database() as url:
            yield url


@pytest.fixture
def second_db(db, tmp_path, postgres_server):
    """An empty database of the same kind."""
    if db.startswith("postgres"):
        with postgres_server.database() as url:
            yield url
    else:
        yield str(tmp_path / "back.db")
