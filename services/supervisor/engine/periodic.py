"""Work that a supervisor repeats in the background."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from cardmesh.errors import Retry

from ..store.database import outages

log = logging.getLogger(__name__)


@asynccontextmanager
async def repeating(work: Callable[[], Awaitable[object]], seconds: float) -> AsyncIterator[None]:
    """Does `work` now, and again after each pause, whatever became of it the last time."""

    name = getattr(work, "func", work).__qualname__

    async def repeat() -> None:
        while True:
            try:
                with outages():
                    await work()
            except Retry as error:
                log.debug("Putting off %s, because %s", name, error)
            except Exception:
                log.exception("%s failed unexpectedly", name)
            await asyncio.sleep(seconds)

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
