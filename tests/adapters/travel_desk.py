"""An A2A agent on the official SDK, served from the test's own event loop."""

import asyncio
import socket
from contextlib import asynccontextmanager

import uvicorn
from a2a.helpers import new_data_part, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import a2a_pb2 as wire
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from tests.mesh import until


class Desk(AgentExecutor):
    """Does what the first word of a task's first message says."""

    def __init__(self, url):
        self.url = url
        self.link = ""
        self.heard = []
        self.headers = {}
        self.cancelled = asyncio.Event()
        self.may_begin = asyncio.Event()
        self.may_begin.set()
        self.may_finish = asyncio.Event()
        self.may_finish.set()
        self.callers = []
        self.store = InMemoryTaskStore()
        self._said = {}

    async def execute(self, context, event_queue):
        self.heard.append(context.message)
        self.headers = context.call_context.state["headers"]
        said = self._said.setdefault(context.task_id, [])
        said.append(context.get_user_input())
        verb = said[0].split()[0].lower()
        await self.may_begin.wait()
        if verb == "hello":
            await event_queue.enqueue_event(new_text_message("你好"))
            return
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)

        def saying(text):
            return task.new_agent_message([wire.Part(text=text)])

        if verb == "book" and len(said) < 3:
            await task.requires_input(saying(["Which city?", "Which day?"][len(said) - 1]))
        elif verb == "book":
            await task.add_artifact([wire.Part(text=f"Booked {said[1]} on {said[2]}")])
            await self.may_finish.wait()
            await task.complete()
        elif verb == "search":
            await task.start_work(saying("searching"))
            await asyncio.Future()
        elif verb in ("failed", "reject", "requires_auth"):
            await getattr(task, verb)(saying("not today"))
        else:
            await task.add_artifact([wire.Part(text="Two ")], artifact_id="words")
            await task.add_artifact([wire.Part(text="fares")], artifact_id="words", append=True)
            parts = [
                new_data_part({"seats": 3, "price": 99.5}),
                wire.Part(raw=b"a,b", filename="../../fares.csv", media_type="text/csv"),
                wire.Part(url=f"{self.url}/map", filename="map.txt"),
            ]
            await task.add_artifact(parts + [wire.Part(url=self.link)] * bool(self.link))
            await task.complete()

    async def cancel(self, context, event_queue):
        self.cancelled.set()
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


@asynccontextmanager
async def travel_desk(binding="JSONRPC", advertised=None):
    listener = socket.create_server(("127.0.0.1", 0))
    desk = Desk(f"http://127.0.0.1:{listener.getsockname()[1]}")
    interface = wire.AgentInterface(
        url=advertised or desk.url, protocol_binding=binding, protocol_version="1.0"
    )
    card = wire.AgentCard(
        name="Travel desk",
        description="Arranges trips",
        version="1",
        supported_interfaces=[interface],
        skills=[
            wire.AgentSkill(id="fares", description="Finds fares", examples=["fares to Oslo"]),
            wire.AgentSkill(id="book", description="Books a trip", examples=["book a trip"]),
        ],
    )
    handler = DefaultRequestHandler(desk, desk.store, card)
    rpc = create_jsonrpc_routes(handler, "/") if binding == "JSONRPC" else None
    routes = [
        Route("/map", lambda _: Response("north")),
        *create_agent_card_routes(card),
        *(rpc or create_rest_routes(handler)),
    ]
    routed = Starlette(routes=routes)

    async def app(scope, receive, send):
        desk.callers.append(scope["client"])
        await routed(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", lifespan="off"))
    serving = asyncio.create_task(server.serve([listener]))

    async def stop():
        server.should_exit = server.force_exit = True
        await serving

    desk.stop = stop
    try:
        await until(lambda: server.started)
        yield desk
    finally:
        await stop()
