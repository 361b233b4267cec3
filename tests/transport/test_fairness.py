import asyncio

from cardmesh.transport.fairness import FairSemaphore


async def test_a_quiet_tenant_goes_ahead_of_a_flood():
    slots, served = FairSemaphore(2), []

    async def use(tenant):
        release = await slots.acquire(tenant)
        served.append(tenant)
        await asyncio.sleep(0)
        release()

    await asyncio.gather(*map(use, ["flood"] * 50 + ["quiet"]))
    assert served.index("quiet") == 2


async def test_no_slot_is_lost_to_a_cancelled_waiter_or_gained_by_a_second_release():
    slots = FairSemaphore(1)
    release = await slots.acquire("a")
    early, late, last, extra = (asyncio.create_task(slots.acquire("a")) for _ in range(4))
    await asyncio.sleep(0)
    early.cancel()
    release(), release()
    late.cancel()  # It has been given the slot, and does not know yet.
    release = await last
    assert not (await asyncio.wait([extra], timeout=0.01))[0]
    release()
    await extra
