"""A team in other protocols: as a chat model, an MCP tool and an A2A agent."""

import asyncio
from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import ModuleType

from fastapi import Request
from starlette.routing import Route
from starlette.types import ASGIApp

from cardmesh.errors import CardmeshError

from ..upstream import Upstream
from . import chat
from .caller import Caller


def routes(
    upstream: Upstream, closing: asyncio.Future[None], public_url: Callable[[], str | None]
) -> list[Route]:
    async def serve(module: str, handler: str, request: Request) -> ASGIApp:
        caller = Caller(upstream, request, closing, public_url())
        response: ASGIApp = await getattr(await _loaded(module), handler)(caller)
        return response

    async def openai(handler: chat.Handler, request: Request) -> ASGIApp:
        try:
            return await handler(Caller(upstream, request, closing, public_url()))
        except CardmeshError as error:
            return chat.refusal(error)

    return [
        Route("/v1/models", partial(openai, chat.list_models)),
        Route("/v1/models/{team}", partial(openai, chat.get_model)),
        Route("/v1/chat/completions", partial(openai, chat.complete), methods=["POST"]),
        Route("/mcp", partial(serve, "mcp", "serve"), methods=["POST"]),
        Route("/a2a/{team}", partial(serve, "a2a", "serve"), methods=["POST"]),
        Route("/a2a/{team}/.well-known/agent-card.json", partial(serve, "a2a", "serve_card")),
    ]


async def _loaded(extra: str) -> ModuleType:
    """The SDKs are optional and slow to import, so each is loaded by its first request."""
    try:
        return await asyncio.to_thread(import_module, f"{__name__}.{extra}")
    except ModuleNotFoundError as error:
        message = f"this gateway lacks {error.name}; install cardmesh with its extra: '.[{extra}]'"
        raise CardmeshError(message, reason="UNIMPLEMENTED") from None
