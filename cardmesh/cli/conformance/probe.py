"""Calls to the worker under test. `Probe._card` makes every task, and refuses a harmful one."""

import asyncio
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from cardmesh import v1 as pb
from cardmesh.cards import enum_name
from cardmesh.errors import MAX_MESSAGE_LENGTH, clip
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub


class Broken(Exception):
    """The worker broke the contract."""


class Untested(Exception):
    """The check could not be made."""


@dataclass(frozen=True)
class SampleTask:
    skill: str
    input_json: str = "{}"
    goal: str = ""


@dataclass(frozen=True)
class Execution:
    result: pb.ResultCard
    seconds: float

    @property
    def has_data(self) -> bool:
        return self.result.status in (pb.RESULT_STATUS_SUCCEEDED, pb.RESULT_STATUS_DEGRADED)

    @property
    def ending(self) -> str:
        words = clip(self.result.error.message or self.result.question.text, 200)
        return enum_name(pb.ResultStatus, self.result.status) + (f" ({words})" if words else "")


class Probe:
    def __init__(self, channel: grpc.aio.Channel, timeout: float) -> None:
        self.worker = pb.WorkerInfo()
        self._stub = WorkerServiceStub(channel)
        self._health: Any = health_pb2_grpc.HealthStub(channel)
        self._timeout = timeout

    @property
    def guarded(self) -> set[str]:
        """The names of the skills that must not be run."""
        return {s.name for s in self.worker.skills if s.side_effects or s.approval}

    async def health(self) -> str:
        response = await self._health.Check(health_pb2.HealthCheckRequest(), timeout=self._timeout)
        return health_pb2.HealthCheckResponse.ServingStatus.Name(response.status)

    async def describe(self) -> None:
        response = await self._stub.Describe(pb.DescribeRequest(), timeout=self._timeout)
        self.worker = response.worker

    async def prepare(self, task: SampleTask) -> pb.ResultCard:
        request = pb.PrepareRequest(card=self._card(task))
        response: pb.PrepareResponse = await self._stub.Prepare(request, timeout=self._timeout)
        return response.result

    async def execute(self, task: SampleTask, *, overdue: bool = False) -> Execution:
        """Raises Broken unless the reply is progress, and then one well-formed result."""
        card = self._card(task)
        if overdue:  # By so much that no difference between two clocks can hide it.
            card.deadline.FromDatetime(datetime.now(UTC) - timedelta(hours=1))
        began, result = time.monotonic(), None
        call = self._stub.Execute(pb.ExecuteRequest(card=card), timeout=self._timeout)
        try:
            async for response in call:
                if result is not None:
                    raise Broken("a message came after the result, which must be the last")
                if response.HasField("result"):
                    result = response.result
                elif not 0 <= response.progress.fraction <= 1:
                    raise Broken(f"progress of {response.progress.fraction:g} is not from 0 to 1")
        finally:
            call.cancel()
        if result is None:
            raise Broken("the reply ended without a result")
        _check_form(result)
        return Execution(result, time.monotonic() - began)

    async def interrupt(self, task: SampleTask, after: float) -> bool:
        """Cancels a task at its first progress, or `after` seconds. False if it had ended."""
        call = self._stub.Execute(pb.ExecuteRequest(card=self._card(task)), timeout=self._timeout)
        try:
            first = await asyncio.wait_for(call.read(), after)
        except TimeoutError:
            return True
        finally:
            call.cancel()
        return isinstance(first, pb.ExecuteResponse) and not first.HasField("result")

    def _card(self, task: SampleTask) -> pb.TaskCard:
        # Given a name that it does not know, a faulty worker might choose a skill by itself.
        harmless = {skill.name for skill in self.worker.skills if skill.name} - self.guarded
        if self.guarded and task.skill not in harmless:
            raise Untested("it might start a skill that has side effects or needs approval")
        key = uuid.uuid4().hex
        card = pb.TaskCard(
            request_id=f"check-worker-{key}",
            task_id="check",
            attempt=1,
            idempotency_key=key,
            tenant="check-worker",
            skill=task.skill,
            goal=task.goal,
            instruction=task.goal,
            input_json=task.input_json,
            input_final=not task.goal,
            today=datetime.now(UTC).date().isoformat(),
        )
        card.deadline.FromDatetime(datetime.now(UTC) + timedelta(seconds=self._timeout))
        return card


def _check_form(result: pb.ResultCard) -> None:
    if not result.status or result.status not in pb.ResultStatus.values():
        raise Broken("the result has no status")
    if result.status == pb.RESULT_STATUS_NEEDS_INPUT and not result.question.text:
        raise Broken("the result needs input, but asks no question")
    if result.status in (pb.RESULT_STATUS_FAILED, pb.RESULT_STATUS_DECLINED):
        error = result.error
        if not error.code.isupper() or not error.message:
            raise Broken("an error needs a code in capitals, and a message")
        if len(error.message) > MAX_MESSAGE_LENGTH:
            raise Broken(f"an error's message has more than {MAX_MESSAGE_LENGTH} characters")
