"""The SupervisorService: each RPC, from its request to its response.

A call arrives with the right that access.RIGHTS asks for. A handler finds a run with `_row`, and
checks a team with `_check_team`; neither tells the caller of what is not theirs.
"""

import asyncio
import uuid
from dataclasses import dataclass

from opentelemetry.context import Context

from cardmesh import v1 as pb
from cardmesh.config import MeshFile, suggest
from cardmesh.errors import CardmeshError
from cardmesh.models.meter import Meter
from cardmesh.schema import redaction
from cardmesh.telemetry.spans import REQUEST_ID_HEADER, incoming_context
from cardmesh.transport import rpc
from cardmesh.transport.threads import in_thread_unless

from ..engine.journal import Journal
from ..jobs.decide import Decider
from ..jobs.directory import Directory
from ..jobs.report import Reporter
from ..observability import spans
from ..run import limits
from ..run.resuming import wait_to_settle
from ..store import Database
from ..store.feedback import Feedback
from ..store.prompts import Prompts
from ..store.runs import RunRow, RunStore, unknown_run
from ..store.usage import usage_by_team
from .access import ADMIN, APPROVE, READ, RUN, caller, denied
from .disclosure import Disclosure
from .intake import Intake
from .outline import outline_of
from .previews import Previews
from .replay import replay
from .runs import Runs

_PAGE = 50
_CALLS_PAGE = 20
_LARGEST_PAGE = 200
_SMALL_EVENT_BYTES = 2**15


@dataclass(frozen=True, eq=False)
class SupervisorService:
    mesh: MeshFile
    intake: Intake
    runs: Runs
    journal: Journal
    directory: Directory
    decider: Decider
    reporter: Reporter
    previews: Previews
    store: RunStore
    feedback: Feedback
    prompts: Prompts
    database: Database

    async def CreateRun(self, request: pb.CreateRunRequest, call: rpc.Call) -> pb.CreateRunResponse:
        header = rpc.metadata_of(call).get(REQUEST_ID_HEADER)
        request.request_id = request.request_id or header or uuid.uuid4().hex
        request.user = caller().acting_for(request.user)
        self._check_team(request.team)
        await self._check_conversation(request.user, request.conversation_id)
        run = await self.runs.start(
            caller().tenant,
            request.request_id,
            request,
            lambda: self.intake.from_request(caller().tenant, request, _trace_of(call)),
        )
        return pb.CreateRunResponse(run=run)

    async def RetryRun(self, request: pb.RetryRunRequest, call: rpc.Call) -> pb.RetryRunResponse:
        request.new_request_id = request.new_request_id or uuid.uuid4().hex
        if caller().teams or caller().user:
            await self._own_row(request.request_id)
        run = await self.runs.start(
            caller().tenant,
            request.new_request_id,
            request,
            lambda: self.intake.from_retry(caller().tenant, request, _trace_of(call)),
        )
        return pb.RetryRunResponse(run=run)

    async def ReplayRun(self, request: pb.ReplayRunRequest, call: rpc.Call) -> pb.ReplayRunResponse:
        caller().need(READ)
        limits.check_text("the prompt", request.prompt, may_be_empty=True)
        run = await self.runs.read(await self._row(request.request_id))
        with redaction.concealing(private=run.roster.takes_sensitive):
            context = self.journal.context(run.graph, run.roster)
            return await replay(run, context, self.reporter, request)

    async def GetRun(self, request: pb.GetRunRequest, call: rpc.Call) -> pb.GetRunResponse:
        row = await self._row(request.request_id)
        if not request.outline:
            return pb.GetRunResponse(run=await self.runs.get(row, request.wait))
        if request.wait:
            await self.runs.get(row, wait=True)
        return outline_of((await self.runs.read(row)).graph)

    async def ListTasks(self, request: pb.ListTasksRequest, call: rpc.Call) -> pb.ListTasksResponse:
        start, size = _position(request.page_token, "ListTasks"), _page_size(request.page_size)
        run, states = await self.runs.get(await self._row(request.request_id)), set(request.states)
        # The token is a place among all the tasks, so those that change state shift no page.
        found = [
            (place, task)
            for place, task in enumerate(run.tasks[start:], start)
            if task.part_of == request.part_of and (not states or task.state in states)
        ]
        return pb.ListTasksResponse(
            tasks=[task for _, task in found[:size]],
            next_page_token=str(found[size][0]) if found[size:] else "",
        )

    async def WatchRun(self, request: pb.WatchRunRequest, call: rpc.Call) -> None:
        run = await self.runs.read(await self._row(request.request_id))
        disclosure = Disclosure.of(run)

        async def send(event: pb.RunEvent) -> None:
            shown = await in_thread_unless(
                event.ByteSize() <= _SMALL_EVENT_BYTES, disclosure.shown, event
            )
            await call.write(pb.WatchRunResponse(event=shown))

        await self.runs.watch(run, max(0, request.after_event), send)

    async def ResumeRun(self, request: pb.ResumeRunRequest, call: rpc.Call) -> pb.ResumeRunResponse:
        limits.check_name("decided_by", request.decided_by)
        limits.at_most("bytes in the response", request.ByteSize(), limits.MAX_JSON_BYTES)
        limits.check_plan(request.plan.tasks)
        row = await self._row(request.request_id)
        wait = wait_to_settle((await self.runs.read(row)).graph, request.wait_id)
        if wait.kind == pb.WAIT_KIND_QUESTION:
            caller().need(RUN)
            caller().need_to_own(row.user_id)
        else:
            caller().need(APPROVE)
            request.decided_by = caller().user or request.decided_by
        request.wait_id = wait.wait_id  # Else a later wait, of another kind, could be settled.
        run = await self.runs.resume(row, request, caller().signed(request.decided_by))
        return pb.ResumeRunResponse(run=run)

    async def PreviewInputs(
        self, request: pb.PreviewInputsRequest, call: rpc.Call
    ) -> pb.PreviewInputsResponse:
        run = await self.runs.read(await self._row(request.request_id))
        wait = wait_to_settle(run.graph, request.wait_id)
        with redaction.concealing(private=run.roster.takes_sensitive):
            inputs = await self.previews.inputs(run, wait, ask_workers=APPROVE in caller().rights)
        return pb.PreviewInputsResponse(inputs=inputs)

    async def CancelRun(self, request: pb.CancelRunRequest, call: rpc.Call) -> pb.CancelRunResponse:
        limits.check_text("the reason", request.reason, may_be_empty=True)
        row = await self._row(request.request_id)
        if ADMIN not in caller().rights:
            caller().need_to_own(row.user_id)
        return pb.CancelRunResponse(run=await self.runs.cancel(row, request.reason))

    async def ListModelCalls(
        self, request: pb.ListModelCallsRequest, call: rpc.Call
    ) -> pb.ListModelCallsResponse:
        start = _position(request.page_token, "ListModelCalls")
        size = min(_page_size(request.page_size), _CALLS_PAGE)
        calls = await self.prompts.page(await self._row(request.request_id), start, size + 1)
        next_token = str(start + size) if calls[size:] else ""
        return pb.ListModelCallsResponse(calls=calls[:size], next_page_token=next_token)

    async def DeleteRun(self, request: pb.DeleteRunRequest, call: rpc.Call) -> pb.DeleteRunResponse:
        await self.runs.delete(await self._row(request.request_id))
        return pb.DeleteRunResponse()

    async def ListRuns(self, request: pb.ListRunsRequest, call: rpc.Call) -> pb.ListRunsResponse:
        labels = [text for pair in request.labels.items() for text in pair]
        limits.at_most("labels", len(request.labels), limits.MAX_LABELS)
        for name in (request.team, request.user, request.conversation_id, request.text, *labels):
            limits.check_name("a filter", name)
        limits.check_period(request)
        request.user = caller().looking_at(request.user)
        size, before = _page_size(request.page_size), None
        if request.page_token:
            moment, _, request_id = request.page_token.partition(":")
            if not (moment.isdecimal() and len(moment) < 19 and request_id.isprintable()):
                raise limits.invalid("page_token is not one that ListRuns returned")
            before = int(moment), request_id
        runs = await self.store.page(caller().tenant, request, before, size + 1, caller().teams)
        response = pb.ListRunsResponse(runs=runs[:size])
        if len(runs) > size:
            last = runs[size - 1]
            response.next_page_token = f"{last.create_time.ToMicroseconds()}:{last.request_id}"
        return response

    async def PreviewPlan(
        self, request: pb.PreviewPlanRequest, call: rpc.Call
    ) -> pb.PreviewPlanResponse:
        self._check_team(request.team)
        imagined = pb.CreateRunRequest(
            request_id=f"preview-{uuid.uuid4().hex}",
            team=request.team,
            goal=request.goal,
            input_json=request.input_json,
            plan=request.plan,
            user=caller().user,
        )
        tenant = caller().tenant
        new = await self.intake.from_request(tenant, imagined, _trace_of(call), is_preview=True)
        for given in new.graph.run.decisions:
            return pb.PreviewPlanResponse(tasks=given.tasks, decision=given)
        with (
            redaction.concealing(private=new.roster.takes_sensitive),
            spans.previewing(new.graph, _trace_of(call)),
        ):
            meter = Meter(new.graph.created.budget)
            decision = await self.decider.decide(self.journal.context(new.graph, new.roster), meter)
        return pb.PreviewPlanResponse(tasks=decision.tasks, decision=decision)

    async def ListTeams(self, request: pb.ListTeamsRequest, call: rpc.Call) -> pb.ListTeamsResponse:
        size = _page_size(request.page_size)
        teams = caller().among(self.mesh.settings.teams)
        names = sorted(name for name in teams if name > request.page_token)
        rosters = await asyncio.gather(*map(self.directory.roster, names[:size]))
        return pb.ListTeamsResponse(
            teams=[roster.describe(request.language) for roster in rosters],
            next_page_token=names[size - 1] if len(names) > size else "",
        )

    async def DeleteConversation(
        self, request: pb.DeleteConversationRequest, call: rpc.Call
    ) -> pb.DeleteConversationResponse:
        limits.check_text("conversation_id", request.conversation_id)
        request.user = request.user or caller().user
        await self._check_conversation(request.user, request.conversation_id)
        count = await self.runs.delete_conversation(
            caller().tenant, request.user, request.conversation_id
        )
        return pb.DeleteConversationResponse(deleted_runs=count)

    async def CreateFeedback(
        self, request: pb.CreateFeedbackRequest, call: rpc.Call
    ) -> pb.CreateFeedbackResponse:
        limits.check_text("the feedback", request.text, limit=limits.MAX_FEEDBACK)
        run = await self.runs.get(await self._own_row(request.request_id))
        feedback = await self.feedback.add(caller().tenant, run, request.text)
        return pb.CreateFeedbackResponse(feedback=feedback)

    async def ListFeedback(
        self, request: pb.ListFeedbackRequest, call: rpc.Call
    ) -> pb.ListFeedbackResponse:
        limits.check_name("user", request.user)
        limits.check_name("page_token", request.page_token)
        size = _page_size(request.page_size)
        user = caller().looking_at(request.user) or caller().user
        found = await self.feedback.page(caller().tenant, user, request.page_token, size + 1)
        token = found[size - 1].feedback_id if len(found) > size else ""
        shown = [each for each in found[:size] if caller().may_use(each.team)]
        return pb.ListFeedbackResponse(feedback=shown, next_page_token=token)

    async def DeleteFeedback(
        self, request: pb.DeleteFeedbackRequest, call: rpc.Call
    ) -> pb.DeleteFeedbackResponse:
        limits.check_name("feedback_id", request.feedback_id)
        found = await self.feedback.find(caller().tenant, request.feedback_id)
        if found is None or not caller().may_use(found.team):
            message = f"there is no feedback {request.feedback_id!r}"
            raise CardmeshError(message, reason="UNKNOWN_FEEDBACK")
        await self.feedback.delete(caller().tenant, request.feedback_id)
        return pb.DeleteFeedbackResponse()

    async def GetUsage(self, request: pb.GetUsageRequest, call: rpc.Call) -> pb.GetUsageResponse:
        limits.check_period(request)
        totals = await usage_by_team(self.database, caller().tenant, request, caller().confined_to)
        return pb.GetUsageResponse(teams=[each for each in totals if caller().may_use(each.team)])

    async def GetCaller(self, request: pb.GetCallerRequest, call: rpc.Call) -> pb.GetCallerResponse:
        who = caller()
        return pb.GetCallerResponse(
            tenant=who.tenant, name=who.key, user=who.user, rights=who.rights
        )

    async def _row(self, request_id: str) -> RunRow:
        row = await self.store.find(caller().tenant, request_id)
        if row is None or not (caller().may_use(row.team) and caller().may_see(row.user_id)):
            raise unknown_run(request_id)
        return row

    async def _own_row(self, request_id: str) -> RunRow:
        row = await self._row(request_id)
        caller().need_to_own(row.user_id)
        return row

    def _check_team(self, team: str) -> None:
        limits.check_name("the team's name", team)
        teams = caller().among(self.mesh.settings.teams)
        if caller().teams and team not in teams:
            message = f"there is no team {team!r}; {suggest(team, teams)}"
            raise CardmeshError(message, reason="UNKNOWN_TEAM")

    async def _check_conversation(self, user: str, conversation_id: str) -> None:
        """A conversation shows each of its turns the earlier ones, whatever their team."""
        limits.check_name("user", user)
        limits.check_name("conversation_id", conversation_id)
        if caller().teams and conversation_id:
            rows = await self.store.conversation(caller().tenant, user, conversation_id)
            if not all(caller().may_use(row.team) for row in rows):
                raise denied("the conversation is with a team that this key may not use")


def _trace_of(call: rpc.Call) -> Context:
    return incoming_context(rpc.metadata_of(call))


def _position(token: str, method: str) -> int:
    if token and not (token.isdecimal() and len(token) < 10):
        raise limits.invalid(f"page_token is not one that {method} returned")
    return int(token or 0)


def _page_size(asked: int) -> int:
    return min(asked, _LARGEST_PAGE) if asked > 0 else _PAGE
