"""Birth data: as a chart skill takes it, and as a moment on the calendar."""

import os
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal

from lunar_python import Lunar, LunarMonth, Solar
from pydantic import BaseModel, Field

from cardmesh import Mark, localize

from .alerts import Help
from .symbols import BRANCHES, STEMS, spelt
from .wording import ENTERTAINMENT, Notes, Notice, both, pick

UNKNOWN = "unknown"
FIRST_YEAR, LAST_YEAR = 1900, 2100

DayChange = Literal["00:00", "23:00"]
Gender = Literal["male", "female"]
GENDER = Mark(both("Gender", "性别"), aliases={"male": ["男"], "female": ["女"]})

_DAY_CHANGES_AT: Any = os.environ.get("CONCIERGE_DAY_CHANGES_AT") or "00:00"
if _DAY_CHANGES_AT not in ("00:00", "23:00"):
    raise ValueError(f'CONCIERGE_DAY_CHANGES_AT is {_DAY_CHANGES_AT!r}; write "00:00" or "23:00"')


class Birth(BaseModel):
    """When one person was born. Ask the user for a missing date or time, and never guess it."""

    # Not a `date`: 二月三十 is a lunar day that no Gregorian year has.
    birth_date: Annotated[str, Mark(both("Birth date", "出生日期"))] = Field(
        description="YYYY-MM-DD, in the calendar that the user gave it in. Never convert it."
    )
    calendar: Literal["solar", "lunar"] = "solar"
    leap_month: bool = Field(False, description="Whether a lunar date is in a leap month (闰月).")
    birth_time: Annotated[str, Mark(both("Birth time", "出生时间"))] = Field(
        description="HH:MM on the 24-hour clock; or a double hour such as 午时, 早子时 or 晚子时;"
        ' or "unknown", if the user says that they do not know it.'
    )
    gender: Annotated[Gender | None, GENDER] = None
    day_changes_at: DayChange = Field(
        _DAY_CHANGES_AT, description="When the next day's pillar begins (换日). Never ask for it."
    )


class Chart(BaseModel):
    """What every chart says of the birth that it was cast for."""

    solar_date: Annotated[date, Mark(both("Solar date", "公历"))]
    lunar_date: Annotated[str, Mark(both("Lunar date", "农历"))]
    birth_time: Annotated[
        str, Mark(both("Birth time", "出生时间"), values={UNKNOWN: both("unknown", "不详")})
    ]
    gender: Annotated[
        Gender | None,
        Mark(
            both("Gender", "性别"),
            values={"male": both("male", "男"), "female": both("female", "女")},
        ),
    ]
    day_changes_at: Annotated[DayChange, Mark(both("The day changes at", "换日时刻"))]
    help: Help = []
    reading: Annotated[str | None, Mark(both("Reading", "解读"), section="meaning")] = None
    notes: Notes
    notice: Notice
    digest: Annotated[str, Mark(hidden=True)]
    """All that a model is shown of the chart."""


class NoSuchDay(ValueError):
    """The calendar has no such day. The message is for the user."""


@dataclass(frozen=True)
class Moment:
    """The span in which a birth lies: a minute, a double hour or a whole day."""

    first: datetime
    last: datetime

    @property
    def middle(self) -> datetime:
        return self.first + (self.last - self.first) / 2


def solar_day(written: str, calendar: str, leap: bool, language: str) -> date:
    """The Gregorian day that a YYYY-MM-DD date of either calendar stands for."""
    year, month, day = map(int, written.split("-"))

    def refuse(en: str, zh: str) -> NoSuchDay:
        return NoSuchDay(pick(language, en, zh))

    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise refuse(
            f"I cast charts for the years {FIRST_YEAR} to {LAST_YEAR}.",
            f"只能排 {FIRST_YEAR} 至 {LAST_YEAR} 年的盘。",
        )
    if calendar == "solar":
        try:
            return date(year, month, day)
        except ValueError:
            raise refuse(
                f"The solar calendar has no {written}. If that is a lunar date, say “lunar”.",
                f"公历没有 {written} 这一天；如果是农历，请注明。",
            ) from None
    en, zh = ("leap month", "闰") if leap else ("month", "")
    found = LunarMonth.fromYm(year, -month if leap else month)
    if found is None:
        raise refuse(f"Lunar {year} has no {en} {month}.", f"农历{year}年没有{zh}{month}月。")
    if not 1 <= day <= (days := found.getDayCount()):
        raise refuse(
            f"In lunar {year}, {en} {month} has {days} days.",
            f"农历{year}年{zh}{month}月只有{days}天。",
        )
    return date.fromisoformat(Lunar.fromYmd(year, found.getMonth(), day).getSolar().toYmd())


def moment_of(birth: Birth) -> Moment:
    day = solar_day(birth.birth_date, birth.calendar, birth.leap_month, "en")
    said = birth.birth_time
    if said == UNKNOWN:
        start, minutes = time(0), 24 * 60
    elif said in ("早子时", "晚子时"):
        start, minutes = time(0 if said == "早子时" else 23), 60
    elif said[0] in BRANCHES:
        start, minutes = time(2 * BRANCHES.index(said[0]) - 1), 120
    else:
        start, minutes = time.fromisoformat(said), 1
    first = datetime.combine(day, start)
    return Moment(first, first + timedelta(minutes=minutes - 1))


def lunar_at(moment: datetime) -> Any:
    return Solar.fromYmdHms(*moment.timetuple()[:6]).getLunar()


def year_pillar(year: int) -> str:
    return STEMS[(year - 4) % 10] + BRANCHES[(year - 4) % 12]


def heading(birth: Birth, language: str) -> dict[str, Any]:
    """The fields of `Chart` that are the same in both arts."""
    moment = moment_of(birth).first
    lunar = lunar_at(moment)
    month = f"{'leap ' if lunar.getMonth() < 0 else ''}month {abs(lunar.getMonth())}"
    clock = birth.birth_time
    if clock.endswith("时") and language != "zh":
        clock = f"{clock} ({spelt(clock[-2])} hour)"
    return {
        "solar_date": moment.date(),
        "lunar_date": pick(
            language, f"{lunar.getYear()}, {month}, day {lunar.getDay()}", lunar.toString()
        ),
        "birth_time": clock,
        "gender": birth.gender,
        "day_changes_at": birth.day_changes_at,
        "notice": localize(ENTERTAINMENT, language),
    }


def standing_notes(birth: Birth, language: str) -> list[str]:
    """The time zone, and the convention where it decides the chart."""
    notes = []
    if moment_of(birth).first.hour == 23:
        other = "23:00" if birth.day_changes_at == "00:00" else "00:00"
        notes.append(
            pick(
                language,
                f"Schools differ on births after 23:00. Here the day changes at"
                f" {birth.day_changes_at}; for the other school, say “the day changes at {other}”.",
                f"23 点后出生，各派排法不同。本盘按 {birth.day_changes_at} 换日；"
                f"如需另一种排法，请说“按 {other} 换日”。",
            )
        )
    notes.append(
        pick(
            language,
            "The time is taken as China Standard Time (UTC+8).",
            "时间按北京时间（UTC+8）计算。",
        )
    )
    return notes
