"""`cardmesh demo`, as a process."""

import json
import subprocess
import sys

from tests.mesh import clean_environment

SERVICES = {"supervisor", "reporter", "field_investigator", "dus_examiner", "checklist_clerk"}


def run_demo(folder, **env):
    """The finished run, as JSON."""
    ran = subprocess.run(
        [sys.executable, "-m", "cardmesh", "demo", "--json"],
        env=clean_environment(CARDMESH_HOME=str(folder), **env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)
