"""What a run's events show to those who watch it. The record itself stays whole, for GetRun."""

from collections.abc import Iterable
from typing import Any, Self

from google.protobuf.message import Message

from cardmesh import v1 as pb
from cardmesh.cards import whole_of
from cardmesh.schema import payloads, redaction
from cardmesh.schema.walking import REDACTED, Schema, masked

from ..engine.journal import StoredRun
from ..run.graph import Graph
from ..run.roster import Roster, TeamSkill

_WORDS = {
    "RunCreated.goal",
    "RunCreated.original_goal",
    "Turn.goal",
    "Turn.reply",
    "Answer.text",
    "Resolution.text",
    "Decision.uncovered",
    "Decision.rejections",
    "Decision.ruled_out",
    "ToolCall.result",
}
"""The user's own words, and what quotes them."""
_RETELLINGS = {"Decision.reason", "Decision.understanding", "PlannedTask.description"}
"""These may quote them too, and read better empty than redacted."""
_INPUTS = {"input_json", "filled_json", "constraints_json", "arguments_json"}
_NAMES = {"team", "assignee", "skill", "field", "code", "depends_on", "after", "replaces"}
_NAMES |= {"input_from", "inherits_from", "lineage", "digest", "team_digest", "today", "name"}
_NAMES |= {"worker_version", "tool", "responses", "for_each", "planned_by", "remembered_files"}
"""Watchers find things by these, and by every `*_id`."""


class Disclosure:
    def __init__(self, graph: Graph, roster: Roster) -> None:
        self._roster = roster
        planned = (task for task in graph.tasks.values() if not task.part_of)
        self._skills = {task.task_id: roster.skill_of(task) for task in planned}

    @classmethod
    def of(cls, run: StoredRun) -> Self:
        return cls(run.graph, run.roster)

    def shown(self, event: pb.RunEvent) -> pb.RunEvent:
        """A copy without secrets, personal identifiers and sensitive values. Give it each event."""
        if event.WhichOneof("kind") in ("section_written", "text"):
            return event
        self._skills |= {task.task_id: self._roster.skill_of(task) for task in event.decided.tasks}
        copy = pb.RunEvent()
        copy.CopyFrom(event)
        if self._roster.gives_sensitive and copy.finished.output_json:
            copy.finished.output_json = ""  # It is put together from results, without their marks.
        for wait in (copy.wait_opened, copy.wait_closed):
            if wait.child_wait_id:  # Only the child's own skills say what in it is sensitive.
                wait.ClearField("input_json")
                if wait.HasField("resolution"):
                    wait.resolution.input_json = wait.resolution.text = ""
        task_id = event.task_changed.task_id
        skill = self._skills.get(whole_of(task_id))
        self._clean(
            copy, self._roster.skills[skill.key] if skill and task_id not in self._skills else skill
        )
        return copy

    def _clean(self, message: Message, skill: TeamSkill | None) -> None:
        private = self._roster.takes_sensitive
        for field, value in message.ListFields():
            name, place = field.name, f"{message.DESCRIPTOR.name}.{field.name}"
            if name in _NAMES or name.endswith("_id"):
                continue
            if name == "labels":
                value.update({key: redaction.redact(text) for key, text in value.items()})
            elif field.message_type is not None:
                for inner in value if field.is_repeated else [value]:
                    self._clean(inner, skill)
            elif field.type != field.TYPE_STRING:
                continue
            elif name.endswith("_json"):
                setattr(message, name, _json(value, self._schemas(name, skill)))
            elif private and place in _RETELLINGS:
                message.ClearField(name)
            else:
                clean = _withheld if private and place in _WORDS else redaction.redact
                if field.is_repeated:
                    value[:] = map(clean, value)
                else:
                    setattr(message, name, clean(value))

    def _schemas(self, name: str, skill: TeamSkill | None) -> Iterable[Schema]:
        if name in _INPUTS:  # A caller's value goes to every skill with an input of its name.
            return self._roster.sensitive_inputs
        if name == "output_json":
            return [self._roster.settings.output_schema or {}]
        return [skill.output_schema] if skill else []


def _withheld(text: str) -> str:
    return REDACTED


def _json(text: str, schemas: Iterable[Schema]) -> str:
    try:
        value: Any = payloads.loads(text)
    except ValueError:
        return payloads.dumps(REDACTED)  # A refused result may be anything.
    shown = value
    for schema in schemas:
        shown = masked(shown, schema)
    shown = redaction.redact_json(shown)
    return text if shown == value else payloads.dumps(shown)
