"""Handing work to another thread or task."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from cardmesh.errors import CardmeshError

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


async def to_the_end(work: Coroutine[Any, Any, T]) -> T:
    """Goes on if the caller is cancelled."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        task.add_done_callback(drop_refusal)
        raise


def drop_refusal(task: asyncio.Task[Any]) -> None:
    """A callback for a task that nobody waits for. Only a bug in it is logged."""
    with suppress(CardmeshError, asyncio.CancelledError):
        task.result()
