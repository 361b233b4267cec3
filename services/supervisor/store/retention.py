"""Removing what is no longer wanted. Every replica does this, and they do not mind each other."""

import logging

from cardmesh.config import MeshFile

from . import Store
from .database import now

log = logging.getLogger(__name__)

_DAY = 24 * 3600
_UPLOAD_DAYS = 1
_WEBHOOK_DAYS = 3
_BATCH = 200


class Retention:
    def __init__(self, mesh: MeshFile, store: Store) -> None:
        self._mesh = mesh
        self._store = store

    @property
    def pause_seconds(self) -> float:
        days = self._mesh.settings.supervisor.retention_days
        return 60 if days is None else min(60, max(1, days * _DAY / 2))

    async def sweep(self) -> None:
        store, days = self._store, self._mesh.settings.supervisor.retention_days
        if days is not None:
            cutoff = _days_ago(days)
            while old := await store.runs.finished_before(cutoff, _BATCH):
                for row in old:
                    # A file that was uploaded again since then is about to be used again.
                    await store.runs.delete(row, files_stored_before=cutoff)
                log.info("Removed %d runs that finished over %g days ago", len(old), days)
        cutoff = _days_ago(min(days or _UPLOAD_DAYS, _UPLOAD_DAYS))
        while await store.artifacts.delete_unused(cutoff, _BATCH):
            pass
        if count := await store.outbox.abandon(_days_ago(_WEBHOOK_DAYS)):
            log.warning("Gave up on %d webhook messages after %d days", count, _WEBHOOK_DAYS)


def _days_ago(days: float) -> int:
    return max(0, now() - round(days * _DAY * 1e6))
