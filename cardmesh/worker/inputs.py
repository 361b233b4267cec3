"""Completing a skill's input from the user's words: by code, then by a model, then by asking."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from cardmesh import payloads, redaction
from cardmesh import v1 as pb
from cardmesh.errors import Ask, Fail, clip
from cardmesh.language import localize
from cardmesh.marks import Mark
from cardmesh.proposals import supported
from cardmesh.readers.fields import Field
from cardmesh.readers.inputs import read_answer, read_input
from cardmesh.readers.names import near_names
from cardmesh.schemas import definitions, properties, required, validation_problems
from cardmesh.worker.context import Context
from cardmesh.worker.questions import Wording
from cardmesh.worker.skill import Callback, Skill

_PROMPT = Path(__file__).parent / "prompts" / "fill.md"
_CHOICES = 10


class Filling:
    """One skill's input on its way to being complete.

    Each source fills only what the ones before it left open: this task's answers, the card's input,
    other answers, constraints, the words, the conversation, and last the model.
    """

    def __init__(
        self, skill: Skill, card: pb.TaskCard, given: dict[str, Any], ctx: Context
    ) -> None:
        self._skill = skill
        self._card = card
        self._ctx = ctx
        self._given = given
        self._schema = skill.input_schema
        self._fields = properties(self._schema)
        self._names: dict[str, Sequence[str]] = {}
        self._values: dict[str, Any] = {}

    @property
    def filled(self) -> dict[str, Any]:
        """The values that did not come with the card."""
        given = self._given
        return {k: v for k, v in self._values.items() if k not in given or given[k] is not v}

    async def complete(self, system: str, instructions: str) -> BaseModel:
        """The skill's input. Raises Ask for a value that only the user can give."""
        unknown = sorted(set(self._given) - set(self._fields))
        if unknown and not self._schema.get("additionalProperties"):
            raise Fail(
                f"{self._skill.name} has no input called {unknown[0]!r};"
                f" it takes: {', '.join(self._fields) or 'nothing'}",
                reason="INVALID_INPUT",
            )
        for field, source in self._skill.names.items():
            if isinstance(source, Callback):
                source = await source(self._ctx, self._given)
            self._names[field] = source
        if self._card.input_final:
            self._offer(self._given)
        elif self._skill.reader is not None:
            self._offer(await self._skill.reader(self._ctx, dict(self._given), self._earlier()))
        else:
            self._read()
            self._remember()
            await self._ask_model(system or _PROMPT.read_text("utf-8"), instructions)
        self._settle_names()
        return self._validated()

    def _offer(self, found: Mapping[str, Any]) -> None:
        for name, value in found.items():
            self._values.setdefault(name, value)

    def _missing(self) -> list[str]:
        return [name for name in required(self._schema) if name not in self._values]

    def _read(self) -> None:
        card = self._card
        for answer in reversed(card.answers):
            if answer.task_id == card.task_id:
                self._offer(self._read_answer(answer))
        self._offer(self._given)
        for answer in reversed(card.answers):
            if answer.task_id != card.task_id:
                self._offer(self._read_answer(answer))
        self._offer({k: v for k, v in self._ctx.constraints.items() if k in self._fields})
        if card.maker != pb.MAKER_MODEL and self._ctx.instruction != self._ctx.goal:
            self._offer(self._read_words(self._ctx.instruction))
        self._offer(self._read_words(self._ctx.goal))

    def _read_words(self, text: str) -> dict[str, Any]:
        if not text or self._values.keys() >= self._fields.keys():
            return {}
        examples = self._skill.examples
        today = self._ctx.today
        return read_input(self._schema, text, today=today, names=self._names, examples=examples)

    def _read_answer(self, answer: pb.Answer) -> dict[str, Any]:
        field = answer.question.field
        if field in self._fields:
            today = self._ctx.today
            found = read_answer(self._schema, field, answer.text, today=today, names=self._names)
        else:
            found = self._read_words(answer.text)
        # An answer adds to the request. It does not replace it.
        return {k: v for k, v in found.items() if k == field or not self._mark(k).request}

    def _earlier(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in payloads.load_object(self._card.remembered_json).items()
            if name in self._fields and not self._mark(name).fresh
        }

    def _remember(self) -> None:
        """Takes the earlier values as a set, so that half of one subject never joins another."""
        earlier = self._earlier()
        if not self._card.follow_up:
            needed = [name for name in required(self._schema) if name in earlier]
            changed = any(self._values.get(name, earlier[name]) != earlier[name] for name in needed)
            if changed or not set(needed) & set(self._missing()):
                return
        # The user may be naming something that the worker does not know.
        words = self._ctx.goal
        self._offer(
            {k: v for k, v in earlier.items() if not near_names(words, self._names.get(k, ()))}
        )

    async def _ask_model(self, system: str, instructions: str) -> None:
        # A sensitive value is asked of the user, so that no model is set to look for it.
        open_to_model = [name for name in self._missing() if not self._mark(name).sensitive]
        wanted = [name for name in open_to_model if name not in self._names]
        ctx = self._ctx
        if not wanted or ctx.model is None or not ctx.goal:
            return
        declared = self._schema.get("properties", {})
        schema = {
            "type": "object",
            "properties": {name: {"anyOf": [declared[name], {"type": "null"}]} for name in wanted},
            **definitions(self._schema),
        }
        answers = "\n".join(answer.text for answer in self._card.answers)
        own_words = ctx.goal if self._card.maker == pb.MAKER_MODEL else ctx.instruction
        lines = [f"Function: {self._skill.name}. {self._skill.description}", f"Today: {ctx.today}"]
        for example in self._skill.examples[:3]:
            lines.append(f"Example: {example.request} -> {payloads.dumps(dict(example.input))}")
            if example.output is not None:
                lines.append(f"  for which it returns {payloads.dumps(dict(example.output))}")
        lines.append(f"Request: {ctx.goal}")
        if ctx.instruction != ctx.goal:
            lines.append(f"The part that matters here: {ctx.instruction}")
        lines += [f"{a.question.text} {a.text}" for a in self._card.answers]
        redaction.conceal(self._values, self._schema)
        proposal = await ctx.model.propose(
            "input",
            f"{system}\n{instructions}",
            redaction.without_concealed("\n".join(lines)),
            {**schema, "required": wanted},
            lambda draft: supported(
                {name: draft.get(name) for name in wanted},
                self._schema,
                own_words,
                f"{ctx.goal}\n{answers}",
                ctx.today,
            ),
            degrade=dict[str, Any],
            accepts=schema,
        )
        self._offer(proposal.value)

    def _settle_names(self) -> None:
        for field, known in self._names.items():
            value = self._values.get(field)
            for name in value if isinstance(value, list) else [value]:
                if not isinstance(name, str) or name in known:
                    continue
                found = self._name_in(name, field)
                if found is None and self._card.maker == pb.MAKER_MODEL and not self._ctx.answers:
                    found = self._name_in(self._ctx.goal, field)
                if found is None:
                    lead = self._wording(field).say("unknown", value=clip(name, 80))
                    raise self._question(field, lead, like=name)
                now = self._values[field]
                self._values[field] = (
                    [found if n == name else n for n in now] if isinstance(now, list) else found
                )

    def _name_in(self, text: str, field: str) -> str | None:
        one = {"type": "object", "properties": {field: {"type": "string"}}}
        found = read_input(one, text, today=self._ctx.today, names=self._names).get(field)
        return found if found in self._names[field] else None

    def _validated(self) -> BaseModel:
        for field in self._missing():
            schema = self._fields[field]
            if "properties" in schema and schema.get("format") != "date-range":
                raise Fail(
                    f"{self._skill.name} needs the input {field!r}; give it, or bind it to the"
                    " result of another task",
                    reason="INVALID_INPUT",
                )
            reasons = self._wording(field).why(self._ctx.goal, self._last_answer(field))
            raise self._question(field, *reasons, like=self._ctx.goal)
        try:
            return self._skill.input.from_json(payloads.dumps(self._values))
        except ValidationError as error:
            causes = validation_problems(error)
            field = str(next(iter(error.errors()[0]["loc"]), ""))
            if field in self.filled:
                lead = self._wording(field).say("refused", cause=causes[0])
                raise self._question(field, lead) from None
            message = f"the input of {self._skill.name} is not valid: {'; '.join(causes)}"
            raise Fail(message, reason="INVALID_INPUT") from None

    def _last_answer(self, field: str) -> str | None:
        own = [answer for answer in self._card.answers if answer.task_id == self._card.task_id]
        return own[-1].text if own and own[-1].question.field == field else None

    def _question(self, field: str, *reasons: str, like: str = "") -> Ask:
        mark, language, wording = self._mark(field), self._ctx.language, self._wording(field)
        near = near_names(like, self._names.get(field, ()))
        choices = near or list(self._names.get(field, ()))[:_CHOICES]
        for choice in self._fields[field].get("enum", ())[:_CHOICES]:
            choices.append(localize(mark.values.get(choice), language) or str(choice))
        parts = [*reasons, wording.question(), wording.offer(choices, near=bool(near))]
        text = ("" if language == "zh" else " ").join(filter(None, parts))
        return Ask(text, field=field, choices=choices)

    def _mark(self, field: str) -> Mark:
        return Mark.of(self._fields[field])

    def _wording(self, field: str) -> Wording:
        return Wording(Field.of(field, self._fields[field], self._schema, ()), self._ctx.language)
