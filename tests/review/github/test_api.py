import pytest

from casehub import CasehubError
from casehub.review.github.api import GitHubApi
from tests.review.github.stand_in import StandIn

NOON = {"Date": "Thu, 01 Jan 2026 12:00:00 GMT"}
SPENT = {**NOON, "X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1767268800 + 600}


@pytest.fixture
def waits():
    return []


@pytest.fixture
def api(github, waits):
    async def sleep(seconds):
        waits.append(seconds)

    return GitHubApi(github.url, github.token, sleep=sleep)


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        ((429, {"Retry-After": 30}, {}), 30),
        ((403, SPENT, {}), 601),
        ((403, {}, {"message": "You have exceeded a secondary rate limit."}), 60),
    ],
)
async def test_files_and_statuses_wait_as_long_as_github_asks(api, github, waits, refusal, seconds):
    github.refusals = [refusal]
    assert await api.files("acme/shop", 7) == github.repository.pulls[7].files
    github.refusals = [refusal]
    await api.set_status("acme/shop", "a" * 40, "success", "Approved")
    assert len(github.statuses) == 1
    assert waits == pytest.approx([seconds, seconds], abs=5)


async def test_the_last_request_of_an_allowance_holds_back_the_next(api, github, waits):
    github.headers = SPENT
    await api.files("acme/shop", 7)
    assert waits == []
    await api.files("acme/shop", 7)
    assert waits == pytest.approx([601], abs=5)


async def test_a_refusal_for_another_reason_is_an_error_at_once(api, github, waits):
    github.refusals = [(403, {}, {"message": "Resource not accessible"})]
    with pytest.raises(CasehubError, match=r"403 to GET .*not accessible"):
        await api.files("acme/shop", 7)
    assert waits == []


async def test_a_redirect_is_followed_with_its_method_and_body(api, github):
    github.rename("acme/store")
    assert await api.files("acme/shop", 7) == github.repository.pulls[7].files
    await api.set_status("acme/shop", "a" * 40, "failure", "Rejected")
    assert github.status_of("a" * 40) == "failure"


async def test_the_token_follows_no_redirect_out_of_the_api(api, github):
    with StandIn() as other:
        github.refusals = [(301, {"Location": f"{other.url}/repos/acme/shop/pulls/7/files"}, {})]
        with pytest.raises(CasehubError, match="301"):
            await api.files("acme/shop", 7)
    assert other.requests == []
