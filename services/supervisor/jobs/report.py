"""The supervisor's side of the report: asking the reporter, and coping without it."""

import asyncio
import logging
from collections.abc import Callable, Sequence

import grpc

from cardmesh import telemetry
from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT, remaining, task_state_name
from cardmesh.config import REPORTER
from cardmesh.errors import CardmeshError, Invalid, Retry, clip
from cardmesh.text.language import localize
from cardmesh.text.markdown import escape, inert
from cardmesh.transport.errors import calling, error_from
from cardmesh.v1.reporter_pb2_grpc import ReporterServiceStub

from ..run.ending import ending_of, gaps_of, has_key_figures, may_conflict, output_of
from ..run.graph import Graph
from ..run.roster import Roster
from ..run.unread import how_it_was_read, unread_by_run
from ..wiring import Wiring
from .execute import data_of

log = logging.getLogger(__name__)

_TRIES = 3
_MERGE_SECONDS = 60
_COMPOSE_SECONDS = 900
_PREFERENCES = 5
_TURNS = 4


def wants_prose(graph: Graph, roster: Roster) -> bool:
    return not (graph.created.skip_report or roster.settings.skip_report)


def plain_ending(graph: Graph, roster: Roster) -> pb.RunEnding | None:
    """How a run ends that needs no report, no comparison and no output. None for any other."""
    if wants_prose(graph, roster) or roster.settings.output_schema or may_conflict(graph, roster):
        return None
    return ending_of(graph, roster, [])


class Reporting:
    def __init__(
        self, wiring: Wiring, graph: Graph, roster: Roster, history: Sequence[pb.Turn]
    ) -> None:
        self._wiring = wiring
        self._graph = graph
        self._roster = roster
        self._history = history

    async def conflicts(self) -> list[pb.Conflict]:
        """Where the results disagree."""
        if not may_conflict(self._graph, self._roster):
            return []
        request = pb.MergeRequest(
            tasks=[each for each in self._tasks() if has_key_figures(each.task, self._roster)],
            language=self._graph.created.language,
            storage=self._wiring.storage_for(self._graph),
            conflicts_only=True,
        )
        try:
            stub = ReporterServiceStub(await self._wiring.directory.connect(REPORTER))
            with calling("the reporter"):
                metadata = telemetry.outgoing_metadata()
                response = await stub.Merge(request, timeout=_MERGE_SECONDS, metadata=metadata)
        except CardmeshError as error:
            log.warning("The results could not be compared: %s", error)
            return []
        return list(response.conflicts)

    async def conclude(
        self, on_section: Callable[[pb.ReportSection], None], *, prose: bool, prompt: str = ""
    ) -> pb.RunEnding:
        """Has any `prose` written, section by section, and returns how the run ends.

        A `prompt` takes the place of the team's own for the writer.
        """
        graph, settings = self._graph, self._roster.settings
        conclusion = graph.conclusion
        summary, problem = pb.ComposeSummary(), None
        if not prose:
            summary.conflicts.extend(await self.conflicts())
        elif conclusion is not None and conclusion.text:
            on_section(_own_section("reply", conclusion.text, conclusion.maker))
        elif graph.tasks:
            # A database outage here is waited out by the driver. It is no fault of the reporter's.
            request = await self._request(prompt)
            try:
                summary = await self._compose(request, on_section)
            except CardmeshError as error:
                problem = pb.Error(code="REPORTER_FAILED", message=clip(str(error)))
                on_section(_own_section("summaries", self._summaries(), pb.MAKER_TEMPLATE))

        ending = ending_of(graph, self._roster, summary.conflicts)
        ending.usage.CopyFrom(summary.usage)
        ending.notices.extend(summary.notices)
        if problem is not None:
            ending.notices.append(f"The report is only the tasks' summaries: {problem.message}")
            if ending.state == pb.RUN_STATE_SUCCEEDED:
                ending.MergeFrom(pb.RunEnding(state=pb.RUN_STATE_DEGRADED, error=problem))
        if summary.HasField("error"):
            ending.MergeFrom(pb.RunEnding(state=pb.RUN_STATE_FAILED, error=summary.error))
        if settings.output_schema and ending.state in (
            pb.RUN_STATE_SUCCEEDED,
            pb.RUN_STATE_DEGRADED,
        ):
            await self._add_output(ending)
        return ending

    async def _add_output(self, ending: pb.RunEnding) -> None:
        graph = self._graph
        tasks = [task for task in graph.standing() if task.state in STATES_WITH_RESULT]
        data = {task.task_id: await data_of(self._wiring, graph, task.result) for task in tasks}
        try:
            ending.output_json = output_of(self._roster, tasks, data)
        except Invalid as error:
            ending.state = pb.RUN_STATE_FAILED
            ending.error.CopyFrom(pb.Error(code="INVALID_OUTPUT", message=clip(str(error))))

    async def _compose(
        self, request: pb.ComposeRequest, on_section: Callable[[pb.ReportSection], None]
    ) -> pb.ComposeSummary:
        error: CardmeshError = Retry("the reporter ended its reply early")
        for _ in range(_TRIES):
            try:
                stub = ReporterServiceStub(await self._wiring.directory.connect(REPORTER))
                metadata = telemetry.outgoing_metadata()
                stream = stub.Compose(request, timeout=_COMPOSE_SECONDS, metadata=metadata)
                summary = None
                try:
                    async for response in stream:
                        if response.HasField("summary"):
                            summary = response.summary
                        else:
                            request.written.append(response.section.id)
                            on_section(response.section)
                finally:
                    stream.cancel()
                if summary is not None:
                    return summary
            except grpc.aio.AioRpcError as failure:
                error = error_from(failure, "the reporter")
            except CardmeshError as unreachable:
                error = unreachable
            if not error.retryable:
                break
            await asyncio.sleep(0.25)
        raise error

    async def _request(self, prompt: str) -> pb.ComposeRequest:
        graph, settings = self._graph, self._roster.settings
        created, language = graph.created, graph.created.language
        feedback = await self._wiring.store.feedback.latest(
            graph.tenant, created.user, _PREFERENCES
        )
        style = pb.ReportStyle(
            title=localize(settings.title, language),
            voice=localize(settings.voice, language),
            prompt=prompt or settings.prompts.get("reporter", ""),
            strict=settings.strict,
            instructions=settings.instructions,
        )
        for section in settings.sections:
            title = localize(section.title, language)
            style.sections.add(id=section.id, title=title, workers=section.workers)
        return pb.ComposeRequest(
            request_id=created.request_id,
            team=created.team,
            goal=graph.request,
            language=language,
            tasks=self._tasks(),
            style=style,
            gaps=gaps_of(graph, self._roster),
            preferences=[entry.text for entry in feedback],
            history=self._history[-_TURNS:],
            budget=remaining(created.budget, graph.run.usage),
            storage=self._wiring.storage_for(graph),
            written=graph.sections,
            template_only=graph.stopping is not None,
            today=created.today,
            timezone=created.timezone,
            unread=unread_by_run(graph),
            reading=how_it_was_read(graph, self._roster),
        )

    def _tasks(self) -> list[pb.ReportedTask]:
        return [
            pb.ReportedTask(
                task=task,
                output_schema_json=self._roster.skill_of(task).info.output_schema_json,
                skill_description=self._roster.skill_of(task).info.description,
            )
            for task in self._graph.standing()
        ]

    def _summaries(self) -> str:
        lines = [
            f"{task.assignee} ({task_state_name(task.state)}):"
            f" {task.result.summary or task.result.error.message}"
            for task in self._graph.standing()
        ]
        unread, gaps = unread_by_run(self._graph), gaps_of(self._graph, self._roster)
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
