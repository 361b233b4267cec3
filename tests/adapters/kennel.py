"""A FastAPI app, served in this process. What it has no route for, it describes back."""

import asyncio
import socket
from contextlib import asynccontextmanager
from typing import Annotated, Literal

import uvicorn
from fastapi import FastAPI, Form, Header, Query, Request, Response, UploadFile
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from tests.mesh import until

KEY = "kennel-key-27"


class Dog(BaseModel):
    name: str
    size: Literal["small", "large"] = "small"
    chip: int | None = None
    pups: list["Dog"] = []


def kennel_app():
    app = FastAPI(title="Kennel", generate_unique_id_function=lambda route: route.name)
    app.heard = []

    @app.get("/pens/{pen}")
    async def count_dogs(pen: int, x_key: Annotated[str, Header()] = "") -> dict[str, int]:
        """Counts the dogs in a pen."""
        return {"dogs": pen * 6}

    @app.get("/dogs")
    async def find(names: Annotated[list[str], Query()], size: str | None = None) -> list[Dog]:
        return [Dog(name=name, size=size or "small") for name in names]

    @app.post("/dogs", status_code=201)
    async def admit(dog: Dog) -> Dog:
        return dog

    @app.put("/dogs/{name}")
    async def rename(name: str, dog: Dog) -> list[str]:
        return [name, dog.name]

    @app.delete("/dogs/all")
    async def release_all(): ...

    @app.delete("/dogs/{name}/records")
    async def forget(name: str): ...

    @app.delete("/dogs/{name}", status_code=204)
    async def release(name: str): ...

    @app.post("/visits")
    async def visit(who: Annotated[str, Form()], days: Annotated[list[int], Form()]):
        return {"who": who, "days": days}

    @app.post("/photos")
    async def upload(photo: UploadFile, caption: Annotated[str, Form()]):
        headers = {"content-disposition": f'attachment; filename="../{caption}.png"'}
        return Response(await photo.read(), media_type="image/png", headers=headers)

    @app.get("/rules", response_class=PlainTextResponse)
    async def rules():
        return "不要喂食"

    @app.post("/answer", operation_id="write")
    @app.get("/answer", operation_id="read")
    async def answer(request: Request, status: int, to: str = "", body: str = "") -> Dog:
        if not status:
            app.heard.append("waiting")
            while (await request.receive())["type"] != "http.disconnect":
                pass
            app.heard.append("stopped")
        headers = {"set-cookie": "who=first"} | ({"location": to} if to else {})
        return Response(body, status or 200, headers)

    @app.api_route("/echo/{rest:path}", methods=["GET", "POST"], include_in_schema=False)
    async def echo(request: Request):
        target = f"{request.scope['raw_path'].decode()}?{request.url.query}".rstrip("?")
        return {"name": request.method, "target": target, "body": (await request.body()).decode()}

    return app


@asynccontextmanager
async def kennel():
    app = kennel_app()

    async def listening(scope, receive, send):
        app.heard.append(Request(scope))
        await app(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(listening, lifespan="off", log_config=None))
    listener = socket.create_server(("127.0.0.1", 0))
    app.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    serving = asyncio.create_task(server.serve([listener]))

    async def stop():
        server.should_exit = True
        await serving

    app.stop, app.connections = stop, server.server_state.connections
    await until(lambda: server.started)
    try:
        yield app
    finally:
        await stop()
