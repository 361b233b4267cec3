"""Running a finished run again from its record, to see whether today's code agrees with it.

The recorded decisions and results stand in for the model and the workers. Everything that code
decides is worked out afresh: whether each plan is valid, whether each task could start when it
did, whether each result passes, and how the run ends.
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace

from cardmesh import v1 as pb
from cardmesh.cards import FINAL_RUN_STATES, STATES_WITH_RESULT, run_state_name
from cardmesh.errors import CardmeshError, Invalid
from cardmesh.schema import payloads

from ..engine.journal import StoredRun
from ..jobs.context import RunContext
from ..jobs.report import Reporter
from ..observability import spans
from ..run.graph import PENDING, RUNNING, Graph
from ..run.results import accept
from ..run.validation import checked_plan


async def replay(
    stored: StoredRun, context: RunContext, reporter: Reporter, request: pb.ReplayRunRequest
) -> pb.ReplayRunResponse:
    row, recorded = stored.row, stored.graph
    if row.state not in FINAL_RUN_STATES:
        message = f"the run {row.request_id} is {run_state_name(row.state)}; let it finish first"
        raise CardmeshError(message, reason="WRONG_STATE")
    rewrite = request.rewrite_report or bool(request.prompt)
    graph, differences = await _rerun(context, stored.events, keep_report=not rewrite)
    graph.now = time.time()

    if graph.conclusion is None and graph.stopping is None:  # It broke before it could conclude.
        graph.record(stopping=pb.RunEnding(state=recorded.run.state, error=recorded.run.error))
    graph.created.sampled = False
    graph.created.ClearField("budget")
    # A finished run's storage token opens nothing, so large results travel in the request.
    spilled = {key: task for key, task in graph.tasks.items() if task.result.data_artifact.digest}
    for task in spilled.values():
        task.result.data_json = payloads.dumps(await context.data_of(task.result))
        task.result.ClearField("data_artifact")
    graph.run.usage.CopyFrom(pb.Usage(cost_usd=0))

    def keep_sections(news: pb.TaskProgress | pb.ReportSection) -> None:
        if isinstance(news, pb.ReportSection):
            graph.record(section_written=news)

    with spans.under(graph, spans.RUN):
        ending = await reporter.conclude(
            replace(context, graph=graph),
            keep_sections,
            prose=rewrite,
            prompt=request.prompt,
        )
    graph.record(finished=ending)
    for key, task in spilled.items():
        task.result.CopyFrom(recorded.tasks[key].result)
    graph.run.usage.ClearField("latency_ms")

    before, after = run_state_name(recorded.run.state), run_state_name(ending.state)
    if before != after:
        differences.append(f"The run ended as {before}, and now ends as {after}.")
    if ending.output_json != recorded.run.output_json:
        differences.append("The team's output differs.")
    return pb.ReplayRunResponse(run=graph.run, differences=differences)


async def _rerun(
    context: RunContext,
    events: Sequence[pb.RunEvent],
    *,
    keep_report: bool,
) -> tuple[Graph, list[str]]:
    """The graph just before it finished, and each step that would not be taken today."""
    graph, roster = Graph(context.graph.run_id, context.graph.tenant), context.roster
    differences = []
    for event in events[:-1]:
        decision, change = event.decided, event.task_changed
        if decision.tasks and not decision.inherited:
            edited = [key for key in decision.replaces if graph.tasks[key].state == PENDING]
            try:
                checked_plan(decision.tasks, roster, graph, without=edited)
            except Invalid as error:
                differences.append(f"Decision {decision.number} is no longer valid: {error}.")
        elif change.state == RUNNING and change.attempt:
            if change.task_id not in graph.ready and change.task_id not in graph.retrying:
                differences.append(f"Task {change.task_id} started before it was ready.")
        elif change.state in STATES_WITH_RESULT and not graph.tasks[change.task_id].plan.for_each:
            task, data = graph.tasks[change.task_id], await context.data_of(change.result)
            terms = (change.result, data, task.plan, roster.skill_of(task), graph.created.language)
            if found := await asyncio.to_thread(accept, *terms):
                differences.append(f"The result of {task.task_id} is refused: {'; '.join(found)}.")
        elif event.HasField("section_written") and not keep_report:
            event = pb.RunEvent(number=event.number, state=event.state)
        graph.apply(event)
    return graph, differences
