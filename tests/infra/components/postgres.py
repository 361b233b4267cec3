"""A throwaway PostgreSQL cluster that a test may stop and start again."""

import os
import pwd
import secrets
import signal
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from .process import HOST, ServerProcess, free_ports
from .programs import ComponentError, program, run

_AS_USER = """
import os, sys
user, group, *command = sys.argv[1:]
os.setgroups([])
os.setgid(int(group))
os.setuid(int(user))
os.execv(command[0], command)
"""


class Postgres(ServerProcess):
    """`stop()` cuts off every client. `start()` brings back the same data on the same port."""

    def __init__(self, folder, password, **popen_options):
        port = free_ports(1)[0]
        self._server_url = f"postgresql://postgres:{password}@{HOST}:{port}"
        # An empty -k turns off the Unix socket.
        command = [
            program("postgres"),
            "-D",
            folder / "data",
            "-h",
            HOST,
            "-p",
            str(port),
            "-k",
            "",
        ]
        super().__init__(
            as_user(command, popen_options),
            ready=self._accepts_connections,
            log=folder / "postgres.log",
            stop_signal=signal.SIGINT,  # On SIGTERM it would wait for its clients to leave.
            **popen_options,
        )

    def restart(self):
        self.stop()
        self.start()

    def new_database(self):
        """The URL of a new, empty database."""
        name = f"test_{secrets.token_hex(6)}"
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self._server_url}/{name}"

    def _connect(self):
        return psycopg.connect(f"{self._server_url}/postgres", autocommit=True, connect_timeout=5)

    def _accepts_connections(self):
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True


def as_user(command, popen_options):
    """Moves the choice of user from the options into the command.

    Popen would fork to change user, and a fork can crash once gRPC has threads.
    """
    if not (user := popen_options.pop("user", None)):
        return command
    group, _ = popen_options.pop("group"), popen_options.pop("extra_groups")
    return [sys.executable, "-I", "-c", _AS_USER, str(user), str(group), *command]


@contextmanager
def serve_postgres():
    """Yield a running Postgres, whose data is deleted afterwards."""
    initdb = program("initdb")
    # Not pytest's temporary folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="cardmesh-postgres-") as scratch:
        folder = Path(scratch)
        password, password_file = secrets.token_hex(12), folder / "password"
        password_file.write_text(password)
        options = {"cwd": folder, **unprivileged(owning=[folder, password_file])}
        login = ["--username=postgres", "--auth=scram-sha-256", f"--pwfile={password_file}"]
        settings = ["--encoding=UTF8", "--no-locale", "--no-sync"]
        try:
            run([initdb, *login, *settings, folder / "data"], **options)
        except PermissionError as error:
            raise ComponentError(
                f"PostgreSQL refuses to run as root, and the user nobody cannot run {initdb}. "
                "Set CARDMESH_TEST_CACHE to a folder that every user can read."
            ) from error
        with Postgres(folder, password, **options) as server:
            yield server


def unprivileged(owning):
    """Subprocess options that drop root, if we are root, for a user who is given these paths."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    for path in owning:
        os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
