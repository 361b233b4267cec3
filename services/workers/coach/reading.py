"""With no model: what a question keeps from earlier turns, and where code may have misread it."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, get_args

from cardmesh import Ask, Context, localize
from cardmesh.readers import find_periods, read_input

from .periods import GOES_ON, WHICH_PERIOD
from .query import ASK_WHAT, FILTERS, Pick, Question
from .symptoms import care_for
from .wording import Words, both

_EVER = re.compile(r"\b(ever|in total|all (of )?my)\b|全部|所有(?!运动)", re.I)
_ASKS = re.compile(r"^\W*(how|wh\w+|did|do|have|am|was)\b|[几吗]|多少|什么", re.I)
_OF_ANY_SPORT = ("calories", "time", "active_days")
_ONE_OR_ALL = both(
    "Do you mean a figure, such as distance or pace, or one activity, such as the longest?",
    "你是想比较距离、配速等数据，还是想找最长或最快的一次？",
)
_NOT_THE_QUESTION = both(
    "I could not tell what “{words}” asks for, so this figure may not answer it.",
    "未能理解“{words}”问的是什么，这个数字可能答非所问。",
)
_STILL_UNREAD = both(
    "Earlier, “{words}” was not understood, and this answer does not allow for it either.",
    "之前未能理解“{words}”，这次的回答同样没有考虑它。",
)
_question_schema = cache(Question.model_json_schema)


@dataclass
class Reading:
    question: Question
    earlier_goals: list[str] = field(default_factory=list)
    """Those whose period still holds, unless the question names its own."""
    keeps_scope: bool = False
    """Whether a sport or a limit comes from an earlier turn."""
    doubts: list[str] = field(default_factory=list)
    """Why the result may not answer the question."""
    remarks: list[str] = field(default_factory=list)


def read_question(question: Question, ctx: Context) -> Reading:
    """A message that names both its figure and its period starts anew. Any other keeps the rest."""
    if not ctx.read_by_code:
        return Reading(question)
    stated = _stated(ctx.goal, ctx)
    if not ctx.answers:
        _ask_what_code_cannot_tell(question, stated, ctx)
    goals = [goal for goal in ctx.earlier_goals if _is_on_the_records(goal, ctx)]
    scope, unread = _scope_of([*goals, ctx.goal], ctx)
    values = {name: value for name, value in scope.items() if name not in question.model_fields_set}
    is_best = question.statistic == "highest" and re.search(r"\bbest\b", ctx.goal, re.I)
    if is_best and question.find == "time" and not question.group_by:  # "My best 5k time".
        values |= {"find": "fastest", "statistic": "total"}
    elif question.find in _OF_ANY_SPORT and "sport" not in {*scope, *question.model_fields_set}:
        values["sport"] = "all_sports"

    since = max((at for at, goal in enumerate(goals) if _EVER.search(goal)), default=0)
    earlier = [] if _EVER.search(ctx.goal) else goals[since:]
    keeps = any(scope[name] != "run" for name in scope.keys() - stated.keys())
    reading = Reading(question.model_copy(update=values), earlier, keeps)

    def say(text: Words, words: str) -> str:
        return localize(text, ctx.language).format(words=words)

    # A figure that was picked from a list, or left over from the last turn, answers no question.
    is_left_over = ctx.earlier_goals and _ASKS.search(ctx.goal) and not GOES_ON.search(ctx.goal)
    is_picked = any(localize(ASK_WHAT, ctx.language) in asked for asked, _ in ctx.answers)
    if is_picked or (is_left_over and "find" not in stated):
        reading.doubts.append(say(_NOT_THE_QUESTION, ctx.goal))
    still = reading.remarks if "find" in stated else reading.doubts
    still += [say(_STILL_UNREAD, words) for words in unread]
    return reading


def _stated(goal: str, ctx: Context) -> dict[str, Any]:
    stated = read_input(_question_schema(), goal, today=ctx.today)
    # In "run the most" and 跑量, the figure takes the sport's word for its own.
    return {"sport": "run"} | stated if re.search(r"(?i)\bruns?\b|跑", goal) else stated


def _is_on_the_records(goal: str, ctx: Context) -> bool:
    """A complaint, such as "my knee hurt yesterday", sets no scope. Nor does a plan."""
    periods = [span.value for span in find_periods(goal, today=ctx.today) if span.value]
    is_to_come = periods and all(period.start > ctx.today for period in periods)
    return "find" in _stated(goal, ctx) or not (is_to_come or care_for(goal) != "none")


def _scope_of(goals: list[str], ctx: Context) -> tuple[dict[str, Any], list[str]]:
    """The sport and limits that hold at the last goal, and the earlier words that went unread."""
    # A report quotes the words that it did not understand.
    replies = "\n".join(message.text for message in ctx.history if message.role != "user")
    quoted = dict.fromkeys(re.findall("“([^”]+)”", replies))
    scope: dict[str, Any] = {}
    unread: list[str] = []
    for at, goal in enumerate(goals, 1):
        stated, goes_on = _stated(goal, ctx), GOES_ON.search(goal)
        if "find" in stated and not goes_on and ("periods" in stated or _EVER.search(goal)):
            scope, unread = {name: scope[name] for name in scope.keys() & {"sport"}}, []
        is_question = "find" in stated or goes_on or at == len(goals)
        named = ("sport", *FILTERS) if is_question else ("sport",)
        scope |= {name: stated[name] for name in named if name in stated}
        if at < len(goals):
            unread = [] if "find" in stated else unread
            unread += [words for words in quoted if words in goal and words not in unread]
    return scope, unread


def _ask_what_code_cannot_tell(question: Question, stated: dict[str, Any], ctx: Context) -> None:
    """Every word of "my longest week" is read, but it is not about the longest run."""
    if question.find in get_args(Pick) and {"find", "group_by"} <= stated.keys():
        raise Ask(localize(_ONE_OR_ALL, ctx.language), field="find")
    # "On Sunday" may be the last one, or every one.
    is_plural = re.search(r"(day|end)s\b|每", ctx.goal)
    if {"find", "on_days"} <= stated.keys() and not (question.periods or is_plural):
        raise Ask(localize(WHICH_PERIOD, ctx.language), field="periods")
