"""A process with a worker that has a rate: `python -m tests.hub.programs.paced_node DB LOG CLOCK`.

It notes in LOG when each call begins, by the `FileClock` CLOCK, and ends when stdin does.
"""

import asyncio
import sys
from datetime import UTC, datetime
from pathlib import Path

from casehub import open_hub, worker


class FileClock:
    """Shared by processes. It stands at the time in its file, or with no file tells real time."""

    def __init__(self, path):
        self._path = Path(path)

    def now(self):
        try:
            return datetime.fromisoformat(self._path.read_text())
        except FileNotFoundError:
            return datetime.now(UTC)

    def stand_at(self, time):
        draft = self._path.with_suffix(".new")
        draft.write_text(time.isoformat())
        draft.replace(self._path)

    def run(self):
        self._path.unlink()


async def main(db, log, clock_file):
    clock = FileClock(clock_file)

    @worker("call", rate="5/s")
    def call(_):
        began = clock.now().timestamp()
        with Path(log).open("a") as file:
            file.write(f"{began}\n")
        return True

    async with open_hub(db, workers=[call], clock=clock):
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
