"""Doing one attempt at a task, from TaskCard to ResultCard. There is no gRPC here."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from opentelemetry import trace
from pydantic import BaseModel, ValidationError

from cardmesh import telemetry
from cardmesh import v1 as pb
from cardmesh.cards import error_message
from cardmesh.config import MeshFile, suggest
from cardmesh.errors import (
    Ask,
    CardmeshError,
    Decline,
    Fail,
    Invalid,
    Retry,
    clip,
    whole_characters,
)
from cardmesh.models import Model, Models, classify
from cardmesh.models.guard import TRIES, guard
from cardmesh.models.meter import Meter
from cardmesh.models.roles import meter_langchain
from cardmesh.schema import payloads, redaction
from cardmesh.schema.conversion import with_whole_characters
from cardmesh.schema.summary import summarize
from cardmesh.schema.validation import validation_problems
from cardmesh.schema.walking import as_input, has_sensitive, properties
from cardmesh.transport.fairness import FairSemaphore
from cardmesh.transport.storage import Storage, spill, unspill
from cardmesh.worker.context import Context
from cardmesh.worker.definition import Worker
from cardmesh.worker.inputs import InputFiller
from cardmesh.worker.skill import Skill
from cardmesh.worker.steps import Paused

if TYPE_CHECKING:
    from cardmesh.matcher import Matcher

log = logging.getLogger(__name__)

_SHOWN_LENGTH = 8000
_QUEUE_SECONDS = 2
"""How long a task waits for a slot. After that the supervisor may do better at another replica."""


class Runner:
    """A worker that is up and running."""

    def __init__(self, worker: Worker, mesh: MeshFile | None = None, name: str = "") -> None:
        self.name = name or worker.name
        self.info = worker._describe()
        self.version = worker._current_version()
        self._worker = worker
        self._mesh = mesh
        self._models = Models(mesh)
        self._slots = FairSemaphore(worker._max_parallel)
        self._resources: Any = None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Enters the worker's lifespan."""
        async with AsyncExitStack() as stack:
            if self._worker._lifespan is not None:
                lifespan = self._worker._lifespan()
                if isinstance(lifespan, AbstractAsyncContextManager):
                    self._resources = await stack.enter_async_context(lifespan)
                else:
                    self._resources = stack.enter_context(lifespan)
                # An adapter learns its skills only as it connects.
                self.info = self._worker._describe()
            yield

    def model_for(self, team: str) -> Model | None:
        entry = self._mesh.settings.workers.get(self.name) if self._mesh else None
        return self._models.get("worker", team, (entry and entry.model) or self._worker._model)

    async def run(
        self,
        card: pb.TaskCard,
        storage: Storage,
        on_progress: Callable[[pb.Progress], None] = lambda _: None,
        *,
        prepare_only: bool = False,
    ) -> pb.ResultCard:
        """The attempt's result, whatever the skill does. Raises only if it was never started."""
        try:
            ctx = Context(card, storage, self.model_for(card.team), self._resources, on_progress)
        except ValueError as error:
            raise CardmeshError(
                f"the card is malformed: {error}", reason="INVALID_REQUEST"
            ) from None
        meter: Meter = Meter(card.budget, lambda: ctx._send(pb.Progress(usage=meter.usage)))
        meter.recorded = [] if card.record_prompts else None
        result = pb.ResultCard()
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": self.name,
            "cardmesh.task_id": card.task_id,
        }
        async with self._slot(ctx, card.tenant):
            started = time.perf_counter()
            meter_langchain()
            with (
                redaction.concealing(),
                telemetry.span(f"invoke_agent {self.name}", attributes) as span,
                meter.running(),
            ):
                await self._attempt(card, ctx, result, prepare_only)
                result.tool_calls.extend(ctx._steps.calls())
                opened = {file.name for file in card.files if file.digest in ctx._read}
                result.unread_files.extend(name for name in ctx.file_names if name not in opened)
                if result.status == pb.RESULT_STATUS_FAILED:
                    telemetry.mark_failed(span, result.error.code, result.error.message)
        if meter.recorded:
            await storage.record(meter.calls_of(card.task_id))
        result.metrics.CopyFrom(meter.usage)
        result.metrics.latency_ms = (time.perf_counter() - started) * 1000
        return result

    @asynccontextmanager
    async def _slot(self, ctx: Context, tenant: str) -> AsyncIterator[None]:
        left = _seconds_left(ctx)
        try:
            # The wait comes out of the skill's own time.
            async with asyncio.timeout(min(_QUEUE_SECONDS, left / 20) if left else _QUEUE_SECONDS):
                release = await self._slots.acquire(tenant)
        except TimeoutError:
            raise Retry(f"{self.name} has no free slot", reason="OVERLOADED") from None
        try:
            yield
        finally:
            # A sync skill goes on after its task is cancelled, and keeps the slot until it ends.
            if running := [asyncio.wrap_future(f) for f in ctx._threads if not f.done()]:
                ended = asyncio.gather(*running, return_exceptions=True)
                ended.add_done_callback(lambda _: release())
            else:
                release()

    async def _attempt(
        self, card: pb.TaskCard, ctx: Context, result: pb.ResultCard, prepare_only: bool
    ) -> None:
        may_have_acted = False
        try:
            async with asyncio.timeout(_seconds_left(ctx)) as clock:
                given = await _given(card, ctx)
                skill = self._choose(card, given)
                given = as_input(given, skill.input_schema)
                redaction.conceal(given, skill.input_schema)
                for answer in card.answers:
                    redaction.conceal({answer.question.field: answer.text}, skill.input_schema)
                filler = InputFiller(skill, card, given, ctx)
                try:
                    value = await filler.complete(self._prompt(card), self._worker._instructions)
                finally:
                    redaction.conceal(filler.filled, skill.input_schema)
                    if prepare_only:  # A plan is shown before the results that it needs are in.
                        result.filled_json = payloads.dumps(filler.filled)
                result.filled_json = payloads.dumps(filler.filled) if filler.filled else ""
                result.status = pb.RESULT_STATUS_SUCCEEDED
                if not prepare_only:
                    may_have_acted = ctx._steps.has_side_effects = skill.side_effects
                    await _perform(skill, value, ctx, result)
                if ctx.read_by_code:
                    reading = await asyncio.to_thread(filler.reading, self._worker.description)
                    result.reading.CopyFrom(reading)
        except Ask as ask:
            result.status = pb.RESULT_STATUS_NEEDS_INPUT
            choices = map(whole_characters, ask.choices)
            question = pb.Question(text=clip(str(ask), 4000), field=ask.field, choices=choices)
            result.question.CopyFrom(question)
        except (Exception, asyncio.CancelledError, SystemExit) as raised:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            if pauses := raised.pauses if isinstance(raised, Paused) else ctx._steps.unclear():
                result.status = pb.RESULT_STATUS_NEEDS_INPUT
                result.pauses.extend(pauses)
                if not isinstance(raised, Paused):
                    result.error.CopyFrom(_redacted_error(_as_error(raised, clock.expired())))
                return
            error = _as_error(raised, clock.expired())
            # A skill with steps keeps its side effects in them, and none of those is in doubt.
            if (
                may_have_acted
                and not (skill.resumes or ctx._steps.all)
                and not isinstance(raised, Retry | Fail | Decline)
            ):
                error = CardmeshError(str(error), reason="OUTCOME_UNKNOWN")
            declined = isinstance(error, Decline)
            result.status = pb.RESULT_STATUS_DECLINED if declined else pb.RESULT_STATUS_FAILED
            result.error.CopyFrom(_redacted_error(error))

    def _prompt(self, card: pb.TaskCard) -> str:
        team = self._mesh.settings.teams.get(card.team) if self._mesh else None
        return team.prompts.get("worker", "") if team else ""

    def _choose(self, card: pb.TaskCard, given: dict[str, Any]) -> Skill:
        skills = self._worker._skills
        if card.skill and card.skill not in skills:
            message = f"{self.name} has no skill {card.skill!r}; {suggest(card.skill, skills)}"
            raise Fail(message, reason="UNKNOWN_SKILL")
        if card.skill:
            return skills[card.skill]
        fitting = [s for s in skills.values() if given.keys() <= properties(s.input_schema).keys()]
        if len(skills) == 1 or len(fitting) == 1:
            return (fitting or list(skills.values()))[0]
        for match in self._matcher.select(card.instruction or card.goal).matches:
            if skills[match.candidate.skill] in fitting:
                return skills[match.candidate.skill]
        raise Decline(f"no skill of {self.name} fits the request; it has: {', '.join(skills)}")

    @cached_property
    def _matcher(self) -> "Matcher":
        # Imported late: a supervisor names the skill, so most workers never need it.
        from cardmesh.matcher import Matcher
        from cardmesh.matcher.skills import candidates_of

        return Matcher(candidates_of([self.info]))


async def _given(card: pb.TaskCard, ctx: Context) -> dict[str, Any]:
    text = await unspill(ctx._storage, card.input_json, card.input_artifact)
    try:
        return payloads.load_object(text)
    except ValueError as error:
        raise Fail(f"input_json: {error}", reason="INVALID_INPUT") from None


async def _perform(skill: Skill, value: BaseModel, ctx: Context, result: pb.ResultCard) -> None:
    async def generate(reason: str) -> Any:
        ctx.feedback = reason or ctx.feedback
        ctx._begin_again()
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": skill.name,
            "gen_ai.tool.type": "function",
        }
        if _may_show(skill):
            with suppress(ValueError):  # An input that cannot be shown can still be used.
                arguments = payloads.dump_result(skill.input.to_json(value))
                attributes["gen_ai.tool.call.arguments"] = clip(arguments, _SHOWN_LENGTH)
        with telemetry.span(f"execute_tool {skill.name}", attributes):
            try:
                return await skill.run(ctx, value)
            except Exception as error:
                if (known := classify(error)) is None:
                    raise
                raise known from None

    async def validate(draft: Any) -> Any:
        output = _typed(skill, draft)
        if has_sensitive(skill.output_schema):
            redaction.conceal(skill.output.to_json(output, strict=False), skill.output_schema)
        if skill.validator is not None and await skill.validator(ctx, output, value) is False:
            raise Invalid("the skill's validator refused the result")
        return output

    async def degrade() -> Any:
        assert skill.fallback is not None
        ctx._begin_again()
        return _typed(skill, await skill.fallback(ctx, value))

    outcome = await guard(
        skill.name,
        generate,
        validate,
        degrade if skill.fallback else None,
        tries=1 if skill.side_effects else TRIES,
    )
    try:
        text = payloads.dump_result(skill.output.to_json(outcome.value))
        data = payloads.loads(text)
    except ValueError as error:
        raise Invalid(f"the output cannot be written as JSON: {error}") from None
    if _may_show(skill):
        trace.get_current_span().set_attribute("cardmesh.task.output", clip(text, _SHOWN_LENGTH))
    result.summary = summarize(data, skill.output_schema, ctx.language)
    result.data_json, spilled = await spill(ctx._storage, text)
    if spilled is not None:
        result.data_artifact.CopyFrom(spilled)
    result.artifacts.extend(ctx._saved.values())
    result.annotations_json = ctx._annotations
    if outcome.degraded is not None:
        result.status = pb.RESULT_STATUS_DEGRADED
        result.error.CopyFrom(_redacted_error(outcome.degraded))


def _may_show(skill: Skill) -> bool:
    """Whether the skill's input and output may go into spans."""
    schemas = (skill.input_schema, skill.output_schema)
    return telemetry.capturing_content() and not any(map(has_sensitive, schemas))


def _redacted_error(error: CardmeshError) -> pb.Error:
    """A failure is shown to planners, traces and watchers, so it quotes nothing private."""
    told = error_message(error)
    told.message = clip(redaction.redact(told.message))
    return told


def _typed(skill: Skill, draft: Any) -> Any:
    draft = with_whole_characters(draft)
    if isinstance(draft, dict | list):
        draft = as_input(draft, skill.draft_schema)
    try:
        adapter = skill.output.adapter
        return adapter.validate_python(draft, from_attributes=True, by_alias=True, by_name=True)
    except ValidationError as error:
        raise Invalid(f"the output is not valid: {'; '.join(validation_problems(error))}") from None


def _seconds_left(ctx: Context) -> float | None:
    return (ctx.deadline - datetime.now(UTC)).total_seconds() if ctx.deadline else None


def _as_error(raised: BaseException, timed_out: bool) -> CardmeshError:
    if isinstance(raised, CardmeshError):
        return raised
    if timed_out:
        return Retry("the task ran out of time", reason="DEADLINE_EXCEEDED")
    log.error("A skill raised %s", type(raised).__name__, exc_info=raised)
    return Retry(f"{type(raised).__name__}: {raised}", reason="SKILL_ERROR")
