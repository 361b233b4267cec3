"""A shipped team through the `cardmesh` command, with every service in a process of its own."""

import json
import subprocess
import sys
import time
from collections import deque
from contextlib import contextmanager
from pathlib import Path

from cardmesh.cli.local import shipped
from cardmesh.testing import ScriptedModel
from tests.mesh import clean_environment

COMMAND = Path(sys.executable).with_name("cardmesh")


class Team:
    """Runs commands in `folder`. Unless the team is `up`, each starts a mesh of its own."""

    def __init__(self, folder, **env):
        self.folder = folder
        self.env = clean_environment(CARDMESH_HOME=str(folder / "home"), **env)

    def __call__(self, *arguments):
        """What `cardmesh ARGUMENTS --json` prints."""
        command = [COMMAND, *map(str, arguments), "--json"]
        done = subprocess.run(command, capture_output=True, **self._options())
        assert done.stdout and "Traceback" not in done.stderr, done.stderr
        return json.loads(done.stdout)

    @contextmanager
    def up(self, name):
        log = self.folder / "up.log"
        command = [COMMAND, "up", "-f", shipped.mesh_files()[name], "--listen=127.0.0.1:0"]
        with (
            log.open("w") as output,
            subprocess.Popen(command, stderr=output, **self._options()) as mesh,
        ):
            try:
                while "The mesh is up" not in log.read_text(errors="replace"):
                    assert mesh.poll() is None, log.read_text()
                    time.sleep(0.05)
                yield self
            finally:
                mesh.terminate()

    def _options(self):
        return {"cwd": self.folder, "env": self.env, "stdin": subprocess.DEVNULL, "text": True}


class ModelledTeam(Team):
    """A team whose model outlives each test's script."""

    def __init__(self, folder):
        super().__init__(folder)
        self._lines, self._then = deque(), None

    @contextmanager
    def up(self, name):
        with ScriptedModel(then=self._answer) as self._model:
            self.env |= self._model.env
            with super().up(name):
                yield self

    @contextmanager
    def script(self, *lines, then=None):
        """Takes what ScriptedModel takes, and yields the requests that are made meanwhile."""
        self._lines, self._then = deque(lines), then
        self._model.requests.clear()
        yield self._model.requests
        assert not self._lines, "some scripted replies were never asked for"

    def _answer(self, request):
        line = self._lines.popleft() if self._lines or self._then is None else self._then
        return line(request) if callable(line) else line
