"""A run's spans, rebuilt from its stored events.

`kill -9` loses open spans. So the run, its tasks, attempts and waits are never held open: each
span's id follows from the run's, its times are in the record, and whichever replica sees its last
event sends it. Workers can hang their spans under it long before that.
"""

import hashlib
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.sampling import Decision
from opentelemetry.util.types import AttributeValue

from cardmesh import telemetry
from cardmesh import v1 as pb
from cardmesh.cards import maker_name, run_state_name, task_state_name
from cardmesh.telemetry.spans import chosen_ids, conversation_context

from ..run.graph import FAILED, RUNNING, TASK_TRANSITIONS, Graph, seconds

RUN = "run"

_RESENT_SECONDS = 1


def begin(created: pb.RunCreated, caller: Context) -> None:
    """Gives a new run its trace: the caller's, or a new one."""
    parent = trace.get_current_span(caller).get_span_context()
    trace_id = parent.trace_id if parent.is_valid else secrets.randbits(128)
    created.trace_id = f"{trace_id:032x}"
    created.parent_span_id = f"{parent.span_id:016x}" if parent.is_valid else ""
    provider = trace.get_tracer_provider()
    if isinstance(provider, TracerProvider):
        sampling = provider.sampler.should_sample(caller, trace_id, RUN)
        created.sampled = sampling.decision is Decision.RECORD_AND_SAMPLE
    else:
        created.sampled = parent.trace_flags.sampled or not parent.is_valid


def task_key(task_id: str, attempt: int = 0) -> str:
    return f"task/{task_id}/{attempt}"


def under(graph: Graph, key: str) -> AbstractContextManager[None]:
    """Work inside belongs to the run, beneath the span that `key` names."""
    return telemetry.request_scope(graph.run.request_id, context_of(graph, key))


def context_of(graph: Graph, key: str) -> Context:
    return _context(graph, _span_id(graph, key))


@contextmanager
def previewing(graph: Graph, caller: Context) -> Iterator[None]:
    """Stands in for the span of a run that is only imagined."""
    with telemetry.request_scope(graph.run.request_id, caller):
        with _ids(graph, RUN):
            span = telemetry.tracer.start_span(f"preview {graph.run.team}")
        with trace.use_span(span, True, record_exception=False):
            yield


@contextmanager
def deciding(graph: Graph, number: int = 0) -> Iterator[trace.Span]:
    """The span of the next decision. Deciding again after a crash closes the same span."""
    number = number or len(graph.run.decisions) + 1
    with _ids(graph, f"decision/{number}"):
        span = telemetry.tracer.start_span(f"decision {number}")
    with trace.use_span(span, True, record_exception=False):
        yield span


def describe(span: trace.Span, decision: pb.Decision) -> None:
    kind = pb.DecisionKind.Name(decision.kind).removeprefix("DECISION_KIND_").lower()
    label = f"revision {decision.revision}" if decision.revision else kind.replace("_", " ")
    span.update_name(f"decide: {label}")
    span.set_attribute("cardmesh.decision.maker", maker_name(decision.maker))
    span.set_attribute("cardmesh.decision.tasks", [task.task_id for task in decision.tasks])
    span.set_attribute("cardmesh.decision.fallback", bool(decision.fallback))


def send_ended(graph: Graph, events: Sequence[pb.RunEvent]) -> None:
    """Sends the spans that these events end."""
    if not graph.created.sampled or not isinstance(trace.get_tracer_provider(), TracerProvider):
        return
    for event in events:
        at = seconds(event.time)
        match event.WhichOneof("kind"):
            case "task_changed":
                _send_task(graph, event.task_changed, at)
            case "decided" if _took_no_job(event.decided):
                with under(graph, RUN), deciding(graph, event.decided.number) as span:
                    describe(span, event.decided)
            case "wait_closed":
                _send_wait(graph, event.wait_closed, at)
            case "recovered":
                attributes = {"cardmesh.replica": event.recovered.replica}
                name = "recovered by a supervisor"
                _send(graph, f"event/{event.number}", RUN, name, at, at, attributes)
            case "finished":
                _send_run(graph, at)


def resend(graph: Graph, events: Sequence[pb.RunEvent]) -> None:
    """Sends again the last spans of a supervisor that died, which may never have left it."""
    last = next((event for event in reversed(events) if _ends_an_attempt(event)), events[0])
    since = seconds(last.time) - _RESENT_SECONDS
    recent = [event for event in events if seconds(event.time) >= since]
    send_ended(graph, [e for e in recent if e.task_changed.task_id in ("", *graph.tasks)])


def _took_no_job(decision: pb.Decision) -> bool:
    return decision.kind == pb.DECISION_KIND_FINISH and not decision.usage.latency_ms


def _ends_an_attempt(event: pb.RunEvent) -> bool:
    """Workers' spans hang under attempts, so losing one of those would leave orphans."""
    return bool(event.task_changed.attempt) and event.task_changed.state != RUNNING


def _send_task(graph: Graph, change: pb.TaskChanged, at: float) -> None:
    task, key, error = graph.tasks[change.task_id], task_key(change.task_id), change.result.error
    attributes: dict[str, AttributeValue] = {
        "cardmesh.task_id": task.task_id,
        "cardmesh.task.state": task_state_name(change.state),
        "cardmesh.worker": task.assignee,
        "cardmesh.skill": task.skill,
    }
    if task.part_of:
        attributes["cardmesh.task.part_of"] = task.part_of
    if task.child_request_id:
        attributes["cardmesh.task.child_request_id"] = task.child_request_id
    if change.attempt and change.state != RUNNING:
        start = graph.attempt_started[task.task_id, change.attempt]
        fault = error if change.result.status == pb.RESULT_STATUS_FAILED else None
        if version := change.result.worker_version:
            attributes["cardmesh.worker.version"] = version
        own = task_key(task.task_id, change.attempt)
        name = f"attempt {change.attempt}{_cause_of_next(change)}"
        _send(graph, own, key, name, start, at, attributes, fault)
    if change.state not in TASK_TRANSITIONS:
        starts = [seconds(w.open_time) for w in graph.run.closed_waits if w.task_id == task.task_id]
        start = min([*starts, seconds(task.start_time) if task.HasField("start_time") else at])
        name = f"task {task.task_id}: {task.assignee}.{task.skill}"
        attributes["cardmesh.task.inherited"] = change.inherited
        above = task_key(task.part_of) if task.part_of else RUN
        fault = error if change.state == FAILED else None
        _send(graph, key, above, name, start, at, attributes, fault)


def _cause_of_next(change: pb.TaskChanged) -> str:
    """Why another attempt follows one in which the worker did not fail."""
    if change.result.status == pb.RESULT_STATUS_NEEDS_INPUT:
        return " (needs input)"
    return " (interrupted)" if change.interrupted else ""


def _send_wait(graph: Graph, wait: pb.Wait, at: float) -> None:
    kind = pb.WaitKind.Name(wait.kind).removeprefix("WAIT_KIND_").lower().replace("_", " ")
    verdict = pb.Verdict.Name(wait.resolution.verdict).removeprefix("VERDICT_").lower()
    parent = task_key(wait.task_id) if wait.task_id else RUN
    attributes = {"cardmesh.wait_id": wait.wait_id, "cardmesh.wait.verdict": verdict}
    name, start = f"wait {wait.wait_id}: {kind}", seconds(wait.open_time)
    _send(graph, f"wait/{wait.wait_id}", parent, name, start, at, attributes)


def _send_run(graph: Graph, at: float) -> None:
    run = graph.run
    attributes: dict[str, AttributeValue] = {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.agent.name": run.team,
        "gen_ai.workflow.name": run.team,
        "cardmesh.tenant": graph.tenant,
        "cardmesh.run.state": run_state_name(run.state),
        "cardmesh.run.model_calls": run.usage.model_calls,
        "cardmesh.run.tokens": run.usage.input_tokens + run.usage.output_tokens,
    }
    if run.conversation_id:
        attributes["gen_ai.conversation.id"] = run.conversation_id
    if telemetry.capturing_content():
        attributes["cardmesh.goal"] = run.goal
    failed = run.state in (pb.RUN_STATE_FAILED, pb.RUN_STATE_NEEDS_HUMAN)
    name, start = f"invoke_workflow {run.team}", seconds(run.create_time)
    _send(graph, RUN, None, name, start, at, attributes, run.error if failed else None)


def _send(
    graph: Graph,
    key: str,
    parent: str | None,
    name: str,
    start: float,
    end: float,
    attributes: Mapping[str, AttributeValue],
    error: pb.Error | None = None,
) -> None:
    above = _span_id(graph, parent) if parent else int(graph.created.parent_span_id or "0", 16)
    with telemetry.request_scope(graph.run.request_id), _ids(graph, key):
        span = telemetry.tracer.start_span(
            name,
            _context(graph, above) if above else Context(),
            kind=trace.SpanKind.INTERNAL if parent else trace.SpanKind.SERVER,
            attributes=attributes,
            start_time=round(start * 1e9),
        )
    if error is not None:
        telemetry.mark_failed(span, error.code, error.message)
    span.end(round(end * 1e9))


@contextmanager
def _ids(graph: Graph, key: str) -> Iterator[None]:
    token = chosen_ids.set((int(graph.created.trace_id, 16), _span_id(graph, key)))
    try:
        yield
    finally:
        chosen_ids.reset(token)


def _span_id(graph: Graph, key: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{graph.run_id}/{key}".encode(), digest_size=8).digest())


def _context(graph: Graph, span_id: int) -> Context:
    flags = trace.TraceFlags(trace.TraceFlags.SAMPLED if graph.created.sampled else 0)
    parent = trace.SpanContext(int(graph.created.trace_id, 16), span_id, False, flags)
    conversation = conversation_context(graph.run.conversation_id)
    return trace.set_span_in_context(trace.NonRecordingSpan(parent), conversation)
