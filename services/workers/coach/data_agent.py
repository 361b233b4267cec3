"""The specialist who keeps a runner's records."""

import asyncio
import re
from collections.abc import Sequence
from datetime import timedelta
from functools import cache
from typing import Annotated, get_args

from pydantic import Field

from cardmesh import Ask, Context, Mark, Period, Worker, localize
from cardmesh.readers import read_input

from . import examples
from .activities.activity import Activity
from .figures import Inquiry
from .importing import ImportOptions, records_for
from .periods import WHICH_PERIOD, Days, asked_periods, between, so_far
from .query import Pick, Question
from .results import Figures, Review
from .review import MOST_WEEKS, last_days, nothing_in, review, within
from .wording import both

_USUAL_DAYS = 30
_LATEST_WEEKS = both("The table shows only the latest weeks.", "表中只列出最近的若干周。")
_ONE_OR_ALL = both(
    "Do you mean a figure, such as distance or pace, or one activity, such as the longest?",
    "你是想比较距离、配速等数据，还是想找最长或最快的一次？",
)
_question_schema = cache(Question.model_json_schema)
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


@worker.skill(examples=examples.QUERY)
async def query_activities(question: Question, ctx: Context) -> Figures:
    """Answers one question on the user's runs, rides and other activities, from their records and
    any file that they sent. With no dates, it looks at all records."""
    if ctx.read_by_code and not ctx.answers:
        _ask_what_code_cannot_tell(question, ctx)
    records = await records_for(question, ctx)
    days = [activity.day for activity in records.activities] or [ctx.today]

    def goes_on(goal: str) -> bool:  # As "only the treadmill" does, which asks for no figure.
        return "find" not in _stated(goal, ctx)

    periods = asked_periods(question, days[0], ctx, goes_on) or [
        Period(start=days[0], end=days[-1])
    ]
    if question.versus_first_day or question.versus_last_day:
        first, last = question.versus_first_day, question.versus_last_day
        periods = [*periods, between(first, last, days[0], ctx.today)]
    inquiry = Inquiry(question, [so_far(period, ctx.today) for period in periods], ctx.language)
    result = await asyncio.to_thread(inquiry.answer, records.activities)
    records.explain(result, ctx)
    return result


def _stated(goal: str, ctx: Context) -> dict[str, object]:
    return read_input(_question_schema(), goal, today=ctx.today)


def _ask_what_code_cannot_tell(question: Question, ctx: Context) -> None:
    """Every word of "my longest week" is read, but it is not about the longest run."""
    stated = _stated(ctx.goal, ctx).keys()
    if question.find in get_args(Pick) and {"find", "group_by"} <= stated:
        raise Ask(localize(_ONE_OR_ALL, ctx.language), field="find")
    # "On Sunday" may be the last one, or every one.
    is_plural = re.search(r"(day|end)s\b|每", ctx.goal)
    if {"find", "on_days"} <= stated and not (question.periods or is_plural):
        raise Ask(localize(WHICH_PERIOD, ctx.language), field="periods")


def _reviewed_period(query: Query, runs: Sequence[Activity], ctx: Context) -> Period:
    """By default the last 30 days; for a runner who has none in them, up to the latest run."""
    days = [run.day for run in runs] or [ctx.today]
    asked = asked_periods(query, days[0], ctx)
    # The coming weeks are the plan's. Any other period in the future is simply empty.
    asked = [p for p in asked if not ctx.today < p.start <= ctx.today + timedelta(days=31)]
    if len(asked) > 1:
        raise Ask(localize(WHICH_PERIOD, ctx.language), field="periods")
    if asked:
        return so_far(asked[0], ctx.today)
    if query.all_records:
        return Period(start=days[0], end=days[-1])
    recent = last_days(_USUAL_DAYS, ctx.today)
    return recent if within(runs, recent) else last_days(_USUAL_DAYS, days[-1])
