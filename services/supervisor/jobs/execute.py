"""Sending a task to its worker, and judging what comes back."""

import asyncio
import hashlib
import random
import time
from collections.abc import Callable, Sequence
from typing import Any

import grpc
from jsonpointer import JsonPointerException, resolve_pointer

from cardmesh import telemetry
from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT, error_message
from cardmesh.errors import CardmeshError, Fail, Retry, clip
from cardmesh.schema import payloads
from cardmesh.schema.marks import Mark
from cardmesh.transport.errors import error_from
from cardmesh.transport.storage import INLINE_BYTES, spill, unspill
from cardmesh.transport.threads import in_thread_unless
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub

from ..engine.journal import through_outages
from ..run.graph import Graph, timestamp
from ..run.inputs import literal_input, source_of
from ..run.memory import messages_in, remembered
from ..run.results import accept
from ..run.roster import Roster
from ..run.transitions import OUTCOME_UNKNOWN, task_deadline
from ..wiring import Wiring

_SMALL_LENGTH = 16_000
_WITH_DATA = (pb.RESULT_STATUS_SUCCEEDED, pb.RESULT_STATUS_DEGRADED)


async def data_of(wiring: Wiring, graph: Graph, result: pb.ResultCard) -> Any:
    files = wiring.store.artifacts.of(graph.tenant, graph.run_id)
    return payloads.loads(await unspill(files, result.data_json, result.data_artifact))


class Attempt:
    """One call to a worker. Whatever goes wrong comes back as a failed result."""

    def __init__(
        self,
        wiring: Wiring,
        graph: Graph,
        roster: Roster,
        task_id: str,
        history: Sequence[pb.Turn],
        budget: pb.Budget,
    ) -> None:
        self.spent = pb.Usage()
        """What the worker has said so far that it spent."""
        self._wiring = wiring
        self._graph = graph
        self._task = graph.tasks[task_id]
        self._skill = roster.skill_of(self._task)
        self._timeout = self._skill.info.timeout_seconds or roster.settings.task_timeout_seconds
        self._history = history
        self._roster = roster
        self._budget = budget
        self._files = wiring.store.artifacts.of(graph.tenant, graph.run_id)
        self._peer = f"the worker {self._task.assignee}"
        self._sent = False

    async def prepare(self) -> tuple[pb.ResultCard, str]:
        """The values to be approved, and the whole input for a person to read."""

        async def call(stub: Any, card: pb.TaskCard, **options: Any) -> pb.ResultCard:
            try:
                response: pb.PrepareResponse = await stub.Prepare(
                    pb.PrepareRequest(card=card), **options
                )
            except grpc.aio.AioRpcError as error:
                if error.code() != grpc.StatusCode.UNIMPLEMENTED:
                    raise
                return pb.ResultCard(status=pb.RESULT_STATUS_SUCCEEDED)
            return response.result

        try:
            values = await through_outages(self._input)
            result = await self._send(values, call)
        except CardmeshError as error:
            return self._failed(error), ""
        filled = payloads.load_object(result.filled_json)
        values |= filled
        # All that is not another task's result is kept, so that nothing can change it afterwards.
        bound = self._task.plan.input_from.keys() - filled.keys()
        result.filled_json = payloads.dumps({k: v for k, v in values.items() if k not in bound})
        if len(payloads.dumps(values)) > INLINE_BYTES:
            values |= {name: f"(from {at})" for name, at in self._task.plan.input_from.items()}
        return result, payloads.dumps(values)

    async def execute(self, on_progress: Callable[[pb.Progress], None]) -> pb.ResultCard:
        async def call(stub: Any, card: pb.TaskCard, **options: Any) -> pb.ResultCard:
            stream = stub.Execute(pb.ExecuteRequest(card=card), **options)
            result = None
            try:
                async for response in stream:
                    if response.HasField("result"):
                        result = response.result
                    elif response.progress.HasField("usage"):
                        self.spent = response.progress.usage
                    if response.progress.message:
                        on_progress(response.progress)
            except grpc.aio.AioRpcError:
                if result is None:
                    raise
            finally:
                stream.cancel()
            if result is None:
                raise Retry(f"{self._peer} ended its reply without a result", reason="NO_RESULT")
            return result  # type: ignore[no-any-return]

        try:
            result = await self._send(await through_outages(self._input), call)
            self.spent = result.metrics
            result.filled_json = self._graph.approved.get(self._task.task_id, result.filled_json)
            if result.status in _WITH_DATA:
                await through_outages(lambda: self._verify(result))
            else:
                result.ClearField("data_json")
                if await self._is_new_input(result.question.field):
                    cause = f"{self._skill.key} has changed: it now needs {result.question.field!r}"
                    return self._failed(Fail(cause, reason="INVALID_INPUT"))
        except CardmeshError as error:
            if self._sent and self._skill.info.side_effects:
                error = CardmeshError(str(error), reason=OUTCOME_UNKNOWN)
            return self._failed(error)
        return result

    async def _is_new_input(self, field: str) -> bool:
        """Whether the skill has gained this input since the run began."""
        if not field or field in self._skill.fields:
            return False
        roster = await self._wiring.directory.roster(self._graph.created.team, afresh=True)
        now = roster.skills.get(self._skill.key)
        return now is not None and field in now.fields

    def _failed(self, error: CardmeshError) -> pb.ResultCard:
        status = pb.RESULT_STATUS_FAILED
        return pb.ResultCard(status=status, error=error_message(error), metrics=self.spent)

    async def _input(self) -> dict[str, Any]:
        graph, plan = self._graph, self._task.plan
        values = {} if plan.task_id in graph.approved else literal_input(graph, plan, self._skill)
        loaded: dict[str, Any] = {}
        for name, binding in plan.input_from.items():
            source, pointer = source_of(binding)
            if graph.tasks[source].state not in STATES_WITH_RESULT:
                continue  # A task that this one only follows.
            if source not in loaded:
                loaded[source] = await data_of(self._wiring, graph, graph.tasks[source].result)
            try:
                values[name] = resolve_pointer(loaded[source], pointer)
            except (JsonPointerException, TypeError):
                message = f"the result of {source} has nothing at {pointer} for the input {name!r}"
                raise Fail(message, reason="INVALID_INPUT") from None
        return values | payloads.load_object(graph.approved.get(plan.task_id, ""))

    async def _send(self, values: dict[str, Any], call: Callable[..., Any]) -> pb.ResultCard:
        """Calls the worker. A full worker is waited for, which uses up no attempt."""
        card = await through_outages(lambda: self._card(values))
        while True:
            left = task_deadline(self._graph, card.task_id) - time.time()
            if left <= 0:
                raise Fail("the task's deadline passed", reason="DEADLINE_EXCEEDED")
            stub = WorkerServiceStub(
                await self._wiring.directory.connect(self._task.assignee, left)
            )
            await self._wiring.lease.held()  # Else another replica may be sending the task too.
            timeout = min(self._timeout, task_deadline(self._graph, card.task_id) - time.time())
            card.deadline.CopyFrom(timestamp(time.time() + timeout))
            self._sent = True
            try:
                result = await call(
                    stub, card, timeout=timeout, metadata=telemetry.outgoing_metadata()
                )
            except grpc.aio.AioRpcError as refusal:
                error = error_from(refusal, self._peer)
                if error.reason == "DEADLINE_EXCEEDED":
                    message = f"{self._peer} did not answer within {timeout:.3g} s"
                    raise Retry(message, reason=error.reason) from None
                if error.reason != "OVERLOADED":
                    raise error from None
                self._sent = False
                await asyncio.sleep(
                    min(error.retry_after or 0.25, 30, left) * random.uniform(1, 1.5)
                )
            else:
                return _tidied(result)

    async def _card(self, values: dict[str, Any]) -> pb.TaskCard:
        graph, task, plan, created = self._graph, self._task, self._task.plan, self._graph.created
        decision = graph.decision_of(task)
        typed_by_caller = (
            decision.maker == pb.MAKER_CALLER
            and bool(plan.input_json)
            and (decision.edited or not plan.description)
            and values.keys() >= set(self._skill.required)
            and values.keys()
            >= payloads.load_object(plan.constraints_json).keys() & self._skill.fields
            and not any(answer.task_id == task.task_id for answer in graph.answers)
            and not (decision.edited and self._takes_the_request(values))
        )
        input_json, input_artifact = await spill(self._files, payloads.dumps(values))
        memory = remembered(self._history, task.assignee)
        refused = task.result.error.code == "INVALID_RESULT"
        return pb.TaskCard(
            request_id=created.request_id,
            task_id=task.task_id,
            attempt=max(task.attempts, 1),
            idempotency_key=hashlib.sha256(
                f"{created.lineage}/{task.task_id}".encode()
            ).hexdigest()[:32],
            skill=task.skill,
            instruction=plan.description or graph.request,
            input_json=input_json,
            input_artifact=input_artifact,
            input_final=typed_by_caller or task.task_id in graph.approved,
            input_decided=bool(plan.input_json)
            and (decision.edited or decision.maker == pb.MAKER_MODEL),
            constraints_json=plan.constraints_json,
            output_format=plan.output_format,
            budget=self._budget,
            feedback=task.result.error.message if refused else "",
            user=created.user,
            tenant=graph.tenant,
            team=created.team,
            goal=graph.request,
            language=created.language,
            today=created.today,
            files=created.files,
            storage=self._wiring.storage_for(graph, task.assignee),
            maker=decision.maker,
            answers=[answer for answer in graph.answers if self._may_use(answer)],
            remembered_json=payloads.dumps(memory) if memory else "",
            follow_up=decision.follow_up,
            earlier_goals=[turn.goal for turn in self._history],
            history=messages_in(self._history, self._roster),
            timezone=created.timezone,
            team_instructions=self._roster.settings.instructions,
        )

    def _takes_the_request(self, values: dict[str, Any]) -> bool:
        fields = self._skill.fields.items()
        return any(Mark.of(field).request for name, field in fields if name not in values)

    def _may_use(self, answer: pb.Answer) -> bool:
        """Its own answers, and other skills' for an input of the same name."""
        asker, task = self._graph.tasks.get(answer.task_id), self._task
        if asker is None or asker.task_id == task.task_id:
            return asker is not None
        other = asker.replaced or (asker.assignee, asker.skill) != (task.assignee, task.skill)
        return other and answer.question.field in self._skill.fields

    async def _verify(self, result: pb.ResultCard) -> None:
        try:
            for artifact in result.artifacts:
                artifact.size_bytes = await self._files.size(artifact.digest)
            text = await unspill(self._files, result.data_json, result.data_artifact)
            data, plain = payloads.plain_result(text)
            if plain != text:
                result.data_json = plain
                result.ClearField("data_artifact")
        except ValueError as error:
            found = [f"it is not JSON ({error})"]
        else:
            terms = (result, data, self._task.plan, self._skill, self._graph.created.language)
            small = not result.data_artifact.digest and len(result.data_json) <= _SMALL_LENGTH
            found = await in_thread_unless(small, accept, *terms)
        if found:
            raise Retry(f"the result was refused: {'; '.join(found)}", reason="INVALID_RESULT")
        result.data_json, spilled = await spill(self._files, result.data_json)
        if spilled is not None:
            result.data_artifact.CopyFrom(spilled)


def _tidied(result: pb.ResultCard) -> pb.ResultCard:
    """The result of a worker in any language, made safe to record."""
    try:
        payloads.load_object(result.filled_json)
    except ValueError:
        result.ClearField("filled_json")
    if result.status not in pb.ResultStatus.values() or not result.status:
        raise Fail("the worker's result has no status", reason="INVALID_RESULT")
    if result.status == pb.RESULT_STATUS_NEEDS_INPUT and not result.question.text:
        raise Fail("the worker needs input, but asks no question", reason="INVALID_RESULT")
    if result.status in (pb.RESULT_STATUS_FAILED, pb.RESULT_STATUS_DECLINED):
        declined = result.status == pb.RESULT_STATUS_DECLINED
        result.error.code = clip(result.error.code, 64) or (
            "DECLINED" if declined else "TASK_FAILED"
        )
        result.error.message = clip(result.error.message) or "the worker gave no reason"
        result.error.retryable &= not declined
    return result
