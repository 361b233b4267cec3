"""Asking a worker's model for the input that is still open."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cardmesh import v1 as pb
from cardmesh.errors import Invalid, clip
from cardmesh.models.prompting import (
    excerpt,
    must_be_quoted,
    period_hints,
    shown_schema,
    takes_dates,
    the_date,
)
from cardmesh.readers.evidence import unquoted
from cardmesh.readers.names import near_names
from cardmesh.schema import payloads, redaction
from cardmesh.schema.validation import problems
from cardmesh.schema.walking import properties, required
from cardmesh.worker.context import Context
from cardmesh.worker.skill import Skill

_PROMPT = Path(__file__).parent / "prompts" / "fill.md"
_QUESTION = "question_for_user"
_LISTED_NAMES = 50
_EXAMPLES = 3


class Extraction(NamedTuple):
    values: dict[str, Any]
    question: str
    """What to ask the user, in their language, if a required value is missing."""


async def extract(
    skill: Skill,
    card: pb.TaskCard,
    ctx: Context,
    *,
    wanted: Sequence[str],
    known: Mapping[str, Any],
    earlier: Mapping[str, Any],
    names: Mapping[str, Sequence[str]],
    system: str,
    instructions: str,
) -> Extraction | None:
    """The model's values for the `wanted` fields. None if it is down, or gives nothing valid."""
    assert ctx.model is not None
    schema, goal = skill.input_schema, card.goal or card.instruction
    shown = shown_schema(schema, schema)["properties"]
    options = {name: shown[name] for name in wanted} | {_QUESTION: {"type": "string"}}
    form = {
        "type": "object",
        "properties": {name: {"anyOf": [of, {"type": "null"}]} for name, of in options.items()},
        "required": list(wanted),
    }
    said = "\n".join([goal, *(answer.text for answer in card.answers)])

    def prompt(room: int) -> str:
        lines = [f"Function: {skill.name}. {skill.description}"]
        if needed := [name for name in wanted if name in required(schema)]:
            lines.append(f"Required: {', '.join(needed)}")
        for example in skill.examples[:_EXAMPLES]:
            lines.append(f"Example: {example.request} -> {payloads.dumps(dict(example.input))}")
            if example.output is not None:
                lines.append(f"  for which it returns {payloads.dumps(dict(example.output))}")
        for name in (name for name in wanted if names.get(name)):
            every = names[name]
            listed = every if len(every) <= _LISTED_NAMES else near_names(said, every)
            lines.append(f"Known names for {name} include: {', '.join(listed)}")
        each = max(80, room // 2 // max(1, len(card.history)))
        lines += [f"Earlier, the {m.role} said: {clip(m.text, each)}" for m in card.history]
        if earlier:
            lines.append(f"Its input earlier in the conversation: {excerpt(earlier, schema, each)}")
        if known:
            lines.append(f"Filled in so far: {excerpt(known, schema, room // 4)}")
        lines.append(f"Request: {goal}")
        if card.instruction not in ("", goal):
            lines.append(f"The part that matters here: {card.instruction}")
        lines += [f"Asked “{a.question.text}”, the user said: {a.text}" for a in card.answers]
        lines += period_hints(said, ctx.today) if takes_dates(form) else []
        return redaction.without_concealed("\n".join(lines))

    def validate(draft: dict[str, Any]) -> Extraction | None:
        if not draft.keys() & options.keys():
            raise Invalid(f"give a value or null for each of: {', '.join(wanted)}")
        values = {name: draft[name] for name in wanted if draft.get(name) is not None}
        found = problems(values, schema, partial=True)
        for name, field in properties(schema).items():
            if name in values and must_be_quoted(field) and not found:
                text = said if name not in earlier else "\n".join([*card.earlier_goals, said])
                found += unquoted(schema, name, values[name], text, today=ctx.today)
        if found:
            raise Invalid("; ".join(found))
        return Extraction(values, clip(str(draft.get(_QUESTION) or "")))

    redaction.conceal(known, schema)
    told = [
        system or _PROMPT.read_text("utf-8").strip(),
        card.team_instructions,
        instructions,
        the_date(ctx.today, ctx.timezone),
    ]
    outcome = await ctx.model.propose(
        "input",
        "\n".join(filter(None, told)),
        prompt,
        form,
        validate,
        lambda: None,
        accepts={"type": "object"},
    )
    return outcome.value
