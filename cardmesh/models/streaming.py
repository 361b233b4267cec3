"""Getting a model's reply as it is written."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from cardmesh.errors import CardmeshError
from cardmesh.models.failures import InvalidRequest, diagnose
from cardmesh.models.replies import said_so_far
from cardmesh.models.servers import ModelServer

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage

OnText = Callable[[str], None]
"""Told all of the text so far. If the call is tried again, the text starts again."""


async def streamed(
    server: ModelServer, runnable: Any, messages: list[Any], on_text: OnText
) -> "AIMessage":
    """The whole reply. A server that will not stream is asked for it in one piece from then on."""
    from langchain_core.messages.ai import add_ai_message_chunks

    chunks, text = [], ""
    if server.streams:
        try:
            async for chunk in runnable.astream(messages):
                chunks.append(chunk)
                on_text(said_so_far(text := text + chunk.text))
            return add_ai_message_chunks(*chunks) if chunks[1:] else cast("AIMessage", chunks[0])
        except Exception as error:
            if chunks or not _may_be_a_refusal_to_stream(error):
                raise
    reply: AIMessage = await runnable.ainvoke(messages)
    server.streams = False
    return reply


def _may_be_a_refusal_to_stream(error: Exception) -> bool:
    # LangChain raises a ValueError if the server answers in one piece, as some proxies do.
    return not isinstance(error, CardmeshError) and (
        type(error) is ValueError or isinstance(diagnose(error, None).error, InvalidRequest)
    )
