"""The routes of Mem0's self-hosted server that casehub uses, with their answers checked.

`DELETE /memories` is not among them: it gives no count, and a blank or `*` id widens it.
"""

import os
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit
from uuid import UUID

import httpx
import msgspec

from casehub.errors import InvalidInput, MemoryUnavailable
from casehub.memory.backends.request_queue import RequestQueue

T = TypeVar("T")

KEY_VARIABLE = "CASEHUB_MEM0_API_KEY"
LIST_CAP = 1_000
"""The most rows that a list returns. There is no next page."""


class Row(msgspec.Struct):
    id: UUID
    memory: str
    metadata: dict[str, Any] | None = None
    user_id: str | None = None
    agent_id: str | None = None
    run_id: str | None = None
    created_at: str | None = None
    score: float | None = None


class _Rows(msgspec.Struct):
    results: list[Row]


class _Done(msgspec.Struct):
    message: str


class Mem0Server:
    def __init__(self, url: str, requests: RequestQueue) -> None:
        self._requests = requests
        self._url = _http_url(url)
        self.key = _api_key()
        self._client: httpx.AsyncClient | None = None

    async def add(self, text: str, ids: dict[str, str], metadata: dict[str, Any]) -> UUID:
        # A system message is dropped, and with `infer` a language model rewrites the text.
        messages = [{"role": "user", "content": text}]
        body = {"messages": messages, "infer": False, "metadata": metadata, **ids}
        added = self._read(await self._send("POST", "/memories", json=body), _Rows).results
        if [row.memory for row in added] != [text]:
            raise self.failure("did not store the text as it was given")
        return added[0].id

    async def get(self, id: UUID) -> Row | None:
        response = await self._send("GET", f"/memories/{id}")
        if response.status_code == 200 and response.content.strip() == b"null":
            return None
        row = self._read(response, Row)
        if row.id != id:
            raise self.failure("answered with another memory than the one asked for")
        return row

    async def update(self, id: UUID, text: str, metadata: dict[str, Any]) -> bool:
        """False if there is no such memory. `metadata` is merged into what is there."""
        return await self._change("PUT", id, json={"text": text, "metadata": metadata})

    async def delete(self, id: UUID) -> bool:
        """False if there is no such memory."""
        return await self._change("DELETE", id)

    async def rows(self, ids: dict[str, str]) -> list[Row]:
        """Up to `LIST_CAP` rows that have these ids, in no order."""
        # Expired rows are otherwise left out after the cap, and a cut list could look whole.
        params = {**ids, "top_k": LIST_CAP, "show_expired": True}
        rows = self._read(await self._send("GET", "/memories", params=params), _Rows).results
        if any(getattr(row, name) != value for row in rows for name, value in ids.items()):
            raise self.failure("listed other memories than those asked for")
        return rows

    async def search(self, text: str, filters: dict[str, Any], limit: int) -> list[Row]:
        # The default threshold would drop weak matches, by a score that is not the one returned.
        body = {"query": text, "filters": filters, "top_k": limit, "threshold": 0}
        return self._read(await self._send("POST", "/search", json=body), _Rows).results

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    def failure(self, what: str) -> MemoryUnavailable:
        return MemoryUnavailable(f"The Mem0 server at {self._url} {what}.")

    async def _change(self, method: str, id: UUID, **request: Any) -> bool:
        response = await self._send(method, f"/memories/{id}", **request)
        # A missing route is a 404 too, but only a missing memory is named in it.
        if response.status_code == 404 and f"Memory with id {id}" in response.text:
            return False
        self._read(response, _Done)
        return True

    async def _send(self, method: str, path: str, **request: Any) -> httpx.Response:
        if self._client is None:
            # The queue keeps the deadline. A redirect would carry the key to another host.
            self._client = httpx.AsyncClient(
                base_url=self._url,
                headers={"X-API-Key": self.key} if self.key else {},
                timeout=None,
                follow_redirects=False,
            )
        try:
            return await self._requests.send(partial(self._client.request, method, path, **request))
        except httpx.HTTPError as error:
            raise self.failure(f"cannot be reached ({type(error).__name__})") from None

    def _read(self, response: httpx.Response, shape: type[T]) -> T:
        """No failure quotes the body, since a server may echo the key or a memory in it."""
        request = f"{response.request.method} {response.request.url.path}"
        match response.status_code:
            case 200:
                try:
                    return msgspec.json.decode(response.content, type=shape)
                except (msgspec.DecodeError, UnicodeError, RecursionError):
                    raise self.failure(f"answered {request} with nonsense") from None
            case 401 | 403:
                raise self.failure(f"wants a valid API key. Set {KEY_VARIABLE}")
            case 404:
                raise self.failure(f"has no route {request}, which a self-hosted Mem0 server has")
            case status:
                raise self.failure(f"answered {request} with status {status}")


def _http_url(url: str) -> str:
    """No refusal quotes the address, which may hold a secret."""
    try:
        parts = urlsplit(url.strip())
        address = parts._replace(scheme=parts.scheme.removeprefix("mem0+")).geturl()
        sound = parts.scheme in ("mem0+http", "mem0+https") and parts.port != 0
        sound = sound and bool(httpx.URL(address).host)
    except (ValueError, httpx.InvalidURL):
        sound = False
    if not sound or any(mark in url for mark in "@?#"):
        raise InvalidInput(
            "Write a Mem0 address as mem0+http://HOST[:PORT][/PATH] or mem0+https://…, "
            f"and put the API key in {KEY_VARIABLE}."
        )
    return address.rstrip("/")


def _api_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput(f"{KEY_VARIABLE} must be one line of ASCII.")
    return key
