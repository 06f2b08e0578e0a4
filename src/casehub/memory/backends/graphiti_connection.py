"""Where the Graphiti backend gets its database and its models: from a URL, or from the caller."""

import asyncio
import copy
import os
from functools import partial
from urllib.parse import unquote, urlsplit

from falkordb.asyncio import FalkorDB  # type: ignore[import-untyped]
from graphiti_core import Graphiti
from graphiti_core.driver.falkordb_driver import FalkorDriver
from redis.exceptions import ResponseError

from casehub import threads
from casehub.errors import InvalidInput, MemoryUnavailable
from casehub.memory.backends.request_queue import RequestQueue

_PAUSE_WHEN_FULL = 0.05


class GivenGraphiti:
    """The caller's own object, which is never changed or closed."""

    def __init__(self, graphiti: Graphiti) -> None:
        if not isinstance(graphiti.driver, FalkorDriver):
            raise InvalidInput(
                f"Memory needs a Graphiti on FalkorDB, not on {type(graphiti.driver).__name__}."
            )
        if not graphiti.store_raw_episode_content:
            raise InvalidInput(
                "Memory returns text as it was given, so it needs a Graphiti with "
                "store_raw_episode_content=True."
            )
        self._graphiti = graphiti
        self._driver = graphiti.driver

    async def driver(self) -> FalkorDriver:
        return self._driver

    async def graphiti(self) -> Graphiti:
        return self._graphiti

    async def close(self) -> None:
        pass


class GraphitiAtUrl:
    """FalkorDB at a URL, with Graphiti's default models. Each is set up when first needed."""

    def __init__(self, url: str, deadline: float) -> None:
        try:
            parts = urlsplit(url.strip())
            self._port = parts.port or 6379
            sound = parts.scheme == "graphiti+falkordb" and parts.path in ("", "/")
        except ValueError:
            sound = False
        if not sound or not parts.hostname or parts.query or parts.fragment:
            # The address may hold a password, so it is not quoted.
            raise InvalidInput(
                "Write a Graphiti address as graphiti+falkordb://[USER:PASSWORD@]HOST[:PORT], "
                "with any / ? or # in the password percent-encoded."
            )
        self._host = parts.hostname
        self._user = unquote(parts.username or "") or None
        self._password = unquote(parts.password or "") or None
        self._deadline = deadline
        self._connecting = asyncio.Lock()
        self._driver: FalkorDriver | None = None
        self._graphiti: Graphiti | None = None

    async def driver(self) -> FalkorDriver:
        async with self._connecting:
            if self._driver is None:
                self._driver = await threads.call(self._connect)
            return self._driver

    async def graphiti(self) -> Graphiti:
        driver = await self.driver()
        if self._graphiti is None:
            if not os.environ.get("OPENAI_API_KEY"):
                raise MemoryUnavailable(
                    "Graphiti needs its models to store or search. Set OPENAI_API_KEY, "
                    "or open memory with a Graphiti object that has other models."
                )
            # Graphiti reports to its makers unless this says otherwise, and has no argument for it.
            os.environ.setdefault("GRAPHITI_TELEMETRY_ENABLED", "false")
            self._graphiti = await threads.call(lambda: Graphiti(graph_driver=driver))
        return self._graphiti

    async def close(self) -> None:
        driver, self._driver, self._graphiti = self._driver, None, None
        if driver:
            await driver.close()

    def _connect(self) -> FalkorDriver:
        """For a thread: even the async client blocks on the network while it is being made."""
        client = FalkorDB(
            host=self._host,
            port=self._port,
            username=self._user,
            password=self._password,
            socket_timeout=self._deadline,
            socket_connect_timeout=self._deadline,
        )
        return FalkorDriver(falkor_db=client)


def taking_turns(driver: FalkorDriver, requests: RequestQueue) -> FalkorDriver:
    """A copy whose commands to graphs pass through the queue, Graphiti's own among them.

    Graphiti sends many at once, and FalkorDB refuses those beyond its MAX_QUEUED_QUERIES.
    """

    async def execute(*command: object) -> object:
        while True:
            try:
                return await driver.client.execute_command(*command)
            except ResponseError as error:
                # Other processes fill the same line. A command that is refused has not run.
                if "Max pending queries" not in str(error):
                    raise
            await asyncio.sleep(_PAUSE_WHEN_FULL)

    queued = copy.copy(driver)
    queued.client = copy.copy(driver.client)
    queued.client.execute_command = lambda *command: requests.send(partial(execute, *command))
    return queued
