"""The specialist who keeps a runner's records."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from cardmesh import Ask, Context, Mark, ModelUnavailable, Period, Worker, localize
from cardmesh.readers import find_periods

from . import examples
from .activities.activity import Activity
from .figures import Inquiry
from .importing import ImportOptions, records_for
from .periods import Days, asked_periods, between, so_far
from .query import Question
from .reading import read_question
from .results import Figures, Review
from .review import MOST_WEEKS, last_days, nothing_in, review, within
from .wording import both

_USUAL_DAYS = 30
_LATEST_WEEKS = both("The table shows only the latest weeks.", "表中只列出最近的若干周。")
_ONE_PERIOD = both(
    "A review covers one period. Which one do you want?", "一次只能回顾一个时间段，请问看哪一个？"
)
_KEPT = both(
    "This keeps the scope of the earlier question. To change it, name a period or a sport, or"
    ' add "ever".',
    "沿用了之前问题的范围。如需更改，请说明时间段或运动，或查询全部记录。",
)
_ONLY_AVERAGES = both(
    "Only each activity's average is kept, and no peak within it, so this goes by the averages.",
    "记录中只有每次运动的平均值，没有其间的峰值，因此这里比较的是平均值。",
)
_ALL = ["all time", "all my", "all of my", "in total", "全部", "所有"]

worker = Worker("data_agent", "Keeps the runner's own records, and computes figures from them")


class Query(ImportOptions, Days):
    """Give no input for the last 30 days."""

    all_records: Annotated[bool, Mark(both("All records", "全部记录"), aliases={"true": _ALL})] = (
        Field(False, description="Review everything on record.")
    )


@worker.skill(examples=examples.REVIEW)
async def review_runs(query: Query, ctx: Context) -> Review:
    """Reviews how running is going: runs, distance, pace, weekly load and VO2max trend. Imports
    any activity files first."""
    records = await records_for(query, ctx)
    runs = [activity for activity in records.activities if activity.is_run]
    period = _reviewed_period(query, runs, ctx)
    result = review(runs, period, ctx.today, records.source)
    result.empty = None if result.runs else localize(nothing_in(period, runs), ctx.language)
    result.imported = records.imported
    if len(result.weeks) == MOST_WEEKS and result.weeks[0].start > period.start:
        result.notes.append(localize(_LATEST_WEEKS, ctx.language))
    records.explain(result, ctx)
    return result


async def _figures_as_read(question: Question, ctx: Context) -> Figures:
    return await _figures(question, ctx, as_read=True)


@worker.skill(examples=examples.QUERY, fallback=_figures_as_read)
async def query_activities(question: Question, ctx: Context) -> Figures:
    """Answers one question on the user's runs, rides and other activities, from their records and
    any file that they sent. With no dates, it looks at all records."""
    return await _figures(question, ctx, as_read=False)


async def _figures(question: Question, ctx: Context, *, as_read: bool) -> Figures:
    """With `as_read`, which is the fallback, it answers however doubtful the reading is."""
    reading = read_question(question, ctx)
    question = reading.question
    is_extreme = question.statistic in ("highest", "lowest") and not question.group_by
    notes: list[str] = []
    if is_extreme and question.find in ("heart_rate", "speed"):
        said = reading.doubts if ctx.read_by_code else notes
        said.append(localize(_ONLY_AVERAGES, ctx.language))
    if reading.doubts and not as_read:
        raise ModelUnavailable(" ".join(reading.doubts), reason="NOT_COVERED")

    records = await records_for(question, ctx)
    days = [activity.day for activity in records.activities] or [ctx.today]
    asked = asked_periods(question, days[0], ctx, reading.earlier_goals)
    periods = asked or [Period(start=days[0], end=days[-1])]
    if question.versus_first_day or question.versus_last_day:
        first, last = question.versus_first_day, question.versus_last_day
        periods = [*periods, between(first, last, days[0], ctx.today)]
    inquiry = Inquiry(question, [so_far(period, ctx.today) for period in periods], ctx.language)
    result = await asyncio.to_thread(inquiry.answer, records.activities)
    if reading.keeps_scope or (asked and not question.names_days):
        reading.remarks.insert(0, localize(_KEPT, ctx.language))
    result.caveat = " ".join([*reading.doubts, *reading.remarks]) or None
    result.notes = [*result.notes, *notes]
    records.explain(result, ctx)
    return result


def _reviewed_period(query: Query, runs: Sequence[Activity], ctx: Context) -> Period:
    """By default the last 30 days; for a runner who has none in them, up to the latest run."""
    days = [run.day for run in runs] or [ctx.today]
    asked = asked_periods(query, days[0], ctx)
    # The coming weeks are the plan's. Any other period in the future is simply empty.
    asked = [p for p in asked if not ctx.today < p.start <= ctx.today + timedelta(days=31)]
    if len(asked) > 1:  # The others may be for another task.
        own = [span.value for span in find_periods(ctx.instruction, today=ctx.today)]
        asked = [period for period in asked if period in own] or asked
    if len(asked) > 1:
        choices = [f"{period.start} to {period.end}" for period in asked]
        raise Ask(localize(_ONE_PERIOD, ctx.language), field="periods", choices=choices)
    if asked:
        return so_far(asked[0], ctx.today)
    if query.all_records:
        return Period(start=days[0], end=days[-1])
    recent = last_days(_USUAL_DAYS, ctx.today)
    return recent if within(runs, recent) else last_days(_USUAL_DAYS, days[-1])
