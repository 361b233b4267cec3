"""Keeping DBOS's schedules the same as the mesh file's."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from datetime import datetime
from typing import Any

from dbos import DBOS, ScheduleInput

from cardmesh.config import MeshFile

from ..store.database import outages

_PREFIX = "mesh/"

Tick = Callable[[datetime, Any], Coroutine[Any, Any, None]]


class ScheduleSync:
    """Writes only when this replica's file changes, so replicas do not undo each other's writes."""

    def __init__(self, mesh: MeshFile, tick: Tick) -> None:
        self._mesh = mesh
        self._tick = tick
        self._applied: Mapping[str, tuple[str, str]] | None = None

    async def look(self) -> None:
        schedules = self._mesh.settings.schedules
        wanted = {name: (each.cron, each.timezone) for name, each in schedules.items()}
        if wanted != self._applied:
            with outages():
                await asyncio.to_thread(self._apply, wanted)
            self._applied = wanted

    def _apply(self, wanted: Mapping[str, tuple[str, str]]) -> None:
        for stored in DBOS.list_schedules(schedule_name_prefix=_PREFIX):
            if stored["schedule_name"].removeprefix(_PREFIX) not in wanted:
                DBOS.delete_schedule(stored["schedule_name"])
        DBOS.apply_schedules(
            [
                ScheduleInput(
                    schedule_name=_PREFIX + name,
                    workflow_fn=self._tick,
                    schedule=cron,
                    cron_timezone=timezone,
                    context=name,
                )
                for name, (cron, timezone) in wanted.items()
            ]
        )
