"""What a process has used, read from Linux's /proc."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def megabytes(pid: int, kind: str = "RSS") -> float:
    """Its resident size, or with "HWM" the most that it has been."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"Vm{kind}:\s+(\d+) kB", status)[0]) * 1024 / 1e6


def parent_of(pid: int) -> int:
    return int(_stat(pid)[1])


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads, and of its children that have ended."""
    return sum(map(int, _stat(pid)[11:15])) / os.sysconf("SC_CLK_TCK")


def family_cpu_seconds(pid: int) -> float:
    """With its living children too, as PostgreSQL has one for each connection."""
    total = cpu_seconds(pid)
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if parent_of(int(entry.name)) == pid:
                total += cpu_seconds(int(entry.name))
    return total


def environment(more: Mapping[str, object]) -> dict[str, str]:
    """This process's variables, less any that would turn on tracing or name a real model."""
    ours = ("CARDMESH_", "OTEL_", "LANGSMITH_", "LANGCHAIN_", "OPENAI_")
    kept = {key: value for key, value in os.environ.items() if not key.startswith(ours)}
    return kept | {key: str(value) for key, value in more.items()}


def _stat(pid: int) -> list[str]:
    """The fields after the program's name, which may itself hold spaces."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
