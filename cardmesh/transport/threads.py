"""Crossing between the event loop and other threads."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread_unless(
    small: bool, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Works in a thread, unless the job is so `small` that handing it over would cost more."""
    return work(*args, **kwargs) if small else await asyncio.to_thread(work, *args, **kwargs)


def wait_from_thread(work: Coroutine[Any, Any, T], loop: asyncio.AbstractEventLoop) -> T:
    """Does `work` on the loop, for sync code in another thread."""
    if asyncio._get_running_loop() is loop:
        work.close()
        raise RuntimeError(
            "async code must use ainvoke here, because invoke would block the worker"
        )
    return asyncio.run_coroutine_threadsafe(work, loop).result()
