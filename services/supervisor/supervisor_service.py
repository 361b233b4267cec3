"""The SupervisorService: each RPC, from its request to its response."""

import asyncio
import uuid

from cardmesh import rpc
from cardmesh import v1 as pb
from cardmesh.telemetry.spans import REQUEST_ID_HEADER, incoming_context
from cardmesh.usage import Meter

from . import limits, story
from .access import tenant_of
from .deciding import decide
from .intake import Intake
from .runs import Runs
from .store import RunRow
from .wiring import Wiring

_PAGE = 50
_LARGEST_PAGE = 200


class SupervisorService:
    def __init__(self, wiring: Wiring, runs: Runs) -> None:
        self._wiring = wiring
        self._runs = runs
        self._store = wiring.store

    async def CreateRun(self, request: pb.CreateRunRequest, call: rpc.Call) -> pb.CreateRunResponse:
        header = rpc.metadata_of(call).get(REQUEST_ID_HEADER)
        request.request_id = request.request_id or header or uuid.uuid4().hex
        run = await self._runs.start(
            tenant_of(call),
            request.request_id,
            request,
            lambda: self._intake(call).from_request(request),
        )
        return pb.CreateRunResponse(run=run)

    async def RetryRun(self, request: pb.RetryRunRequest, call: rpc.Call) -> pb.RetryRunResponse:
        request.new_request_id = request.new_request_id or uuid.uuid4().hex
        run = await self._runs.start(
            tenant_of(call),
            request.new_request_id,
            request,
            lambda: self._intake(call).from_retry(request),
        )
        return pb.RetryRunResponse(run=run)

    async def GetRun(self, request: pb.GetRunRequest, call: rpc.Call) -> pb.GetRunResponse:
        row = await self._row(request.request_id, call)
        return pb.GetRunResponse(run=await self._runs.get(row, request.wait))

    async def WatchRun(self, request: pb.WatchRunRequest, call: rpc.Call) -> None:
        await self._runs.watch(
            await self._row(request.request_id, call),
            max(0, request.after_event),
            lambda event: call.write(pb.WatchRunResponse(event=event)),
        )

    async def ResumeRun(self, request: pb.ResumeRunRequest, call: rpc.Call) -> pb.ResumeRunResponse:
        limits.check_name("decided_by", request.decided_by)
        limits.at_most("bytes in the response", request.ByteSize(), limits.MAX_JSON_BYTES)
        row = await self._row(request.request_id, call)
        return pb.ResumeRunResponse(run=await self._runs.resume(row, request, request.decided_by))

    async def CancelRun(self, request: pb.CancelRunRequest, call: rpc.Call) -> pb.CancelRunResponse:
        row = await self._row(request.request_id, call)
        return pb.CancelRunResponse(run=await self._runs.cancel(row, request.reason))

    async def DeleteRun(self, request: pb.DeleteRunRequest, call: rpc.Call) -> pb.DeleteRunResponse:
        await self._runs.delete(await self._row(request.request_id, call))
        return pb.DeleteRunResponse()

    async def ListRuns(self, request: pb.ListRunsRequest, call: rpc.Call) -> pb.ListRunsResponse:
        labels = [text for pair in request.labels.items() for text in pair]
        limits.at_most("labels", len(request.labels), limits.MAX_LABELS)
        for name in (request.team, request.user, request.conversation_id, *labels):
            limits.check_name("a filter", name)
        size, before = _page_size(request.page_size), None
        if request.page_token:
            moment, _, request_id = request.page_token.partition(":")
            if not (moment.isdecimal() and len(moment) < 19 and request_id.isprintable()):
                raise limits.invalid("page_token is not one that ListRuns returned")
            before = int(moment), request_id
        runs = await self._store.runs.page(tenant_of(call), request, before, size + 1)
        response = pb.ListRunsResponse(runs=runs[:size])
        if len(runs) > size:
            last = runs[size - 1]
            response.next_page_token = f"{last.create_time.ToMicroseconds()}:{last.request_id}"
        return response

    async def PreviewPlan(
        self, request: pb.PreviewPlanRequest, call: rpc.Call
    ) -> pb.PreviewPlanResponse:
        imagined = pb.CreateRunRequest(
            request_id=f"preview-{uuid.uuid4().hex}",
            team=request.team,
            goal=request.goal,
            input_json=request.input_json,
        )
        new = await self._intake(call).from_request(imagined)
        with story.previewing(new.graph, incoming_context(rpc.metadata_of(call))):
            meter = Meter(new.graph.created.budget)
            decision = await decide(self._wiring, new.graph, new.roster, [], meter)
        return pb.PreviewPlanResponse(tasks=decision.tasks, decision=decision)

    async def ListTeams(self, request: pb.ListTeamsRequest, call: rpc.Call) -> pb.ListTeamsResponse:
        size = _page_size(request.page_size)
        names = sorted(
            name for name in self._wiring.mesh.settings.teams if name > request.page_token
        )
        rosters = await asyncio.gather(*map(self._wiring.directory.roster, names[:size]))
        return pb.ListTeamsResponse(
            teams=[roster.describe() for roster in rosters],
            next_page_token=names[size - 1] if len(names) > size else "",
        )

    async def DeleteConversation(
        self, request: pb.DeleteConversationRequest, call: rpc.Call
    ) -> pb.DeleteConversationResponse:
        limits.check_text("conversation_id", request.conversation_id)
        limits.check_name("conversation_id", request.conversation_id)
        limits.check_name("user", request.user)
        count = await self._runs.delete_conversation(
            tenant_of(call), request.user, request.conversation_id
        )
        return pb.DeleteConversationResponse(deleted_runs=count)

    async def CreateFeedback(
        self, request: pb.CreateFeedbackRequest, call: rpc.Call
    ) -> pb.CreateFeedbackResponse:
        limits.check_text("the feedback", request.text, limit=limits.MAX_FEEDBACK)
        run = await self._runs.get(await self._row(request.request_id, call))
        feedback = await self._store.feedback.add(tenant_of(call), run, request.text)
        return pb.CreateFeedbackResponse(feedback=feedback)

    async def ListFeedback(
        self, request: pb.ListFeedbackRequest, call: rpc.Call
    ) -> pb.ListFeedbackResponse:
        limits.check_name("user", request.user)
        limits.check_name("page_token", request.page_token)
        size = _page_size(request.page_size)
        found = await self._store.feedback.page(
            tenant_of(call), request.user, request.page_token, size + 1
        )
        token = found[size - 1].feedback_id if len(found) > size else ""
        return pb.ListFeedbackResponse(feedback=found[:size], next_page_token=token)

    async def DeleteFeedback(
        self, request: pb.DeleteFeedbackRequest, call: rpc.Call
    ) -> pb.DeleteFeedbackResponse:
        limits.check_name("feedback_id", request.feedback_id)
        await self._store.feedback.delete(tenant_of(call), request.feedback_id)
        return pb.DeleteFeedbackResponse()

    def _intake(self, call: rpc.Call) -> Intake:
        return Intake(self._wiring, tenant_of(call), incoming_context(rpc.metadata_of(call)))

    async def _row(self, request_id: str, call: rpc.Call) -> RunRow:
        return await self._store.runs.get(tenant_of(call), request_id)


def _page_size(asked: int) -> int:
    return min(asked, _LARGEST_PAGE) if asked > 0 else _PAGE
