"""The few calls to GitHub's REST API that a review makes, within its rate limits."""

import asyncio
import base64
import logging
import time
from collections.abc import Awaitable, Callable
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from casehub import CasehubError
from casehub.review.github.deliveries import GitHubPull

if TYPE_CHECKING:
    import ssl

    import httpx

logger = logging.getLogger("casehub")

MOST_FILES = 3000

_PAGE = 100
_STATUS_CONTEXT = "casehub/review"
_UNSTATED_WAIT = 60.0
_LONGEST_WAIT = 3600.0
_WAITS = 5


class GitHubError(CasehubError):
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

    async def pull(self, repo: str, number: int | str) -> GitHubPull | None:
        """None if GitHub does not show it, as when its repository has been deleted."""
        try:
            return GitHubPull.model_validate(await self._get(f"/repos/{repo}/pulls/{number}"))
        except _Missing:
            return None

    async def files(self, repo: str, number: int | str) -> list[dict[str, Any]]:
        """Pages are asked for by number. A link is not followed, since the token would go too."""
        files: list[dict[str, Any]] = []
        page, more = 1, True
        while more and len(files) < MOST_FILES:
            path = f"/repos/{repo}/pulls/{number}/files?per_page={_PAGE}&page={page}"
            response = await self._request("GET", path)
            files += (batch := response.json())
            page, more = page + 1, bool(batch) and "next" in response.links
        return files

    async def blob(self, repo: str, sha: str) -> bytes | None:
        try:
            blob = await self._get(f"/repos/{repo}/git/blobs/{quote(sha, safe='')}")
        except _Missing:
            return None
        return base64.b64decode(blob["content"])

    async def may_push(self, repo: str, login: str) -> bool:
        """A review's `author_association` does not say: a member may have read access only."""
        try:
            found = await self._get(f"/repos/{repo}/collaborators/{quote(login)}/permission")
        except _Missing:
            return False
        return found.get("permission") in ("admin", "write")

    async def set_status(self, repo: str, sha: str, state: str, description: str) -> None:
        status = {"state": state, "description": description, "context": _STATUS_CONTEXT}
        await self._request("POST", f"/repos/{repo}/statuses/{sha}", status)

    async def _get(self, path: str) -> Any:
        return (await self._request("GET", path)).json()

    async def _request(self, method: str, path: str, body: object = None) -> "httpx.Response":
        async with self._turn:
            for refusals in range(_WAITS):
                if (wait := self._quiet_until - time.monotonic()) > 0:
                    logger.warning("Waiting %.0f s for GitHub's rate limit.", wait)
                    await self._sleep(wait)
                response = await self._send(method, path, body)
                pause = _pause(response, refusals)
                self._quiet_until = time.monotonic() + min(pause or 0, _LONGEST_WAIT)
                if pause is None or response.status_code not in (403, 429):
                    break
        if response.is_success:
            return response
        kind = _Missing if response.status_code == 404 else GitHubError
        raise kind(
            f"GitHub answers {response.status_code} to {method} {path}: {response.text:.200}"
        )

    async def _send(self, method: str, path: str, body: object) -> "httpx.Response":
        import httpx

        headers = {
            "Authorization": f"Bearer {self._token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": "casehub",
        }
        try:
            async with httpx.AsyncClient(verify=_trust(), timeout=30) as client:
                return await client.request(method, self._url + path, json=body, headers=headers)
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
