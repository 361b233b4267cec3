"""PgBouncer in front of one database. conda-forge has no build of it, so it is the system's."""

import shutil
import socket
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from .postgres import as_user, unprivileged
from .process import HOST, ServerProcess, free_ports
from .programs import install_from_debian


def pgbouncer():
    """The path of PgBouncer. As root on Debian, it is installed if it is missing."""
    if not shutil.which("pgbouncer"):
        install_from_debian(["pgbouncer"], "The tests of pooling need `pgbouncer` on PATH.")
    return shutil.which("pgbouncer")


@contextmanager
def serve_pgbouncer(url, **settings):
    """Yields the URL that reaches the same database through a pooler with these settings."""
    parts, [port] = urlsplit(url), free_ports(1)

    def accepts():
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    with tempfile.TemporaryDirectory(prefix="cardmesh-pgbouncer-") as scratch:
        folder = Path(scratch)
        users, file = folder / "users.txt", folder / "pgbouncer.ini"
        users.write_text(f'"{parts.username}" "{parts.password}"\n')
        settings |= {"listen_addr": HOST, "listen_port": port, "unix_socket_dir": ""}
        settings |= {"auth_type": "scram-sha-256", "auth_file": users}
        lines = ["[databases]", f"* = host={parts.hostname} port={parts.port}", "[pgbouncer]"]
        file.write_text("\n".join([*lines, *(f"{k} = {v}" for k, v in settings.items()), ""]))
        options = unprivileged(owning=[folder, users, file])
        command = as_user([pgbouncer(), file], options)
        with ServerProcess(command, ready=accepts, log=folder / "pgbouncer.log", **options):
            yield url.replace(f":{parts.port}/", f":{port}/")
