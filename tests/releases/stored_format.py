"""Has a release fill a database, and keeps samples of that for checkouts with no history.

    python -m tests.releases.stored_format VERSION

Run this once for each release. A sample is gzipped JSON. Its `dump` is the database as SQL, and its
`record` says how the release itself read that data, and which calls its worker had.
"""

import asyncio
import gzip
import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg

from tests.infra.components.postgres import serve_postgres
from tests.infra.components.programs import program, run
from tests.infra.components.releases import release_python
from tests.mesh import until
from tests.releases.print_shop import PrintShop, is_installed_with, run_python

SAMPLES = Path(__file__).with_name("formats")

_SQLITE = "sqlite:///"
_UNFINISHED_EARLY_RUNS = 8


def store(python, folder, url):
    """Has the release of this interpreter fill the database, kills it, and returns the record."""
    shop = PrintShop(folder, services=python, worker=python, jams=True, database=url)
    where = "import cardmesh.services as found; print(found.__file__)"
    assert is_installed_with(python, run_python(python, "-c", where, env=shop.env))
    create = ["keys", "create", "sample", "--tenant", "acme", "--team", "team", "-f", shop.file]
    key = run_python(python, "-m", "cardmesh", *create, env=shop.env)
    with shop:
        shop.run(python, "writer.py", key, "early")
        # A run gets a DBOS workflow once it has lasted a while. The late run is too young for one.
        asyncio.run(until(lambda: _count_workflows(url) >= _UNFINISHED_EARLY_RUNS))
        record = json.loads(shop.run(python, "writer.py", key, "late"))
        shop.supervisor.kill()
    calls = shop.calls()
    assert all(is_installed_with(python, call.pop("library")) for call in calls)
    return {**record, "calls": calls, "api_key": key}


def restore(version, url):
    """Fills an empty database from the release's committed sample, and returns the record."""
    sample = json.loads(gzip.decompress(_sample(version, url).read_bytes()))
    if url.startswith(_SQLITE):
        with _connect(url) as connection:
            connection.executescript(sample["dump"])
    else:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as script:
            print(sample["dump"], file=script, flush=True)
            psql = program("postgres").with_name("psql")
            run([psql, "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file", script.name, url])
    return sample["record"]


def _sample(version, url):
    return SAMPLES / f"{version}-{url.partition(':')[0]}.json.gz"


def _connect(url):
    if url.startswith(_SQLITE):
        return closing(sqlite3.connect(url.removeprefix(_SQLITE), timeout=30))
    return psycopg.connect(url, options="-c search_path=dbos")


def _count_workflows(url):
    with _connect(url) as connection:
        query = "SELECT count(*) FROM workflow_status WHERE status = 'PENDING'"
        return connection.execute(query).fetchone()[0]


def _dump(url):
    if url.startswith(_SQLITE):
        with _connect(url) as connection:
            return "\n".join(connection.iterdump())
    pg_dump = program("postgres").with_name("pg_dump")
    return subprocess.check_output([pg_dump, "--no-owner", url], encoding="utf-8")


def main(version):
    python = release_python(version)
    with tempfile.TemporaryDirectory() as scratch, serve_postgres() as postgres:
        for url in (f"{_SQLITE}{scratch}/runs.sqlite", postgres.new_database()):
            record = store(python, Path(tempfile.mkdtemp(dir=scratch)), url)
            sample = json.dumps({"record": record, "dump": _dump(url)})
            _sample(version, url).write_bytes(gzip.compress(sample.encode()))


if __name__ == "__main__":
    main(*sys.argv[1:])
