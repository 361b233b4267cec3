"""Work that a supervisor repeats in the background."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from cardmesh.errors import Retry

from ..store.database import outages

log = logging.getLogger(__name__)


@asynccontextmanager
async def repeating(chore: Callable[[], Awaitable[object]], seconds: float) -> AsyncIterator[None]:
    """Does the chore now, and again after each pause, whatever became of it the last time."""

    name = getattr(chore, "func", chore).__qualname__

    async def repeat() -> None:
        while True:
            try:
                with outages():
                    await chore()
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
