"""What every protocol does with a team: find it, start a run, and follow the run until it rests."""

import asyncio
import hashlib
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

import anyio
from fastapi import Request
from google.protobuf.message import Message

from cardmesh import v1 as pb
from cardmesh.client import watching
from cardmesh.config import suggest
from cardmesh.errors import CardmeshError

from ..routes import FILES
from ..upstream import Upstream

_CANCEL_SECONDS = 10


@dataclass(frozen=True)
class Caller:
    """Whoever made one HTTP request. Each method calls the supervisor with their credentials."""

    upstream: Upstream
    request: Request
    closing: asyncio.Future[None]
    """Done once the gateway is stopping."""
    public_url: str | None

    async def call(self, message: Message) -> Any:
        return await self.upstream.call(message, self.request)

    async def teams(self) -> dict[str, pb.Team]:
        teams: dict[str, pb.Team] = {}
        token = ""
        while True:
            page = await self.call(pb.ListTeamsRequest(page_token=token))
            teams |= {team.name: team for team in page.teams}
            if not (token := page.next_page_token):
                return teams

    async def team(self, name: str | None = None) -> pb.Team:
        """By default, the one in the request's path."""
        name = unquote(self.request.path_params["team"]) if name is None else name
        return named(name, await self.teams())

    async def start(self, request: pb.CreateRunRequest) -> pb.Run:
        # A key that may run but not read would start work whose answer it can never have.
        await self.call(pb.ListRunsRequest(page_size=1))
        return await self._run_of(request)

    async def get(self, request_id: str, team: str) -> pb.Run:
        run = await self._run_of(pb.GetRunRequest(request_id=request_id))
        if run.team != team:
            raise CardmeshError(f"the team {team} has no run {request_id!r}", reason="UNKNOWN_RUN")
        return run

    async def answer(self, run: pb.Run, wait: pb.Wait, text: str | None, by: str = "") -> pb.Run:
        """Answers a question, or with None declines to. No protocol settles any other wait."""
        assert wait.kind == pb.WAIT_KIND_QUESTION
        response: dict[str, Any] = {"reject": ""} if text is None else {"answer": text}
        return await self._run_of(
            pb.ResumeRunRequest(
                request_id=run.request_id, wait_id=wait.wait_id, decided_by=by, **response
            )
        )

    async def cancel(self, request_id: str, reason: str) -> pb.Run:
        return await self._run_of(pb.CancelRunRequest(request_id=request_id, reason=reason))

    async def hang_up(self, request_id: str) -> None:
        """Cancels a run that its caller has stopped. One that the gateway drops goes on."""
        if not self.closing.done():
            with anyio.move_on_after(_CANCEL_SECONDS, shield=True), suppress(CardmeshError):
                await self.cancel(request_id, "the caller hung up")

    async def events(self, run: pb.Run) -> AsyncGenerator[pb.RunEvent]:
        """What happens from now until the run next ends or waits, across supervisors' restarts."""
        place = watching.Place(run.request_id, run.last_event)
        while True:
            try:
                async with aclosing(self.upstream.watch(place.request(), self.request)) as watch:
                    async for response in watch:
                        if place.is_new(event := response.event):
                            yield event
                            if event.number and event.state != pb.RUN_STATE_RUNNING:
                                return
                return
            except CardmeshError as error:
                if not place.outlasts(error):
                    raise
            for event in place.discards():
                yield event
            await asyncio.sleep(watching.PAUSE_SECONDS)

    async def at_rest(self, run: pb.Run) -> pb.Run:
        """The run once it has ended or waits for a person."""
        while run.state == pb.RUN_STATE_RUNNING:
            async for _ in self.events(run):
                pass
            run = await self.get(run.request_id, run.team)
        return run

    def url(self, path: str) -> str:
        """An address at this gateway, as the caller reaches it. The guard has checked the host."""
        if self.public_url:
            return self.public_url.rstrip("/") + path
        headers = self.request.headers
        is_secure = headers.get("x-forwarded-proto", "").startswith("https")
        return f"{'https' if is_secure else 'http'}://{headers['host']}{path}"

    def page_of(self, run: pb.Run) -> str:
        return self.url(f"/#/runs/{quote(run.request_id, safe='')}")

    def url_of(self, file: pb.Artifact) -> str:
        return self.url(f"{FILES}/{file.digest}?filename={quote(file.name, safe='')}")

    async def _run_of(self, message: Message) -> pb.Run:
        run: pb.Run = (await self.call(message)).run
        return run


def named(name: str, teams: dict[str, pb.Team]) -> pb.Team:
    if name not in teams:
        message = f"there is no team {name[:64]!r}; {suggest(name, teams)}"
        raise CardmeshError(message, reason="UNKNOWN_TEAM")
    return teams[name]


def was_settled_by(run: pb.Run, by: str) -> bool:
    """Whether `Caller.answer` has been given this `by`. The supervisor adds the key's name."""
    return any(wait.resolution.decided_by.startswith(by) for wait in run.closed_waits)


def digest(*values: object) -> str:
    """An id that any replica works out alike from the same JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]
