"""The real command line, with none of the caller's own settings."""

import subprocess
import sys

from tests.mesh import clean_environment

COMMAND = [sys.executable, "-m", "cardmesh"]


def environment(folder, **more):
    return clean_environment(CARDMESH_HOME=str(folder / "home")) | more


def cardmesh(folder, *arguments, status=0, **env):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=folder,
        env=environment(folder, **env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done
