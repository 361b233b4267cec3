"""A server as a child process: a free port, a log file, a wait until it answers, a clean stop."""

import signal
import subprocess
import time
from pathlib import Path

import httpx

from tests.ports import free_port

from .programs import ComponentError

HOST = "127.0.0.1"


def free_ports(count):
    """Distinct TCP ports that were free on loopback a moment ago."""
    return [free_port() for _ in range(count)]


def answers(url):
    """Whether a GET of `url` succeeds now."""
    try:
        return httpx.get(url, timeout=2, trust_env=False).is_success
    except httpx.TransportError:
        return False


class ServerProcess:
    """Runs `command` while the `with` block lasts. It can be stopped and started in between."""

    def __init__(self, command, *, ready, log, stop_signal=signal.SIGTERM, **popen_options):
        self._command = command
        self._ready = ready
        self._log = log
        self._stop_signal = stop_signal
        self._popen_options = popen_options
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    @property
    def running(self):
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self):
        return self._process.pid

    def start(self, timeout=90):
        """Return once `ready()` holds. Does nothing if the server is running."""
        if self.running:
            return
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                **self._popen_options,
            )
        try:
            self._wait_until_ready(timeout)
        except BaseException:
            self.stop()
            raise

    def stop(self):
        """Return once the process has ended. Does nothing if it is not running."""
        if not self.running:
            return
        self._process.send_signal(self._stop_signal)
        try:
            self._process.wait(timeout=20)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _wait_until_ready(self, timeout):
        deadline = time.monotonic() + timeout
        while not self._ready():
            if not self.running or time.monotonic() > deadline:
                fault = f"did not answer in {timeout} s" if self.running else "exited"
                ending = self._log.read_text(errors="replace")[-3000:]
                raise ComponentError(f"{Path(self._command[0]).name} {fault}. Its log:\n{ending}")
            time.sleep(0.05)
