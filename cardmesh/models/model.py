"""Asking a model: within its context, through outages, and never trusting the answer."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, TypeVar, overload

from pydantic import BaseModel, ValidationError

from cardmesh import payloads
from cardmesh.config import ModelSettings
from cardmesh.errors import CardmeshError, Invalid, clip
from cardmesh.guard import Guarded, guard
from cardmesh.models.endpoint import Endpoint, ModelRejected
from cardmesh.models.prompts import Completion, Prompt, ToolCall, Writer
from cardmesh.models.replies import parse_object, without_thinking
from cardmesh.schemas import Schema, problems, validation_problems
from cardmesh.usage import ModelUnavailable

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

__all__ = ["Model", "ModelRejected", "classify"]

log = logging.getLogger(__name__)

T = TypeVar("T")
Output = TypeVar("Output", bound=BaseModel)
Shrinkable = Callable[[int], str]
"""Writes a prompt whose data takes about this many characters, saying what it leaves out."""

_TRIES = 3
_BACKOFF_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 30
_LEAST_ROOM = 300
_OVERFLOW = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)
_SDKS = ("openai", "ollama", "anthropic", "langchain_openai", "langchain_ollama")


class Model:
    """A configured model. Its calls are traced, and count toward the run's budget."""

    def __init__(self, settings: ModelSettings) -> None:
        self.name = settings.name
        self.redacts = settings.redact
        self._settings = settings
        self._endpoints = [Endpoint(settings, url) for url in settings.base_url or [""]]
        fallback = settings.fallback
        if fallback and settings.redact:
            fallback = fallback.model_copy(update={"redact": True})
        self._fallback = Model(fallback) if fallback else None
        self._slots = asyncio.Semaphore(settings.max_parallel)
        self._calls_tools = settings.calls_tools
        self.reply_tokens = self._endpoints[0].reply_tokens()

    @overload
    async def ask(
        self, prompt: str | Shrinkable, *, system: str = "", feedback: str = ""
    ) -> str: ...

    @overload
    async def ask(
        self,
        prompt: str | Shrinkable,
        output: type[Output],
        *,
        system: str = "",
        feedback: str = "",
    ) -> Output: ...

    async def ask(
        self,
        prompt: str | Shrinkable,
        output: type[Output] | None = None,
        *,
        system: str = "",
        feedback: str = "",
    ) -> Output | str:
        """The model's text, or its answer as `output`. Pass `ctx.feedback` as `feedback`.

        An unusable answer raises Invalid, so the skill that asked is run again with the reason.
        """
        schema = output.model_json_schema() if output else None
        reply = await self._reply(_asking_for(schema, system), prompt, schema, "", feedback)
        if output is None:
            return reply
        try:
            return output.model_validate(parse_object(reply))
        except ValidationError as error:
            raise Invalid("; ".join(validation_problems(error))) from None

    async def chat(self) -> "BaseChatModel":
        """The LangChain chat model, for `create_agent` and the like."""
        return await asyncio.to_thread(self._next_endpoint().client, retrying=True)

    async def calls_tools(self) -> bool:
        """Whether the model can call tools. Ollama is asked; other providers are taken to."""
        endpoint = self._endpoints[0]
        if self._calls_tools is None and endpoint.provider == "ollama":
            import ollama

            try:
                async with ollama.AsyncClient(endpoint.base_url, timeout=10) as client:
                    self._calls_tools = "tools" in (
                        (await client.show(endpoint.model)).capabilities or ()
                    )
            except Exception as error:
                raise self._explain(error) from None
        return self._calls_tools is not False

    async def propose(
        self,
        boundary: str,
        system: str,
        prompt: str | Shrinkable,
        schema: Schema,
        validate: Callable[[dict[str, Any]], T | Awaitable[T]],
        degrade: Callable[[], T | Awaitable[T]],
        *,
        accepts: Schema | None = None,
        shown: Schema | None = None,
    ) -> Guarded[T]:
        """Has the model fill in `schema`, under the guard. For cardmesh's own services.

        Servers ignore schemas silently, so the answer is checked against it, or against `accepts`
        if `validate` can say more about what is wrong than the schema would. The prompt quotes
        `shown` in the schema's place, if that is given.
        """
        system, previous = _asking_for(shown or schema, system), ""

        async def generate(reason: str) -> dict[str, Any]:
            nonlocal previous
            before, previous = previous, ""
            previous = await self._reply(system, prompt, schema, before, reason)
            draft = parse_object(previous)
            if found := problems(draft, schema if accepts is None else accepts):
                raise Invalid("; ".join(found))
            return draft

        return await guard(boundary, generate, validate, degrade)

    def warm(self) -> None:
        with suppress(ModelRejected):  # The first run that needs the model reports this.
            self._endpoints[0].client()

    async def complete(self, write: Writer) -> Completion:
        """The reply to the fullest prompt that fits. For cardmesh's own services.

        Raises Invalid for a reply that is empty, cut off or malformed.
        """
        try:
            if not self._endpoints[0].loaded:
                await asyncio.to_thread(self._endpoints[0].client)
            return await self._call(await self._fit(write))
        except ModelUnavailable as outage:
            if self._fallback is None or outage.reason == "BUDGET_EXHAUSTED":
                raise
            log.warning("Moving to %s: %s", self._fallback.name, outage)
            return await self._fallback.complete(write)

    async def _reply(
        self, system: str, prompt: str | Shrinkable, schema: Schema | None, draft: str, reason: str
    ) -> str:
        async def write(_: Model, room: int) -> Prompt:
            messages = [{"role": "system", "content": system.strip()}] if system.strip() else []
            text = prompt if isinstance(prompt, str) else prompt(min(room, 12000))
            messages.append({"role": "user", "content": text})
            if reason and draft:
                messages.append({"role": "assistant", "content": clip(draft, room // 4)})
            if reason:
                refusal = f"That answer was refused: {reason}\nAnswer again."
                messages.append({"role": "user", "content": refusal})
            return Prompt(messages, schema=schema)

        return (await self.complete(write)).text

    async def _fit(self, write: Writer) -> Prompt:
        context = self._endpoints[0].context_tokens()
        allowed = context - min(1024, context // 4)
        room = max(3 * allowed, _LEAST_ROOM)
        while room >= _LEAST_ROOM:
            prompt = await write(self, room)
            if self.redacts:
                prompt = prompt.redacted()
            if (needed := prompt.tokens()) <= allowed:
                return prompt
            room = room * 2 // 3
        raise ModelUnavailable(
            f"the prompt needs about {needed} tokens, and {self.name} has room for {allowed};"
            " raise its `context_tokens` if it can take more",
            reason="CONTEXT_EXCEEDED",
        )

    async def _call(self, prompt: Prompt) -> Completion:
        failure: CardmeshError = ModelUnavailable(f"the model {self.name} asked for a pause")
        for number in range(max(_TRIES, len(self._endpoints))):
            endpoint = self._next_endpoint()
            if endpoint.rest > _LONGEST_PAUSE_SECONDS:
                break
            await asyncio.sleep(endpoint.rest)
            try:
                return await self._call_once(endpoint, prompt)
            except CardmeshError:
                raise
            except Exception as error:
                failure = self._explain(error)
                status = getattr(error, "status_code", None)
                if (
                    status in (400, 422)
                    and prompt.schema
                    and endpoint.takes_schemas
                    and _of_schemas(error)
                ):
                    endpoint.takes_schemas = False
                    continue
                slow = isinstance(error, TimeoutError) or "Timeout" in type(error).__name__
                passing = not isinstance(status, int) or status in (408, 409, 429) or status >= 500
                if slow:
                    limit = f"{self._settings.timeout_seconds:g} s, its `timeout_seconds`"
                    failure = ModelUnavailable(
                        f"the model {self.name} gave no reply within {limit}"
                    )
                if not passing:
                    break
                pause = _retry_after(error) or _BACKOFF_SECONDS * 2**number
                endpoint.resting_until = time.monotonic() + pause
                if slow and len(self._endpoints) == 1:
                    break
        raise failure

    async def _call_once(self, endpoint: Endpoint, prompt: Prompt) -> Completion:
        endpoint.in_flight += 1
        try:
            async with self._slots, asyncio.timeout(self._settings.timeout_seconds):
                client = endpoint.client()
                bound = client.bind_tools(list(prompt.tools)) if prompt.tools else client
                arguments = endpoint.schema_arguments(prompt.schema)
                reply = await bound.ainvoke(list(prompt.messages), **arguments)
        finally:
            endpoint.in_flight -= 1
        about = reply.response_metadata
        if {about.get(key) for key in ("finish_reason", "done_reason", "stop_reason")} & {
            "length",
            "max_tokens",
        }:
            raise Invalid("the answer was cut off at the length limit; answer more briefly")
        if reply.invalid_tool_calls:
            raise Invalid("the arguments of a tool call were not a JSON object")
        calls = [ToolCall(call["name"], call["args"]) for call in reply.tool_calls]
        if not (text := without_thinking(reply.text)) and not calls:
            raise Invalid("the answer was empty")
        return Completion(text, calls)

    def _next_endpoint(self) -> Endpoint:
        """The least busy of the rested endpoints; among equals, each in turn."""
        endpoint = min(self._endpoints, key=lambda each: (each.rest, each.in_flight))
        self._endpoints.remove(endpoint)
        self._endpoints.append(endpoint)
        return endpoint

    def _explain(self, error: Exception) -> CardmeshError:
        return _explain(error, f"the model {self.name}")


def _asking_for(schema: Schema | None, system: str) -> str:
    if schema is None:
        return system
    return f"{system}\n\nAnswer with one JSON object for this schema:\n{payloads.dumps(schema)}"


def classify(error: Exception) -> CardmeshError | None:
    """What an exception from a provider's SDK means, for models that a skill calls by itself."""
    if any(kind.__module__.partition(".")[0] in _SDKS for kind in type(error).__mro__):
        return _explain(error, "the skill's model")
    return None


def _explain(error: Exception, model: str) -> CardmeshError:
    status = getattr(error, "status_code", None)
    if status in (401, 403):  # The provider's own words may quote the key.
        return ModelRejected(
            f"{model} refused the API key (HTTP {status}); set its `api_key`, or the provider's"
            " key variable"
        )
    if status == 404:
        return ModelRejected(f"{model} was not found (HTTP 404); check its name and base URL")
    cause = clip(" ".join(str(error).split()), 200) or type(error).__name__
    if status == 413 or (status == 400 and _OVERFLOW.search(str(error))):
        return ModelUnavailable(
            f"the prompt is too long for {model} ({cause}); set `context_tokens` to what it takes",
            reason="CONTEXT_EXCEEDED",
        )
    return ModelUnavailable(f"{model} is not answering ({cause})")


def _of_schemas(error: Exception) -> bool:
    return any(word in str(error).lower() for word in ("format", "schema", "grammar"))


def _retry_after(error: Exception) -> float | None:
    header = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    return None
