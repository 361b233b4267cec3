"""The supervisor's side of the report: asking the reporter, and coping without it."""

import asyncio
import logging
from dataclasses import dataclass

import grpc

from cardmesh import telemetry
from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT, remaining, task_state_name
from cardmesh.config import REPORTER
from cardmesh.errors import CardmeshError, Invalid, Retry, clip
from cardmesh.models.prompting import excerpt
from cardmesh.text.causes import cause_in
from cardmesh.text.language import localize
from cardmesh.text.markdown import escape, inert
from cardmesh.transport.errors import calling, error_from
from cardmesh.v1.reporter_pb2_grpc import ReporterServiceStub

from ..run import files
from ..run.ending import ending_of, gaps_of, has_key_figures, may_conflict, output_of
from ..run.inputs import used_input
from ..run.memory import reply_in
from ..run.phrases import say
from ..run.roster import Roster
from ..run.unread import how_it_was_read, unread_by_run
from ..store.feedback import Feedback
from .context import Notify, RunContext, StorageFor
from .directory import Directory

log = logging.getLogger(__name__)

_TRIES = 3
_MERGE_SECONDS = 60
_COMPOSE_SECONDS = 900
_PREFERENCES = 5
_TURNS = 8
_INPUT_LENGTH = 600


@dataclass(frozen=True)
class Reporter:
    directory: Directory
    feedback: Feedback
    storage_for: StorageFor

    async def conflicts(self, run: RunContext) -> list[pb.Conflict]:
        """Where the results disagree."""
        if not may_conflict(run.graph, run.roster):
            return []
        request = pb.MergeRequest(
            tasks=[each for each in _tasks(run) if has_key_figures(each.task, run.roster)],
            language=run.graph.created.language,
            storage=self.storage_for(run.graph, ""),
            conflicts_only=True,
        )
        try:
            stub = ReporterServiceStub(await self.directory.connect(REPORTER))
            with calling("the reporter"):
                metadata = telemetry.outgoing_metadata()
                response = await stub.Merge(request, timeout=_MERGE_SECONDS, metadata=metadata)
        except CardmeshError as error:
            log.warning("The results could not be compared: %s", error)
            return []
        return list(response.conflicts)

    async def conclude(
        self,
        run: RunContext,
        notify: Notify,
        *,
        prose: bool,
        prompt: str = "",
    ) -> pb.RunEnding:
        """Has any `prose` written, section by section, and returns how the run ends.

        A `prompt` takes the place of the team's own for the writer.
        """
        graph, settings = run.graph, run.roster.settings
        conclusion = graph.conclusion
        summary, problem = pb.ComposeSummary(), None
        if not prose:
            summary.conflicts.extend(await self.conflicts(run))
        elif conclusion is not None and conclusion.text:
            notify(_own_section("reply", conclusion.text, conclusion.maker))
        elif graph.tasks:
            # A database outage here is waited out by the caller. It is no fault of the reporter's.
            request = await self._request(run, prompt)
            try:
                summary = await self._compose(request, notify)
            except CardmeshError as error:
                problem = pb.Error(code="REPORTER_FAILED", message=clip(str(error)))
                notify(_own_section("summaries", _summaries(run), pb.MAKER_TEMPLATE))

        ending = ending_of(graph, run.roster, summary.conflicts)
        ending.usage.CopyFrom(summary.usage)
        ending.notices.extend(summary.notices)
        if problem is not None:
            ending.notices.append(say(graph, "summaries", cause=problem.message))
            if ending.state == pb.RUN_STATE_SUCCEEDED:
                ending.MergeFrom(pb.RunEnding(state=pb.RUN_STATE_DEGRADED, error=problem))
        if summary.HasField("error"):
            ending.MergeFrom(pb.RunEnding(state=pb.RUN_STATE_FAILED, error=summary.error))
        if settings.output_schema and ending.state in (
            pb.RUN_STATE_SUCCEEDED,
            pb.RUN_STATE_DEGRADED,
        ):
            await _add_output(run, ending)
        return ending

    async def _compose(self, request: pb.ComposeRequest, notify: Notify) -> pb.ComposeSummary:
        error: CardmeshError = Retry("the reporter ended its reply early")
        for _ in range(_TRIES):
            try:
                stub = ReporterServiceStub(await self.directory.connect(REPORTER))
                metadata = telemetry.outgoing_metadata()
                stream = stub.Compose(request, timeout=_COMPOSE_SECONDS, metadata=metadata)
                summary = None
                try:
                    async for response in stream:
                        if response.HasField("summary"):
                            summary = response.summary
                        elif response.HasField("text"):
                            notify(_as_progress(response.text))
                        else:
                            request.written.append(response.section.id)
                            notify(response.section)
                finally:
                    stream.cancel()
                if summary is not None:
                    return summary
            except grpc.aio.AioRpcError as failure:
                error = error_from(failure, "the reporter")
            except CardmeshError as unreachable:
                error = unreachable
            if "answer" not in request.written:
                notify(_as_progress(pb.TextPiece(discard=True)))
            if not error.retryable:
                break
            await asyncio.sleep(0.25)
        raise error

    async def _request(self, run: RunContext, prompt: str) -> pb.ComposeRequest:
        graph, settings = run.graph, run.roster.settings
        created, language = graph.created, graph.created.language
        feedback = await self.feedback.latest(graph.tenant, created.user, _PREFERENCES)
        style = pb.ReportStyle(
            title=localize(settings.title, language),
            voice=localize(settings.voice, language),
            prompt=prompt or settings.prompts.get("reporter", ""),
            strict=settings.strict,
            mode="written" if prompt else settings.report,
            instructions=settings.instructions,
        )
        for section in settings.sections:
            title = localize(section.title, language)
            style.sections.add(id=section.id, title=title, workers=section.workers)
        notes = files.unread(graph, run.roster), how_it_was_read(graph, run.roster)
        return pb.ComposeRequest(
            request_id=created.request_id,
            team=created.team,
            goal=graph.request,
            language=language,
            tasks=_tasks(run),
            style=style,
            gaps=gaps_of(graph, run.roster),
            preferences=[entry.text for entry in feedback],
            history=[_told(turn, run.roster) for turn in run.history[-_TURNS:]],
            stream=True,
            record_prompts=created.record_prompts,
            budget=remaining(created.budget, graph.run.usage),
            storage=self.storage_for(graph, ""),
            written=graph.sections,
            template_only=graph.stopping is not None,
            today=created.today,
            timezone=created.timezone,
            unread=unread_by_run(graph),
            reading=" ".join(filter(None, notes)),
        )


async def _add_output(run: RunContext, ending: pb.RunEnding) -> None:
    graph = run.graph
    tasks = [task for task in graph.standing() if task.state in STATES_WITH_RESULT]
    data = {task.task_id: await run.data_of(task.result) for task in tasks}
    try:
        ending.output_json = output_of(run.roster, tasks, data)
    except Invalid as error:
        ending.state = pb.RUN_STATE_FAILED
        message = "; ".join(filter(None, [ending.error.message, str(error)]))
        ending.error.CopyFrom(pb.Error(code="INVALID_OUTPUT", message=clip(message)))


def _tasks(run: RunContext) -> list[pb.ReportedTask]:
    return [
        pb.ReportedTask(
            task=task,
            output_schema_json=skill.info.output_schema_json,
            skill_description=skill.info.description,
            shown_input=excerpt(
                used_input(run.graph, task, run.roster), skill.input_schema, _INPUT_LENGTH
            ),
        )
        for task in run.graph.standing()
        for skill in [run.roster.skill_of(task)]
        if not (skill.plans and task.state == pb.TASK_STATE_SUCCEEDED)
    ]


def _told(turn: pb.Turn, roster: Roster) -> pb.Turn:
    return pb.Turn(goal=turn.goal, reply=reply_in(turn, roster))


def _as_progress(piece: pb.TextPiece) -> pb.TaskProgress:
    return pb.TaskProgress(progress=pb.Progress(text=piece.text, discard=piece.discard))


def _summaries(run: RunContext) -> str:
    language, lines = run.graph.created.language, []
    for task in run.graph.standing():
        error = task.result.error
        said = task.result.summary or cause_in(language, error.code, error.message)
        lines.append(f"{task.assignee} ({task_state_name(task.state)}): {said}")
    unread, gaps = unread_by_run(run.graph), gaps_of(run.graph, run.roster)
    return "\n\n".join(filter(None, [unread, *lines, *gaps]))


def _own_section(section_id: str, text: str, maker: pb.Maker.ValueType) -> pb.ReportSection:
    """A model's Markdown, or plain text, as a section. It cites nothing, so it is commentary."""
    lines = [
        f"- {escape(line[2:])}" if line.startswith("- ") else escape(line)
        for line in text.strip().splitlines()
    ]
    markdown = (inert(text.strip()) if maker == pb.MAKER_MODEL else "\n".join(lines)) + "\n"
    content = pb.Report(
        markdown=markdown,
        commentary=[pb.TextRange(start=0, end=len(markdown))],
        maker=pb.MAKER_MODEL if maker == pb.MAKER_MODEL else pb.MAKER_TEMPLATE,
    )
    return pb.ReportSection(id=section_id, content=content)
