"""From the files of a request to the activities that an answer rests on."""

import asyncio
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field

from cardmesh import Ask, CardmeshError, Context, Fail, File, Mark, localize

from .activities import Glossary, OpenColumn, ParsedFile, Units, Unreadable, read_activities
from .activities.activity import Activity
from .activities.sports import RUNS, Sport
from .records import store, stored_activities
from .results import Figures, Imported, Review, Source
from .samples import sample_runs
from .symptoms import warning
from .wording import Words, both

Reply = TypeVar("Reply", bound=BaseModel)

_PROMPTS = Path(__file__).parent / "prompts"
_GLOSSARY_KEY = "glossary"
_MOST_NOTES = 8
_MOST_SPORTS = 40
_SAMPLE = both(
    "The figures and any plan here belong to a made-up runner, not to you. Send a file of your"
    " activities to see your own.",
    "这里的数据和计划属于一位虚构的跑者，不是你的。请发送你的运动记录文件（activities）。",
)
_MISNAMED = both(
    "Nothing was imported, because no file was sent under the name activities.",
    "没有导入任何记录，因为没有文件以 activities 为名发送。",
)


class ImportOptions(BaseModel):
    export_units: Annotated[Units | None, Mark(verbatim=True, fresh=True, hidden=True)] = None
    sample_runs: Annotated[bool, Mark(verbatim=True, fresh=True, hidden=True)] = False


class _Columns(BaseModel):
    sport: str | None = Field(None, description="The kind of activity")
    start: str | None = Field(None, description="The date on which it was done")
    distance: str | None = None
    time: str | None = Field(None, description="How long it took")
    heart_rate: str | None = Field(None, description="The average heart rate")
    climb: str | None = Field(None, description="The total ascent")
    calories: str | None = None


class _NamedSport(BaseModel):
    name: str
    sport: Sport


class _Sports(BaseModel):
    sports: list[_NamedSport]


@dataclass
class Records:
    activities: list[Activity]
    source: Source
    imported: Imported | None
    refusals: list[str]
    notes: list[str]

    def explain(self, result: Review | Figures, ctx: Context) -> None:
        """Says in the result where its figures come from."""
        result.warning = warning(ctx)
        result.source = self.source
        result.sample_notice = localize(_SAMPLE, ctx.language) if self.source == "sample" else None
        result.refused = " ".join(self.refusals) or None
        result.notes = [*self.notes, *result.notes]


async def records_for(options: ImportOptions, ctx: Context) -> Records:
    """The user's records, with the request's files added. Samples stand in only if none came."""
    files = await ctx.files("activities")
    parsed_files, refusals = await _read_all(files, options.export_units, ctx)
    if refusals and not parsed_files:
        raise Fail(_warned(" ".join(refusals), ctx), reason="UNREADABLE_FILE")
    added = await store(parsed_files, ctx) if parsed_files else []
    activities = await stored_activities(ctx)
    if not ctx.file_names and (options.sample_runs or not activities):
        return Records(sample_runs(ctx.today), "sample", None, [], [])

    notes = _notes(parsed_files, added)
    if not files and set(ctx.file_names) - {"documents"}:
        if not activities:
            raise Fail(_warned(localize(_MISNAMED, ctx.language), ctx), reason="UNREADABLE_FILE")
        notes.append(_MISNAMED)
    imported = _imported(parsed_files, added) if parsed_files else None
    return Records(activities, "own", imported, refusals, _few(notes, ctx))


async def _read_all(
    files: list[File], units: Units | None, ctx: Context
) -> tuple[list[ParsedFile], list[str]]:
    """A refused file does not hold up the others: a bulk export has many that are no activities."""
    stored = await ctx.state.get(_GLOSSARY_KEY, {}) if files else {}
    glossary = Glossary(**stored)
    before = asdict(glossary)
    parsed_files, causes, unclear = [], [], []
    for number, file in enumerate(files):
        ctx.progress(file.name, number / len(files))
        try:
            parsed_files.append(await _read(file, units, glossary, ctx))
        except OpenColumn:
            unclear.append(file)
        except Unreadable as refusal:
            causes.append(refusal.cause)
    # Beside files that can be read, one that is unclear is most likely no list of activities.
    may_ask = not parsed_files
    for file in unclear:
        try:
            parsed_files.append(await _read(file, units, glossary, ctx, may_ask=may_ask))
        except OpenColumn:
            english = f"The columns of {file.name} are unclear. If it lists runs, send it alone."
            causes.append(both(english, f"{file.name} 的列不明确。若是跑步记录，请单独发送。"))
        except Unreadable as refusal:
            causes.append(refusal.cause)
    if asdict(glossary) != before:  # A file comes again with every turn of a conversation.
        await ctx.state.set(_GLOSSARY_KEY, asdict(glossary))
    return parsed_files, _few(causes, ctx)


async def _read(
    file: File, units: Units | None, glossary: Glossary, ctx: Context, *, may_ask: bool = False
) -> ParsedFile:
    """Reads the file again after each thing that the glossary learns."""
    while True:
        try:
            parsed = await asyncio.to_thread(
                read_activities, file.content, file.name, units, glossary
            )
        except OpenColumn as unclear:
            if not may_ask:
                raise
            await _learn_column(unclear, glossary, ctx)
            continue
        if not await _learn_sports(parsed.unknown_sports[:_MOST_SPORTS], glossary, ctx):
            return parsed


async def _learn_column(unclear: OpenColumn, glossary: Glossary, ctx: Context) -> None:
    """Takes the column from the user's answer, or else from the model, or else asks."""
    question = _warned(localize(unclear.cause, ctx.language), ctx)
    choices = {header.casefold(): header for header in unclear.choices}
    answers = [text.strip().casefold() for asked, text in ctx.answers if asked == question]
    picked = [choices[text] for text in answers if text in choices]
    headers = {unclear.role: picked[-1]} if picked else {}
    if not answers:
        cells = {header: [c[:40] for c in column[:3]] for header, column in unclear.samples.items()}
        if columns := await _ask_model("columns", cells, _Columns, ctx):
            headers = {role: header for role, header in columns if header in unclear.samples}
    roles = {header: role for role, header in headers.items() if header not in glossary.roles}
    header = headers.get(unclear.role)
    # Each round must teach something, or the file would be read for ever.
    if header not in unclear.choices or glossary.roles.get(header) == unclear.role:
        raise Ask(question, choices=unclear.choices)
    glossary.roles |= roles | {header: unclear.role}


async def _learn_sports(names: list[str], glossary: Glossary, ctx: Context) -> bool:
    reply = await _ask_model("sports", names, _Sports, ctx) if names else None
    sports = {each.name: each.sport for each in reply.sports if each.name in names} if reply else {}
    glossary.sports |= sports
    return bool(sports)


async def _ask_model(prompt: str, data: object, form: type[Reply], ctx: Context) -> Reply | None:
    """None if there is no model or it gives nothing usable, for the file can be read without."""
    if ctx.model:
        system = (_PROMPTS / f"{prompt}.md").read_text("utf-8")
        with suppress(CardmeshError):
            return await ctx.model.ask(json.dumps(data, ensure_ascii=False), form, system=system)
    return None


def _warned(text: str, ctx: Context) -> str:
    return " ".join(filter(None, [warning(ctx), text]))


def _notes(parsed_files: list[ParsedFile], added: list[list[Sport]]) -> list[Words]:
    """A guessed unit changes nothing on record, so it is told only for a file with new rows."""
    return [
        note
        for parsed, new in zip(parsed_files, added, strict=True)
        for note in parsed.notes
        if new or note is not parsed.unit_note
    ]


def _imported(parsed_files: list[ParsedFile], added: list[list[Sport]]) -> Imported:
    new = sum(sport in RUNS for sports in added for sport in sports)
    runs = sum(len(parsed.runs) for parsed in parsed_files)
    others = sum(len(parsed.activities) for parsed in parsed_files) - runs
    return Imported(added=new, known=runs - new, others=others)


def _few(notes: list[Words], ctx: Context) -> list[str]:
    texts = list(dict.fromkeys(localize(note, ctx.language) for note in notes))
    if (more := len(texts) - _MOST_NOTES) > 0:
        texts[_MOST_NOTES:] = [
            localize(both(f"And {more} more.", f"另有 {more} 条。"), ctx.language)
        ]
    return texts
