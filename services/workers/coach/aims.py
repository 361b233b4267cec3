"""What a runner is training for, and when they can train. It is kept from week to week."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from cardmesh import Ask, Context, Mark, localize
from cardmesh.readers import read_input

from .vdot import pace_text
from .wording import WEEKDAYS, Weekday, both

Race = Literal["5k_race", "10k_race", "half_marathon_race", "marathon_race"]

_KEY = "aims"
_RACES = {
    "5k_race": (5.0, both("5K", "5公里")),
    "10k_race": (10.0, both("10K", "10公里")),
    "half_marathon_race": (21.1, both("half marathon", "半马")),
    "marathon_race": (42.2, both("marathon", "全马")),
}
# Only a race that is trained for, because "I ran a 10K" sets no goal.
_TRAINING_FOR = {
    race: [*(f"for {word} {name['en']}" for word in ("a", "the", "my")), f"备战{name['zh']}"]
    for race, (_, name) in _RACES.items()
}
_IN_CHINESE = {day: [words["zh"]] for day, words in WEEKDAYS.items()}
_WHICH_DAYS = both("On which days of the week can you run?", "你每周哪几天可以跑步？")
_WHEN = both(
    "On which date is the race? Give the year too, or say that it has none yet.",
    "比赛是哪一天？请写上年份；还没定也可以直接说。",
)


class Wishes(BaseModel):
    race: Annotated[
        Literal[Race, "no_race"] | None,
        Mark(both("Goal", "目标"), aliases=_TRAINING_FOR, fresh=True),
    ] = Field(None, description="The race to train for, or the nearest. no_race forgets it.")
    race_date: Annotated[date | None, Mark(both("Race date", "比赛日期"), fresh=True)] = Field(
        None, description="The day of that race, as YYYY-MM-DD."
    )
    target_minutes: Annotated[float | None, Mark(fresh=True)] = Field(
        None, gt=0, lt=1440, description="The finishing time aimed for in it, in minutes."
    )
    free_days: Annotated[
        list[Weekday],
        Mark(aliases=_IN_CHINESE, fresh=True),
    ] = Field([], description="All the days on which the runner can train.")
    busy_days: Annotated[
        list[Weekday],
        Mark(aliases=_IN_CHINESE, fresh=True),
    ] = Field([], description="Days on which the runner cannot train.")
    runs_a_week: Annotated[int | None, Mark(unit="runs a week", fresh=True)] = Field(
        None, ge=1, le=6, description="How many times a week the runner wants to run."
    )
    easy_week: Annotated[bool, Mark(fresh=True)] = Field(
        False, description="True if the runner asks for a lighter week, or for no hard session."
    )
    just_this_once: Annotated[bool, Mark(fresh=True)] = Field(
        False, description="True if these hold for next week only, and are not to be remembered."
    )


class Aims(BaseModel):
    race: Race | None = None
    race_date: date | None = None
    target_seconds: int | None = None
    days: list[int] = list(range(7))
    """Those that are free, with Monday as 0."""
    runs_a_week: int | None = None
    is_easy: bool = Field(False, exclude=True)
    """For next week only."""

    @property
    def race_km(self) -> float | None:
        return _RACES[self.race][0] if self.race else None

    @property
    def race_pace(self) -> str | None:
        seconds, km = self.target_seconds, self.race_km
        return pace_text(seconds / km) if seconds and km else None

    def told(self, today: date, language: str) -> list[str]:
        said = []
        if self.race:
            english, chinese = _RACES[self.race][1].values()
            said.append(both(f"Goal: {english}", f"目标：{chinese}"))
        if day := self.race_date:
            left = (day - today).days
            soon = both(f", in {left} days", f"，还有 {left} 天") if left > 0 else both("", "")
            said.append(both(f"Race on {day}{soon['en']}", f"比赛日期 {day}{soon['zh']}"))
        if pace := self.race_pace:
            said.append(both(f"Target pace: {pace} min/km", f"目标配速：{pace} 分/公里"))
        if len(self.days) < 7:
            names = ", ".join(localize(list(WEEKDAYS.values())[d], language) for d in self.days)
            said.append(both(f"Free days: {names or 'none'}", f"可训练：{names or '无'}"))
        if count := self.runs_a_week:
            said.append(both(f"Up to {count} runs a week", f"每周最多跑 {count} 次"))
        return [localize(text, language) for text in said]


class _AnyDays(BaseModel):
    days: Annotated[list[Weekday], Mark(aliases=_IN_CHINESE)] = []


async def aims_for(wishes: Wishes, ctx: Context) -> Aims:
    """What is remembered, with what the request changes."""
    if ctx.read_by_code:
        _ask_what_code_cannot_tell(wishes, ctx)

    def changed(stored: dict[str, object]) -> dict[str, object]:
        return _changed(Aims.model_validate(stored), wishes, ctx.today).model_dump(mode="json")

    if wishes.just_this_once:
        aims = changed(await ctx.state.get(_KEY, {}))
    else:
        aims = await ctx.state.update(_KEY, changed, {})
    return Aims.model_validate(aims | {"is_easy": wishes.easy_week})


def _ask_what_code_cannot_tell(wishes: Wishes, ctx: Context) -> None:
    """A wrong reading would be remembered, so doubt is put to the user."""
    read = read_input(Wishes.model_json_schema(), ctx.goal, today=ctx.today)
    # Whether a day that is named is free or busy lies in words that code does not read.
    if "busy_days" in read:
        wishes.busy_days = []
    question = localize(_WHICH_DAYS, ctx.language)
    is_given = (wishes.free_days or wishes.busy_days) and "free_days" not in read
    is_settled = is_given or (wishes.free_days and question in dict(ctx.answers))
    if not is_settled and read_input(_AnyDays.model_json_schema(), ctx.goal, today=ctx.today):
        raise Ask(question, field="free_days")
    # The readers make nothing of a date with no year, or of "in six weeks".
    question = localize(_WHEN, ctx.language)
    is_dated = wishes.race_date and wishes.race_date >= ctx.today
    if read.get("race") in _RACES and not is_dated and question not in dict(ctx.answers):
        raise Ask(question, field="race_date")
    # With no race beside them, a date and a time that code read were mentioned in passing.
    for name in ("race_date", "target_minutes"):
        if not wishes.race and name in read:
            setattr(wishes, name, None)


def _changed(aims: Aims, wishes: Wishes, today: date) -> Aims:
    is_over = aims.race_date and (today - aims.race_date).days > 7
    if (
        is_over
        or (wishes.race and aims.race and wishes.race != aims.race)
        or wishes.race == "no_race"
    ):
        aims.race = aims.race_date = aims.target_seconds = None
    if wishes.race and wishes.race != "no_race":
        aims.race = wishes.race
    aims.race_date = wishes.race_date or aims.race_date
    if wishes.target_minutes:
        aims.target_seconds = round(60 * wishes.target_minutes)
    free: list[str] = [*wishes.free_days] or [list(WEEKDAYS)[day] for day in aims.days]
    aims.days = [n for n, day in enumerate(WEEKDAYS) if day in free and day not in wishes.busy_days]
    aims.runs_a_week = wishes.runs_a_week or aims.runs_a_week
    return aims
