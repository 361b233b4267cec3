"""A configured model as a LangChain chat model, with the handling that every other call gets."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from operator import methodcaller
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import PrivateAttr

from cardmesh.errors import ModelUnavailable
from cardmesh.transport.threads import wait_from_thread

Send = Callable[[BaseChatModel], Awaitable[Any]]


class PooledChat(BaseChatModel):
    """Passes each call on to the provider's own chat model, for whichever server is to take it.

    So callbacks, streaming and tracing see one call, as they would without it.
    """

    _call: Callable[[Send], Awaitable[Any]] = PrivateAttr()
    _first: BaseChatModel = PrivateAttr()
    _loop: asyncio.AbstractEventLoop = PrivateAttr()
    _bind: Callable[[BaseChatModel], Any] = PrivateAttr()

    def __init__(self, call: Callable[[Send], Awaitable[Any]], first: BaseChatModel) -> None:
        super().__init__(profile=first.profile)
        self._call, self._first, self._bind = call, first, lambda client: client
        self._loop = asyncio.get_running_loop()

    def __getattr__(self, name: str) -> Any:
        """Settings such as `model_name` are the first server's."""
        if name.startswith("_"):
            return super().__getattr__(name)  # type: ignore[misc]
        return getattr(self._first, name)

    @property
    def _llm_type(self) -> str:
        return self._first._llm_type

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Any:
        return self._with(methodcaller("bind_tools", tools, **options))

    def with_structured_output(self, schema: Any, **options: Any) -> Any:
        return self._with(methodcaller("with_structured_output", schema, **options))

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        return await self._call(lambda client: self._bind(client).ainvoke(input, config, **options))

    def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        if asyncio._get_running_loop() is self._loop or self._loop.is_closed():
            return self._bind(self._first).invoke(input, config, **options)
        return wait_from_thread(self.ainvoke(input, config, **options), self._loop)

    async def astream(self, input: Any, config: Any = None, **options: Any) -> AsyncIterator[Any]:
        chunks: asyncio.Queue[Any] = asyncio.Queue()
        has_begun = False

        async def send(client: BaseChatModel) -> None:
            nonlocal has_begun
            if has_begun:  # What the caller has had cannot be taken back.
                raise ModelUnavailable("the model's reply broke off")
            async for chunk in self._bind(client).astream(input, config, **options):
                has_begun = True
                chunks.put_nowait(chunk)

        call = asyncio.ensure_future(self._call(send))
        call.add_done_callback(chunks.put_nowait)
        try:
            while (chunk := await chunks.get()) is not call:
                yield chunk
            call.result()
        finally:
            call.cancel()

    def stream(self, input: Any, config: Any = None, **options: Any) -> Iterator[Any]:
        yield from self._bind(self._first).stream(input, config, **options)

    def _generate(
        self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        return ChatResult(
            generations=[ChatGeneration(message=self.invoke(messages, stop=stop, **options))]
        )

    def _with(self, step: Callable[[Any], Any]) -> "PooledChat":
        bound, before = self.model_copy(), self._bind
        bound._bind = lambda client: step(before(client))
        return bound
