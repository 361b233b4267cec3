"""The conversation and the run so far, as the messages that a deciding model is sent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT, task_state_name
from cardmesh.errors import clip
from cardmesh.models.prompting import excerpt, period_hints, takes_dates, tool_name
from cardmesh.schema import payloads
from cardmesh.schema.walking import Schema, masked

from ..run.inputs import today_of, used_input
from ..run.memory import reply_in
from .situation import Situation

Message = dict[str, Any]

_TASKS = 100
_LEAST_ROOM = 150
_MOST_ROOM = 60_000
"""For one result. Past this, more rows cost more than they tell a model about what to do next."""


class Call(NamedTuple):
    skill: str
    """A skill's key, or the name of any other tool."""
    values: dict[str, Any]
    outcome: str
    data: Any = None
    schema: Schema | None = None
    """Of the `data`, if there is any."""


@dataclass(frozen=True)
class Transcript:
    situation: Situation
    rounds: Sequence[Sequence[Call]]
    hints: str
    closing: str

    @classmethod
    async def of(cls, situation: Situation, hints: str, closing: str) -> "Transcript":
        graph, rounds = situation.graph, dict[int, list[Call]]()
        for task in [task for task in graph.tasks.values() if not task.part_of][-_TASKS:]:
            skill = situation.roster.skill_of(task)
            values = masked(used_input(graph, task, situation.roster), skill.input_schema)
            outcome = f"Task {task.task_id} {task_state_name(task.state)}"
            call = Call(skill.key, values, f"{outcome}: {task.result.error.message}")
            if task.replaced:
                call = call._replace(outcome=f"{call.outcome} (It has been replaced.)")
            elif task.state in STATES_WITH_RESULT:
                data = await situation.data(task)
                call = Call(skill.key, values, f"{outcome}: ", data, skill.output_schema)
            rounds.setdefault(task.decision, []).append(call)
        return cls(situation, list(rounds.values()), hints, closing)

    def messages(self, room: int, *, native: bool) -> list[Message]:
        """In about `room` characters. The request is never cut, and the oldest turns go first."""
        graph = self.situation.graph
        calls = sum(map(len, self.rounds))
        request = _said("user", self._request())
        room -= len(request["content"])
        each = min(max(2 * room // 3 // max(1, calls), _LEAST_ROOM), _MOST_ROOM)
        work = [
            message
            for number, round_ in enumerate(self.rounds)
            for message in self.round(round_, f"r{number}", each, native=native)
        ]
        answers = [
            message
            for answer in graph.answers
            if not answer.task_id
            for message in (_said("assistant", answer.question.text), _said("user", answer.text))
        ]
        just_asked = graph.run.decisions and graph.run.decisions[-1].kind == pb.DECISION_KIND_ASK
        now = [request, *work, *answers] if just_asked else [request, *answers, *work]
        now += [_said("user", self.closing)] if self.closing else []
        return [*self._history(room - size_of([*work, *answers]), native), *now]

    def round(self, calls: Sequence[Call], label: str, room: int, *, native: bool) -> list[Message]:
        """Calls that were made together, and what came of each."""
        outcomes = [
            call.outcome + excerpt(call.data, call.schema, room)
            if call.schema is not None
            else clip(call.outcome, max(room, 1000))
            for call in calls
        ]
        if not native:
            tasks = [{"skill": call.skill, "input": call.values} for call in calls]
            results = "\n".join(["What came of that:", *outcomes])
            return [_said("assistant", payloads.dumps({"tasks": tasks})), _said("user", results)]
        names = self.situation.roster.tool_names
        made = [
            {
                "id": f"{label}c{n}",
                "name": names.get(c.skill) or tool_name(c.skill),
                "args": c.values,
            }
            for n, c in enumerate(calls)
        ]
        return [
            _said("assistant", "") | {"tool_calls": made},
            *(
                _said("tool", outcome) | {"tool_call_id": call["id"]}
                for call, outcome in zip(made, outcomes, strict=True)
            ),
        ]

    def _request(self) -> str:
        graph, roster = self.situation.graph, self.situation.roster
        goal = graph.created.original_goal or graph.created.goal
        notes = [self.hints] if self.hints else []
        if any(takes_dates(skill.input_schema) for skill in roster.choices):
            notes += period_hints(graph.request, today_of(graph))
        if values := graph.inputs:
            for schema in roster.sensitive_inputs:
                values = masked(values, schema)
            notes.append(f"Skills are given these values already: {excerpt(values, {}, 1000)}.")
        if files := sorted({file.name for file in graph.created.files}):
            notes.append(f"Skills can read the files sent as: {clip(', '.join(files), 500)}.")
        return (
            f"{goal}\n\n({' '.join(notes)})" if notes else goal or "(The plan came with no words.)"
        )

    def _history(self, room: int, native: bool) -> list[Message]:
        kept: list[Message] = []
        for number, turn in reversed(list(enumerate(self.situation.history))):
            each = max(_LEAST_ROOM, room // 2 // (len(turn.tasks) + 1))
            calls = [self._remembered(task, each) for task in turn.tasks]
            reply = reply_in(turn, self.situation.roster)
            messages = [
                _said("user", turn.goal or "…"),
                *(self.round(calls, f"h{number}", each, native=native) if calls else ()),
                _said("assistant", clip(reply, each) or "…"),
            ]
            if (room := room - size_of(messages)) < 0:
                note = f"({number + 1} earlier turns of the conversation are not shown.)"
                return [_said("user", note), _said("assistant", "…"), *kept]
            kept = messages + kept
        return kept

    def _remembered(self, task: pb.TurnTask, room: int) -> Call:
        key = f"{task.assignee}.{task.skill}"
        skill = self.situation.roster.skills.get(key)
        values = masked(payloads.load_object(task.input_json), skill.input_schema) if skill else {}
        return Call(key, values, clip(task.excerpt or task.summary, room) or "done")


def size_of(parts: Sequence[Any]) -> int:
    return sum(len(payloads.dumps(part)) for part in parts)


def _said(role: str, text: str) -> Message:
    return {"role": role, "content": text}
