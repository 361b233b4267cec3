"""What a deciding model may choose from: the team's skills, and the few other moves.

A model that calls tools gets each as a tool. Any other gets them as text, and fills in one JSON
object. Both ways lead to the same `Move`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cardmesh.errors import Invalid, clip
from cardmesh.models.prompting import must_be_quoted, shown_schema
from cardmesh.models.prompts import Completion, ToolCall
from cardmesh.models.replies import parse_object
from cardmesh.schema import payloads
from cardmesh.schema.marks import Mark
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import Schema, definitions, has_mark, properties, resolve

from ..run.roster import Roster, TeamSkill

PLAN, ASK, CANNOT, SHOW = "plan", "ask_user", "cannot_do", "show_skills"

_EXAMPLES = 2
_OUTPUT_FIELDS = 24
_TEXT = {"type": "string"}
_MOVES = {
    ASK: ("question", "Asks the user a question, if the request is too unclear to act on."),
    CANNOT: ("part", "Notes a part of the request that no skill can do, and no words can meet."),
    SHOW: ("search", "Shows you more skills. Give their names, or words for what you need."),
}
_ABOUT_PLANS = (
    "Runs skills in order. Use it only when one skill needs another's result, or must come after"
    " it, and then list every task in it."
)
_TASK = {
    "id": {"type": "string", "description": "Such as t1."},
    "skill": _TEXT,
    "input": {"type": "object"},
    "input_from": {
        "type": "object",
        "additionalProperties": _TEXT,
        "description": 'Inputs from results: {"city": "t1/address/city"}, or "t1" for all of one.',
    },
    "depends_on": {"type": "array", "items": _TEXT},
    "when": {
        "type": "string",
        "description": "Run only if this CEL condition holds, such as tasks.t1.total > 100.",
    },
    "for_each": {
        "type": "string",
        "description": 'Run for each item of a list, such as "t1/orders". Take it by "$item/id".',
    },
    "repeat": {
        "type": "object",
        "properties": {"until": _TEXT, "max": {"type": "integer", "minimum": 1, "maximum": 100}},
        "required": ["max"],
        "additionalProperties": False,
        "description": 'Run until CEL such as result.ok holds. "$previous" is the last result.',
    },
    "replaces": {"type": "string", "description": "The id of the task that it stands in for."},
}


@dataclass
class Move:
    """What a model said to do, not yet checked."""

    tasks: list[dict[str, Any]] = field(default_factory=list)
    """Each with a `skill` and its `input`. One from a plan may have the other keys of `_TASK`."""
    text: str = ""
    question: str = ""
    uncovered: list[str] = field(default_factory=list)
    search: str = ""


@dataclass(frozen=True)
class Menu:
    roster: Roster
    given: Mapping[str, Any]
    """The caller's input, which no model need repeat."""
    plans: bool = False
    """Whether tasks may depend on one another."""
    revises: bool = False

    def tools(self, skills: Sequence[TeamSkill]) -> list[dict[str, Any]]:
        """The other moves come first: they are alike for every team, so a server can cache them."""
        tools = [
            _tool(name, about, **{argument: _TEXT})
            for name, (argument, about) in self._other_moves(skills).items()
        ]
        if self._orders_tasks:
            tasks = {"type": "array", "items": self._task(_TEXT)}
            tools.append(_tool(PLAN, _ABOUT_PLANS, tasks=tasks))
        return [*tools, *map(self.tool, skills)]

    def names_a_tool(self, text: str) -> bool:
        """These names are made for the model, so a text that has one is not for the user."""
        return any(name in text for name in (*_MOVES, *self.roster.tool_names.values()))

    def tool(self, skill: TeamSkill) -> dict[str, Any]:
        name = self.roster.tool_names[skill.key]
        return {"name": name, "description": self._about(skill), "parameters": self._input(skill)}

    def listing(self, skills: Sequence[TeamSkill]) -> str:
        """The same as `tools`, for a model that answers in JSON."""
        lines = ["The skills:"]
        for skill in skills:
            lines += [f"- {skill.key}: {self._about(skill)}"]
            lines += [f"  input: {payloads.dumps(self._input(skill))}"]
        for name, (argument, about) in self._other_moves(skills).items():
            lines += [f"- {name}: {about}", f'  input: {{"{argument}": text}}']
        # It has no example, because a small model copies one.
        lines += ["", "Answer with one JSON object, on one line. Its keys:"]
        lines += [f"- tasks: the skills to call, each as {payloads.dumps(self._task(_TEXT))}"]
        lines += ["- answer: your final reply, if `tasks` is []. Nothing is done after it."]
        return "\n".join(lines)

    def form(self, skills: Sequence[TeamSkill]) -> Schema:
        """The JSON object that `listing` asks for. A server can hold a model to it.

        The other moves are tasks too, since a strict mode would have a model fill every key.
        """
        options = [self._task({"type": "string", "enum": [skill.key]}) for skill in skills]
        for option, skill in zip(options, skills, strict=True):
            # The model may leave out what it does not know, and the worker then asks.
            option["properties"]["input"] = _shape(self._input(skill)) | {"required": []}
        for name, (argument, _) in self._other_moves(skills).items():
            said = _object({argument: _TEXT}, [argument])
            move = {"skill": {"type": "string", "enum": [name]}, "input": said}
            options.append(_object(move, [*move]))
        tasks = {"type": "array", "items": {"anyOf": options}}
        return _object({"tasks": tasks, "answer": _TEXT}, ["tasks"])

    def _other_moves(self, skills: Sequence[TeamSkill]) -> dict[str, tuple[str, str]]:
        shortlisted = len(skills) < len(self.roster.choices)
        return {name: move for name, move in _MOVES.items() if name != SHOW or shortlisted}

    @property
    def _orders_tasks(self) -> bool:
        return self.revises or (self.plans and any(s.gives for s in self.roster.choices))

    def _task(self, skill: Schema) -> Schema:
        keys = ["skill", "input"]
        if self._orders_tasks:
            keys = [key for key in _TASK if key != "replaces" or self.revises]
        return _object({key: _TASK[key] for key in keys} | {"skill": skill}, ["skill", "input"])

    def _about(self, skill: TeamSkill) -> str:
        roster, info = self.roster, skill.info
        parts = [info.description or roster.workers[skill.worker].description]
        if kinds := {*roster.needs(skill).values(), skill.input_type} - {skill.output_type}:
            makers = [m.key for kind in sorted(kinds) for m in roster.producers.get(kind, ())]
            if names := ", ".join(roster.tool_names[key] for key in makers):
                parts.append(f"It is passed the results of {names}.")
        if self._orders_tasks and skill.gives:
            parts.append(f"Gives {_outline(skill.output_schema, skill.output_schema)}.")
        if examples := [f"“{clip(each, 100)}”" for each in info.examples if each != "{}"]:
            parts.append(f"For requests like {', '.join(examples[:_EXAMPLES])}.")
        return " ".join(filter(None, parts))

    def _input(self, skill: TeamSkill) -> Schema:
        """The skill's whole input, less what is not a model's to give."""
        schema = shown_schema(skill.input_schema, skill.input_schema)
        fields, needed = {}, []
        for name, own in skill.fields.items():
            shown, is_result = schema["properties"][name], name in self.roster.needs(skill)
            mark = Mark.of(own)
            if name in self.given or mark.request or mark.hidden:
                continue
            if is_result:
                # Only a plain result is one that a user might state in its place.
                whole = {**own, **definitions(skill.input_schema)}
                if mark.verbatim or has_mark(whole, "hidden") or has_mark(whole, "sensitive"):
                    continue
                shown = shown | {"description": "Leave it out, unless the user states it."}
            elif name in skill.required and not must_be_quoted(own):
                needed.append(name)
            fields[name] = shown
        rest = {k: v for k, v in schema.items() if k not in ("properties", "required")}
        return {**rest, "type": "object", "properties": fields, "required": needed}


def _tool(name: str, about: str, **arguments: Schema) -> dict[str, Any]:
    return {"name": name, "description": about, "parameters": _object(arguments, [*arguments])}


def _object(fields: Mapping[str, Any], required: Sequence[str]) -> Schema:
    return {"type": "object", "properties": dict(fields), "required": list(required)}


def _shape(schema: Any) -> dict[str, Any]:
    """The names, types and choices in a schema. Servers fail to make a grammar of much else."""
    if not isinstance(schema, Mapping):
        return {}
    shape = {key: schema[key] for key in ("type", "enum", "const", "required") if key in schema}
    if isinstance(schema.get("items"), Mapping) and "prefixItems" not in schema:
        shape["items"] = _shape(schema["items"])
    if "anyOf" in schema:
        shape["anyOf"] = [_shape(option) for option in schema["anyOf"]]
    if "properties" in schema:
        shape["properties"] = {name: _shape(field) for name, field in schema["properties"].items()}
        is_open = schema.get("additionalProperties") or schema.get("patternProperties")
        shape["additionalProperties"] = bool(is_open)
    return shape


def _outline(schema: Schema, root: Schema, depth: int = 3) -> str:
    """The shape of a result, so that a binding can point into it."""
    schema = resolve(schema, root)
    if schema.get("type") == "array" and isinstance(schema.get("items"), Mapping):
        return f"[{_outline(schema['items'], root, depth)}]"
    fields = {n: f for n, f in properties(schema, root).items() if not Mark.of(f).hidden}
    if not fields or not depth:
        return str(schema.get("format") or schema.get("type") or "any")
    parts = [
        f"{name}: {_outline(inner, root, depth - 1)}"
        + (f" ({clip(inner['description'], 100)})" if inner.get("description") else "")
        for name, inner in list(fields.items())[:_OUTPUT_FIELDS]
    ]
    return "{" + ", ".join(parts + ["…"] * (len(fields) > _OUTPUT_FIELDS)) + "}"


def move_of(reply: Completion, *, in_json: bool) -> Move:
    """Raises Invalid for a reply that is no move at all."""
    calls, text = list(reply.calls), reply.text
    if in_json and not calls:
        form = {key: value for key, value in parse_object(text).items() if value is not None}
        if not form.keys() & {"tasks", "answer"}:
            raise Invalid("give `tasks`, or an `answer`")
        text = str(form.get("answer", ""))
        calls = [
            ToolCall(task["skill"], task.get("input", {}))
            if task["skill"] in _MOVES
            else ToolCall(PLAN, {"tasks": [task]})
            for task in _planned(form.get("tasks", []))
        ]
    move = Move(text=text.strip())
    for name, arguments in calls:
        if name == PLAN:
            move.tasks += _planned(arguments.get("tasks"))
        elif name not in _MOVES:
            move.tasks.append({"skill": name, "input": arguments})
        elif not isinstance(said := arguments.get(_MOVES[name][0]), str) or not said.strip():
            raise Invalid(f"{name} takes its `{_MOVES[name][0]}` as text")
        elif name == CANNOT:
            move.uncovered.append(said)
        elif name == ASK:
            move.question = f"{move.question} {said}".strip()
        else:
            move.search = f"{move.search} {said}".strip()
    return move


def _planned(tasks: Any) -> list[dict[str, Any]]:
    if isinstance(tasks, list):
        tasks = [
            {k: v for k, v in task.items() if v is not None} if isinstance(task, dict) else task
            for task in tasks
        ]
    task = {**_object(_TASK, ["skill"]), "additionalProperties": False}
    if found := problems(
        {"tasks": tasks}, _object({"tasks": {"type": "array", "items": task}}, [])
    ):
        raise Invalid("; ".join(found))
    return list(tasks)
