"""Accepting a request: checking it, and storing it as a run before anything is promised."""

import asyncio
import hashlib
import json
import os
import time
import uuid
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from google.protobuf import json_format
from opentelemetry.context import Context

from cardmesh import v1 as pb
from cardmesh.cards import run_state_name
from cardmesh.config import suggest
from cardmesh.errors import CardmeshError, Invalid, clip
from cardmesh.readers.given import converted
from cardmesh.schema import payloads
from cardmesh.schema.validation import problems
from cardmesh.text.language import language_of
from cardmesh.transport.threads import in_thread_unless

from ..engine.journal import Journal, StoredRun
from ..jobs.directory import Directory
from ..observability import spans
from ..run import core, limits
from ..run import messages as m
from ..run.conditions import inputs_in
from ..run.files import place
from ..run.graph import Graph, name_file, seconds, timestamp
from ..run.inheritance import answers_in
from ..run.memory import REMEMBERED_RUNS, turn_so_far, turns_from
from ..run.plans import checked_fixed_plan, given_plan
from ..run.roster import Roster
from ..run.validation import checked_plan
from ..store.runs import RunRow, RunStore, turns_in, unknown_run

_RETRYABLE = (pb.RUN_STATE_FAILED, pb.RUN_STATE_NEEDS_HUMAN, pb.RUN_STATE_DEGRADED)
_GIVEN_UP = ("CANCELLED", "REJECTED")
_SMALL_BYTES = 2000
_IS_LOCAL = bool(os.environ.get("_CARDMESH_LOCAL"))
"""The command sets it for the supervisor of a mesh that it keeps on this machine."""


@dataclass
class NewRun:
    """A run that has not been stored yet."""

    graph: Graph
    roster: Roster
    earlier: StoredRun | None
    """The run that it inherits from."""
    events: list[pb.RunEvent] = field(default_factory=list)

    def record(self, happening: m.Happening) -> None:
        self.events += core.step(self.graph, self.roster, [happening], time.time()).events


class Intake:
    def __init__(self, runs: RunStore, journal: Journal, directory: Directory) -> None:
        self._runs = runs
        self._journal = journal
        self._directory = directory

    async def from_request(
        self, tenant: str, request: pb.CreateRunRequest, trace: Context, *, is_preview: bool = False
    ) -> NewRun:
        roster = await self._checked(request)
        created, values = _created(request, roster), limits.checked_input(request.input_json)
        earlier = await self._join_conversation(tenant, created, may_answer=not request.plan)
        if earlier is None:
            created.today_given = bool(created.today)
            created.today = str(_today(created))
        else:
            roster, values = earlier.roster, earlier.graph.inputs | values
        new = NewRun(Graph(uuid.uuid4().hex, tenant), roster, earlier)
        plan = request.plan or roster.fixed_plan
        _begin(new, created, values, trace, plan, may_lack_input=is_preview and bool(plan))
        if earlier is not None and earlier.graph.tasks:
            new.record(m.Inherited(earlier.graph, keep_degraded=True))
        elif plan:
            new.record(m.Decided(await _plan(request, roster, new.graph)))
        return new

    async def for_child(
        self,
        tenant: str,
        request: pb.CreateRunRequest,
        shared: pb.RunCreated,
        trace: Context,
        earlier: StoredRun | None,
        answers: Sequence[pb.Answer],
    ) -> NewRun:
        """`shared` comes from its parent, and `answers` are to the `earlier` child's waits."""
        roster = await self._checked(request)
        created, values = _created(request, roster), limits.checked_input(request.input_json)
        created.MergeFrom(shared)
        created.skip_report = bool(roster.settings.output_schema)
        if not roster.settings.input_schema:
            created.goal = values.pop("goal", "") or created.goal
        elif roster.fixed_plan:
            created.goal = ""  # Its input says all, and no worker should read more into words.
        if roster.fixed_plan and not any(skill.plans for skill in roster.skills.values()):
            created.approve_plan = roster.settings.approve_plan  # The parent's approval covers it.
        if earlier is not None:
            _check_still_possible(earlier.graph, roster)
            created.inherits_from = earlier.row.request_id
            created.answers.extend(earlier.graph.answers)
            for wait in earlier.graph.run.closed_waits:
                said = [answer.text for answer in answers if answer.question == wait.question]
                if said and wait.resolution.verdict == pb.VERDICT_WITHDRAWN:
                    created.answers.add(question=wait.question, text=said[-1], task_id=wait.task_id)
        new = NewRun(Graph(uuid.uuid4().hex, tenant), roster, earlier)
        _begin(new, created, values, trace, roster.fixed_plan)
        if earlier is not None and earlier.graph.tasks:
            new.record(m.Inherited(earlier.graph, keep_degraded=bool(answers)))
        elif roster.fixed_plan:
            new.record(m.Decided(await _plan(request, roster, new.graph)))
        return new

    async def _checked(self, request: pb.CreateRunRequest) -> Roster:
        limits.check_request(request)
        limits.check_files(list(request.files))
        roster = await self._directory.roster(request.team)
        if not (request.plan or roster.fixed_plan):
            limits.check_text("the goal", request.goal)
        if not (roster.skills or roster.unusable):
            cause = next(iter(roster.absent.values()), f"the team {roster.name} has no skills")
            raise CardmeshError(cause, reason="WORKER_UNREACHABLE")
        return roster

    async def from_retry(
        self, tenant: str, request: pb.RetryRunRequest, trace: Context
    ) -> NewRun | RunRow:
        """The new run, or the one that the same retry has started already."""
        limits.check_request_id(request.new_request_id)
        limits.check_files(list(request.files))
        row = await self._runs.find(tenant, request.request_id)
        if row is None or (stored := await self._journal.read(row.run_id)) is None:
            raise unknown_run(request.request_id)
        if parent := stored.graph.run.parent_request_id:
            message = f"the run {row.request_id} is a child run; retry its parent, {parent}"
            raise CardmeshError(message, reason="WRONG_STATE")
        if row.state not in _RETRYABLE:
            raise CardmeshError(
                f"the run {row.request_id} is {run_state_name(row.state)}; only a failed,"
                " degraded or needs-human run can be retried",
                reason="WRONG_STATE",
            )
        # A retry that fell short too is the one to go on from, since it may have had side effects.
        while retried := await self._journal.read(run_id := _retry_id(stored.row, request)):
            if (
                retried.row.state not in _RETRYABLE
                and retried.graph.run.error.code not in _GIVEN_UP
            ):
                return retried.row
            stored = retried
        earlier = stored.graph
        # The fix may have changed the team, so the new run has it as it is now.
        roster = await self._directory.roster(earlier.run.team)
        _check_still_possible(earlier, roster)
        created = pb.RunCreated()
        created.CopyFrom(earlier.created)
        created.request_id, created.inherits_from = request.new_request_id, earlier.run.request_id
        created.approve_plan |= roster.settings.approve_plan
        if created.HasField("deadline"):
            allowed = seconds(created.deadline) - seconds(earlier.run.create_time)
            created.deadline.CopyFrom(timestamp(time.time() + allowed))
        del created.answers[:], created.files[:]
        values = limits.checked_input(request.input_json)
        created.answers.extend(a for a in earlier.answers if a.question.field not in values)
        sent = deepcopy(list(request.files))
        place(sent, roster.settings.files)
        created.files.extend(_overlaid(earlier.created.files, sent))
        new = NewRun(Graph(run_id, tenant), roster, stored)
        _begin(
            new,
            created,
            earlier.inputs | values,
            trace,
            [t.plan for t in earlier.tasks.values() if not t.part_of],
        )
        new.record(m.Inherited(earlier, keep_degraded=False))
        return new

    async def _join_conversation(
        self, tenant: str, created: pb.RunCreated, may_answer: bool
    ) -> StoredRun | None:
        """Gives a message what its conversation has. Returns the run whose question it answers."""
        if not created.conversation_id:
            return None
        rows = await self._runs.conversation(
            tenant, created.user, created.conversation_id, REMEMBERED_RUNS
        )
        last, files = next(reversed(turns_in(rows)), None), list[pb.Artifact]()
        if (
            rows
            and rows[-1].owner is not None
            and (run := await self._journal.read(rows[-1].run_id))
        ):
            last = turn_so_far(run.graph, run.roster)
        if last is not None:
            files = list(last.files)
            created.today = created.today or last.today
            created.timezone = created.timezone or last.timezone
            if not any(letter.isalpha() for letter in created.goal):
                created.language = last.language
        earlier = None
        # Small talk in between leaves a question open.
        said = [row for row in rows if row.turn is None or pb.Turn.FromString(row.turn).tasks]
        is_waiting = bool(said) and said[-1].state == pb.RUN_STATE_WAITING
        if is_waiting and (waiting := await self._journal.read(said[-1].run_id)):
            graph, files = waiting.graph, _overlaid(waiting.graph.created.files, files)
            still_open = graph.run.state == pb.RUN_STATE_WAITING  # It may have moved on since.
            if may_answer and still_open and graph.run.team == created.team:
                read = partial(answers_in, graph, waiting.roster, just_asked=said[-1] is rows[-1])
                if answers := await asyncio.to_thread(read, created.goal):
                    earlier = waiting
                    created.answers.extend([*graph.answers, *answers])
        if earlier is not None:
            before = earlier.graph.created
            created.inherits_from, created.lineage = before.request_id, before.lineage
            created.original_goal = before.original_goal or before.goal
            created.language, created.today = before.language, before.today
            created.today_given = before.today_given
            created.approve_plan |= before.approve_plan
        merged = _overlaid(files, list(created.files))
        sent = [*created.files, *(earlier.graph.created.files if earlier else ())]
        created.remembered_files.extend(file.digest for file in merged if file not in sent)
        del created.files[:]
        created.files.extend(merged)
        return earlier


def _created(request: pb.CreateRunRequest, roster: Roster) -> pb.RunCreated:
    settings = roster.settings
    created = pb.RunCreated(
        request_id=request.request_id,
        team=request.team,
        goal=request.goal,
        files=request.files,
        user=request.user,
        conversation_id=request.conversation_id,
        language=language_of(request.goal),
        today=request.today,
        timezone=request.timezone,
        budget=_tighter(request.budget, settings.budget.model_dump(exclude_none=True)),
        labels=request.labels,
        history=turns_from(request.history),
        approve_plan=request.approve_plan or settings.approve_plan,
        skip_report=request.skip_report,
        record_prompts=_IS_LOCAL if settings.record_prompts is None else settings.record_prompts,
    )
    if allowed := [s for s in (request.deadline_seconds, settings.deadline_seconds) if s]:
        created.deadline.CopyFrom(timestamp(time.time() + min(allowed)))
    place(created.files, settings.files)
    return created


def _check_still_possible(earlier: Graph, roster: Roster) -> None:
    for task in earlier.tasks.values():
        if task.assignee in roster.absent:
            raise CardmeshError(roster.absent[task.assignee], reason="WORKER_UNREACHABLE")
        if f"{task.assignee}.{task.skill}" not in roster.skills:
            message = f"the team no longer has {task.assignee}.{task.skill}; start a new run"
            raise CardmeshError(message, reason="WRONG_STATE")


def _begin(
    new: NewRun,
    created: pb.RunCreated,
    values: dict[str, Any],
    trace: Context,
    plan: Sequence[pb.PlannedTask],
    *,
    may_lack_input: bool = False,
) -> None:
    for answer in [each for each in created.answers if each.question.field and not each.task_id]:
        name_file(created, answer)
        created.answers.remove(answer)
    values = _team_input(
        values, new.roster, date.fromisoformat(created.today), plan, may_lack_input
    )
    created.input_json = payloads.dumps(values) if values else ""
    created.team_digest = new.roster.digest
    created.lineage = created.lineage or new.graph.run_id
    spans.begin(created, trace)
    new.record(m.Created(created))


def _retry_id(earlier: RunRow, request: pb.RetryRunRequest) -> str:
    """The same for two retries of a run that change the same things, so only one can be stored."""
    changes = pb.RetryRunRequest(input_json=request.input_json, files=request.files)
    return hashlib.sha256(f"{earlier.run_id}/{fingerprint(changes)}".encode()).hexdigest()[:32]


def fingerprint(request: pb.CreateRunRequest | pb.RetryRunRequest) -> str:
    """The same for two requests that ask for the same work.

    It is stored, so it does not rest on protobuf's bytes, whose order may differ between versions.
    """
    same = json_format.MessageToDict(request, preserving_proto_field_name=True)
    for name in ("wait", "deadline_seconds"):
        same.pop(name, None)
    if not same.get("budget"):
        same.pop("budget", None)
    for part in (same, *same.get("plan", ())):
        part["input_json"] = _canonical(part.get("input_json", ""))
    content = json.dumps([request.DESCRIPTOR.name, same], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()


def _today(request: pb.RunCreated) -> date:
    if request.today:
        return date.fromisoformat(request.today)
    return datetime.now(ZoneInfo(request.timezone) if request.timezone else None).date()


def _canonical(text: str) -> str:
    try:
        return json.dumps(payloads.load_object(text), sort_keys=True)
    except ValueError:
        return text


def _team_input(
    values: dict[str, Any],
    roster: Roster,
    today: date,
    plan: Sequence[pb.PlannedTask],
    is_partial: bool,
) -> dict[str, Any]:
    """The caller's values, if the team takes them. A misspelt key would be ignored in silence."""
    if schema := roster.settings.input_schema:
        values = converted(values, schema, today)
        if found := problems(values, schema, partial=is_partial):
            raise limits.invalid(f"the input is not valid: {'; '.join(found)}")
    elif values and not roster.absent:
        known = {name: None for skill in roster.skills.values() for name in skill.fields}
        known |= dict.fromkeys(name for task in plan for name in inputs_in(task))
        for name in () if "" in known else values.keys() - known.keys():
            raise limits.invalid(f"no skill takes the input {name[:64]!r}; {suggest(name, known)}")
    return values


async def _plan(request: pb.CreateRunRequest, roster: Roster, graph: Graph) -> pb.Decision:
    """The caller's plan, or else the team's."""
    plan = request.plan or roster.fixed_plan
    assignees = {task.assignee for task in plan}
    is_whole = not request.plan or assignees >= roster.workers.keys()

    def check() -> list[pb.PlannedTask]:
        if not request.plan:
            return checked_fixed_plan(roster, graph)
        forgotten = [] if is_whole else _forgotten(assignees, roster, graph.request)
        return checked_plan(plan, roster, graph, also=forgotten)

    size = request.ByteSize() + sum(task.ByteSize() for task in roster.fixed_plan)
    is_simple = all(task.skill and not (task.when or task.repeat.until) for task in plan)
    whose = "the plan" if request.plan else f"the plan of the team {roster.name}"
    try:
        tasks = await in_thread_unless(is_whole and is_simple and size < _SMALL_BYTES, check)
    except Invalid as error:
        raise CardmeshError(f"{whose} is not valid: {error}", reason=error.reason) from None
    return given_plan(tasks, "the caller supplied the plan" if request.plan else "the team's plan")


def _forgotten(assignees: set[str], roster: Roster, goal: str) -> list[str]:
    """A caller's choice of skills stands, unless the goal plainly has a part that it forgot."""
    selection = roster.matcher.select(goal)
    left = [match for match in selection.matches if match.candidate.worker not in assignees]
    return [
        f"no task covers {clip(match.text, 120)!r}, which needs {match.candidate.worker}"
        for match in left
        if selection.confident and len(left) < len(selection.matches)
        if match.text.strip() != goal.strip()
    ]


def _tighter(asked: pb.Budget, allowed: dict[str, Any]) -> pb.Budget:
    wanted = {field.name: value for field, value in asked.ListFields()}
    return pb.Budget(**wanted | {k: min(v, wanted.get(k, v)) for k, v in allowed.items()})


def _overlaid(old: Sequence[pb.Artifact], new: Sequence[pb.Artifact]) -> list[pb.Artifact]:
    names = {file.name for file in new}
    return [*(file for file in old if file.name not in names), *new]
