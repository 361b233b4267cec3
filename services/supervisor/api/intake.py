"""Accepting a request: checking it, and storing it as a run before anything is promised."""

import asyncio
import hashlib
import json
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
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
from cardmesh.schema import payloads
from cardmesh.schema.validation import problems
from cardmesh.text.language import language_of
from cardmesh.transport.threads import in_thread_unless

from ..observability import spans
from ..run import transitions
from ..run.graph import Graph, seconds, timestamp
from ..run.inheritance import answers_in, inherit
from ..run.inputs import converted
from ..run.memory import REMEMBERED_RUNS, turns_in
from ..run.roster import Roster
from ..run.validation import checked_plan
from ..wiring import Wiring
from . import limits

_RETRYABLE = (pb.RUN_STATE_FAILED, pb.RUN_STATE_NEEDS_HUMAN, pb.RUN_STATE_DEGRADED)
_SMALL_BYTES = 2000


@dataclass(frozen=True)
class NewRun:
    """A run that has not been stored yet."""

    graph: Graph
    roster: Roster
    earlier: Graph | None = None
    """The run that it inherits from."""


class Intake:
    def __init__(self, wiring: Wiring, tenant: str, caller: Context) -> None:
        self._wiring = wiring
        self._tenant = tenant
        self._caller = caller

    async def from_request(self, request: pb.CreateRunRequest) -> NewRun:
        limits.check_request(request)
        limits.check_files(list(request.files))
        values = limits.checked_input(request.input_json)
        roster = await self._wiring.directory.roster(request.team)
        if not roster.skills:
            cause = next(iter(roster.absent.values()), f"the team {roster.name} has no skills")
            raise CardmeshError(cause, reason="WORKER_UNREACHABLE")
        settings = roster.settings
        created = pb.RunCreated(
            request_id=request.request_id,
            team=request.team,
            goal=request.goal,
            files=request.files,
            user=request.user,
            conversation_id=request.conversation_id,
            language=language_of(request.goal),
            today=str(_today(request)),
            timezone=request.timezone,
            budget=_tighter(request.budget, settings.budget.model_dump(exclude_none=True)),
            labels=request.labels,
            approve_plan=request.approve_plan or settings.approve_plan,
            skip_report=request.skip_report,
        )
        if allowed := [s for s in (request.deadline_seconds, settings.deadline_seconds) if s]:
            created.deadline.CopyFrom(timestamp(time.time() + min(allowed)))
        earlier = await self._join_conversation(created, may_answer=not request.plan)
        if earlier is not None:
            roster = await self._wiring.roster_of(earlier)
            values = earlier.inputs | values
        graph = self._begin(created, roster, values)
        if earlier is not None:
            inherit(graph, roster, earlier, keep_degraded=True)
        elif request.plan:
            tasks = await _callers_plan(request, roster, graph)
            kind, reason = pb.DECISION_KIND_ADD_TASKS, "the caller supplied the plan"
            decision = pb.Decision(kind=kind, maker=pb.MAKER_CALLER, reason=reason, tasks=tasks)
            transitions.decide(graph, roster, decision)
        return NewRun(graph, roster, earlier)

    async def from_retry(self, request: pb.RetryRunRequest) -> NewRun:
        limits.check_request_id(request.new_request_id)
        limits.check_files(list(request.files))
        row = await self._wiring.store.runs.get(self._tenant, request.request_id)
        earlier = await self._wiring.load(row)
        if earlier.run.state not in _RETRYABLE:
            raise CardmeshError(
                f"the run {row.request_id} is {run_state_name(earlier.run.state)}; only a failed,"
                " degraded or needs-human run can be retried",
                reason="WRONG_STATE",
            )
        # The mending may have changed the team, so the new run has it as it is now.
        roster = await self._wiring.directory.roster(earlier.run.team)
        for task in earlier.tasks.values():
            if task.assignee in roster.absent:
                raise CardmeshError(roster.absent[task.assignee], reason="WORKER_UNREACHABLE")
            if f"{task.assignee}.{task.skill}" not in roster.skills:
                message = f"the team no longer has {task.assignee}.{task.skill}; start a new run"
                raise CardmeshError(message, reason="WRONG_STATE")
        created = pb.RunCreated()
        created.CopyFrom(earlier.created)
        created.request_id, created.inherits_from = request.new_request_id, row.request_id
        created.approve_plan |= roster.settings.approve_plan
        if created.HasField("deadline"):
            allowed = seconds(created.deadline) - seconds(earlier.run.create_time)
            created.deadline.CopyFrom(timestamp(time.time() + allowed))
        del created.answers[:], created.files[:]
        values = limits.checked_input(request.input_json)
        created.answers.extend(a for a in earlier.answers if a.question.field not in values)
        created.files.extend(_overlaid(earlier.created.files, request.files))
        graph = self._begin(created, roster, earlier.inputs | values)
        inherit(graph, roster, earlier, keep_degraded=False)
        return NewRun(graph, roster, earlier)

    def _begin(self, created: pb.RunCreated, roster: Roster, values: dict[str, Any]) -> Graph:
        values = _team_input(values, roster, date.fromisoformat(created.today))
        graph = Graph(uuid.uuid4().hex, self._tenant)
        created.input_json = payloads.dumps(values) if values else ""
        created.team_digest = roster.digest
        created.lineage = created.lineage or graph.run_id
        spans.begin(created, self._caller)
        graph.record(created=created)
        return graph

    async def _join_conversation(self, created: pb.RunCreated, may_answer: bool) -> Graph | None:
        """Gives a message what its conversation has. Returns the run whose question it answers."""
        if not created.conversation_id:
            return None
        rows = await self._wiring.store.runs.conversation(
            self._tenant, created.user, created.conversation_id, REMEMBERED_RUNS
        )
        files: Sequence[pb.Artifact] = ()
        if turns := turns_in(rows):
            files = turns[-1].files
            if not any(letter.isalpha() for letter in created.goal):
                created.language = turns[-1].language
        earlier = None
        # Small talk in between leaves a question open.
        said = [row for row in rows if row.turn is None or pb.Turn.FromString(row.turn).tasks]
        if said and said[-1].state == pb.RUN_STATE_WAITING:
            waiting = await self._wiring.load(said[-1])
            files = waiting.created.files
            still_open = waiting.run.state == pb.RUN_STATE_WAITING  # It may have moved on since.
            if may_answer and still_open and waiting.run.team == created.team:
                roster = await self._wiring.roster_of(waiting)
                read = partial(answers_in, waiting, roster, just_asked=said[-1] is rows[-1])
                if answers := await asyncio.to_thread(read, created.goal):
                    earlier = waiting
                    created.answers.extend([*waiting.answers, *answers])
        if earlier is not None:
            before = earlier.created
            created.inherits_from, created.lineage = before.request_id, before.lineage
            created.original_goal = before.original_goal or before.goal
            created.language, created.today = before.language, before.today
            created.timezone = created.timezone or before.timezone
            created.approve_plan |= before.approve_plan
        merged = _overlaid(files, list(created.files))
        del created.files[:]
        created.files.extend(merged)
        return earlier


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


def _today(request: pb.CreateRunRequest) -> date:
    if request.today:
        return date.fromisoformat(request.today)
    return datetime.now(ZoneInfo(request.timezone) if request.timezone else None).date()


def _canonical(text: str) -> str:
    try:
        return json.dumps(payloads.load_object(text), sort_keys=True)
    except ValueError:
        return text


def _team_input(values: dict[str, Any], roster: Roster, today: date) -> dict[str, Any]:
    """The caller's values, if the team takes them. A misspelt key would be ignored in silence."""
    if schema := roster.settings.input_schema:
        values = converted(values, schema, today)
        if found := problems(values, schema):
            raise limits.invalid(f"the input is not valid: {'; '.join(found)}")
    elif values and not roster.absent:
        known = {name: None for skill in roster.skills.values() for name in skill.fields}
        for name in values.keys() - known.keys():
            raise limits.invalid(f"no skill takes the input {name[:64]!r}; {suggest(name, known)}")
    return values


async def _callers_plan(
    request: pb.CreateRunRequest, roster: Roster, graph: Graph
) -> list[pb.PlannedTask]:
    assignees = {task.assignee for task in request.plan}
    uses_all = assignees >= roster.workers.keys()

    def check() -> list[pb.PlannedTask]:
        forgotten = [] if uses_all else _forgotten(assignees, roster, graph.request)
        return checked_plan(request.plan, roster, graph, also=forgotten)

    is_small = uses_all and request.ByteSize() < _SMALL_BYTES and all(t.skill for t in request.plan)
    try:
        return await in_thread_unless(is_small, check)
    except Invalid as error:
        raise CardmeshError(f"the plan is not valid: {error}", reason=error.reason) from None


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
