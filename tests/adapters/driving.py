"""Running an adapted worker as a supervisor would, with its storage in memory."""

import json
import subprocess
import sys
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from google.api import field_behavior_pb2

from cardmesh import v1 as pb
from cardmesh.adapters import adapted_worker
from cardmesh.config.settings import WorkerSettings
from cardmesh.testing.local import _MemoryStorage
from cardmesh.worker.runner import Runner
from tests.mesh import clean_environment


class Driven:
    def __init__(self, runner):
        self.runner = runner
        self.skills = {skill.name: skill for skill in runner.info.skills}
        self.files = {}
        self.progress = []
        self._storage = _MemoryStorage(self.files, {})

    async def __call__(self, skill, values=None, **fields):
        card = pb.TaskCard(task_id="t", skill=skill, input_json=json.dumps(values or {}), **fields)
        return await self.runner.run(card, self._storage, self.progress.append)

    async def data(self, *arguments, **fields):
        result = await self(*arguments, **fields)
        assert result.status == pb.RESULT_STATUS_SUCCEEDED, result
        return json.loads(result.data_json)

    async def failure(self, *arguments, **fields):
        error = (await self(*arguments, **fields)).error
        return error.code, error.retryable

    def schemas(self, skill):
        info = self.skills[skill]
        return json.loads(info.input_schema_json), json.loads(info.output_schema_json)

    def saved(self, result):
        return {artifact.name: self.files[artifact.digest] for artifact in result.artifacts}


@asynccontextmanager
async def driven(folder, **entry):
    settings = WorkerSettings.model_validate(entry).anchored(folder)
    runner = Runner(adapted_worker("other", settings, folder))
    async with runner.open():
        yield Driven(runner)


def in_seconds(seconds):
    return datetime.now(UTC) + timedelta(seconds=seconds)


def descriptor_set(proto, folder, *flags):
    """Compiles `proto` as a user would."""
    made = folder / f"{proto.stem}.binpb"
    google_api = Path(field_behavior_pb2.__file__).parents[2]
    command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{proto.parent}", f"-I{google_api}"]
    subprocess.run([*command, f"-o{made}", *flags, proto.name], check=True)
    return made


def cardmesh_in(folder, *arguments, **variables):
    """What the command prints, as JSON."""
    env = clean_environment(CARDMESH_HOME=str(folder / "home"), **variables)
    command = [sys.executable, "-m", "cardmesh", *arguments]
    ran = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)
