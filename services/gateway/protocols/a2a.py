"""A team as an A2A agent. A task is a run and a context is a conversation, so none is kept here."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Any, NoReturn
from urllib.parse import quote

import sse_starlette  # noqa: F401  The SDK would say that it is missing only once it is in use.
from a2a.helpers import get_data_parts, get_message_text, new_data_part
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers.request_handler import RequestHandler, validate_request_params
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.types import a2a_pb2 as wire
from a2a.utils import errors
from fastapi import Request, Response
from fastapi.responses import JSONResponse
from google.protobuf.json_format import MessageToDict

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES, run_state_name
from cardmesh.client.streaming import Narrator
from cardmesh.errors import CardmeshError
from cardmesh.schema import payloads

from ..connections import while_connected, with_pauses
from ..errors import invalid, status_of
from ..messages import read_body
from .caller import Caller, digest, was_settled_by
from .replies import (
    description_of,
    files_of,
    is_answered,
    is_declined,
    progress_of,
    question_of,
    reply_of,
)

_REPORT = "report"
_MARKDOWN, _JSON = "text/markdown", "application/json"
_EXAMPLES = 10
_STATES = {
    pb.RUN_STATE_RUNNING: wire.TASK_STATE_WORKING,
    pb.RUN_STATE_WAITING: wire.TASK_STATE_AUTH_REQUIRED,
    pb.RUN_STATE_SUCCEEDED: wire.TASK_STATE_COMPLETED,
    pb.RUN_STATE_DEGRADED: wire.TASK_STATE_COMPLETED,
    pb.RUN_STATE_NEEDS_HUMAN: wire.TASK_STATE_FAILED,
    pb.RUN_STATE_FAILED: wire.TASK_STATE_FAILED,
    pb.RUN_STATE_CANCELLED: wire.TASK_STATE_CANCELED,
}


async def serve_card(caller: Caller) -> Response:
    """The team is the one skill, since it is for the team to choose among its workers'."""
    team = await caller.team()
    about = description_of(team)
    skills = [skill for worker in team.workers for skill in worker.skills]
    skill = wire.AgentSkill(
        id=team.name,
        name=team.name,
        description=about,
        tags=[team.name, *(worker.name for worker in team.workers if worker.name != team.name)],
        examples=[]
        if team.fixed_plan
        else [e for skill in skills for e in skill.examples[:2]][:_EXAMPLES],
    )
    if team.input_schema_json:
        skill.description += f"\n\nSend a data part that meets: {team.input_schema_json}"
    card = wire.AgentCard(
        name=team.name,
        description=about,
        version=version("cardmesh"),
        capabilities=wire.AgentCapabilities(streaming=True),
        default_input_modes=["text/plain", _JSON, "application/octet-stream"],
        default_output_modes=[_MARKDOWN, _JSON],
        skills=[skill],
    )
    url = caller.url(f"/a2a/{quote(team.name)}")
    for each in ("1.0", "0.3"):
        card.supported_interfaces.add(url=url, protocol_binding="JSONRPC", protocol_version=each)
    if "authorization" in caller.request.headers:
        card.security_schemes["bearer"].http_auth_security_scheme.scheme = "Bearer"
        card.security_requirements.add().schemes["bearer"].SetInParent()
    return JSONResponse(agent_card_to_dict(card))


async def serve(caller: Caller) -> Response:
    team = await caller.team()  # This comes first, so that a wrong key is an HTTP 401.
    body = await read_body(caller.request)  # The SDK would read one of any size.

    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    dispatcher = JsonRpcDispatcher(_Agent(caller, team.name), enable_v0_3_compat=True)
    handling = dispatcher.handle_requests(Request(caller.request.scope, receive))
    return await while_connected(caller.request, handling)


class _Agent(RequestHandler):
    def __init__(self, caller: Caller, team: str) -> None:
        self._caller = caller
        self._team = team

    @validate_request_params
    async def on_message_send(
        self, params: wire.SendMessageRequest, context: ServerCallContext
    ) -> wire.Task:
        with _as_a2a_errors():
            run = await self._take(params)
            if not params.configuration.return_immediately:
                run = await self._caller.at_rest(run)
            return self._task(run)

    @validate_request_params
    async def on_message_send_stream(
        self, params: wire.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _as_a2a_errors():
            run = await self._take(params)
            yield self._task(run)
            if run.state == pb.RUN_STATE_RUNNING:
                async for update in self._updates(run):
                    yield update

    @validate_request_params
    async def on_subscribe_to_task(
        self, params: wire.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _as_a2a_errors():
            run = await self._caller.get(params.id, self._team)
            if run.state in FINAL_RUN_STATES:
                raise errors.UnsupportedOperationError("the task has ended; get it instead")
            yield self._task(run)
            # A run may wait for days, so a gateway that is stopping does not wait with it.
            async with aclosing(with_pauses(self._updates(run), self._caller.closing)) as updates:
                async for update in updates:
                    if update:
                        yield update

    @validate_request_params
    async def on_get_task(
        self, params: wire.GetTaskRequest, context: ServerCallContext
    ) -> wire.Task:
        with _as_a2a_errors():
            return self._task(await self._caller.get(params.id, self._team))

    @validate_request_params
    async def on_cancel_task(
        self, params: wire.CancelTaskRequest, context: ServerCallContext
    ) -> wire.Task:
        with _as_a2a_errors():
            await self._caller.get(params.id, self._team)
            run = await self._caller.cancel(params.id, "the A2A client cancelled it")
            if run.state != pb.RUN_STATE_CANCELLED:
                raise errors.TaskNotCancelableError("the task has already ended")
            return self._task(run)

    async def on_list_tasks(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("list a team's runs with GET /v1/runs?team=TEAM")

    async def on_get_extended_agent_card(
        self, params: object, context: ServerCallContext
    ) -> NoReturn:
        raise errors.UnsupportedOperationError("there is no extended card")

    async def _no_push(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = on_get_task_push_notification_config = _no_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _no_push

    async def _take(self, params: wire.SendMessageRequest) -> pb.Run:
        """The run that a message starts or answers. Sending a message again does neither twice."""
        if params.configuration.HasField("task_push_notification_config"):
            raise errors.PushNotificationNotSupportedError
        message = params.message
        if any(part.HasField("url") for part in message.parts):
            raise errors.ContentTypeNotSupportedError("send a file's bytes; no URL is fetched")
        key = digest(self._team, MessageToDict(message))
        if message.task_id:
            return await self._answer(message, key)
        data = get_data_parts(message.parts)
        if data[1:] or not all(isinstance(each, dict) for each in data):
            raise invalid("a message may have one data part, a JSON object, which is the input")
        request = pb.CreateRunRequest(
            request_id=f"a2a-{key}",
            team=self._team,
            goal=get_message_text(message),
            input_json=payloads.dumps(data[0]) if data else "",
            conversation_id=message.context_id or f"a2a-{key}",
            files=[await self._stored(part) for part in message.parts if part.HasField("raw")],
        )
        return await self._caller.start(request)

    async def _answer(self, message: wire.Message, key: str) -> pb.Run:
        run = await self._caller.get(message.task_id, self._team)
        if message.context_id not in ("", _context_of(run)):
            raise invalid("the task is in another context; leave out contextId")
        by = f"the A2A message {key}"
        if was_settled_by(run, by):
            return run
        if not run.waits:
            raise errors.UnsupportedOperationError(
                "the task is not waiting for a message; leave out taskId to start another"
            )
        if (wait := question_of(run)) is None:
            return run  # Its status says that a message approves nothing.
        if not all(part.HasField("text") for part in message.parts):
            raise invalid("an answer is text; to send data or files with it, leave out taskId")
        return await self._caller.answer(run, wait, get_message_text(message), by)

    async def _stored(self, part: wire.Part) -> pb.Artifact:
        async def content() -> AsyncIterator[bytes]:
            yield part.raw

        path = PureWindowsPath(part.filename)
        file = await self._caller.upstream.upload(content(), self._caller.request)
        file.name, file.filename, file.media_type = path.stem, path.name, part.media_type
        return file

    async def _updates(self, run: pb.Run) -> AsyncGenerator[Event]:
        """The report grows as it is written, and the stored one then takes its place."""
        ids: dict[str, Any] = {"task_id": run.request_id, "context_id": _context_of(run)}
        narrator, has_begun = Narrator(), False
        while True:
            async for event in self._caller.events(run):
                if text := narrator.tell(event):
                    piece = _artifact(_REPORT, wire.Part(text=text, media_type=_MARKDOWN))
                    yield wire.TaskArtifactUpdateEvent(artifact=piece, append=has_begun, **ids)
                    has_begun = True
                if said := progress_of(event):
                    status = wire.TaskStatus(
                        state=wire.TASK_STATE_WORKING,
                        message=_message(run, said, event.time.ToNanoseconds()),
                        timestamp=event.time,
                    )
                    yield wire.TaskStatusUpdateEvent(status=status, **ids)
            run = await self._caller.get(run.request_id, run.team)
            if run.state != pb.RUN_STATE_RUNNING:
                break
        task = self._task(run)
        for artifact in task.artifacts:
            yield wire.TaskArtifactUpdateEvent(artifact=artifact, last_chunk=True, **ids)
        yield wire.TaskStatusUpdateEvent(status=task.status, metadata=task.metadata, **ids)

    def _task(self, run: pb.Run) -> wire.Task:
        task = wire.Task(id=run.request_id, context_id=_context_of(run))
        task.status.state = _state_of(run)
        task.metadata.update({"state": run_state_name(run.state), "reason": run.error.code})
        if run.state == pb.RUN_STATE_RUNNING:
            return task
        task.status.timestamp.CopyFrom(run.waits[-1].open_time if run.waits else run.finish_time)
        reply = reply_of(run, self._caller.page_of(run))
        if not is_answered(run):
            task.status.message.CopyFrom(_message(run, reply, run.last_event))
            return task
        task.artifacts.append(_artifact(_REPORT, wire.Part(text=reply, media_type=_MARKDOWN)))
        if run.output_json:
            output = new_data_part(payloads.loads(run.output_json), _JSON)
            task.artifacts.append(_artifact("output", output))
        for number, file in enumerate(files_of(run), 1):
            url = self._caller.url_of(file)
            part = wire.Part(url=url, filename=file.name, media_type=file.media_type)
            task.artifacts.add(artifact_id=f"file-{number}", name=file.name, parts=[part])
        return task


def _state_of(run: pb.Run) -> wire.TaskState:
    if run.state == pb.RUN_STATE_WAITING and question_of(run):
        return wire.TASK_STATE_INPUT_REQUIRED
    if is_declined(run):
        return wire.TASK_STATE_REJECTED
    return _STATES[run.state]


def _context_of(run: pb.Run) -> str:
    return run.conversation_id or run.request_id


def _artifact(name: str, part: wire.Part) -> wire.Artifact:
    return wire.Artifact(artifact_id=name, name=name, parts=[part])


def _message(run: pb.Run, text: str, moment: int) -> wire.Message:
    """A client that polls tells a new question from the last by this id."""
    return wire.Message(
        message_id=digest(run.request_id, text, moment),
        task_id=run.request_id,
        context_id=_context_of(run),
        role=wire.ROLE_AGENT,
        parts=[wire.Part(text=text)],
    )


@contextmanager
def _as_a2a_errors() -> Iterator[None]:
    try:
        yield
    except CardmeshError as error:
        kind: type[errors.A2AError] = {
            400: errors.InvalidParamsError,
            403: errors.InvalidRequestError,
            404: errors.TaskNotFoundError,
            409: errors.UnsupportedOperationError,
        }.get(status_of(error), errors.InternalError)
        raise kind(str(error), {"reason": error.reason}) from None
