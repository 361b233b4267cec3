"""Teams as MCP tools, over streamable HTTP with no sessions."""

import asyncio
import logging
import uuid
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import Request
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send

from cardmesh import v1 as pb
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads
from cardmesh.schema.validation import problems
from cardmesh.transport import rpc

from ..errors import invalid
from .caller import Caller, named
from .replies import description_of, files_of, is_answered, progress_of, question_of, reply_of

Context = ServerRequestContext[Any, Any]
Result = types.CallToolResult | types.InputRequiredResult

# It would log its start and its end for every request.
logging.getLogger(StreamableHTTPSessionManager.__module__).setLevel(logging.WARNING)

_VERSION = version("cardmesh")
_ARGUMENTS = {
    "goal": "What is wanted, in words. Give it with every new request.",
    "conversation_id": "Any id of yours. Requests that share it remember each other.",
    "request_id": "Only to go on with an earlier call, whose result gave this id.",
    "answer": "With request_id: the user's answer to the question that was asked.",
}
_TO_ANSWER = "To go on, call this tool with request_id {id!r} and the user's `answer`."
_TO_COLLECT = "Once a person has decided, call this tool with request_id {id!r} for the result."


async def serve(caller: Caller) -> ASGIApp:
    teams = await caller.teams()  # This comes first, so that a wrong key is an HTTP 401.

    async def list_tools(ctx: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(team) for team in teams.values()])

    server = Server(
        "cardmesh",
        version=_VERSION,
        on_list_tools=list_tools,
        on_call_tool=partial(_call_tool, caller, teams),
    )
    server.middleware.clear()  # The gateway adds no span of its own.
    transport = StreamableHTTPSessionManager(
        server, stateless=True, max_request_body_size=rpc.MAX_MESSAGE_BYTES
    )

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async with transport.run():
            await transport.handle_request(scope, receive, send)

    return respond


def _tool(team: pb.Team) -> types.Tool:
    schema = _arguments()
    if team.input_schema_json:
        given = schema["properties"]["input"] = payloads.loads(team.input_schema_json)
        # A `$ref` is read from the root of the whole schema.
        schema |= {k: given.pop(k) for k in ("$schema", "$defs", "definitions") if k in given}
    else:
        del schema["properties"]["input"]
    skills = [skill for worker in team.workers for skill in worker.skills]
    may_write = team.absent_workers or any(skill.side_effects for skill in skills)
    output = team.output_schema_json
    return types.Tool(
        name=team.name,
        description=description_of(team),
        input_schema=schema,
        output_schema={"type": "object"} | payloads.loads(output) if output else None,
        annotations=types.ToolAnnotations(read_only_hint=not may_write),
    )


def _arguments() -> dict[str, Any]:
    """The supervisor checks `input` against the team's own schema."""
    texts = {name: {"type": "string", "description": about} for name, about in _ARGUMENTS.items()}
    properties = texts | {"input": {"type": "object"}}
    return {"type": "object", "properties": properties, "additionalProperties": False}


async def _call_tool(
    caller: Caller, teams: dict[str, pb.Team], ctx: Context, params: types.CallToolRequestParams
) -> Result:
    try:
        team = named(params.name, teams)
    except CardmeshError as error:
        raise MCPError(types.INVALID_PARAMS, str(error)) from None
    call = _Call(_in_trace(caller, ctx), team, ctx)
    try:
        return await call.take(params)
    except CardmeshError as error:
        text = f"{error.reason}: {error}"
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
    except asyncio.CancelledError:
        if call.moving:
            await caller.hang_up(call.moving)
        raise


class _Call:
    def __init__(self, caller: Caller, team: pb.Team, ctx: Context) -> None:
        self.moving = ""
        """The run that this call has set going, and so cancels if it is cancelled."""
        self._caller = caller
        self._team = team
        self._ctx = ctx
        self._steps = 0

    async def take(self, params: types.CallToolRequestParams) -> Result:
        # Models that must fill every argument send null or "" for those that they do not need.
        given = {k: v for k, v in (params.arguments or {}).items() if v not in (None, "")}
        if found := problems(given, _arguments()):
            raise invalid(f"the arguments are not valid: {'; '.join(found)}")
        may_elicit = True
        if params.request_state:
            run, may_elicit = await self._elicited(params.request_state, params.input_responses)
        elif "request_id" in given:
            run = await self._continued(given)
        else:
            run = await self._started(given)
        while run.state == pb.RUN_STATE_RUNNING:
            run = await self._followed(run)
        return (may_elicit and self._elicitation(run)) or self._result(run)

    async def _started(self, given: dict[str, Any]) -> pb.Run:
        if "answer" in given:
            raise invalid("an answer needs the request_id of the call that asked")
        self.moving = uuid.uuid4().hex
        request = pb.CreateRunRequest(
            request_id=self.moving,
            team=self._team.name,
            goal=given.get("goal", ""),
            conversation_id=given.get("conversation_id", ""),
            input_json=payloads.dumps(given["input"]) if "input" in given else "",
        )
        return await self._caller.start(request)

    async def _continued(self, given: dict[str, Any]) -> pb.Run:
        run = await self._caller.get(given["request_id"], self._team.name)
        if given.get("goal", run.goal) != run.goal:
            raise invalid("a run keeps its goal; give `answer`, or leave out request_id")
        wait = question_of(run)
        if "answer" not in given or (run.waits and not wait):
            return run
        if wait is None:
            raise invalid("the run has no open question; leave out `answer` to get its result")
        self.moving = run.request_id
        return await self._caller.answer(run, wait, given["answer"])

    async def _elicited(self, request_id: str, responses: Any) -> tuple[pb.Run, bool]:
        """The run after the user's response, and whether they may be asked again."""
        run = await self._caller.get(request_id, self._team.name)
        for wait in run.waits:
            response = (responses or {}).get(wait.wait_id)
            if not isinstance(response, types.ElicitResult):
                continue
            is_question = wait.kind == pb.WAIT_KIND_QUESTION
            if is_question and response.action != "cancel":
                self.moving = run.request_id
                answer = str((response.content or {}).get("answer") or "")
                accepted = response.action == "accept"
                return await self._caller.answer(run, wait, answer if accepted else None), True
            if response.action == "accept":  # They agreed to open the page, and no more.
                return await self._followed(run), True
            return run, False
        return run, True

    async def _followed(self, run: pb.Run) -> pb.Run:
        async for event in self._caller.events(run):
            if message := progress_of(event):
                self._steps += 1
                await self._ctx.session.report_progress(self._steps, message=message)
        return await self._caller.get(run.request_id, run.team)

    def _elicitation(self, run: pb.Run) -> types.InputRequiredResult | None:
        """Only clients from 2026-07-28 on say with each call what they can ask of their user."""
        capabilities = self._ctx.session.client_capabilities
        if not (run.waits and capabilities and (can := capabilities.elicitation)):
            return None
        page = self._caller.page_of(run)
        wait, message = question_of(run) or run.waits[0], reply_of(run, page)
        params: types.ElicitRequestParams
        if wait.kind == pb.WAIT_KIND_QUESTION and (can.form is not None or can.url is None):
            form = {"properties": {"answer": {"type": "string"}}, "required": ["answer"]}
            schema = {"type": "object", **form}
            params = types.ElicitRequestFormParams(message=message, requested_schema=schema)
        elif wait.kind != pb.WAIT_KIND_QUESTION and can.url is not None:
            params = types.ElicitRequestURLParams(message=message, url=page)
        else:
            return None
        return types.InputRequiredResult(
            input_requests={wait.wait_id: types.ElicitRequest(params=params)},
            request_state=run.request_id,
        )

    def _result(self, run: pb.Run) -> types.CallToolResult:
        """A run that waits is an error, so that no caller takes it for done."""
        texts = [reply_of(run, self._caller.page_of(run)), run.output_json]
        if run.waits:
            texts.append(
                (_TO_ANSWER if question_of(run) else _TO_COLLECT).format(id=run.request_id)
            )
        lacks_output = bool(self._team.output_schema_json) and not run.output_json
        result = types.CallToolResult(
            content=[types.TextContent(text=text) for text in dict.fromkeys(texts) if text],
            is_error=lacks_output or not is_answered(run),
            _meta={"cardmesh/request_id": run.request_id},
        )
        for file in files_of(run):
            uri, kind = self._caller.url_of(file), file.media_type or None
            result.content.append(types.ResourceLink(name=file.name, uri=uri, mime_type=kind))
        if run.output_json:
            result.structured_content = payloads.loads(run.output_json)
        return result


def _in_trace(caller: Caller, ctx: Context) -> Caller:
    """MCP carries the trace context in `_meta`, where the gateway's other callers use headers."""
    scope = dict(caller.request.scope)
    headers = MutableHeaders(scope=scope)
    for name in ("traceparent", "tracestate"):
        if isinstance(value := (ctx.meta or {}).get(name), str) and value.isascii():
            headers[name] = value
    return replace(caller, request=Request(scope))
