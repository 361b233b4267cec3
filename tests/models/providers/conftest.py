import asyncio
import os

import pytest
import trustme

from cardmesh.models import servers
from tests.models.providers.standins import ALL, OpenAI

PREFIXES = (
    "AWS_",
    "AZURE_",
    "OPENAI_",
    "ANTHROPIC_",
    "GOOGLE_",
    "GEMINI_",
    "OLLAMA_",
    "LANGSMITH_",
)


@pytest.fixture(scope="session")
def dummies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dummies")
    (folder / "aws").write_text(
        "[default]\naws_access_key_id = dummy\naws_secret_access_key = dummy\n"
    )
    trustme.CA().cert_pem.write_to_path(folder / "ca.pem")
    return folder


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, dummies):
    """Keeps every SDK from the user's credentials, and from a cloud's metadata server."""
    for name in list(os.environ):
        if name.startswith(PREFIXES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(dummies / "aws"))
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    # Every client loads its certificates, and one is much quicker than the system's.
    monkeypatch.setenv("SSL_CERT_FILE", str(dummies / "ca.pem"))


class Clock:
    """Time that passes only when a call pauses, and then at once."""

    def __init__(self):
        self.now = 0.0
        self._timeouts = []

    def timeout(self, seconds):
        self._timeouts.append(asyncio.timeout(seconds))
        return self._timeouts[-1]

    async def hang(self, server, call, meanwhile=None):
        """Starts a call that the server will not answer, and runs its timeout out."""
        server.called.clear()
        task = asyncio.create_task(call)
        assert await asyncio.to_thread(server.called.wait, 60)
        its_timeout = self._timeouts[-1]
        if meanwhile:
            await meanwhile
        its_timeout.reschedule(0)
        return await task

    async def sleep(self, seconds):
        due = self.now + seconds
        await asyncio.sleep(0)
        self.now = max(self.now, due)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(servers, "monotonic", lambda: clock.now)
    monkeypatch.setattr(servers, "sleep", clock.sleep)
    monkeypatch.setattr(servers, "timeout", clock.timeout)
    return clock


@pytest.fixture(params=ALL)
def server(request):
    with request.param() as standin:
        yield standin


@pytest.fixture
def openai():
    with OpenAI() as standin:
        yield standin
