"""Runs that start by the clock."""

from cardmesh import v1 as pb
from tests.mesh import state, task, until

from .shop import Shop, teams


async def runs_of(client, schedule):
    return (await client.call(pb.ListRunsRequest(labels={"schedule": schedule}))).runs


async def test_a_tick_starts_one_run_unless_the_last_is_unfinished(own_mesh):
    shop, each_second = Shop(), {"cron": "* * * * * *", "input": {"n": 4}}
    own_mesh.settings["schedules"] = {
        "quick": each_second | {"team": "doubler", "overlap": "allow"},
        "slow": each_second | {"team": "refunder", "timezone": "Asia/Tokyo"},
    }
    plans = {"doubler": {"plan": [task("a", "shop.double")]}}
    plans["refunder"] = {"plan": [task("a", "shop.refund")]}
    async with teams(own_mesh, shop, **plans) as client:
        await until(lambda: len(shop.calls) >= 4)
        assert [state(run) for run in await runs_of(client, "slow")] == ["waiting"]
        ids = sorted(run.request_id for run in await runs_of(client, "quick"))
    assert ids[0].startswith("quick-20")
    assert set(shop.calls) == {("double", 4)}
