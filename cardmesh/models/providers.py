"""What differs between providers: how to connect, and how to send tools and a schema."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from cardmesh.config import ModelSettings
from cardmesh.errors import Invalid
from cardmesh.models import schemas
from cardmesh.models.failures import ModelRejected, quoted
from cardmesh.models.prompts import Completion, Prompt
from cardmesh.models.replies import parse_object
from cardmesh.models.schemas import StrictMode
from cardmesh.schema import payloads
from cardmesh.schema.walking import Schema, parts, properties

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Arguments = dict[str, Any]

_EXTRAS = {
    "anthropic": "anthropic",
    "bedrock": "bedrock",
    "bedrock_converse": "bedrock",
    "google_genai": "google",
}


class Form(Enum):
    """How much a request asks of a server, the most first."""

    STRICT = auto()
    LOOSE = auto()
    NO_SCHEMA = auto()


@dataclass(frozen=True)
class ProviderRequest:
    """A prompt's tools and schema in one form. A tool in strict mode has `strict`."""

    form: Form
    tools: Sequence[Mapping[str, Any]]
    schema: Schema | None = None
    strict_schema: bool = False


class Provider:
    """Any provider that LangChain knows. Its schema is in the prompt alone."""

    strict_mode: StrictMode | None = None
    takes_loose_schemas = False

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.name, _, self.model = settings.name.partition(":")
        self.extra = settings.model_extra or {}
        self.key = settings.api_key.get_secret_value() if settings.api_key else ""

    def chat_model(self, base_url: str | None) -> "BaseChatModel":
        from langchain.chat_models import init_chat_model

        from cardmesh.models.callbacks import PRICE

        arguments = self._address(base_url) | self._chat_arguments()
        if self.settings.temperature is not None:
            arguments["temperature"] = self.settings.temperature
        if self.settings.price:
            arguments["metadata"] = {PRICE: self.settings.price.model_dump(exclude_none=True)}
        arguments = {"model_provider": self.name} | arguments | self.extra
        client: BaseChatModel = self._made(lambda: init_chat_model(self.model, **arguments))
        return client

    def embeddings(self) -> Any:
        from langchain.embeddings import init_embeddings

        base_url = next(iter(self.settings.base_url), None)
        return self._made(
            lambda: init_embeddings(
                self.settings.name, **self._embedding_arguments(base_url) | self.extra
            )
        )

    def context_tokens(self, client: "BaseChatModel") -> int:
        known = (client.profile or {}).get("max_input_tokens")
        return self.settings.context_tokens or known or 32768

    def shown(self, tool: Mapping[str, Any]) -> dict[str, Any]:
        """A tool as the model is shown it outside strict mode."""
        return schemas.as_parameters(tool)

    def requests(self, prompt: Prompt) -> list[ProviderRequest]:
        """The forms in which `prompt` can be sent, each plainer than the one before."""
        tools = [self.shown(tool) for tool in prompt.tools]
        loose = ProviderRequest(
            Form.LOOSE, tools, prompt.schema if self.takes_loose_schemas else None
        )
        forms = [loose, ProviderRequest(Form.NO_SCHEMA, tools)] if loose.schema else [loose]
        if (mode := self.strict_mode) is None:
            return forms
        strict = replace(loose, form=Form.STRICT, tools=[_strict(tool, mode) for tool in tools])
        if prompt.schema and (schema := mode.express(prompt.schema)):
            strict = replace(strict, schema=schema, strict_schema=True)
        if (strict.strict_schema or strict.tools != tools) and self._is_within_limits(strict):
            forms.insert(0, strict)
        return forms

    def bind(self, client: "BaseChatModel", request: ProviderRequest) -> Any:
        """The LangChain runnable that sends this request's tools and schema."""
        return client.bind_tools([*map(dict, request.tools)]) if request.tools else client

    def restored(self, reply: Completion, prompt: Prompt, request: ProviderRequest) -> Completion:
        """The reply in the terms of the prompt's own schemas."""
        return reply

    def _is_within_limits(self, request: ProviderRequest) -> bool:
        return True

    def _address(self, base_url: str | None) -> Arguments:
        given = {"base_url": base_url, "api_key": self.key}
        return {name: value for name, value in given.items() if value}

    def _chat_arguments(self) -> Arguments:
        return {"max_retries": 0, "timeout": self.settings.timeout_seconds}

    def _embedding_arguments(self, base_url: str | None) -> Arguments:
        return self._address(base_url)

    def _made(self, make: Callable[[], Any]) -> Any:
        try:
            return make()
        except Exception as error:  # Each provider has its own way to say that a key is missing.
            cause = quoted(error, self.settings)
            if isinstance(error, ImportError) and self.name in _EXTRAS:
                cause = f"its package is missing; install the extra cardmesh[{_EXTRAS[self.name]}]"
            raise ModelRejected(f"cannot use the model {self.settings.name}: {cause}") from None


class OpenAI(Provider):
    """Chat Completions and Responses, and the servers that copy them."""

    strict_mode = StrictMode(
        frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"})
        | {"minItems", "maxItems"},
        requires_all=True,
    )
    takes_loose_schemas = True

    def bind(self, client: Any, request: ProviderRequest) -> Any:
        arguments: Arguments = {}
        if request.tools:
            arguments["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
        if request.schema:
            named: Arguments = {"name": "answer", "schema": request.schema}
            named |= {"strict": True} if request.strict_schema else {}
            wanted = {"response_format": {"type": "json_schema", "json_schema": named}}
            if client._use_responses_api(client._default_params | arguments):
                arguments |= wanted
            else:
                # As an argument it would go through the SDK's own parser, which throws away the
                # token counts of a reply that it cannot parse.
                arguments["extra_body"] = self.extra.get("extra_body", {}) | wanted
        return client.bind(**arguments)

    def restored(self, reply: Completion, prompt: Prompt, request: ProviderRequest) -> Completion:
        text = reply.text
        if request.strict_schema and prompt.schema:
            with suppress(Invalid):  # The caller says what is wrong with it.
                given = parse_object(text)
                meant = schemas.without_nulls(given, schemas.inlined(prompt.schema))
                text = text if meant == given else payloads.dumps(meant)
        return Completion(text, reply.calls)

    def _chat_arguments(self) -> Arguments:
        # By itself LangChain asks only OpenAI's own servers to count the tokens of a stream, and
        # gives up on a stream after two quiet minutes, whatever `timeout_seconds` says.
        return super()._chat_arguments() | {"stream_usage": True, "stream_chunk_timeout": None}

    def _address(self, base_url: str | None) -> Arguments:
        # Local servers want no key, but the SDK insists on one.
        keyless = base_url and "OPENAI_API_KEY" not in os.environ
        return ({"api_key": "none"} if keyless else {}) | super()._address(base_url)

    def _embedding_arguments(self, base_url: str | None) -> Arguments:
        arguments = self._address(base_url) | {"timeout": self.settings.timeout_seconds}
        if base_url or os.environ.keys() & {"OPENAI_BASE_URL", "OPENAI_API_BASE"}:
            # Otherwise LangChain sends OpenAI's token ids, which mean nothing to another model.
            arguments["check_embedding_ctx_length"] = False
        return arguments


class Azure(OpenAI):
    def _address(self, base_url: str | None) -> Arguments:
        arguments = Provider._address(self, base_url)
        if base_url:  # The SDK takes a resource's address and a deployment's under two names.
            whole = "openai" in urlsplit(base_url).path.split("/")
            arguments["azure_endpoint"] = None if whole else arguments.pop("base_url")
        return arguments


class Anthropic(Provider):
    strict_mode = StrictMode()

    def bind(self, client: "BaseChatModel", request: ProviderRequest) -> Any:
        arguments: Arguments = {}
        if request.tools:
            arguments["tools"] = [
                _without(tool, "parameters") | {"input_schema": tool["parameters"]}
                for tool in request.tools
            ]
        if request.schema:
            wanted = {"type": "json_schema", "schema": request.schema}
            arguments["output_config"] = {"format": wanted}
        return client.bind(**arguments)

    def _is_within_limits(self, request: ProviderRequest) -> bool:
        """Anthropic's limits hold for all the strict schemas of a request together."""
        tools = [tool["parameters"] for tool in request.tools if tool.get("strict")]
        nodes = list(parts([*tools, request.schema]))
        optional = sum(len(n.get("properties", ())) - len(n.get("required", ())) for n in nodes)
        unions = sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes)
        return len(tools) <= 20 and optional <= 24 and unions <= 16


class Bedrock(Provider):
    """Bedrock's embeddings, and its chat through InvokeModel."""

    def _chat_arguments(self) -> Arguments:
        return {"max_retries": 0, "timeout": math.ceil(self.settings.timeout_seconds)}

    def _embedding_arguments(self, base_url: str | None) -> Arguments:
        from botocore.config import Config

        seconds = self.settings.timeout_seconds
        config = Config(connect_timeout=seconds, read_timeout=seconds, retries={"max_attempts": 1})
        return self._address(None) | {"endpoint_url": base_url, "config": config}


class BedrockConverse(Bedrock, Anthropic):
    """Its strict mode takes the same schemas as Anthropic's."""

    def bind(self, client: "BaseChatModel", request: ProviderRequest) -> Any:
        arguments: Arguments = {}
        if request.tools:  # In any other shape, LangChain rewrites a schema's keys in camel case.
            arguments["tools"] = [
                {"toolSpec": _without(t, "parameters") | {"inputSchema": {"json": t["parameters"]}}}
                for t in request.tools
            ]
        if request.schema:
            named = {"name": "answer", "schema": request.schema}
            arguments["response_format"] = {"type": "json_schema", "json_schema": named}
        return client.bind(**arguments)


class Google(Provider):
    takes_loose_schemas = True

    def bind(self, client: "BaseChatModel", request: ProviderRequest) -> Any:
        from google.genai import types

        arguments: Arguments = {}
        if request.tools:
            # LangChain's own conversion drops formats, limits and defaults, and turns a field
            # of any type into a string.
            functions = [
                types.FunctionDeclaration(
                    name=tool["name"],
                    description=tool["description"],
                    parameters_json_schema=schemas.for_gemini(tool["parameters"]),
                )
                for tool in request.tools
            ]
            arguments["tools"] = [types.Tool(function_declarations=functions)]
        if request.schema:
            arguments["response_mime_type"] = "application/json"
            arguments["response_json_schema"] = schemas.for_gemini(request.schema)
        return client.bind(**arguments)

    def _chat_arguments(self) -> Arguments:
        return {
            "max_retries": 1,  # It counts the first try.
            "timeout": max(self.settings.timeout_seconds, 10),  # The API refuses a shorter one.
            "temperature": None,  # LangChain has a default of its own.
        }

    def _embedding_arguments(self, base_url: str | None) -> Arguments:
        def limit(request: Any) -> None:  # The SDK overrides its client's timeout with none.
            phases = ("connect", "read", "write", "pool")
            request.extensions["timeout"] = dict.fromkeys(phases, self.settings.timeout_seconds)

        return self._address(base_url) | {"client_args": {"event_hooks": {"request": [limit]}}}


class Ollama(Provider):
    takes_loose_schemas = True

    async def calls_tools(self, base_url: str | None) -> bool:
        import ollama

        async with ollama.AsyncClient(base_url, **self._address(None)["client_kwargs"]) as client:
            return "tools" in ((await client.show(self.model)).capabilities or ())

    def context_tokens(self, client: object = None) -> int:
        return self.settings.context_tokens or int(self.extra.get("num_ctx", 8192))

    def shown(self, tool: Mapping[str, Any]) -> dict[str, Any]:
        return schemas.for_ollama(super().shown(tool))

    def bind(self, client: "BaseChatModel", request: ProviderRequest) -> Any:
        bound = super().bind(client, request)
        return bound.bind(format=request.schema) if request.schema else bound

    def restored(self, reply: Completion, prompt: Prompt, request: ProviderRequest) -> Completion:
        # LangChain parses any argument that looks like JSON, also one that is meant to be text.
        texts = {
            (tool["name"], name)
            for tool in prompt.tools
            for name, field in properties(tool["parameters"]).items()
            if field.get("type") == "string"
        }
        for call in reply.calls:
            for name, value in call.arguments.items():
                if (call.name, name) in texts and isinstance(value, dict | list):
                    call.arguments[name] = payloads.dumps(value)
        return reply

    def _address(self, base_url: str | None) -> Arguments:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        client = {"headers": headers, "timeout": self.settings.timeout_seconds}
        return {"base_url": base_url, "client_kwargs": client}

    def _chat_arguments(self) -> Arguments:
        # Ollama cuts a prompt to its own small default without a word, and lets a small model
        # repeat itself for ever.
        return {
            "num_ctx": self.context_tokens(),
            "num_predict": 1024,
            "reasoning": False,
        }


_PROVIDERS: dict[str, type[Provider]] = {
    "anthropic": Anthropic,
    "azure_openai": Azure,
    "bedrock": Bedrock,
    "bedrock_converse": BedrockConverse,
    "google_genai": Google,
    "ollama": Ollama,
    "openai": OpenAI,
}


def provider_of(settings: ModelSettings) -> Provider:
    return _PROVIDERS.get(settings.name.partition(":")[0], Provider)(settings)


def _strict(tool: Mapping[str, Any], mode: StrictMode) -> Mapping[str, Any]:
    # A model that must give a tool's optional argument makes one up, or writes "null" as text.
    parameters = mode.express(tool["parameters"], may_require=False)
    return {**tool, "parameters": parameters, "strict": True} if parameters else tool


def _without(tool: Mapping[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in tool.items() if name != key}
