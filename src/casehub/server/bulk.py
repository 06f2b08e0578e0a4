"""An act on many cases, as steps that an answer can pass on while it runs."""

import asyncio
from collections.abc import AsyncGenerator

from casehub import BulkResult, CaseFilter
from casehub.server.access import Caller


async def bulk_steps(
    caller: Caller, action: str, wanted: CaseFilter, *, dry_run: bool = False
) -> AsyncGenerator[BulkResult, None]:
    """The last is the result. A refusal comes before the first, and so can still have a status."""
    steps: asyncio.Queue[BulkResult | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def tell(step: BulkResult | None) -> None:
        loop.call_soon_threadsafe(steps.put_nowait, step)  # The hub may have a loop of its own.

    acting = asyncio.ensure_future(
        caller.hub.act_on_cases(action, wanted, dry_run=dry_run, progress=tell)
    )
    acting.add_done_callback(lambda _: tell(None))
    try:
        while step := await steps.get():
            yield step
            await caller.require_standing()
        await acting
    finally:
        acting.cancel()
