"""Keeping long computations off the event loop."""

import asyncio
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread_unless(
    small: bool, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Works in a thread, unless the job is so `small` that handing it over would cost more."""
    return work(*args, **kwargs) if small else await asyncio.to_thread(work, *args, **kwargs)
