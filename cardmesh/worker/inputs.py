"""Completing a skill's input: by its own reader, by a model or by code, and then by asking."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from cardmesh import v1 as pb
from cardmesh.errors import Ask, Fail, clip
from cardmesh.models.meter import current_meter
from cardmesh.readers.fields import Field
from cardmesh.readers.inputs import read_answer, read_input
from cardmesh.readers.names import near_names
from cardmesh.readers.phrases import pack
from cardmesh.schema import payloads
from cardmesh.schema.marks import Mark
from cardmesh.schema.validation import validation_problems
from cardmesh.schema.walking import properties, required
from cardmesh.text.language import localize
from cardmesh.text.spans import Found
from cardmesh.worker.context import Context
from cardmesh.worker.extraction import extract
from cardmesh.worker.questions import QuestionWording
from cardmesh.worker.skill import Callback, Skill

if TYPE_CHECKING:
    from cardmesh.readers.unread import Phrasing

_CHOICES = 10


class InputFiller:
    """One skill's input on its way to being complete.

    A value that came with the card stands, unless the user was asked about it since. What is open
    is filled by the skill's own reader, else by the model, and by code only if there is neither.
    """

    def __init__(
        self, skill: Skill, card: pb.TaskCard, given: dict[str, Any], ctx: Context
    ) -> None:
        self._skill = skill
        self._card = card
        self._ctx = ctx
        self._given = given
        self._goal = card.goal or card.instruction
        self._answers = [answer for answer in card.answers if answer.task_id == card.task_id]
        self._schema = skill.input_schema
        self._fields = properties(self._schema)
        self._names: dict[str, Sequence[str]] = {}
        self._values: dict[str, Any] = {}
        self._models_question = ""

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
        asked = {answer.question.field for answer in self._answers}
        if self._card.input_final:
            self._offer(self._given)
        else:
            standing = {k: v for k, v in self._given.items() if k not in asked}
            if self._skill.reader is None:
                await self._fill(standing, asked & self._fields.keys(), system, instructions)
            else:
                read = await self._skill.reader(self._ctx, dict(self._given), self._earlier())
                self._offer(self._given | read | standing)
        self._settle_names()
        return self._validated()

    async def _fill(
        self, standing: dict[str, Any], asked: set[str], system: str, instructions: str
    ) -> None:
        card = self._card
        # An answer that says more than was asked may correct any value: "7, but only 5 dollars".
        corrects = any(self._says_more(answer) for answer in self._answers)
        for answer in reversed(self._answers):
            self._offer(self._plain_answer(answer))
        open_to_answers = {n for n in standing if corrects and self._field(n).kind != "other"}
        self._offer({k: v for k, v in standing.items() if k not in open_to_answers})
        for answer in reversed(card.answers):
            self._offer({k: v for k, v in self._plain_answer(answer).items() if k not in standing})
        self._offer(
            {k: v for k, v in self._ctx.constraints.items() if k in self._fields.keys() - asked}
        )
        if self._goal:
            self._offer({name: self._goal for name in self._fields if self._is_request(name)})

        # No model is shown these, so code reads them whatever fills the rest.
        unseen = set(filter(self._is_unseen, self._fields))
        if unseen - self._values.keys():
            earlier = {k: v for k, v in self._earlier().items() if self._mark(k).hidden}
            self._offer({k: v for k, v in (earlier | self._read()).items() if k in unseen})
        due = (set(self._missing()) | asked) - self._values.keys()
        due |= self._fields.keys() - self._values.keys() if corrects else set()
        unfilled = [name for name in self._fields if name not in self._values]
        wanted = [n for n in unfilled if n not in unseen and (n in due or not card.input_decided)]
        # A task that was added as another's source has had no model read the request for it.
        is_source = card.maker == pb.MAKER_MODEL and not card.input_decided
        is_due = due - unseen or (is_source and not self._skill.is_agent)
        if wanted and is_due and self._ctx.model and self._goal:
            extraction = await extract(
                self._skill,
                card,
                self._ctx,
                wanted=wanted,
                known=standing | self._values,
                earlier=self._earlier(),
                names=self._names,
                system=system,
                instructions=instructions,
            )
            if extraction is not None:
                self._offer(standing | extraction.values)
                self._models_question = extraction.question
                return
        if wanted:
            self._offer({k: v for k, v in self._read().items() if k in wanted})
            self._remember(wanted)
        self._offer(self._given)
        self._ctx.read_by_code = bool(self._goal) and not card.input_decided

    def _offer(self, found: Mapping[str, Any]) -> None:
        for name, value in found.items():
            self._values.setdefault(name, value)

    def _missing(self) -> list[str]:
        return [name for name in required(self._schema) if name not in self._values]

    def _plain_answer(self, answer: pb.Answer) -> dict[str, Any]:
        """The value of an answer that gives one and says nothing else."""
        name = answer.question.field
        if name not in self._fields or self._says_more(answer):
            return {}
        found = self._read_answer(answer.text, name)
        value = found.get(name)
        return (
            {} if isinstance(value, str) and value not in self._names.get(name, [value]) else found
        )

    def _says_more(self, answer: pb.Answer) -> bool:
        if (name := answer.question.field) not in self._fields:
            return False
        return bool(self._read_answer(answer.text, name).keys() - {name} or self._unread_in(answer))

    def _unread_in(self, answer: pb.Answer) -> list[Found[bool]]:
        from cardmesh.readers.unread import unread

        name = answer.question.field
        if self._field(name).kind in ("string", "request"):
            return []
        return unread(
            answer.text,
            [self._field(each) for each in self._fields],
            lambda text: self._read_answer(text, name),
            self._phrasing(answer.question.text, self._goal),
            today=self._ctx.today,
        )

    def _read(self) -> dict[str, Any]:
        """What code makes of the answers and the request. The latest words come first."""
        found = self._read_words(self._goal)
        if self._card.maker != pb.MAKER_MODEL and self._card.instruction not in ("", self._goal):
            found |= self._read_words(self._card.instruction)
        if self._card.input_decided:
            needed = required(self._schema)
            found = {k: v for k, v in found.items() if k in needed or self._is_unseen(k)}
        found |= self._given
        for answer in [*self._card.answers, *self._answers]:
            name = answer.question.field
            if name not in self._fields:
                found |= self._read_words(answer.text)
                continue
            # A number among words that code does not know may count anything: "5 minutes, please".
            is_number = self._field(name).kind == "number"
            if not any(span.value or is_number for span in self._unread_in(answer)):
                found |= self._read_answer(answer.text, name)
        return found

    def _read_words(self, text: str) -> dict[str, Any]:
        if not text or not self._fields:
            return {}
        examples, today = self._skill.examples, self._ctx.today
        found = read_input(self._schema, text, today=today, names=self._names, examples=examples)
        return {name: value for name, value in found.items() if not self._is_request(name)}

    def _read_answer(self, text: str, name: str) -> dict[str, Any]:
        return read_answer(self._schema, name, text, today=self._ctx.today, names=self._names)

    def _earlier(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in payloads.load_object(self._card.remembered_json).items()
            if name in self._fields and not self._mark(name).fresh
        }

    def _remember(self, wanted: Sequence[str]) -> None:
        """Takes the earlier values as a set, so that half of one subject never joins another."""
        earlier = self._earlier()
        if not self._card.follow_up:
            needed = [name for name in required(self._schema) if name in earlier]
            changed = any(self._values.get(name, earlier[name]) != earlier[name] for name in needed)
            if changed or not set(needed) & set(self._missing()):
                return
        # The user may be naming something that the worker does not know.
        for name in earlier.keys() & wanted:
            if not near_names(self._goal, self._names.get(name, ())):
                self._offer({name: earlier[name]})

    def reading(self, worker_description: str) -> pb.Reading:
        """The words of the request that meant nothing to this task. Ask after the skill has run."""
        from cardmesh.readers.unread import unread

        fields = [self._field(name) for name in self._fields]
        kinds = {field.kind for field in fields if not field.mark.hidden}
        looked, meter = self._ctx._words_were_read, current_meter.get()
        asked_a_model = meter is not None and meter.usage.model_calls
        if "request" in kinds or (looked and (asked_a_model or not kinds)):
            return pb.Reading()  # The skill reads the request itself.
        # A skill that looks at the request may know what to do with several of its own names.
        asked = {answer.question.field for answer in self._card.answers}
        settled = {*self._given, *(self._names if looked else ()), *asked}
        phrasing = self._phrasing(worker_description, *_texts(self._skill.output_schema))
        spans = unread(
            self._goal, fields, self._read_words, phrasing, today=self._ctx.today, settled=settled
        )
        # Unknown words were most likely a try at the value that the user was then asked for.
        was_a_try = any(name not in self._fields or not self._mark(name).hidden for name in asked)
        kept = [span for span in spans if span.value or not was_a_try]
        return pb.Reading(
            unread=sorted({at for span in kept for at in range(span.start, span.end)})
        )

    def _phrasing(self, *more: str) -> "Phrasing":
        from cardmesh.readers.unread import Phrasing

        info = self._skill.describe()
        given = [value for value in self._given.values() if isinstance(value, str)]
        labels = [info.name, *_texts(self._schema), *given, *more]
        return Phrasing([info.description, *info.examples], labels)

    def _settle_names(self) -> None:
        """Spells each name as the worker does. One that it does not know is asked about."""
        for field, known in self._names.items():
            if (value := self._values.get(field)) is None:
                continue
            names = value if isinstance(value, list) else [value]
            if unknown := [name for name in names if isinstance(name, str) and name not in known]:
                spelt = {pack(name): name for name in known}
                for name in (name for name in unknown if pack(name) not in spelt):
                    lead = self._wording(field).say("unknown", value=clip(name, 80))
                    raise self._question(field, lead, like=name)
                names = [spelt[pack(name)] if name in unknown else name for name in names]
                self._values[field] = names if isinstance(value, list) else names[0]

    def _validated(self) -> BaseModel:
        for field in self._missing():
            schema = self._fields[field]
            if "properties" in schema and schema.get("format") != "date-range":
                raise Fail(
                    f"{self._skill.name} needs the input {field!r}; give it, or bind it to the"
                    " result of another task",
                    reason="INVALID_INPUT",
                )
            reasons = self._wording(field).why(self._goal, self._last_answer(field))
            question = self._question(field, *reasons, like=self._goal)
            if self._models_question and not self._mark(field).ask:
                raise Ask(self._models_question, field=field, choices=question.choices)
            raise question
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
        own = self._answers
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

    def _is_unseen(self, field: str) -> bool:
        return self._mark(field).hidden or self._mark(field).sensitive

    def _is_request(self, field: str) -> bool:
        return self._field(field).kind == "request"

    def _field(self, name: str) -> Field:
        return Field.of(name, self._fields[name], self._schema, self._names.get(name, ()))

    def _wording(self, field: str) -> QuestionWording:
        return QuestionWording(
            Field.of(field, self._fields[field], self._schema, ()), self._ctx.language
        )


def _texts(schema: Any) -> Iterator[str]:
    """The names, titles, descriptions and marks in a schema."""
    if isinstance(schema, Mapping):
        yield from schema.get("properties", ())
        for keyword, inner in schema.items():
            if keyword not in ("type", "$ref", "format", "pattern") or not isinstance(inner, str):
                yield from _texts(inner)
    elif isinstance(schema, list | tuple):
        for inner in schema:
            yield from _texts(inner)
    elif isinstance(schema, str):
        yield schema
