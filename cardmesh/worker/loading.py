"""Finding the Worker that `FILE.py:NAME` or `package.module:NAME` names."""

import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from cardmesh.config import ConfigError, suggest
from cardmesh.errors import CardmeshError
from cardmesh.worker.definition import Worker


def load_worker(reference: str) -> Worker:
    source, colon, name = reference.rpartition(":")
    if not (source and colon and name):
        raise ConfigError(f"{reference!r} names no worker; write FILE.py:NAME")
    try:
        module = _run_file(Path(source)) if source.endswith(".py") else _import(source)
    except CardmeshError:
        raise
    except Exception as error:
        raise ConfigError(f"{_where(error, source)}: {type(error).__name__}: {error}") from error
    workers = {key: value for key, value in vars(module).items() if isinstance(value, Worker)}
    if name not in workers:
        raise ConfigError(f"{source} has no Worker called {name!r}; {suggest(name, workers)}")
    if not workers[name]._skills:
        raise ConfigError(f"{reference} has no skills; add one with @{name}.skill")
    return workers[name]


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise ConfigError(f"{path} does not exist; check the worker's `module`")
    # Last on the path, so that its neighbours can be imported and a `calendar.py` hides nothing.
    sys.path.append(str(path.resolve().parent))
    name = f"cardmesh_worker_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _import(source: str) -> ModuleType:
    try:
        return importlib.import_module(source)
    except ModuleNotFoundError as error:
        team = source.removeprefix("cardmesh.services.workers.").partition(".")[0]
        if team == source.partition(".")[0] or (error.name or "").startswith("cardmesh"):
            raise
        raise ConfigError(
            f"the {team} team needs {error.name}; install cardmesh with its extra: '.[{team}]'"
        ) from None


def _where(error: Exception, source: str) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.endswith(source)]
    return f"{source}, line {frames[-1].lineno}" if frames else source
