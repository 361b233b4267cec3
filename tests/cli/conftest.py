import json
import shutil
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from tests.mesh import clean_environment

MESH = """
workers:
  desk: {module: "desk.py:desk", env: {DESK_WORD: released}}
teams:
  office:
    workers: [desk]
    max_revisions: 0
    demo: [double the amount, "21"]
"""


class Project:
    """A folder with a mesh file and a home of its own, in which the real command runs."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.started = []
        self.env = clean_environment(CARDMESH_HOME=str(self.home), CARDMESH_DRAIN_SECONDS="0.2")
        shutil.copy(Path(__file__).with_name("desk.py"), folder)
        (folder / "mesh.yaml").write_text(MESH)

    def start(self, *arguments, env=None, **options):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [sys.executable, "-m", "cardmesh", *map(str, arguments)],
            env=self.env | (env or {}),
            encoding="utf-8",
            **{"cwd": self.folder, **streams, **options},
        )
        self.started.append(process)
        return process

    def __call__(self, *arguments, status=0, stdin="", **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(stdin)
        assert "Traceback" not in stderr
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def plan(self, skill, **values):
        """The arguments that run one skill."""
        path = self.folder / f"{uuid.uuid4().hex}.json"
        task = {"task_id": "a", "assignee": "desk", "skill": skill, "input": values}
        path.write_text(json.dumps({"plan": [task]}))
        return "run", "office", "do it", "--plan", path

    def hold(self, name):
        """Starts a run that lasts until the file `name` exists, and returns when it is running."""
        process = self.start(*self.plan("hold", path=str(self.folder / name)), "--request-id", name)
        self.until(lambda: (self.folder / f"{name}.started").exists())
        return process

    def up(self, command="up"):
        process = self.start(command, "--listen", "127.0.0.1:0", stderr=subprocess.DEVNULL)
        self.until(lambda: self.host().get("ready"))
        return process

    def host(self):
        return next((json.loads(f.read_text()) for f in self.home.glob("meshes/*/host.json")), {})

    def services(self):
        """The arguments of each process that was started for this mesh file, by process id."""
        listing = subprocess.check_output(["ps", "-eww", "-o", "pid=,args="], text=True)
        rows = (line.split(maxsplit=1) for line in listing.splitlines())
        return {int(pid): args for pid, args in rows if f"{self.folder}/mesh.yaml" in args}

    def until(self, condition):
        give_up = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < give_up, "it never happened"
            time.sleep(0.05)

    def close(self):
        for process in self.started:
            if process.poll() is None:
                process.terminate()
                process.communicate()


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A shell's background job ignores Ctrl-C, and the commands under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    made.close()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A project whose mesh is up."""
    made = Project(tmp_path_factory.mktemp("running"))
    made.up()
    yield made
    made.close()
