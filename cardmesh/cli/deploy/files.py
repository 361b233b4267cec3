"""The files that a mesh file names, and how each reaches its container.

A plan goes into the supervisor's own mesh file, so that a new plan needs no new image. Certificates
are mounted, as a key belongs in no image. The image holds all the others.
"""

import posixpath
from collections.abc import Collection
from pathlib import Path
from typing import Any

from cardmesh.config import ConfigError
from cardmesh.config.loading import VARIABLE
from cardmesh.errors import CardmeshError
from cardmesh.plans import read_plan, tasks_from
from cardmesh.text.encoding import decode

CERTIFICATES = "/etc/cardmesh/grpc"
_PEM_NAMES = {"ca": "ca.crt", "cert": "tls.crt", "key": "tls.key"}


def in_image(written: dict[str, Any], workers: Collection[str]) -> dict[str, str]:
    """The files of the teams and of these workers, by the key that names each."""
    named = {}
    for name, worker in written["workers"].items():
        if str(name) not in workers:
            continue
        source = (worker.get("module") or "").rpartition(":")[0]
        if source.endswith(".py"):
            named[f"workers.{name}.module"] = source
        for adapter, key in (("grpc", "descriptor_set"), ("openapi", "spec")):
            if (path := (worker.get(adapter) or {}).get(key)) and "://" not in path:
                named[f"workers.{name}.{adapter}.{key}"] = path
    for name, team in written["teams"].items():
        for role, path in team.get("prompts", {}).items():
            named[f"teams.{name}.prompts.{role}"] = path
    return {key: path for key, path in named.items() if not VARIABLE.search(path)}


def check_in_folder(file: Path, named: dict[str, str]) -> None:
    for key, path in named.items():
        if posixpath.normpath(path).startswith(("/", "../")):
            raise ConfigError(
                f"{file}: {key}: an image holds only the mesh file's folder;"
                f" move {path} there, and give its path from that folder"
            )
        if not (file.parent / path).is_file():
            raise ConfigError(f"{file}: {key}: there is no file {path}")


def with_plans(file: Path, teams: dict[str, Any]) -> dict[str, Any]:
    """The teams, with the plan itself in place of each plan file's name."""
    inlined = dict(teams)
    for name, team in teams.items():
        path = team.get("plan")
        if isinstance(path, str) and not VARIABLE.search(path):
            try:
                plan = read_plan(decode((file.parent / path).read_bytes()))
                tasks_from(plan)  # Better refused now than by a pod that cannot start.
            except (OSError, ValueError, CardmeshError) as error:
                cause = getattr(error, "strerror", None) or error
                raise ConfigError(f"{file}: teams.{name}.plan: {path}: {cause}") from None
            inlined[name] = team | {"plan": _literal(plan)}
    return inlined


def with_mounted_certificates(worker: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The entry with its `grpc.tls` files in CERTIFICATES, and what each name there stands for."""
    tls = (worker.get("grpc") or {}).get("tls")
    if not isinstance(tls, dict):
        return worker, {}
    own = {key: path for key, path in tls.items() if path and not VARIABLE.search(path)}
    moved = tls | {key: f"{CERTIFICATES}/{_PEM_NAMES[key]}" for key in own}
    sources = {_PEM_NAMES[key]: path for key, path in own.items()}
    return worker | {"grpc": worker["grpc"] | {"tls": moved}}, sources


def _literal(value: Any) -> Any:
    """In a plan file `${NAME}` is only text, and in a mesh file it would be a variable."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return VARIABLE.sub(r"$\g<0>", value) if isinstance(value, str) else value
