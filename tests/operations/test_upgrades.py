import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.services.supervisor.store import Database, database, tables
from cardmesh.services.supervisor.store.keys import Keys
from tests.mesh import Mesh, state, task

from .desk import Desk, start
from .stored_format import DUMPS, LABELS

FORMATS = range(1, tables.FORMAT_VERSION + 1)


def restored(folder, version, then=""):
    path = folder / "runs.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((DUMPS / f"{version}.sql").read_text() + then)
    return path


@pytest.mark.parametrize("version", FORMATS)
async def test_the_runs_in_a_stored_database_are_finished(tmp_path, version):
    desk = Desk()
    desk.open.set()
    mesh = Mesh(tmp_path, database=f"sqlite:///{restored(tmp_path, version)}")
    async with mesh.team(desk.worker) as client:
        with mesh:
            run = await client.get("finished")
            assert (state(run), dict(run.labels)) == ("succeeded", LABELS)
            assert await client.download(run.tasks[0].result.artifacts[0]) == b"hello"
            assert state(await client.get("running", wait=True)) == "succeeded"
            assert state(await client.resume("waiting", approve=True)) == "succeeded"
            run = await client.get("acting", wait=True)
            assert [wait.kind for wait in run.waits] == [pb.WAIT_KIND_UNCLEAR_OUTCOME]
            assert state(await client.resume("acting", result={"text": "done"})) == "succeeded"
            assert state(await start(client, "running", "quick", "slow")) == "succeeded"
            assert state(await start(client, "finished", "keep", labels=LABELS)) == "succeeded"
    assert desk.calls == [("running", "slow"), ("waiting", "quick")]


@pytest.mark.parametrize("version", FORMATS)
async def test_a_stored_database_keeps_its_conversations_state_feedback_and_keys(tmp_path, version):
    url, desk = f"sqlite:///{restored(tmp_path, version)}", Desk()
    mesh = Mesh(tmp_path, database=url)
    async with mesh.team(desk.worker) as client:
        with mesh:
            again = {"user": "u1", "conversation_id": "c1", "wait": True}
            run = await client.run("team", "Again", plan=[task("a", "desk.pile")], **again)
            assert await client.data(run.tasks[0]) == {"text": "hellohello"}
            assert desk.earlier_goals == ["Handle it"]
            found = await client.call(pb.ListFeedbackRequest(user="u1"))
            assert [each.text for each in found.feedback] == ["shorter"]
    with (stored := Database(url)).open():
        (key,) = (await Keys(stored).by_hash()).values()
    assert (key.name, key.tenant, key.teams, key.rights) == ("sample", "acme", ("team",), ("read",))


def test_another_programs_tables_are_no_obstacle(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shared.sqlite")) as connection:
        connection.executescript("CREATE TABLE events (n); INSERT INTO events VALUES (7);")
        with Database(f"sqlite:///{tmp_path / 'shared.sqlite'}").open():
            assert connection.execute("SELECT * FROM events").fetchall() == [(7,)]


@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_database_comes_to_have_todays_tables(tmp_path, version):
    """If this fails, the tables have changed: raise FORMAT_VERSION, and add a migration."""
    url = f"sqlite:///{restored(tmp_path, version)}"
    with Database(url).open():
        found = sa.inspect(sa.create_engine(url, poolclass=sa.NullPool))
        for name, table in tables.metadata.tables.items():
            assert {column["name"] for column in found.get_columns(name)} == set(table.c.keys())


def test_a_database_from_a_newer_version_is_refused_untouched(tmp_path):
    path = restored(tmp_path, 1, "UPDATE cardmesh_meta SET value = '999' WHERE key = 'format';")
    before = path.read_bytes()
    refused = pytest.raises(CardmeshError, match=r"format 999.*upgrade cardmesh")
    with refused, Database(f"sqlite:///{path}").open():
        pass
    assert path.read_bytes() == before


def test_a_database_that_has_lost_a_table_is_refused_by_name(tmp_path):
    path = restored(tmp_path, FORMATS[-1], "DROP TABLE cardmesh_runs;")
    refused = pytest.raises(CardmeshError, match="has no table cardmesh_runs")
    with refused, Database(f"sqlite:///{path}").open():
        pass


def test_a_migration_happens_wholly_or_not_at_all(tmp_path, monkeypatch):
    url, version = f"sqlite:///{restored(tmp_path, FORMATS[-1])}", FORMATS[-1]
    steps = ["CREATE TABLE added (n INTEGER)", "a mistake"]
    monkeypatch.setattr(tables, "FORMAT_VERSION", version + 1)
    monkeypatch.setitem(
        database.MIGRATIONS, version, lambda connection: [*map(connection.exec_driver_sql, steps)]
    )
    with pytest.raises(CardmeshError, match="syntax error"), Database(url).open():
        pass
    steps.pop()
    for _ in range(2):  # Had the table been left, or were it made twice, this would raise.
        with Database(url).open():
            pass
