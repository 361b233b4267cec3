"""What a tick of one of the mesh file's schedules does."""

import hashlib
import logging
import os
from dataclasses import dataclass
from datetime import UTC, datetime

from opentelemetry.context import Context

from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads

from ..store.runs import RunStore
from .intake import Intake
from .runs import Runs

log = logging.getLogger(__name__)

_LATE_SECONDS = 60
_IS_TEMPORARY = bool(os.environ.get("_CARDMESH_TEMPORARY"))
"""A mesh that was started for one command should do only what that command asks."""


@dataclass(frozen=True)
class Schedules:
    mesh: MeshFile
    intake: Intake
    runs: Runs
    store: RunStore

    async def tick(self, name: str, at: datetime) -> None:
        """The run's id comes from the tick, so doing a tick twice starts one run."""
        if _IS_TEMPORARY or (schedule := self.mesh.settings.schedules.get(name)) is None:
            return
        if (datetime.now(UTC) - at).total_seconds() > _LATE_SECONDS:
            return log.warning("The schedule %s missed its tick at %s", name, at)
        stem = name if name.isascii() else hashlib.sha256(name.encode()).hexdigest()[:12]
        request = pb.CreateRunRequest(
            request_id=f"{stem}-{at.astimezone(UTC):%Y%m%dT%H%M%SZ}",
            team=schedule.team,
            goal=schedule.goal,
            input_json=payloads.dumps(schedule.input),
            timezone=schedule.timezone,
            labels={"schedule": name},
        )
        states = [pb.RUN_STATE_RUNNING, pb.RUN_STATE_WAITING]
        unfinished = pb.ListRunsRequest(labels=request.labels, states=states)
        tenant = schedule.tenant
        if schedule.overlap == "skip" and (
            found := await self.store.page(tenant, unfinished, None, 1)
        ):
            return log.warning(
                "The schedule %s skips a tick: %s goes on", name, found[0].request_id
            )
        try:
            await self.runs.start(
                tenant,
                request.request_id,
                request,
                lambda: self.intake.from_request(tenant, request, Context()),
            )
        except CardmeshError as error:
            if error.reason == "UNAVAILABLE":
                raise
            log.error("The schedule %s could not start its run: %s", name, error)
