"""Announcing finished and waiting runs, as https://www.standardwebhooks.com specifies.

A message is stored with the event that it announces, and sent later by whichever replica finds it.
So none is lost in a crash, and no run ever waits for a receiver.
"""

import asyncio
import base64
import hashlib
import hmac
import json
import logging
import random
import time
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from cardmesh import v1 as pb
from cardmesh.cards import run_state_name
from cardmesh.config import MeshFile
from cardmesh.config.settings import WebhookSettings
from cardmesh.errors import Retry

from ..run.graph import Graph
from ..store.outbox import Message, Outbox

if TYPE_CHECKING:
    import httpx

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5

_TIMEOUT_SECONDS = 10
_AT_ONCE = 16
_LONGEST_PAUSE_SECONDS = 3600


def messages_about(mesh: MeshFile, graph: Graph, event: pb.RunEvent) -> list[Message]:
    """What to send now that `event` has changed the run's state. It holds no user's text."""
    if event.state == pb.RUN_STATE_RUNNING or not (hooks := mesh.settings.supervisor.webhooks):
        return []
    run = graph.run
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
    return [Message(endpoint, message_id, json.dumps(body).encode()) for endpoint in endpoints]


class Courier:
    """Sends what is in the outbox. Each endpoint has its own line, and delays no other."""

    def __init__(self, mesh: MeshFile, outbox: Outbox) -> None:
        self._mesh = mesh
        self._outbox = outbox
        self._lines: dict[str, asyncio.Task[None]] = {}
        self._http: httpx.AsyncClient | None = None

    async def send_due(self) -> None:
        for endpoint in [endpoint for endpoint, line in self._lines.items() if line.done()]:
            self._lines.pop(endpoint).result()
        for hook in self._mesh.settings.supervisor.webhooks:
            if _endpoint(hook) not in self._lines:
                self._http = self._http or await asyncio.to_thread(_client)
                self._lines[_endpoint(hook)] = asyncio.create_task(self._empty(hook, self._http))

    async def aclose(self) -> None:
        for line in self._lines.values():
            line.cancel()
        await asyncio.gather(*self._lines.values(), return_exceptions=True)
        if self._http is not None:
            await self._http.aclose()

    async def _empty(self, hook: WebhookSettings, http: "httpx.AsyncClient") -> None:
        with suppress(Retry):
            while hook in self._mesh.settings.supervisor.webhooks:
                due = await self._outbox.borrow(_endpoint(hook), _AT_ONCE, _TIMEOUT_SECONDS + 5)
                if not due:
                    return
                await asyncio.gather(*(self._deliver(hook, http, message) for message in due))

    async def _deliver(
        self, hook: WebhookSettings, http: "httpx.AsyncClient", message: Message
    ) -> None:
        headers = _signed(hook, message)
        try:
            async with (
                asyncio.timeout(_TIMEOUT_SECONDS),
                http.stream("POST", hook.url, content=message.body, headers=headers) as response,
            ):
                fault = "" if response.is_success else f"status {response.status_code}"
        except Exception as error:  # Its text may quote the URL, which may hold a secret.
            fault = type(error).__name__
        if not fault:
            await self._outbox.remove(message)
            return
        pause = min(2 ** min(message.attempts - 1, 16), _LONGEST_PAUSE_SECONDS)
        host = urlsplit(hook.url).hostname
        log.warning("The webhook at %s failed (%s); trying again in %d s", host, fault, pause)
        await self._outbox.postpone(message, pause * random.uniform(1, 1.25))


def _client() -> "httpx.AsyncClient":
    import httpx

    return httpx.AsyncClient(timeout=None, limits=httpx.Limits(max_connections=None))


def _endpoint(hook: WebhookSettings) -> str:
    """Stands for the URL, which is not stored."""
    return hashlib.sha256(hook.url.encode()).hexdigest()[:32]


def _signed(hook: WebhookSettings, message: Message) -> dict[str, str]:
    sent_at = str(int(time.time()))
    content = f"{message.message_id}.{sent_at}.".encode() + message.body
    signature = base64.b64encode(hmac.digest(hook.key, content, "sha256")).decode()
    return {
        "content-type": "application/json",
        "webhook-id": message.message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{signature}",
    }
