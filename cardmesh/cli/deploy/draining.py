"""How long each service may need to finish its work, from the timeouts of that work.

These are limits. A service exits as soon as it has nothing left to do.
"""

import json
import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from cardmesh.cli.deploy.layout import Service, texts, with_defaults
from cardmesh.config.adapters import AdapterKeys
from cardmesh.config.settings import TeamSettings
from cardmesh.errors import clip

_TEAM_SECONDS = TeamSettings().task_timeout_seconds
_LONGEST_SECONDS = 24 * 3600
_IMPORT_SECONDS = 120
# In a process of its own, because a worker's code may print, exit or hang as it is imported.
_PRINT_TIMEOUTS = """
import os, sys
from cardmesh.worker.loading import load_worker
sys.path.append(os.getcwd())
skills = load_worker(sys.argv[1])._describe().skills
print("\\n", [skill.timeout_seconds for skill in skills], flush=True)
os._exit(0)
"""

Warn = Callable[[str], None]


def with_drain_times(file: Path, services: list[Service], warn: Warn) -> list[Service]:
    """A worker gets its longest task's time. So do those who wait for tasks, of any worker."""
    teams = services[0].mesh["teams"]

    def of_team(name: str) -> float:
        given = teams[name].get("task_timeout_seconds", _TEAM_SECONDS)
        return _seconds(f"teams.{name}.task_timeout_seconds", given, warn) or _TEAM_SECONDS

    usual = {name: of_team(name) for name in teams}

    def own_work(service: Service) -> float:
        if service.kind != "worker":
            return max(usual.values())
        served = [
            usual[name]
            for name, team in teams.items()
            if service.worker in map(str, team.get("workers") or [service.worker])
        ]
        return max([*served, *_of_skills(file, service, warn)], default=0)

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        own = list(threads.map(own_work, services))
    timed = []
    for service, seconds in zip(services, own, strict=True):
        seconds = max(own) if service.kind in ("supervisor", "gateway") else seconds
        timed.append(replace(service, drain_seconds=math.ceil(min(seconds, _LONGEST_SECONDS))))
    return timed


def _of_skills(file: Path, service: Service, warn: Warn) -> Iterable[float]:
    where, entry = f"workers.{service.worker}", service.mesh["workers"][service.worker]
    if not entry.get("module"):
        adapters = {key: entry.get(key) for key in AdapterKeys.model_fields}
        return [
            _seconds(".".join(at), text, warn)
            for at, text in texts(adapters, (where,))
            if at[-1] == "timeout" and at[2] != "headers"
        ]
    try:
        return _imported_timeouts(file.parent, entry)
    except subprocess.TimeoutExpired:
        cause = f"it took over {_IMPORT_SECONDS} s"
    except (subprocess.CalledProcessError, ValueError) as error:
        last = getattr(error, "stderr", "").strip().rpartition("\n")[2]
        cause = clip(last.removeprefix("cardmesh.config.loading.ConfigError: "), 200) or "it exited"
    warn(
        f"{where} cannot be imported here ({cause}), so its pods get only the team's"
        " task_timeout_seconds to stop. If a skill has a longer timeout, raise that to match"
    )
    return []


def _imported_timeouts(folder: Path, entry: dict[str, Any]) -> list[float]:
    own = {str(name): with_defaults(str(value)) for name, value in entry.get("env", {}).items()}
    printed = subprocess.run(
        [sys.executable, "-PBc", _PRINT_TIMEOUTS, with_defaults(entry["module"])],
        cwd=folder,
        env=os.environ | own,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        timeout=_IMPORT_SECONDS,
        check=True,
    ).stdout
    return list(json.loads(printed.strip().rpartition("\n")[2]))


def _seconds(key: str, written: object, warn: Warn) -> float:
    try:
        return float(with_defaults(str(written)))
    except ValueError:
        warn(f"{key} is known only in the cluster, so pods may stop sooner; write ${{NAME:-600}}")
        return 0
