"""A team as a model, in OpenAI's chat completions API."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, Literal

from fastapi import Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, ValidationError
from starlette.background import BackgroundTask

from cardmesh import v1 as pb
from cardmesh.client.streaming import Narrator
from cardmesh.errors import CardmeshError, clip
from cardmesh.schema import payloads

from ..connections import HEARTBEAT, event_stream, while_connected, with_pauses
from ..errors import invalid, response_for, status_of
from ..messages import json_body
from .caller import Caller
from .replies import description_of, is_answered, is_declined, reply_of
from .transcripts import Said, Transcript, news_for, take

Json = dict[str, Any]
Handler = Callable[[Caller], Awaitable[Response]]

_ROLES = {"developer": "system", "tool": "assistant", "function": "assistant"}
_RUN_FAILED = 422
"""Clients send a request again after a 5xx, which would repeat what the run did do."""


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[_Part] | str | None = None
    refusal: str | None = None

    def said(self) -> Said:
        content = self.content or self.refusal or ""
        if not isinstance(content, str):
            content = "\n".join(p.text if p.type == "text" else f"[{p.type}]" for p in content)
        return Said(_ROLES.get(self.role, self.role), content.strip())


class _Request(BaseModel):
    """Other fields, such as `temperature`, tune a model. A team's models have their own."""

    model: str
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: Json | None = None
    response_format: Json | None = None
    tool_choice: Json | str | None = None
    n: Literal[1] | None = None
    user: str | None = None
    safety_identifier: str | None = None
    input: Json | None = None

    @property
    def wants_json(self) -> bool:
        return (self.response_format or {}).get("type") not in (None, "text")


class _RunFailed(CardmeshError):
    pass


async def list_models(caller: Caller) -> Response:
    teams = await caller.teams()
    return JSONResponse({"object": "list", "data": [_model(team) for team in teams.values()]})


async def get_model(caller: Caller) -> Response:
    return JSONResponse(_model(await caller.team()))


async def complete(caller: Caller) -> Response:
    asked = await _read(caller)
    chat = _transcript(asked, caller, (await caller.call(pb.GetCallerRequest())).user)
    news = "" if asked.wants_json else await news_for(caller, chat)
    completion = _Completion(caller, asked, news, *await take(caller, chat))
    response = completion.streamed() if asked.stream else await completion.whole()
    response.headers["x-request-id"] = completion.run.request_id
    return response


def refusal(error: CardmeshError) -> Response:
    response = response_for(error, _error_body(error))
    if not error.retryable:
        response.headers["x-should-retry"] = "false"
    return response


class _Completion:
    def __init__(
        self, caller: Caller, asked: _Request, news: str, run: pb.Run, spent: pb.Usage
    ) -> None:
        self._news = news
        self.run = run
        self._caller = caller
        self._asked = asked
        self._spent = spent
        self._is_sent = False

    async def whole(self) -> Response:
        """A caller that hangs up has most likely timed out, so the run is left for its retry."""
        self.run = await while_connected(self._caller.request, self._caller.at_rest(self.run))
        try:
            message = {"role": "assistant", "content": None, "refusal": None} | self._reply()
        except _RunFailed as error:
            return JSONResponse(_error_body(error), _RUN_FAILED)
        if self._news:
            message["content"] = f"{self._news}{message['content']}"
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return JSONResponse(self._object("chat.completion", choices=[choice], usage=self._usage()))

    def streamed(self) -> Response:
        """Closing the stream is how a front end's Stop button cancels."""

        async def afterwards() -> None:
            if not self._is_sent and self.run.state == pb.RUN_STATE_RUNNING:
                await self._caller.hang_up(self.run.request_id)

        response = event_stream(self._frames())
        response.background = BackgroundTask(afterwards)
        return response

    async def _frames(self) -> AsyncIterator[str]:
        try:
            async with aclosing(with_pauses(self._chunks())) as chunks:
                async for chunk in chunks:
                    yield f"data: {payloads.dumps(chunk)}\n\n" if chunk else HEARTBEAT
        except CardmeshError as error:
            yield f"data: {payloads.dumps(_error_body(error))}\n\n"
        self._is_sent = True
        yield "data: [DONE]\n\n"

    async def _chunks(self) -> AsyncGenerator[Json]:
        yield self._chunk({"role": "assistant", "content": self._news})
        narrator = Narrator()
        # A report that has begun would be told from its middle.
        is_told = not (self._asked.wants_json or self.run.report.markdown)
        while self.run.state == pb.RUN_STATE_RUNNING:
            async for event in self._caller.events(self.run):
                if is_told and (text := narrator.tell(event)):
                    yield self._chunk({"content": text})
            self.run = await self._caller.get(self.run.request_id, self.run.team)
        for field, text in self._reply().items():
            if rest := narrator.reach(text):
                yield self._chunk({field: rest})
        yield self._chunk({}, "stop")
        if (self._asked.stream_options or {}).get("include_usage"):
            yield self._object("chat.completion.chunk", choices=[], usage=self._usage())

    def _reply(self) -> dict[str, str]:
        run, wants_json = self.run, self._asked.wants_json
        text = reply_of(run, self._caller.page_of(run))
        if run.waits or is_declined(run):
            return {"refusal" if wants_json else "content": text}
        if not is_answered(run) or (wants_json and not run.output_json):
            raise _RunFailed(text, reason=run.error.code)
        return {"content": run.output_json if wants_json else text}

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._object("chat.completion.chunk", choices=[choice])

    def _object(self, kind: str, **fields: Any) -> Json:
        run = self.run
        created = run.create_time.seconds
        return {
            "id": run.request_id,
            "object": kind,
            "created": created,
            "model": run.team,
        } | fields

    def _usage(self) -> Json:
        sent = self.run.usage.input_tokens - self._spent.input_tokens
        received = self.run.usage.output_tokens - self._spent.output_tokens
        return {
            "prompt_tokens": sent,
            "completion_tokens": received,
            "total_tokens": sent + received,
        }


async def _read(caller: Caller) -> _Request:
    try:
        asked = _Request.model_validate(await json_body(caller.request))
    except ValidationError as error:
        first = error.errors()[0]
        raise invalid(f"{'.'.join(map(str, first['loc'][:3]))}: {first['msg']}") from None
    if asked.tool_choice not in (None, "auto", "none"):
        raise invalid("a team calls its own skills, and none of your tools; leave out tool_choice")
    if asked.wants_json and not (await caller.team(asked.model)).output_schema_json:
        raise invalid(f"the team {asked.model} has no output_schema; leave out response_format")
    return asked


def _transcript(asked: _Request, caller: Caller, signed_in: str) -> Transcript:
    # Some front ends put a system message, or an empty reply, after the user's.
    spoken = [m for m in asked.messages if m.role == "user" or m.said().text]
    last = next((m for m in reversed(spoken) if m.said().role != "system"), None)
    if last is None or last.role != "user":
        raise invalid("the last message must be the user's")
    for part in last.content if isinstance(last.content, list) else ():
        if part.type != "text":
            raise invalid(f"a team takes only text in a message, not {part.type[:64]}")
    headers = caller.request.headers
    return Transcript(
        team=asked.model,
        user=signed_in or asked.user or asked.safety_identifier or "",
        input_json=payloads.dumps(asked.input) if asked.input else "",
        messages=[*(each.said() for each in spoken if each is not last), last.said()],
        key=headers.get("idempotency-key", ""),
        # OpenAI's clients send no key, but they do count their tries.
        is_retry=headers.get("x-stainless-retry-count", "0") != "0",
    )


def _model(team: pb.Team) -> Json:
    about = {"created": 0, "owned_by": "cardmesh", "description": description_of(team)}
    return {"id": team.name, "object": "model"} | about


def _error_body(error: CardmeshError) -> Json:
    kind = "invalid_request_error" if status_of(error) < 500 else "server_error"
    message = clip(str(error), 2000)
    return {"error": {"message": message, "type": kind, "param": None, "code": error.reason}}
