"""Removing runs and files that are no longer wanted."""

import logging
from dataclasses import dataclass
from datetime import datetime

from cardmesh.config import MeshFile

from .artifacts import Artifacts
from .database import now
from .runs import RunStore

log = logging.getLogger(__name__)

_DAY_SECONDS = 24 * 3600
_UPLOAD_DAYS = 1
_BATCH = 200


@dataclass(frozen=True)
class Retention:
    mesh: MeshFile
    runs: RunStore
    artifacts: Artifacts

    async def sweep(self, tick: datetime) -> None:
        """Works on each whole minute, or on every tick if runs are kept for less than two."""
        days = self.mesh.settings.supervisor.retention_days
        if tick.second and (days is None or days * _DAY_SECONDS > 120):
            return
        if days is not None:
            cutoff = _days_ago(days)
            while old := await self.runs.finished_before(cutoff, _BATCH):
                for row in old:
                    # A file that was uploaded again since then is about to be used again.
                    await self.runs.delete(row, files_stored_before=cutoff)
                log.info("Removed %d runs that finished over %g days ago", len(old), days)
        cutoff = _days_ago(min(days or _UPLOAD_DAYS, _UPLOAD_DAYS))
        while await self.artifacts.delete_unused(cutoff, _BATCH):
            pass


def _days_ago(days: float) -> int:
    return max(0, now() - round(days * _DAY_SECONDS * 1e6))
