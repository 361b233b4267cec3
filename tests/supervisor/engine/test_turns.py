import asyncio

from cardmesh.services.supervisor.engine.fairness import Turns


async def test_a_flood_pauses_for_a_quiet_tenant_but_is_never_starved():
    turns, taken = Turns(), []

    async def take(tenant):
        async with turns.of(tenant):
            taken.append(tenant)
            await asyncio.sleep(0)

    flood = asyncio.gather(*(take("flood") for _ in range(200)))
    await asyncio.sleep(0)
    await take("quiet")
    await take("quiet")
    assert taken[-2:] == ["quiet", "quiet"]
    while not flood.done():
        await take("quiet")
    assert taken.count("flood") == 200
