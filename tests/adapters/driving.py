"""Running an adapted worker as a supervisor would, with its storage in memory."""

import json
from contextlib import asynccontextmanager

from cardmesh import v1 as pb
from cardmesh.adapters import adapted_worker
from cardmesh.config.settings import WorkerSettings
from cardmesh.testing.local import _MemoryStorage
from cardmesh.worker.runner import Runner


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

    def saved(self, result):
        return {artifact.name: self.files[artifact.digest] for artifact in result.artifacts}


@asynccontextmanager
async def driven(folder, **entry):
    runner = Runner(adapted_worker("other", WorkerSettings.model_validate(entry), folder))
    async with runner.open():
        yield Driven(runner)
