import asyncio

import pytest

from cardmesh.services.supervisor.engine import waking
from cardmesh.services.supervisor.store.queues import stretch_of


@pytest.fixture
def looks(monkeypatch):
    woken = asyncio.Queue()
    monkeypatch.setattr(waking.DBOS, "wake_queue", woken.put_nowait)
    return woken


@pytest.fixture
def waker():
    waker = waking.QueueWaker()
    waker.is_open = True
    return waker


async def test_a_burst_gets_one_look_at_once_and_one_for_the_rest(waker, looks):
    for number in range(50):
        waker(stretch_of(f"run{number}", "busy"))
    assert looks.qsize() == 1

    assert [await looks.get(), await looks.get()] == ["stretch", "stretch"]
    await asyncio.sleep(0.1)
    assert looks.empty()


async def test_another_tenant_does_not_wait_for_a_burst(waker, looks):
    for tenant in ("busy", "busy", "quiet"):
        waker(stretch_of("run", tenant))

    assert looks.qsize() == 2


async def test_neither_a_delayed_stretch_nor_a_closed_waker_wakes_the_queue(waker, looks):
    waker(stretch_of("run", "tenant", delay=60))
    waker.is_open = False
    waker(stretch_of("run", "tenant"))

    assert looks.empty()
