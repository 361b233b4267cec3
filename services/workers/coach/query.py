"""A question on the records, as typed input.

The descriptions are all that a model is told. With no model, the readers go by the aliases, and
any word in this schema passes as understood. So a word that could change an answer must be an
alias, or stay out of the descriptions.
"""

from dataclasses import replace
from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from cardmesh import Mark

from .activities.sports import Sport
from .importing import ImportOptions
from .periods import Days
from .wording import WEEKDAYS, Weekday, Words, both

Measure = Literal[
    "distance", "count", "time", "pace", "speed", "heart_rate", "climb", "calories",
    "active_days", "streak",
]  # fmt: skip
Pick = Literal["longest", "shortest", "fastest", "slowest", "earliest", "latest"]
Grouping = Literal["day", "week", "month", "year", "day_of_week", "sport"]

NAMES = {
    "total": both("total", "合计"),
    "average": both("average", "平均"),
    "highest": both("highest", "最高"),
    "lowest": both("lowest", "最低"),
    "longest": both("longest", "最长"),
    "shortest": both("shortest", "最短"),
    "fastest": both("fastest", "最快"),
    "slowest": both("slowest", "最慢"),
    "earliest": both("first", "第一次"),
    "latest": both("latest", "最近一次"),
    "streak": both("longest streak", "最长连续"),
    "run": both("running", "跑步"),
    "trail_run": both("trail running", "越野跑"),
    "treadmill_run": both("treadmill running", "跑步机"),
    "track_run": both("track running", "操场跑"),
    "ride": both("cycling", "骑行"),
    "walk": both("walking", "步行"),
    "hike": both("hiking", "徒步"),
    "swim": both("swimming", "游泳"),
    "strength": both("strength training", "力量训练"),
    "yoga": both("yoga", "瑜伽"),
    "other": both("other sports", "其他运动"),
    "all_sports": both("all sports", "所有运动"),
    "weekday": both("weekdays", "工作日"),
    "weekend": both("weekends", "周末"),
    "morning": both("morning", "早上"),
    "afternoon": both("afternoon", "下午"),
    "evening": both("evening", "晚上"),
    **WEEKDAYS,
}


def _choice(english: str, chinese: str, ask: Words | None = None, /, **aliases: str) -> Mark:
    """The aliases of each value are separated by commas."""
    listed = {value: words.split(",") for value, words in aliases.items()}
    return Mark(both(english, chinese), aliases=listed, ask=ask)


def _limit(english: str, chinese: str, unit: str, *words: str) -> Mark:
    return Mark(both(english, chinese), unit=unit, words=words)


def _how_far(pick: str) -> str:
    """Chinese puts "how far" after the pick, where it would be read as a second thing to find."""
    asked = [f"{pick}的一次{verb}多远" for verb in ("", "是", "有", "跑了", "骑了", "走了")]
    return ",".join([pick, f"{pick}距离", *asked])


ASK_WHAT = both(
    "What do you want to know about your activities?",
    "你想了解哪一项：距离、次数、用时、配速，还是最长或最快的一次？",
)
_MEASURES = {
    "distance": both("distance", "距离"),
    "count": both("count", "次数"),
    "time": both("time", "用时"),
    "pace": both("pace", "配速"),
    "speed": both("speed", "速度"),
    "heart_rate": both("heart rate", "心率"),
    "climb": both("climb", "爬升"),
    "calories": both("calories", "热量"),
    "active_days": both("active days", "运动天数"),
    "streak": NAMES["streak"],
}
_FIND = _choice(
    "Find",
    "查询",
    ASK_WHAT,
    distance="how far,how many km,how many kilometres,how many kilometers,how many miles,further,"
    "farther,mileage,how much did I run,how much have I run,run the most,"
    "跑得多,多远,多少公里,几公里,多少英里,跑量,距离",
    count="how many runs,how many times,how many rides,how many walks,how many activities,"
    "how often,几次,多少次,次数",
    time="how many hours,how many minutes,多久,多长时间,用时",
    pace="how fast,was I faster,配速",
    speed="速度",
    heart_rate="心率",
    climb="elevation,爬升",
    calories="热量,卡路里",
    active_days="how many days,多少天,几天",
    streak="longest streak,连续",
    longest=f"longest distance,furthest,farthest,{_how_far('最长')},{_how_far('最远')}",
    shortest=f"shortest distance,{_how_far('最短')}",
    fastest="fastest pace,best pace,best time,最快,最快配速",
    slowest="slowest pace,最慢",
    earliest="my first,第一次",
    latest="my last run,my last ride,did I last,最近一次",
)
_STATISTIC = _choice(
    "Statistic",
    "统计",
    total="一共,总共",
    average="mean,平均",
    highest="most,best,最高,最多",
    lowest="least,最低,最少",
)
_SPORT = _choice(
    "Sport",
    "运动",
    run="running,ran,跑步,跑了,跑的",
    trail_run="trail,trail running,越野",
    treadmill_run="treadmill,treadmill running,跑步机",
    track_run="track,track running,操场",
    ride="cycle,cycled,cycling,bike,骑,骑行,骑车",
    walk="walked,walking,走了,步行",
    hike="hiked,hiking,徒步",
    swim="swam,swimming,游了,游泳",
    all_sports="activities,所有运动",
)
_GROUPING = _choice(
    "By",
    "分组",
    day="daily,每天,哪天",
    week="weekly,每周,哪周",
    month="monthly,每月,每个月,哪个月",
    year="yearly,每年,哪年",
    day_of_week="day of the week",
)
_WEEKDAYS = _choice(
    "On", "星期", weekend="周末", weekday="工作日", **{d: w["zh"] for d, w in WEEKDAYS.items()}
)
_TIME_OF_DAY = _choice("In the", "时段", morning="早上,上午", afternoon="下午", evening="晚上")
_MILES = Mark(both("In miles", "英里"), aliases={"true": ["miles", "mile"], "false": ["in km"]})
_OVER, _UNDER = ("more than", "longer than", "大于"), ("less than", "shorter than", "小于")

FILTERS = (
    "over_km", "under_km", "at_least_km", "at_most_km", "over_minutes", "under_minutes",
    "on_days", "begun_in",
)  # fmt: skip
"""The inputs that code can read from the words, and that leave activities out."""

Limit = Annotated[float | None, Field(ge=0, lt=1000)]
"""Bounded, so that the readers do not take "10k" for 10,000 km."""


class Question(ImportOptions, Days):
    """Leave out every input that the request does not call for."""

    find: Annotated[Literal[Measure, Pick], replace(_FIND, values=_MEASURES)] = Field(
        description="A figure of all the activities that match; count is how many there are. Or"
        " one activity, with its date, distance, time and pace: longest and shortest go by"
        " distance, fastest and slowest by pace, earliest and latest by date."
    )
    statistic: Annotated[Literal["total", "average", "highest", "lowest"], _STATISTIC] = Field(
        "total",
        description="For a figure: its total, its average for one activity, or the one activity"
        " where it is highest or lowest. With group_by, it is about the groups' totals instead.",
    )
    sport: Annotated[Literal[Sport, "all_sports"], _SPORT] = Field(
        "run", description="run covers every kind of running. ride is cycling."
    )
    versus_first_day: Annotated[date | None, Mark(fresh=True)] = Field(
        None, description="To compare with another period: its first day, as YYYY-MM-DD."
    )
    versus_last_day: Annotated[date | None, Mark(fresh=True)] = Field(
        None, description="That period's last day, as YYYY-MM-DD."
    )
    group_by: Annotated[Grouping | None, _GROUPING] = Field(
        None,
        description="Gives the figure for each group, the highest and lowest group, and the"
        " average for a group, such as the average weekly distance.",
    )
    top: Annotated[int, Mark(both("Top", "前"))] = Field(
        1, ge=1, le=50, description="How many activities to give, as 3 for the 3 longest."
    )
    in_miles: Annotated[bool, _MILES] = Field(False, description="Answer in miles, not in km.")
    over_km: Annotated[Limit, _limit("Over", "超过", "km", *_OVER)] = Field(
        None, description="Only activities over this distance. A mile is 1.609344 km."
    )
    under_km: Annotated[Limit, _limit("Under", "不到", "km", *_UNDER)] = Field(
        None, description="Only activities under this distance."
    )
    at_least_km: Annotated[Limit, _limit("At least", "至少", "km")] = Field(
        None, description="As over_km, with the limit included. For a 10K, give 9.9."
    )
    at_most_km: Annotated[Limit, _limit("At most", "至多", "km")] = Field(
        None, description="As under_km, with the limit included. For a 10K, give 10.3."
    )
    over_minutes: Annotated[Limit, _limit("Over", "超过", "minutes", *_OVER)] = Field(
        None, description="Only activities that took over this time."
    )
    under_minutes: Annotated[Limit, _limit("Under", "不到", "minutes", *_UNDER)] = Field(
        None, description="Only activities that took under this time."
    )
    pace_under: Limit = Field(
        None, description="Only activities with a pace under this, in minutes per km: 5:30 is 5.5."
    )
    pace_over: Limit = Field(None, description="Only activities with a pace over this, likewise.")
    on_days: Annotated[list[Literal[Weekday, "weekday", "weekend"]], _WEEKDAYS] = Field(
        [], description="Only activities on these days of the week."
    )
    begun_in: Annotated[Literal["morning", "afternoon", "evening"] | None, _TIME_OF_DAY] = Field(
        None, description="Only those begun then. The afternoon is from 12:00 to 18:00."
    )
