"""Sending a task to its worker, and judging what comes back."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import grpc

from cardmesh import telemetry
from cardmesh import v1 as pb
from cardmesh.cards import WORKER_VERSION_HEADER, error_message
from cardmesh.config import MeshFile
from cardmesh.errors import CardmeshError, Fail, Retry, clip
from cardmesh.plans import tasks_from
from cardmesh.schema import payloads
from cardmesh.transport.errors import error_from
from cardmesh.transport.storage import INLINE_BYTES, spill, unspill
from cardmesh.transport.threads import in_thread_unless
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub

from ..run import messages as m
from ..run.graph import seconds, timestamp
from ..run.limits import check_plan
from ..run.results import accept
from ..run.transitions import OUTCOME_UNKNOWN, may_be_sent_again, task_deadline
from ..store.database import through_outages
from .bindings import input_of
from .cards import card_for
from .context import RunContext, StorageFor
from .directory import Directory, Unreachable
from .lines import Full, Line

_SMALL_LENGTH = 16_000
_MOMENT_SECONDS = 0.5
_WITH_DATA = (pb.RESULT_STATUS_SUCCEEDED, pb.RESULT_STATUS_DEGRADED)

Call = Callable[..., Awaitable[pb.ResultCard]]


class _NoAnswer(CardmeshError):
    """The task was sent, and the call failed. The skill may have run."""

    def __init__(self, cause: CardmeshError) -> None:
        super().__init__(str(cause), reason=cause.reason)
        self.retryable = cause.retryable


@dataclass(frozen=True)
class Executor:
    mesh: MeshFile
    directory: Directory
    storage_for: StorageFor
    lease_held: Callable[[], Awaitable[None]]
    """Returns when no other replica can have taken over, and be sending the same task."""
    lines: dict[str, Line] = field(default_factory=lambda: defaultdict(Line))

    async def prepare(self, job: m.Prepare, run: RunContext, so_far: pb.ResultCard) -> m.Happening:
        """Has the worker complete the task's input, without running the skill."""
        task = run.graph.tasks[job.key]
        try:
            values = await through_outages(lambda: input_of(run, task))
            result = await self._send(job, run, values, _prepare)
        except CardmeshError as error:
            return _failed(job, error, so_far)
        if result.status != pb.RESULT_STATUS_SUCCEEDED:
            return m.Returned(job, result)
        filled = payloads.load_object(result.filled_json)
        values |= filled
        # All that is not another task's result is kept, so that nothing can change it afterwards.
        bound = task.plan.input_from.keys() - filled.keys()
        result.filled_json = payloads.dumps({k: v for k, v in values.items() if k not in bound})
        if len(payloads.dumps(values)) > INLINE_BYTES:
            values |= {name: f"(from {at})" for name, at in task.plan.input_from.items()}
        return m.Prepared(job, result, payloads.dumps(values))

    async def execute(
        self,
        job: m.Execute,
        run: RunContext,
        so_far: pb.ResultCard,
        on_progress: Callable[[pb.TaskProgress], None],
    ) -> m.Happening:
        task, was_answered = run.graph.tasks[job.key], False
        skill = run.roster.skill_of(task)
        try:
            values = await through_outages(lambda: input_of(run, task))
            result = await self._send(job, run, values, partial(_execute, so_far, on_progress))
            was_answered = True
            so_far.metrics.CopyFrom(result.metrics)
            result.worker_version = so_far.worker_version
            result.filled_json = run.graph.approved.get(job.key, result.filled_json)
            if result.status in _WITH_DATA:
                await through_outages(lambda: self._verify(run, task, result))
                if skill.plans:
                    return m.Planned(job, result, await through_outages(lambda: _plan(run, result)))
                return m.Returned(job, result)
        except CardmeshError as error:
            is_unclear = isinstance(error, _NoAnswer) and not may_be_sent_again(skill, so_far)
            if is_unclear or (was_answered and skill.info.side_effects):
                error = CardmeshError(str(error), reason=OUTCOME_UNKNOWN)
            return _failed(job, error, so_far)
        result.ClearField("data_json")
        if (asked := result.question.field) and asked not in skill.fields:
            today = await self.directory.roster(run.graph.created.team, afresh=True)
            if skill.key in today.skills and asked in today.skills[skill.key].fields:
                cause = f"{skill.key} has changed: it now needs {asked!r}"
                return _failed(job, Fail(cause, reason="INVALID_INPUT"), so_far)
        return m.Returned(job, result)

    async def await_worker(self, job: m.AwaitWorker, run: RunContext) -> m.Happening:
        task = run.graph.tasks[job.key]
        if task.result.error.code == Full.reason:
            since = seconds(run.graph.run.create_time)
            await self.lines[task.assignee].turn(run.graph.tenant, since)
        else:
            await self.directory.until_reachable(task.assignee)
        return m.WorkerBack(job)

    async def _send(
        self, job: m.Prepare | m.Execute, run: RunContext, values: dict[str, Any], call: Call
    ) -> pb.ResultCard:
        """Calls the worker. Raises Unreachable or Full if it did not take the task."""
        task = run.graph.tasks[job.key]
        peer, give_up = f"the worker {task.assignee}", task_deadline(run.graph, job.key)
        own_timeout = run.roster.skill_of(task).info.timeout_seconds
        line = self.lines[task.assignee]
        if line and task.result.error.code != Full.reason:  # Else it has just had its turn.
            raise Full(f"{peer} is full")
        card = await through_outages(lambda: card_for(run, task, values))
        card.budget.CopyFrom(job.budget)
        card.storage.CopyFrom(self.storage_for(run.graph, task.assignee))
        while (left := give_up - time.time()) > 0:
            stub = WorkerServiceStub(await self.directory.connect(task.assignee, left))
            await self.lease_held()
            left = give_up - time.time()
            timeout = min(own_timeout or run.roster.settings.task_timeout_seconds, left)
            card.deadline.CopyFrom(timestamp(time.time() + timeout))
            failure = None
            try:
                metadata = telemetry.outgoing_metadata()
                return _tidied(await call(stub, card, timeout=timeout, metadata=metadata))
            except CardmeshError as error:
                raise _NoAnswer(error) from None
            except grpc.aio.AioRpcError as refusal:
                failure = error_from(refusal, peer)
            finally:
                if not (failure and failure.reason == Full.reason):
                    line.call_next()
            if failure.reason == "DEADLINE_EXCEEDED":
                failure = Retry(
                    f"{peer} did not answer within {timeout:.3g} s", reason=failure.reason
                )
            if failure.reason != Full.reason:
                raise _NoAnswer(failure)
            # A replica that is draining asks for only a moment, after which another takes the call.
            if (pause := failure.retry_after or _MOMENT_SECONDS) >= _MOMENT_SECONDS:
                line.note_refusal()
                raise Full(f"{peer} is full")
            await asyncio.sleep(pause * random.uniform(1, 1.5))
        raise Fail("the task's deadline passed", reason="DEADLINE_EXCEEDED")

    async def _verify(self, run: RunContext, task: pb.Task, result: pb.ResultCard) -> None:
        for artifact in result.artifacts:
            artifact.size_bytes = await run.files.size(artifact.digest)
        digest, limit = result.data_artifact.digest, self.mesh.recent.supervisor.max_result_mb
        # The size is asked of the store, because reading a huge result is what must not happen.
        size = await run.files.size(digest) if digest else len(result.data_json)
        if size > limit * 2**20:
            raise Fail(
                f"the result is {size / 2**20:,.0f} MiB, and supervisor.max_result_mb is {limit:g};"
                " have the skill save large data as a file",
                reason="LIMIT_EXCEEDED",
            )
        is_small = size <= _SMALL_LENGTH
        try:
            text = await unspill(run.files, result.data_json, result.data_artifact)
            data, plain = await in_thread_unless(is_small, payloads.plain_result, text)
            if plain != text:
                result.data_json = plain
                result.ClearField("data_artifact")
        except ValueError as error:
            found = [f"it is not JSON ({error})"]
        else:
            terms = (task.plan, run.roster.skill_of(task), run.graph.created.language)
            found = await in_thread_unless(is_small, accept, result, data, *terms)
        if found:
            raise Retry(f"the result was refused: {'; '.join(found)}", reason="INVALID_RESULT")
        result.data_json, spilled = await spill(run.files, result.data_json)
        if spilled is not None:
            result.data_artifact.CopyFrom(spilled)


async def _plan(run: RunContext, result: pb.ResultCard) -> list[pb.PlannedTask]:
    data = await run.data_of(result)
    try:
        tasks = tasks_from(data) if data.get("plan") else []
        check_plan(tasks)
    except CardmeshError as error:
        raise Retry(str(error), reason="INVALID_PLAN") from None
    return tasks


async def _prepare(stub: Any, card: pb.TaskCard, **options: Any) -> pb.ResultCard:
    try:
        response: pb.PrepareResponse = await stub.Prepare(pb.PrepareRequest(card=card), **options)
    except grpc.aio.AioRpcError as error:
        if error.code() != grpc.StatusCode.UNIMPLEMENTED:
            raise
        return pb.ResultCard(status=pb.RESULT_STATUS_SUCCEEDED)
    return response.result


async def _execute(
    so_far: pb.ResultCard,
    on_progress: Callable[[pb.TaskProgress], None],
    stub: Any,
    card: pb.TaskCard,
    **options: Any,
) -> pb.ResultCard:
    stream = stub.Execute(pb.ExecuteRequest(card=card), **options)
    result: pb.ResultCard | None = None
    try:
        version = (await stream.initial_metadata()).get(WORKER_VERSION_HEADER)
        so_far.worker_version = clip(version or "", 128)
        async for response in stream:
            if response.HasField("result"):
                result = response.result
            elif response.progress.HasField("usage"):
                so_far.metrics.CopyFrom(response.progress.usage)
            if response.progress.HasField("tool_call") and not so_far.tool_calls:
                so_far.tool_calls.add(name=response.progress.tool_call.name)
            if {each.name for each, _ in response.progress.ListFields()} - {"usage", "fraction"}:
                on_progress(pb.TaskProgress(task_id=card.task_id, progress=response.progress))
    except grpc.aio.AioRpcError:
        if result is None:
            raise
    finally:
        stream.cancel()
    if result is None:
        raise Retry("the worker ended its reply without a result", reason="NO_RESULT")
    return result


def _failed(job: m.Prepare | m.Execute, error: CardmeshError, so_far: pb.ResultCard) -> m.Happening:
    result = pb.ResultCard(status=pb.RESULT_STATUS_FAILED, error=error_message(error))
    result.MergeFrom(so_far)
    if isinstance(error, Unreachable | Full):
        return m.Unsent(job, result)
    is_lost = isinstance(error, _NoAnswer) and error.reason in ("UNAVAILABLE", "CANCELLED")
    return (m.WorkerLost if is_lost else m.Returned)(job, result)


def _tidied(result: pb.ResultCard) -> pb.ResultCard:
    """The result of a worker in any language, made safe to record."""
    try:
        payloads.load_object(result.filled_json)
    except ValueError:
        result.ClearField("filled_json")
    if result.status not in pb.ResultStatus.values() or not result.status:
        raise Fail("the worker's result has no status", reason="INVALID_RESULT")
    if result.status == pb.RESULT_STATUS_NEEDS_INPUT and not (
        result.question.text or result.pauses
    ):
        raise Fail("the worker needs input, but asks no question", reason="INVALID_RESULT")
    if result.status in (pb.RESULT_STATUS_FAILED, pb.RESULT_STATUS_DECLINED):
        declined = result.status == pb.RESULT_STATUS_DECLINED
        result.error.code = clip(result.error.code, 64) or (
            "DECLINED" if declined else "TASK_FAILED"
        )
        result.error.message = clip(result.error.message) or "the worker gave no reason"
        result.error.retryable &= not declined
    return result
