"""A mesh around the printer, in which each process may be of another version of cardmesh."""

import json
import subprocess
import sys
from pathlib import Path

from tests.mesh import Mesh, Service

PROGRAMS = Path(__file__).with_name("programs")
TODAY = Path(sys.executable)

_CENTURY = 100 * 365 * 24 * 3600  # The waits in a committed sample must not expire.


def run_python(python, *arguments, env):
    """What the program prints. With -I, it can import only the cardmesh of its own environment."""
    command = [python, "-I", *arguments]
    result = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", timeout=90)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def is_installed_with(python, module_file):
    return Path(module_file).resolve().is_relative_to(python.parents[1].resolve())


class ServiceOf(Service):
    """A service of the cardmesh that is installed with this interpreter."""

    def __init__(self, python, arguments, log, env):
        super().__init__(arguments, log, env)
        self._launch = [python, "-I", "-m", "cardmesh", *arguments, "--listen", self.address]

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self._launch, env=self.env, stdout=log, stderr=log)
        return self


class PrintShop(Mesh):
    """`services` is the interpreter of the supervisor and the reporter, `worker` the printer's."""

    def __init__(self, folder, services=TODAY, worker=TODAY, jams=False, **settings):
        folder.mkdir(exist_ok=True)
        self._pythons = {"supervisor": services, "reporter": services, "worker": worker}
        self._calls = folder / "calls.jsonl"
        self._calls.touch()
        env = {"PRINTER_CALLS": str(self._calls), "PRINTER_JAMS": "1" if jams else ""}
        super().__init__(folder, env, **settings)
        self.worker = self.service("worker", f"{PROGRAMS / 'printer.py'}:printer")
        team = {"wait_seconds": _CENTURY}
        teams = {"team": team, "looping": {"strategy": "loop", **team}}
        self.configure({"printer": {"address": self.worker.address}}, teams)

    def service(self, name, *arguments):
        command, log = [name, *arguments, "-f", self.file], self.folder / f"{name}.log"
        self.services.append(ServiceOf(self._pythons[name], command, log, self.env))
        return self.services[-1]

    def __enter__(self):
        """The supervisor starts last, so that the runs which it recovers find the others ready."""
        try:
            for service in [self.worker.start(), self.reporter.start()]:
                service.wait_until_ready()
            self.supervisor.start().wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def run(self, python, program, *arguments):
        """Runs one of the programs against the supervisor, and returns what it prints."""
        address = self.supervisor.address
        return run_python(python, PROGRAMS / program, address, *arguments, env=self.env)

    def calls(self):
        """The calls that the printer has had, in order."""
        return [json.loads(line) for line in self._calls.read_text().splitlines()]
