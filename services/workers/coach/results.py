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
Kind = Literal["rest", "easy", "long", "tempo", "run_walk", "strength"]
Rule = Literal["stop", "rest", "reduce", "strengthen", "start", "return", "hold", "build"]

_KM = both("km", "公里")
_PACE = both("min/km", "分/公里")
_VO2 = "ml/kg/min"
_SOURCES = {
    "own": both("your own records", "你自己的记录"),
    "sample": both("sample runs, not yours", "示例数据，不是你的记录"),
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
}

Notice = Annotated[str | None, Mark(both("Note", "提示"), notice=True)]
Notes = Annotated[list[str], Mark(both("Notes", "说明"))]
BasedOn = Annotated[Source, Mark(both("Based on", "数据来源"), values=_SOURCES, key=True)]
Distance = Annotated[float, Mark(both("Distance", "距离"), unit=_KM)]


class Result(BaseModel):
    """Every result can carry the warning, because a router may pick any one specialist alone."""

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
    others: Annotated[int, Mark(both("Other activities left out", "未计入的其他运动"))]


class Review(Result):
    sample_notice: Notice = None
    refused: Notice = None
    empty: Notice = None
    source: BasedOn
    start: Annotated[date, Mark(both("From", "开始日期"))]
    end: Annotated[date, Mark(both("To", "结束日期"))]
    runs: Annotated[int, Mark(both("Runs", "跑步次数"), key=True)]
    distance_km: Annotated[float, Mark(both("Total distance", "总距离"), unit=_KM, key=True)]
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


class Exercise(BaseModel):
    name: Annotated[str, Mark(both("Exercise", "动作"), key=True)]
    dose: Annotated[str, Mark(both("How much", "练习量"))]


class Answer(Result):
    nothing_found: Notice = None
    passages: Annotated[list[str], Mark(both("What the sources say", "资料摘录"))] = []
    """Each ends with its citation, in brackets."""
    sources: Annotated[list[str], Mark(both("Sources", "出处"))] = []
    notes: Notes = []
    disclaimer: Notice = None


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
    sample_notice: Notice = None
    source: BasedOn = "own"
    rule: Annotated[Rule, Mark(hidden=True)]
    reason: Annotated[str, Mark(both("Why", "依据"))]
    recent_km: Annotated[float, Mark(both("Recent weekly average", "近期平均周跑量"), unit=_KM)]
    planned_km: Annotated[float, Mark(both("Planned distance", "计划跑量"), unit=_KM, key=True)]
    sessions: Annotated[list[Session], Mark(both("Day by day", "每日安排"))]
