"""Announcing finished and waiting runs, as https://www.standardwebhooks.com specifies.

A message is queued with the event that it announces, and sent by whichever replica takes it. So
none is lost in a crash, and no run ever waits for a receiver.
"""

import asyncio
import base64
import hashlib
import hmac
import json
import logging
import random
import time
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from cardmesh import v1 as pb
from cardmesh.cards import run_state_name
from cardmesh.config import MeshFile
from cardmesh.config.settings import WebhookSettings

from ..run.graph import Graph, seconds
from ..store.queues import Queued, delivery_of

if TYPE_CHECKING:
    import httpx

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10
_PATIENCE_DAYS = 3
_LONGEST_PAUSE_SECONDS = 3600


def messages_about(mesh: MeshFile, graph: Graph, event: pb.RunEvent) -> list[Queued]:
    """What to send now that `event` has changed the run's state. It holds no user's text."""
    if event.state == pb.RUN_STATE_RUNNING or not (hooks := mesh.recent.supervisor.webhooks):
        return []
    if (run := graph.run).parent_request_id:  # Its parent's messages cover it.
        return []
    body = {
        "type": "run.finished" if graph.finished else "run.waiting",
        "timestamp": event.time.ToJsonString(),
        "data": {
            "tenant": graph.tenant,
            "request_id": run.request_id,
            "team": run.team,
            "state": run_state_name(run.state),
            "trace_id": run.trace_id,
            "last_event": event.number,
            "wait_ids": [wait.wait_id for wait in run.waits],
        },
    }
    endpoints = {_endpoint(h) for h in hooks if not h.tenants or graph.tenant in h.tenants}
    message_id = f"msg_{graph.run_id}_{event.number}"
    made_at = seconds(event.time)
    return [delivery_of(each, message_id, json.dumps(body), made_at) for each in endpoints]


class WebhookSender:
    def __init__(self, mesh: MeshFile) -> None:
        self._mesh = mesh
        self._http: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def aclose(self) -> None:
        if self._http is not None:
            await self._http.aclose()

    async def send(
        self, endpoint: str, message_id: str, body: str, made_at: float, attempt: int
    ) -> Queued | None:
        """Makes one attempt, and returns the next if there is to be one."""
        hooks = self._mesh.settings.supervisor.webhooks
        # While a change to the mesh file rolls out, only some replicas know the endpoint.
        hook = next((hook for hook in hooks if _endpoint(hook) == endpoint), None)
        fault = await self._post(hook, message_id, body) if hook else "it is not configured"
        if not fault:
            return None
        host = urlsplit(hook.url).hostname if hook else "a former address"
        if time.time() > made_at + _PATIENCE_DAYS * 24 * 3600:
            log.warning("Gave up on a webhook message for %s after %d days", host, _PATIENCE_DAYS)
            return None
        pause = min(2 ** min(attempt - 1, 16), _LONGEST_PAUSE_SECONDS)
        log.warning("The webhook at %s failed (%s); trying again in %d s", host, fault, pause)
        delay = pause * random.uniform(1, 1.25)
        return delivery_of(endpoint, message_id, body, made_at, attempt + 1, delay)

    async def _post(self, hook: WebhookSettings, message_id: str, body: str) -> str:
        """What went wrong, if anything did."""
        async with self._opening:
            self._http = self._http or await asyncio.to_thread(_client)
        headers = _signed(hook, message_id, body)
        try:
            async with (
                asyncio.timeout(_TIMEOUT_SECONDS),
                self._http.stream("POST", hook.url, content=body, headers=headers) as response,
            ):
                return "" if response.is_success else f"status {response.status_code}"
        except Exception as error:  # Its text may quote the URL, which may hold a secret.
            return type(error).__name__


def _client() -> "httpx.AsyncClient":
    import httpx

    return httpx.AsyncClient(timeout=None, limits=httpx.Limits(max_connections=None))


def _endpoint(hook: WebhookSettings) -> str:
    """Stands for the URL, which is not stored."""
    return hashlib.sha256(hook.url.encode()).hexdigest()[:32]


def _signed(hook: WebhookSettings, message_id: str, body: str) -> dict[str, str]:
    sent_at = str(int(time.time()))
    content = f"{message_id}.{sent_at}.{body}".encode()
    signature = base64.b64encode(hmac.digest(hook.key, content, "sha256")).decode()
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{signature}",
    }
