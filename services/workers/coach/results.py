"""What the specialists return. The plan takes the review and the health advice by these types."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel

from cardmesh import Mark

from .wording import both

Care = Literal["none", "reduce", "rest", "stop"]
"""What a complaint means for training: nothing, less running, no running, or a doctor now."""
Source = Literal["own", "sample"]
Trend = Literal["rising", "steady", "falling"]
Kind = Literal["rest", "easy", "long", "tempo", "run_walk", "strength", "race"]
Rule = Literal[
    "stop",
    "rest",
    "reduce",
    "ease",
    "strengthen",
    "start",
    "return",
    "hold",
    "build",
    "taper",
    "race",
    "recover",
]

_KM = both("km", "公里")
_MILES = both("miles", "英里")
_PACE = both("min/km", "分/公里")
_AVERAGE_DISTANCE = both("Average distance", "平均距离")
_VO2 = "ml/kg/min"
_SOURCES = {
    "own": both("your own records", "你自己的记录"),
    "sample": both("Sample data, not your own runs", "示例数据，不是你的记录"),
}
_TRENDS = {
    "rising": both("rising", "上升"),
    "steady": both("steady", "持平"),
    "falling": both("falling", "下降"),
}
_KINDS = {
    "rest": both("Rest", "休息"),
    "easy": both("Easy run", "轻松跑"),
    "long": both("Long run", "长距离跑"),
    "tempo": both("Tempo run", "节奏跑"),
    "run_walk": both("Run and walk", "跑走结合"),
    "strength": both("Strength", "力量训练"),
    "race": both("Race", "比赛"),
}

Note = Annotated[str | None, Mark(both("Note", "提示"))]
Caveat = Annotated[str | None, Mark(both("Note", "提示"), notice=True, reword=True)]
Notes = Annotated[list[str], Mark(both("Notes", "说明"))]
BasedOn = Annotated[Source, Mark(both("Based on", "数据来源"), values=_SOURCES, key=True)]
Distance = Annotated[float, Mark(both("Distance", "距离"), unit=_KM)]


class Result(BaseModel):
    """Every result can carry the warning, because a router may pick any one specialist alone."""

    # Only what could mislead or harm is a notice. All else is for the writer to word.

    warning: Annotated[str | None, Mark(both("Warning", "警告"), notice=True, key=True)] = None


class Week(BaseModel):
    start: Annotated[date, Mark(both("From", "起"))]
    end: Annotated[date, Mark(both("To", "止"))]
    runs: Annotated[int, Mark(both("Runs", "次数"))]
    km: Distance
    minutes: Annotated[int, Mark(both("Time", "用时"), unit=both("min", "分钟"))]
    vo2max: Annotated[float | None, Mark(both("VDOT", "VDOT"))]


class Load(BaseModel):
    """The 28 days up to today, whatever period was asked about."""

    weekly_km: float
    weekly_runs: float
    last_week_km: float
    longest_km: float
    seconds_per_km: float | None
    vo2max: float | None


class Imported(BaseModel):
    added: Annotated[int, Mark(both("New runs", "新增跑步"), key=True)]
    known: Annotated[int, Mark(both("Already on record", "已有记录"))]
    others: Annotated[int, Mark(both("Activities of other sports", "其他运动"))]


class Review(Result):
    sample_notice: Caveat = None
    refused: Note = None
    empty: Note = None
    source: BasedOn
    start: Annotated[date, Mark(both("From", "开始日期"))]
    end: Annotated[date, Mark(both("To", "结束日期"))]
    runs: Annotated[int, Mark(both("Runs", "跑步次数"), key=True)]
    distance_km: Annotated[float, Mark(both("Total distance", "总距离"), unit=_KM, key=True)]
    longest_km: Annotated[float | None, Mark(both("Longest run", "最长一次"), unit=_KM)] = None
    pace: Annotated[str | None, Mark(both("Average pace", "平均配速"), unit=_PACE, key=True)]
    vo2max: Annotated[
        float | None, Mark(both("VO2max (VDOT)", "最大摄氧量 VO2max（VDOT）"), unit=_VO2, key=True)
    ]
    vo2max_trend: Annotated[
        Trend | None, Mark(both("VO2max trend", "最大摄氧量趋势"), values=_TRENDS)
    ]
    vo2max_change: Annotated[
        float | None, Mark(both("Change from the first half", "较前半段的变化"), unit=_VO2)
    ]
    weeks: Annotated[list[Week], Mark(both("Weekly load", "每周负荷"))]
    imported: Annotated[Imported | None, Mark(both("Import", "导入"))] = None
    notes: Notes = []
    load: Annotated[Load, Mark(hidden=True)]


class Amounts(BaseModel):
    """Each is left out unless it was asked for, or describes a row."""

    count: Annotated[float | None, Mark(both("Activities", "次数"), key=True)] = None
    days: Annotated[float | None, Mark(both("Days", "天数"), key=True)] = None
    km: Annotated[float | None, Mark(both("Distance", "距离"), unit=_KM, key=True)] = None
    miles: Annotated[float | None, Mark(both("Distance", "距离"), unit=_MILES, key=True)] = None
    time: Annotated[str | None, Mark(both("Time", "用时"), key=True)] = None
    minutes: Annotated[float | None, Mark(both("Minutes", "分钟数"), key=True)] = None
    pace_per_km: Annotated[str | None, Mark(both("Pace", "配速"), unit=_PACE, key=True)] = None
    pace_per_mile: Annotated[
        str | None, Mark(both("Pace", "配速"), unit=both("min/mile", "分/英里"), key=True)
    ] = None
    kmh: Annotated[float | None, Mark(both("Speed", "速度"), unit="km/h", key=True)] = None
    mph: Annotated[float | None, Mark(both("Speed", "速度"), unit="mph", key=True)] = None
    heart_rate: Annotated[
        float | None, Mark(both("Average heart rate", "平均心率"), unit="bpm", key=True)
    ] = None
    climb: Annotated[float | None, Mark(both("Climb", "爬升"), unit="m", key=True)] = None
    calories: Annotated[float | None, Mark(both("Calories", "热量"), unit="kcal", key=True)] = None


class _Named(BaseModel):
    name: Annotated[str, Mark(both("Which", "项目"))]


class Row(Amounts, _Named):
    """A period, a group or one activity."""

    average_km: Annotated[float | None, Mark(_AVERAGE_DISTANCE, unit=_KM)] = None
    average_miles: Annotated[float | None, Mark(_AVERAGE_DISTANCE, unit=_MILES)] = None


class _Scoped(Result):
    scope: Annotated[str, Mark(both("Looked at", "范围"), key=True)]
    on: Annotated[date | None, Mark(both("Date", "日期"), key=True)] = None


class Figures(Amounts, _Scoped):
    """What was asked is at the top, where a report takes its key figures from."""

    versus: Annotated[str | None, Mark(both("Other period", "对比"), key=True)] = None
    difference: Annotated[str | None, Mark(both("Difference", "差值"), key=True)] = None
    together: Annotated[str | None, Mark(both("Together", "合计"), key=True)] = None
    each: Annotated[str | None, Mark(both("Each", "各项"), key=True)] = None
    highest: Annotated[str | None, Mark(both("Highest", "最高"), key=True)] = None
    lowest: Annotated[str | None, Mark(both("Lowest", "最低"), key=True)] = None
    group_average: Annotated[str | None, Mark(both("Average", "平均"), key=True)] = None
    empty: Annotated[str | None, Mark(both("Note", "提示"), key=True)] = None
    caveat: Caveat = None
    source: BasedOn = "own"
    sample_notice: Caveat = None
    refused: Note = None
    periods: Annotated[list[Row], Mark(both("Totals", "汇总"))] = []
    groups: Annotated[list[Row], Mark(both("Groups", "分组"))] = []
    activities: Annotated[list[Row], Mark(both("Activities", "活动"))] = []
    notes: Notes = []


class Exercise(BaseModel):
    name: Annotated[str, Mark(both("Exercise", "动作"), key=True)]
    dose: Annotated[str, Mark(both("How much", "练习量"))]


class Answer(Result):
    nothing_found: Note = None
    passages: Annotated[list[str], Mark(both("What the sources say", "资料摘录"))] = []
    """Each ends with its citation, in brackets."""
    sources: Annotated[list[str], Mark(both("Sources", "出处"))] = []
    notes: Notes = []
    disclaimer: Note = None


class TrainingAnswer(Answer):
    pass


class HealthAdvice(Answer):
    exercises: Annotated[list[Exercise], Mark(both("Exercises", "康复练习"))] = []
    care: Annotated[Care, Mark(hidden=True)] = "none"


class Session(BaseModel):
    day: Annotated[str, Mark(both("Day", "星期"), key=True)]
    on: Annotated[date, Mark(both("Date", "日期"))]
    kind: Annotated[Kind, Mark(both("Session", "内容"), values=_KINDS)]
    km: Annotated[float | None, Mark(both("Distance", "距离"), unit=_KM)]
    pace: Annotated[str | None, Mark(both("Pace", "配速"), unit=_PACE)]
    how: Annotated[str | None, Mark(both("How", "要点"))]


class Plan(Result):
    sample_notice: Annotated[str | None, Mark(hidden=True)] = None
    source: BasedOn = "own"
    rule: Annotated[Rule, Mark(hidden=True)]
    reason: Annotated[str, Mark(both("Why", "依据"))]
    heeds: Annotated[list[str], Mark(both("Allowed for", "已考虑"))] = []
    recent_km: Annotated[float, Mark(both("Recent weekly average", "近期平均周跑量"), unit=_KM)]
    planned_km: Annotated[float, Mark(both("Planned distance", "计划跑量"), unit=_KM, key=True)]
    sessions: Annotated[list[Session], Mark(both("Day by day", "每日安排"))]
