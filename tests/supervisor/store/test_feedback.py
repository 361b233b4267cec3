import asyncio

from cardmesh import v1 as pb
from cardmesh.services.supervisor.store.database import Database
from cardmesh.services.supervisor.store.feedback import Feedback


async def test_a_change_shows_at_once_at_its_own_replica_and_soon_at_another(tmp_path):
    database = Database(f"sqlite:///{tmp_path / 'runs.sqlite'}")
    here, there = Feedback(database), Feedback(database)
    with database.open():
        assert [await each.latest("tenant", "user", 5) for each in (here, there)] == [[], []]

        entry = await here.add("tenant", pb.Run(user="user"), "shorter")

        assert await here.latest("tenant", "user", 5) == [entry]
        assert await here.latest("another", "user", 5) == []
        async with asyncio.timeout(30):
            while not await there.latest("tenant", "user", 5):
                await asyncio.sleep(0.05)
        await here.delete("tenant", entry.feedback_id)
        assert await here.latest("tenant", "user", 5) == []
