"""What a conversation remembers. Each run holds its own turn, so deleting the run forgets it."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import clip
from cardmesh.models.prompting import excerpt, known_names
from cardmesh.schema import payloads
from cardmesh.schema.marks import Mark
from cardmesh.schema.walking import REDACTED, Schema, has_sensitive

from .graph import Graph
from .inputs import used_input
from .phrases import say
from .roster import Roster, TeamSkill
from .superseding import ONLY_ASSENTS, SUPERSEDED

REMEMBERED_RUNS = 24

_TASKS = 12
_TEXT_LENGTH = 4000
_VALUE_LENGTH = 2000


def turn_of(graph: Graph, roster: Roster) -> pb.Turn | None:
    """What to remember of a run, once it has finished."""
    run = graph.run
    is_superseded = run.error.code == SUPERSEDED
    is_forgotten = run.state == pb.RUN_STATE_CANCELLED and not is_superseded
    if not graph.finished or not run.conversation_id or is_forgotten:
        return None
    if any(decision.reason == ONLY_ASSENTS for decision in run.decisions):
        return None  # That the approval is still open would mislead once it has been granted.
    reply, closed = run.report.markdown, run.closed_waits if is_superseded else ()
    withdrawn = [wait for wait in closed if wait.resolution.verdict == pb.VERDICT_WITHDRAWN]
    if is_superseded:  # A correction makes sense only beside what it corrects.
        reply = f"{_asked(withdrawn, roster)}\n{say(graph, 'withdrawn')}"
    # A file that a task has refused would spoil every later turn as well.
    refusals = "\n".join(task.result.error.message for task in graph.standing())
    turn = pb.Turn(
        request_id=run.request_id,
        goal=clip(_said(graph, roster), _TEXT_LENGTH),
        reply=clip(reply, _TEXT_LENGTH),
        files=[f for f in graph.created.files if not _is_named(f, refusals)],
        language=run.language,
        today=graph.created.today if graph.created.today_given else "",
        timezone=graph.created.timezone,
    )
    for task in [task for task in graph.standing() if task.state in STATES_WITH_RESULT][-_TASKS:]:
        skill = roster.skill_of(task)
        turn.tasks.add(
            assignee=task.assignee,
            skill=task.skill,
            input_json=_kept(used_input(graph, task, roster), skill),
            summary=task.result.summary,
            excerpt=_excerpt(task.result, skill.output_schema),
        )
    for wait in withdrawn:
        if wait.kind == pb.WAIT_KIND_TASK_APPROVAL and not wait.tool:
            task = graph.tasks[wait.task_id]
            kept = _kept(payloads.load_object(wait.input_json), roster.skill_of(task))
            turn.withdrawn.add(assignee=task.assignee, skill=task.skill, input_json=kept)
    return turn


def turns_from(messages: Sequence[pb.Message]) -> list[pb.Turn]:
    """A caller's own record of a conversation. Messages that follow from one side are joined."""
    turns: list[pb.Turn] = []
    for role, said in groupby(messages, key=lambda message: message.role):
        if role == "user" or not turns:
            turns.append(pb.Turn())
        text = "\n\n".join(message.text for message in said)
        setattr(turns[-1], "goal" if role == "user" else "reply", text)
    return turns


def _kept(values: dict[str, Any], skill: TeamSkill) -> str:
    return payloads.dumps(
        {
            name: value
            for name, value in values.items()
            if not Mark.of(skill.fields.get(name, {})).fresh
            and len(payloads.dumps(value)) <= _VALUE_LENGTH
        }
    )


def turn_so_far(graph: Graph, roster: Roster) -> pb.Turn:
    """The request of a run that is waiting, and what it has asked."""
    created = graph.created
    return pb.Turn(
        request_id=created.request_id,
        goal=clip(_said(graph, roster), _TEXT_LENGTH),
        reply=clip(_asked(graph.run.waits, roster), _TEXT_LENGTH),
        files=created.files,
        language=created.language,
        today=created.today if created.today_given else "",
        timezone=created.timezone,
    )


def _asked(waits: Sequence[pb.Wait], roster: Roster) -> str:
    is_private = roster.takes_sensitive or roster.gives_sensitive
    lines = (f"{wait.question.text} {'' if is_private else wait.input_json}" for wait in waits)
    return "\n".join(map(str.strip, lines))


def _excerpt(result: pb.ResultCard, schema: Schema) -> str:
    """A result that is kept as a file is remembered by its summary alone."""
    return result.data_json and excerpt(payloads.loads(result.data_json), schema, _TEXT_LENGTH)


def reply_in(turn: pb.Turn, roster: Roster) -> str:
    """What the user was told, for a prompt. A report may show sensitive values."""
    if turn.tasks and roster.gives_sensitive:
        return "; ".join(task.summary for task in turn.tasks if task.summary)
    return turn.reply


def messages_in(history: Sequence[pb.Turn], roster: Roster) -> list[pb.Message]:
    return [
        pb.Message(role=role, text=text, request_id=turn.request_id)
        for turn in history
        for role, text in (("user", turn.goal), ("assistant", reply_in(turn, roster)))
    ]


def _is_named(file: pb.Artifact, text: str) -> bool:
    name = re.escape(file.filename or file.digest)
    return bool(re.search(rf"(?<![\w.-]){name}(?![\w-]|\.\w)", text, re.ASCII))


def _said(graph: Graph, roster: Roster) -> str:
    """The user's words, which later prompts quote, unless they may hold a sensitive value."""
    if any(has_sensitive(roster.skill_of(task).input_schema) for task in graph.tasks.values()):
        return REDACTED
    return "\n".join([graph.request, *(answer.text for answer in graph.answers if answer.task_id)])


def remembered(history: Sequence[pb.Turn], worker: str) -> dict[str, Any]:
    """The input values of the worker's latest turn."""
    for turn in reversed(history):
        values: dict[str, Any] = {}
        for task in (*turn.tasks, *turn.withdrawn):
            if task.assignee == worker:
                values |= payloads.load_object(task.input_json)
        if values:
            return values
    return {}


def latest_names(history: Sequence[pb.Turn], skill: TeamSkill) -> dict[str, Any]:
    """What "it" stands for: the inputs with `names` that the last turn gave to any worker."""
    tasks = next((turn.tasks for turn in reversed(history) if turn.tasks), ())
    return {
        name: value
        for task in tasks
        for name, value in payloads.load_object(task.input_json).items()
        if known_names(skill.fields.get(name, {})) is not None
    }
