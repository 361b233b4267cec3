"""The embeddings that let the matcher go by meaning as well as wording."""

from functools import cached_property
from typing import Any

from cardmesh.config import ModelSettings
from cardmesh.models.providers import provider_of
from cardmesh.schema.redaction import redact


class _Lazy:
    """Imports its provider on first use, in the thread that the matcher runs in."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings

    @cached_property
    def _client(self) -> Any:
        return provider_of(self._settings).embeddings()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return list(self._client.embed_documents([self._sendable(text) for text in texts]))

    def embed_query(self, text: str) -> list[float]:
        return list(self._client.embed_query(self._sendable(text)))

    def _sendable(self, text: str) -> str:
        return redact(text) if self._settings.redact else text


def embeddings_for(settings: ModelSettings | None) -> _Lazy | None:
    return _Lazy(settings) if settings else None
