import asyncio
import gc

import pytest

from cardmesh.errors import Retry
from cardmesh.transport.threads import to_the_end


@pytest.mark.parametrize(("error", "is_logged"), [(Retry("full"), False), (KeyError(), True)])
async def test_abandoned_work_goes_on_and_only_a_bug_in_it_is_logged(caplog, error, is_logged):
    gc.collect()  # Tasks that other tests abandoned would be logged below.
    caplog.clear()
    go_on, ended = asyncio.Event(), asyncio.Event()

    async def work():
        await go_on.wait()
        ended.set()
        raise type(error)(*error.args)

    caller = asyncio.create_task(to_the_end(work()))
    await asyncio.sleep(0)
    caller.cancel()
    await asyncio.wait([caller])
    go_on.set()
    await ended.wait()
    del caller
    await asyncio.sleep(0)
    gc.collect()

    assert bool(caplog.records) == is_logged
