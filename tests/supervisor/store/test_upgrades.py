import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from cardmesh.errors import CardmeshError
from cardmesh.services.supervisor.store import Database, database, tables
from tests.infra.components.releases import RELEASES
from tests.releases.stored_format import restore


def of_todays_format(folder, then=""):
    path = folder / "runs.sqlite"
    with Database(f"sqlite:///{path}").open():
        pass
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(then)
    return path


def test_another_programs_tables_are_no_obstacle(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shared.sqlite")) as connection:
        connection.executescript("CREATE TABLE events (n); INSERT INTO events VALUES (7);")
        with Database(f"sqlite:///{tmp_path / 'shared.sqlite'}").open():
            assert connection.execute("SELECT * FROM events").fetchall() == [(7,)]


@pytest.mark.parametrize("version", RELEASES)
def test_a_stored_database_comes_to_have_todays_tables(tmp_path, version):
    """If this fails, the tables have changed: raise FORMAT_VERSION, and add a migration."""
    url = f"sqlite:///{tmp_path / 'runs.sqlite'}"
    restore(version, url)
    with Database(url).open():
        found = sa.inspect(sa.create_engine(url, poolclass=sa.NullPool))
        for name, table in tables.metadata.tables.items():
            assert {column["name"] for column in found.get_columns(name)} == set(table.c.keys())


def test_a_database_from_a_newer_version_is_refused_untouched(tmp_path):
    path = of_todays_format(
        tmp_path, "UPDATE cardmesh_meta SET value = '999' WHERE key = 'format';"
    )
    before = path.read_bytes()
    refused = pytest.raises(CardmeshError, match=r"format 999.*upgrade cardmesh")
    with refused, Database(f"sqlite:///{path}").open():
        pass
    assert path.read_bytes() == before


def test_a_database_that_has_lost_a_table_is_refused_by_name(tmp_path):
    path = of_todays_format(tmp_path, "DROP TABLE cardmesh_runs;")
    refused = pytest.raises(CardmeshError, match="has no table cardmesh_runs")
    with refused, Database(f"sqlite:///{path}").open():
        pass


def test_a_migration_happens_wholly_or_not_at_all(tmp_path, monkeypatch):
    url, version = f"sqlite:///{of_todays_format(tmp_path)}", tables.FORMAT_VERSION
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
