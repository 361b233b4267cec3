"""The specialist who keeps a runner's records."""

import asyncio
import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, Field

from cardmesh import Context, Fail, File, Mark, Period, Worker, localize

from . import examples
from .activities import ParsedFile, Units, Unreadable, read_activities
from .activities.activity import Run
from .records import store, stored_runs
from .results import Imported, Review
from .review import MOST_WEEKS, last_days, review, within
from .samples import sample_runs
from .symptoms import warning
from .wording import Words, both

_USUAL_DAYS = 30
_MOST_NOTES = 8
_EVERYTHING = re.compile(
    r"\b(all[ -]time|all (of )?my (runs|records)|ever|in total|lifetime)\b"
    r"|全部|所有|累计|一共|总共",
    re.IGNORECASE,
)
_SAMPLE = both(
    "SAMPLE DATA: the running figures and any plan here belong to a made-up runner, not to you."
    " Send your own runs with --file activities=PATH.",
    "示例数据：这里的跑步数据和计划属于一位虚构的跑者，不是你的。"
    "请用 --file activities=PATH 导入你自己的记录。",
)
_MISNAMED = both(
    "Nothing was imported, because no file was sent under the name activities.",
    "没有导入任何记录，因为没有文件以 activities 为名发送。",
)
_LATEST_WEEKS = both("The table shows only the latest weeks.", "表中只列出最近的若干周。")

worker = Worker("data_agent", "Keeps the runner's own records, and computes figures from them")


class Query(BaseModel):
    period: Annotated[Period | None, Mark(both("Period", "时间段"))] = Field(
        None, description="The past days to look back on. Leave it out for the last 30."
    )
    export_units: Annotated[Units | None, Mark(verbatim=True, fresh=True, hidden=True)] = None
    sample_runs: Annotated[bool, Mark(verbatim=True, fresh=True, hidden=True)] = False


@worker.skill(examples=examples.DATA)
async def review_runs(query: Query, ctx: Context) -> Review:
    """Imports activity files, and gives a period's runs, distance, pace, load and VO2max trend."""
    files = await ctx.files("activities")
    parsed_files, refusals = await asyncio.to_thread(_read, files, query.export_units, ctx)
    if refusals and not parsed_files:
        raise Fail(" ".join(filter(None, [warning(ctx), *refusals])), reason="UNREADABLE_FILE")
    added = await store(parsed_files, ctx) if parsed_files else []

    runs = await stored_runs(ctx)
    is_sample = not files and (query.sample_runs or not runs)
    if is_sample:
        runs = sample_runs(ctx.today)
    period = _asked_period(query, ctx) or _usual_period(runs, ctx)

    result = review(runs, period, ctx.today, "sample" if is_sample else "own")
    result.warning = warning(ctx)
    result.sample_notice = localize(_SAMPLE, ctx.language) if is_sample else None
    result.refused = " ".join(refusals) or None
    result.empty = None if result.runs else localize(_empty(period, runs), ctx.language)
    result.imported = _imported(parsed_files, sum(added)) if parsed_files else None
    result.notes = _few(_notes(parsed_files, added), ctx)
    if not files and set(ctx.file_names) - {"documents"}:
        result.notes.append(localize(_MISNAMED, ctx.language))
    if len(result.weeks) == MOST_WEEKS and result.weeks[0].start > period.start:
        result.notes.append(localize(_LATEST_WEEKS, ctx.language))
    return result


def _read(
    sent: list[File], units: Units | None, ctx: Context
) -> tuple[list[ParsedFile], list[str]]:
    """A refused file does not hold up the others: a bulk export has many that are no activities."""
    parsed_files, causes = [], []
    for number, file in enumerate(sent):
        ctx.progress(file.name, number / len(sent))
        try:
            parsed_files.append(read_activities(file.content, file.name, units))
        except Unreadable as refusal:
            causes.append(refusal.cause)
    return parsed_files, _few(causes, ctx)


def _notes(parsed_files: list[ParsedFile], added: list[int]) -> list[Words]:
    """A guessed unit changes no run on record, so it is told only for a file with new runs."""
    return [
        note
        for parsed, new in zip(parsed_files, added, strict=True)
        for note in parsed.notes
        if new or note is not parsed.unit_note
    ]


def _imported(parsed_files: list[ParsedFile], added: int) -> Imported:
    return Imported(
        added=added,
        known=sum(len(parsed.runs) for parsed in parsed_files) - added,
        others=sum(parsed.others for parsed in parsed_files),
    )


def _asked_period(query: Query, ctx: Context) -> Period | None:
    """The period to look back on, as far as it has passed."""
    if query.period and query.period.start <= ctx.today:
        return Period(start=query.period.start, end=min(query.period.end, ctx.today))
    # A future period is the plan's only if it is the coming one. Any other is simply empty.
    is_far = query.period and query.period.start > ctx.today + timedelta(days=31)
    return query.period if is_far else None


def _usual_period(runs: Sequence[Run], ctx: Context) -> Period:
    """The last 30 days; for a runner who has none in them, the 30 up to the latest run."""
    days = [run.day for run in runs]
    if days and _EVERYTHING.search(ctx.goal):
        return Period(start=min(days), end=max(days))
    recent = last_days(_USUAL_DAYS, ctx.today)
    return recent if not days or within(runs, recent) else last_days(_USUAL_DAYS, max(days))


def _empty(period: Period, runs: Sequence[Run]) -> Words:
    english = f"The period from {period.start} to {period.end} is empty: there are no runs in it."
    chinese = f"{period.start} 至 {period.end} 没有跑步记录。"
    if days := [run.day for run in runs]:
        english += f" The records go from {min(days)} to {max(days)}."
        chinese += f"现有记录从 {min(days)} 到 {max(days)}。"
    return both(english, chinese)


def _few(notes: list[Words], ctx: Context) -> list[str]:
    texts = list(dict.fromkeys(localize(note, ctx.language) for note in notes))
    if (more := len(texts) - _MOST_NOTES) > 0:
        texts[_MOST_NOTES:] = [
            localize(both(f"And {more} more.", f"另有 {more} 条。"), ctx.language)
        ]
    return texts
