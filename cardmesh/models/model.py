"""Asking a model: within its context, in a form that it takes, and never trusting the answer."""

import asyncio
import copy
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, overload

from pydantic import BaseModel, ValidationError

from cardmesh.config import ModelSettings
from cardmesh.errors import Invalid, ModelUnavailable, clip
from cardmesh.models.failures import InvalidRequest, ModelRejected
from cardmesh.models.guard import Guarded, guard
from cardmesh.models.prompts import Completion, Prompt, Writer
from cardmesh.models.providers import Form, Ollama, ProviderRequest, provider_of
from cardmesh.models.replies import completion_of, parse_object
from cardmesh.models.servers import ModelServer, ServerPool
from cardmesh.models.streaming import OnText, streamed
from cardmesh.schema import payloads
from cardmesh.schema.validation import problems, validation_problems
from cardmesh.schema.walking import Schema

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage

log = logging.getLogger(__name__)

T = TypeVar("T")
Output = TypeVar("Output", bound=BaseModel)
Shrinkable = Callable[[int], str]
"""Writes a prompt whose data takes about this many characters, saying what it leaves out."""

_LEAST_ROOM = 300
_ANY_TOOL = Prompt(
    [{"role": "user", "content": "Say OK."}],
    [{"name": "ok", "parameters": {"type": "object", "properties": {"text": {"type": "string"}}}}],
)
"""What every server that takes tools at all will take."""


class Model:
    """A configured model. Its calls are traced, and count toward the run's budget."""

    def __init__(self, settings: ModelSettings) -> None:
        self.name = settings.name
        self.redacts = settings.redact
        self._settings = settings
        self._provider = provider_of(settings)
        self._servers = ServerPool(settings, self._provider)
        fallback = settings.fallback
        if fallback and settings.redact:
            fallback = fallback.model_copy(update={"redact": True})
        self._fallback = Model(fallback) if fallback else None
        self._calls_tools = settings.calls_tools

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
        """A LangChain chat model, for `create_agent` and the like, with this model's handling."""
        await self._loaded()
        from cardmesh.models.chat import PooledChat

        async def call(model: Model, send: Callable[["BaseChatModel"], Awaitable[T]]) -> T:
            return await model._servers.call(lambda server: send(server.client()))

        def pooled(send: Callable[["BaseChatModel"], Awaitable[T]]) -> Awaitable[T]:
            return self._or_fallback(lambda model: call(model, send))

        return PooledChat(pooled, self._servers.all[0].client())

    async def calls_tools(self) -> bool:
        """Whether the model can call tools. Ollama is asked; others can until they refuse to."""
        if self._calls_tools is None and isinstance(provider := self._provider, Ollama):
            self._calls_tools = await self._servers.call(
                lambda server: provider.calls_tools(server.base_url)
            )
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
    ) -> Guarded[T]:
        """Has the model fill in `schema`, under the guard. For cardmesh's own services.

        Servers ignore schemas silently, so the answer is checked against it, or against `accepts`
        if `validate` can say more about what is wrong than the schema would.
        """
        system, previous = _asking_for(schema, system), ""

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
            self._load()

    async def complete(self, write: Writer, on_text: OnText | None = None) -> Completion:
        """The reply to the fullest prompt that fits. For cardmesh's own services.

        Raises Invalid for a reply that is empty, cut off, refused or malformed. If the server
        turns out to take no tools, `write` is called again, with a model that says so.
        With `on_text`, the reply is streamed.
        """
        return await self._or_fallback(lambda model: model._complete(write, on_text))

    async def _or_fallback(self, ask: Callable[["Model"], Awaitable[T]]) -> T:
        try:
            await self._loaded()
            return await ask(self)
        except ModelUnavailable as outage:
            if self._fallback is None or outage.reason == "BUDGET_EXHAUSTED":
                raise
            log.warning("Moving to %s: %s", self._fallback.name, outage)
            return await self._fallback._or_fallback(ask)

    async def _loaded(self) -> None:
        if not all(server.loaded for server in self._servers.all):
            await asyncio.to_thread(self._load)

    def _load(self) -> None:
        for server in self._servers.all:
            server.client()

    async def _complete(self, write: Writer, on_text: OnText | None) -> Completion:
        prompt = await self._fit(write)
        try:
            return await self._call(prompt, on_text)
        except InvalidRequest as refusal:
            if not prompt.tools or self._settings.calls_tools:
                raise
            if await self._takes(_ANY_TOOL):
                fix = "if the fault is in a tool's schema, set `calls_tools: false`"
                raise ModelRejected(f"{refusal}; {fix}") from None
            # Other calls go on as they were until this one has shown that the tools were at fault.
            toolless = copy.copy(self)
            toolless._calls_tools = False
            if (prompt := await toolless._fit(write)).tools:
                raise
        try:
            completion = await self._call(prompt)
        except Invalid:  # The request was taken, though its answer is of no use.
            self._forgo_tools()
            raise
        self._forgo_tools()
        return completion

    def _forgo_tools(self) -> None:
        if self._calls_tools is not False:
            log.warning("%s takes no tools, and is asked without them from now on", self.name)
        self._calls_tools = False

    async def _takes(self, prompt: Prompt) -> bool:
        try:
            with suppress(Invalid):
                await self._call(prompt)
        except InvalidRequest:
            return False
        return True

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
        context = self._provider.context_tokens(self._servers.all[0].client())
        allowed = context - min(1024, context // 4)
        room = max(3 * allowed, _LEAST_ROOM)
        while room >= _LEAST_ROOM:
            prompt = await write(self, room)
            if self.redacts:
                prompt = prompt.redacted()
            shown = replace(prompt, tools=[self._provider.shown(tool) for tool in prompt.tools])
            if (needed := shown.tokens()) <= allowed:
                return prompt
            room = room * 2 // 3
        raise ModelUnavailable(
            f"the prompt needs about {needed} tokens, and {self.name} has room for {allowed};"
            " raise its `context_tokens` if it can take more",
            reason="CONTEXT_EXCEEDED",
        )

    async def _call(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        """Sends the prompt, in a plainer form each time that a server finds it invalid.

        A form is given up for good only once a plainer one has worked in its place, and never if
        the server has taken it before: then the fault was in this prompt's schema.
        """
        requests, tools = self._provider.requests(prompt), bool(prompt.tools)
        refused: set[tuple[ModelServer, Form]] = set()
        last: tuple[ModelServer, ProviderRequest]

        async def send(server: ModelServer) -> "AIMessage":
            nonlocal last
            untried = (
                request
                for request in requests
                if (server, request.form) not in refused
                and server.takes.get((request.form, tools), True)
            )
            last = server, next(untried, requests[-1])
            runnable = self._provider.bind(server.client(), last[1])
            if on_text is not None:
                return await streamed(server, runnable, list(prompt.messages), on_text)
            reply: AIMessage = await runnable.ainvoke(list(prompt.messages))
            return reply

        while True:
            try:
                reply = await self._servers.call(send)
                break
            except InvalidRequest:
                if last[1] is requests[-1]:
                    raise
                refused.add((last[0], last[1].form))
        server, request = last
        if request is not requests[-1]:
            server.takes[request.form, tools] = True
        for form in Form:
            if (server, form) in refused:
                server.takes.setdefault((form, tools), False)
        return self._provider.restored(completion_of(reply), prompt, request)


def _asking_for(schema: Schema | None, system: str) -> str:
    if schema is None:
        return system
    return f"{system}\n\nAnswer with one JSON object for this schema:\n{payloads.dumps(schema)}"
