"""One server of a model, and what differs between providers."""

import os
import time
from typing import TYPE_CHECKING, Any

from cardmesh.config import ModelSettings
from cardmesh.errors import CardmeshError
from cardmesh.schemas import Schema

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

_OLLAMA_CONTEXT = 8192
_OLLAMA_REPLY = 1024
_OTHER_CONTEXT = 32768


class ModelRejected(CardmeshError):
    """The key or the model's name is wrong. Falling back would hide that, so it is an error."""

    reason = "MODEL_REJECTED"


class Endpoint:
    def __init__(self, settings: ModelSettings, base_url: str) -> None:
        self.settings = settings
        self.base_url = base_url or None
        self.provider, _, self.model = settings.name.partition(":")
        self.takes_schemas = self.provider in ("openai", "azure_openai", "ollama")
        self.in_flight = 0
        self.resting_until = 0.0
        """Until when, on the monotonic clock, the server has asked or deserves to be left alone."""
        self._clients: dict[bool, BaseChatModel] = {}

    @property
    def rest(self) -> float:
        return max(0.0, self.resting_until - time.monotonic())

    @property
    def loaded(self) -> bool:
        return False in self._clients

    def client(self, *, retrying: bool = False) -> "BaseChatModel":
        """The LangChain model. The first call imports the provider, which takes seconds."""
        if retrying not in self._clients:
            self._clients[retrying] = self._connect(retrying)
        return self._clients[retrying]

    def context_tokens(self) -> int:
        if self.settings.context_tokens:
            return self.settings.context_tokens
        if self.provider == "ollama":
            return int((self.settings.model_extra or {}).get("num_ctx", _OLLAMA_CONTEXT))
        return (self.client().profile or {}).get("max_input_tokens") or _OTHER_CONTEXT

    def reply_tokens(self) -> int | None:
        """The longest reply that the settings allow, if they say."""
        extra = self.settings.model_extra or {}
        default = _OLLAMA_REPLY if self.provider == "ollama" else None
        limit = extra.get("num_predict", extra.get("max_tokens", default))
        return limit if isinstance(limit, int) and limit > 0 else None

    def schema_arguments(self, schema: Schema | None) -> dict[str, Any]:
        if schema is None or not self.takes_schemas:
            return {}
        if self.provider == "ollama":
            return {"format": schema}
        # As `response_format` it would go through the SDK's own parser, which throws away the
        # token counts of a reply that it cannot parse.
        wanted = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        configured = (self.settings.model_extra or {}).get("extra_body", {})
        return {"extra_body": {**configured, "response_format": wanted}}

    def _connect(self, retrying: bool) -> "BaseChatModel":
        from langchain.chat_models import init_chat_model

        from cardmesh.models.metering import PRICE

        settings = self.settings
        arguments: dict[str, Any] = {}
        if settings.temperature is not None:
            arguments["temperature"] = settings.temperature
        if self.base_url:
            arguments["base_url"] = self.base_url
        if settings.price:
            arguments["metadata"] = {PRICE: (settings.price.input, settings.price.output)}
        key = settings.api_key.get_secret_value() if settings.api_key else ""
        if self.provider == "ollama":
            # Ollama cuts a prompt to its own small default without a word, and lets a small model
            # repeat itself for ever.
            arguments |= {"num_ctx": self.context_tokens(), "num_predict": _OLLAMA_REPLY}
            arguments["reasoning"] = False
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            arguments["client_kwargs"] = {"headers": headers, "timeout": settings.timeout_seconds}
        else:
            arguments |= {"max_retries": 2 if retrying else 0, "timeout": settings.timeout_seconds}
            if self.provider == "openai" and self.base_url and "OPENAI_API_KEY" not in os.environ:
                key = key or "none"  # Local servers want no key, but the SDK insists on one.
            if key:
                arguments["api_key"] = key
        try:
            client: BaseChatModel = init_chat_model(
                self.model, model_provider=self.provider, **arguments | (settings.model_extra or {})
            )
        except Exception as error:  # Each provider has its own way to say that a key is missing.
            cause = " ".join(str(error).split())[:300]
            raise ModelRejected(f"cannot use the model {settings.name}: {cause}") from None
        return client
