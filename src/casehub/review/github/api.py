"""The few calls to GitHub's REST API that a review makes, within its rate limits."""

import asyncio
import base64
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from casehub.review.change import SourceUnavailable
from casehub.review.github.payloads import GitHubPull, GitHubRepository, GitHubReview

if TYPE_CHECKING:
    import ssl

    import httpx

logger = logging.getLogger("casehub")

MOST_FILES = 3000

_PAGE = 100
_MOST_PAGES = 100
_MOST_REDIRECTS = 5
_JSON = "application/vnd.github+json"
# With the usual type, the contents of a file above 1 MB are refused.
_ANY_SIZE = "application/vnd.github.object+json"
_STATUS_CONTEXT = "casehub/review"
_UNSTATED_WAIT = 60.0
_LONGEST_WAIT = 3600.0
_WAITS = 5


class GitHubError(SourceUnavailable):
    """GitHub cannot be reached, or refuses."""


class _Missing(GitHubError):
    pass


class GitHubApi:
    """One request at a time, as GitHub asks, so a wait for the rate limit holds back all."""

    def __init__(
        self, url: str, token: str, *, sleep: Callable[[float], Awaitable[object]] = asyncio.sleep
    ) -> None:
        self._url = url.rstrip("/")
        self._token = token
        self._sleep = sleep
        self._turn = asyncio.Lock()
        self._quiet_until = 0.0

    async def present_name(self, repo: str, repo_id: int | None) -> str:
        """A repository's old name leads to it only until another one takes that name."""
        if repo_id is None:
            return repo
        named = await self.repository(repo)
        if named and named.id == repo_id:
            return named.full_name
        if found := await self._find(f"/repositories/{repo_id}"):
            return GitHubRepository.model_validate(found).full_name
        if named:
            raise GitHubError(f"{repo} is now another repository, and {repo_id} is not shown.")
        return repo

    async def repository(self, repo: str) -> GitHubRepository | None:
        found = await self._find(f"/repos/{repo}")
        return GitHubRepository.model_validate(found) if found else None

    async def pull(self, repo: str, number: int | str) -> GitHubPull | None:
        """None if GitHub does not show it, as when its repository has been deleted."""
        found = await self._find(f"/repos/{repo}/pulls/{number}")
        return GitHubPull.model_validate(found) if found else None

    async def files(self, repo: str, number: int | str) -> list[dict[str, Any]]:
        return await self._list(f"/repos/{repo}/pulls/{number}/files")

    async def reviews(self, repo: str, number: int | str) -> list[GitHubReview]:
        with suppress(_Missing):
            listed = await self._list(f"/repos/{repo}/pulls/{number}/reviews")
            return [GitHubReview.model_validate(each) for each in listed]
        return []

    async def commits(self, repo: str, number: int | str) -> list[dict[str, Any]]:
        """Oldest first, and at most 250."""
        with suppress(_Missing):
            return await self._list(f"/repos/{repo}/pulls/{number}/commits")
        return []

    async def files_of_commit(self, repo: str, sha: str) -> list[dict[str, Any]]:
        return await self._list(f"/repos/{repo}/commits/{quote(sha, safe='')}", under="files")

    async def merge_base(self, repo: str, base: str, head: str) -> str:
        found = await self._find(f"/repos/{repo}/compare/{base}...{head}?per_page=1")
        return str(found["merge_base_commit"]["sha"]) if found else base

    async def blob_sha(self, repo: str, path: str, commit: str) -> str | None:
        """Of the file at that path in that commit."""
        target = f"/repos/{repo}/contents/{quote(path)}?ref={commit}"
        found = await self._find(target, media_type=_ANY_SIZE)
        return found.get("sha") if isinstance(found, dict) else None

    async def blob(self, repo: str, sha: str) -> bytes | None:
        found = await self._find(f"/repos/{repo}/git/blobs/{quote(sha, safe='')}")
        return base64.b64decode(found["content"]) if found else None

    async def may_push(self, repo: str, login: str) -> bool:
        """A review's `author_association` does not say: a member may have read access only."""
        found = await self._find(f"/repos/{repo}/collaborators/{quote(login)}/permission")
        return bool(found) and found.get("permission") in ("admin", "write")

    async def set_status(self, repo: str, sha: str, state: str, description: str) -> None:
        status = {"state": state, "description": description, "context": _STATUS_CONTEXT}
        await self._request("POST", f"/repos/{repo}/statuses/{sha}", status)

    async def _find(self, path: str, media_type: str = _JSON) -> Any:
        with suppress(_Missing):
            return (await self._request("GET", path, media_type=media_type)).json()
        return None

    async def _list(self, path: str, under: str | None = None) -> list[dict[str, Any]]:
        """Pages are asked for by number. A link is not followed, since the token would go too."""
        listed: list[dict[str, Any]] = []
        for page in range(1, _MOST_PAGES + 1):
            response = await self._request("GET", f"{path}?per_page={_PAGE}&page={page}")
            listed += (batch := response.json().get(under, []) if under else response.json())
            if not batch or "next" not in response.links:
                break
        return listed

    async def _request(
        self, method: str, path: str, body: object = None, media_type: str = _JSON
    ) -> "httpx.Response":
        async with self._turn:
            for refusals in range(_WAITS):
                if (wait := self._quiet_until - time.monotonic()) > 0:
                    logger.warning("Waiting %.0f s for GitHub's rate limit.", wait)
                    await self._sleep(wait)
                response = await self._send(method, path, body, media_type)
                pause = _pause(response, refusals)
                self._quiet_until = time.monotonic() + min(pause or 0, _LONGEST_WAIT)
                if pause is None or response.status_code not in (403, 429):
                    break
        if response.is_success:
            return response
        missing = response.status_code == 404 or (
            response.status_code in (403, 422) and "too_large" in response.text
        )
        kind = _Missing if missing else GitHubError
        raise kind(
            f"GitHub answers {response.status_code} to {method} {path}: {response.text:.200}"
        )

    async def _send(
        self, method: str, path: str, body: object, media_type: str
    ) -> "httpx.Response":
        """A redirect is followed with the same method and body, and only within the API."""
        import httpx

        headers = {
            "Authorization": f"Bearer {self._token}",
            "Accept": media_type,
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": "casehub",
        }
        url, api = httpx.URL(self._url + path), str(httpx.URL(f"{self._url}/"))
        try:
            async with httpx.AsyncClient(verify=_trust(), timeout=30) as client:
                for _ in range(_MOST_REDIRECTS):
                    response = await client.request(method, url, json=body, headers=headers)
                    if response.next_request is None:
                        break
                    url = response.next_request.url
                    if not str(url).startswith(api):
                        break
                return response
        except httpx.HTTPError as error:
            raise GitHubError(f"GitHub gives no answer to {method} {path}: {error!r}") from None


@cache
def _trust() -> "ssl.SSLContext":
    """Loading the certificates takes longer than a request."""
    import httpx

    return httpx.create_ssl_context()


def _pause(response: "httpx.Response", refusals: int) -> float | None:
    """For how many seconds GitHub wants no request, if it says so."""
    headers = response.headers
    try:
        if "retry-after" in headers:
            return float(int(headers["retry-after"]))
        if headers.get("x-ratelimit-remaining") == "0":
            # By GitHub's own clock where it shows it, since ours may differ.
            date = headers.get("date")
            now = parsedate_to_datetime(date).timestamp() if date else time.time()
            return max(int(headers["x-ratelimit-reset"]) - now, 0) + 1
    except (KeyError, ValueError):
        return _UNSTATED_WAIT
    limited = response.status_code == 403 and "rate limit" in response.text.lower()
    return _UNSTATED_WAIT * (1 << refusals) if limited or response.status_code == 429 else None
