import asyncio
import json
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pytest

from tests.cluster.node import STEPS


class Node:
    """A process that runs `tests.cluster.node`, and what it has said."""

    def __init__(self, process):
        self.process = process
        self.said = defaultdict(list)
        self._news = asyncio.Condition()
        self._ended = False
        self._listening = asyncio.create_task(self._listen())

    async def until(self, news, count=1):
        async with self._news:
            await self._news.wait_for(lambda: self._ended or len(self.said[news]) >= count)
        assert len(self.said[news]) >= count, f"The node ended before it said {news!r}."

    def release(self):
        self.process.stdin.write(b"\n")

    async def stop(self):
        self.process.stdin.close()
        await self._listening
        assert await self.process.wait() == 0

    async def kill(self):
        with suppress(ProcessLookupError):
            self.process.kill()
        await self._listening
        await self.process.wait()

    async def _listen(self):
        while not self._ended:
            line = await self.process.stdout.readline()
            async with self._news:
                if line:
                    call = json.loads(line)
                    self.said[call.pop("news")].append(call)
                self._ended = not line
                self._news.notify_all()


@pytest.fixture
async def start_node():
    nodes = []

    async def start(url, name, *, holding="", offering=STEPS):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "tests.cluster.node", url, name, holding, *offering),
            cwd=Path(__file__).parents[2],
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        nodes.append(node := Node(process))
        await node.until("ready")
        return node

    yield start
    for node in nodes:
        await node.kill()
