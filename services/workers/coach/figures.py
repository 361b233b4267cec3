"""Working out the answer to a question on the records."""

import operator
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import Any, cast

from cardmesh import Period, localize

from .activities.activity import Activity
from .measures import SUMS, amounts, measured, written
from .periods import first_day_of
from .query import NAMES, Measure, Question
from .results import Figures, Row
from .review import nothing_in, within
from .wording import WEEKDAYS, Words, both

_MOST_GROUPS = 120
_MOST_IN_A_LINE = 7
_LISTED = 10
# The measure that each pick goes by, and whether it takes the greatest. Dates need no measure.
_PICKS: dict[str, tuple[Measure, bool]] = {
    "longest": ("distance", True),
    "shortest": ("distance", False),
    "fastest": ("pace", False),
    "slowest": ("pace", True),
    "earliest": ("distance", False),
    "latest": ("distance", True),
}
_OF_MANY: tuple[Measure, ...] = ("count", "active_days", "streak")
_DETAILS: tuple[Measure, ...] = ("heart_rate", "climb", "calories")
_LIMITS: dict[str, tuple[Callable[[float, float], bool], Measure, float, Words]] = {
    "over_km": (operator.gt, "distance", 1000, both("over {}", "超过 {}")),
    "under_km": (operator.lt, "distance", 1000, both("under {}", "不到 {}")),
    "at_least_km": (operator.ge, "distance", 1000, both("at least {}", "至少 {}")),
    "at_most_km": (operator.le, "distance", 1000, both("at most {}", "至多 {}")),
    "over_minutes": (operator.gt, "time", 60, both("over {}", "超过 {}")),
    "under_minutes": (operator.lt, "time", 60, both("under {}", "不到 {}")),
    "pace_under": (operator.lt, "pace", 0.06, both("faster than {}", "快于 {}")),
    "pace_over": (operator.gt, "pace", 0.06, both("slower than {}", "慢于 {}")),
}
_PER = {
    "day": both("{} a day", "每天 {}"),
    "week": both("{} a week", "每周 {}"),
    "month": both("{} a month", "每月 {}"),
    "year": both("{} a year", "每年 {}"),
}


class Inquiry:
    """One question, put to the records. The first period is the one that it is mainly about."""

    def __init__(self, question: Question, periods: Sequence[Period], language: str) -> None:
        self._question = question
        self._periods = periods
        self._language = language
        find, statistic = question.find, question.statistic
        self._measure = _PICKS[find][0] if find in _PICKS else cast(Measure, find)
        self._greatest: bool | None = None
        """Which end to pick one activity from. None for a figure of them all."""
        of_each = not question.group_by and self._measure not in _OF_MANY
        if find in _PICKS:
            self._greatest = _PICKS[find][1]
        elif of_each and statistic in ("highest", "lowest"):
            self._greatest = (statistic == "highest") != (self._measure == "pace")
        self._is_mean = of_each and statistic == "average" and find in SUMS

    def answer(self, records: Sequence[Activity]) -> Figures:
        """`records` are oldest first."""
        matching = list(filter(self._matches, records))
        sides = [within(matching, period) for period in self._periods]
        chosen = sides[0]
        result = Figures(scope=self._scope(), **self._amounts(self._measure, self._value(chosen)))
        if ranked := self._ranked(chosen):
            result = Figures(scope=result.scope, on=ranked[0].day, **self._described(ranked[:1]))
            if self._question.top > 1:
                best = ranked[: self._question.top]
                result.each = self._each([(str(one.day), self._value([one])) for one in best])
                if self._measure in SUMS:
                    result.together = self._written(measured(self._measure, best))
                result.activities = list(map(self._activity_row, best))
        elif len(chosen) <= _LISTED and not self._question.group_by and len(sides) == 1:
            result.activities = list(map(self._activity_row, chosen))
        if len(sides) > 1:
            self._compare(sides, matching, result)
        if (
            chosen
            and self._question.group_by
            and (self._measure, self._question.group_by) != ("active_days", "day")
        ):
            self._group(chosen, records[0].day, result)
        if any(sides):
            result.periods = list(map(self._row, map(_span, self._periods), sides))
        if not chosen:
            result.empty = self._say(nothing_in(self._periods[0], records))
        else:
            result.empty = self._unrecorded(chosen)
        return result

    def _matches(self, activity: Activity) -> bool:
        question = self._question
        for name, (holds, measure, scale, _) in _LIMITS.items():
            if (limit := getattr(question, name)) is not None:
                value = measured(measure, [activity])
                if value is None or not holds(round(value, 6), round(limit * scale, 6)):
                    return False
        weekday, hour = activity.day.weekday(), activity.start.hour
        days = {list(WEEKDAYS)[weekday], "weekend" if weekday >= 5 else "weekday"}
        part = "morning" if hour < 12 else "afternoon" if hour < 18 else "evening"
        return (
            question.sport in ("all_sports", activity.sport, "run" if activity.is_run else "")
            and (not question.on_days or not days.isdisjoint(question.on_days))
            and question.begun_in in (None, part)
        )

    def _ranked(self, activities: Sequence[Activity]) -> list[Activity]:
        """The pick first. Empty if the question picks no activity."""
        if self._greatest is None:
            return []
        if self._question.find in ("earliest", "latest"):
            return sorted(activities, key=lambda each: each.start, reverse=self._greatest)
        values = {each: value for each in activities if (value := measured(self._measure, [each]))}
        return sorted(values, key=values.__getitem__, reverse=self._greatest)

    def _value(self, activities: Sequence[Activity]) -> float | None:
        if self._greatest is not None:
            best = self._ranked(activities)[:1]
            return measured(self._measure, best) if best else None
        value = measured(self._measure, activities)
        if self._is_mean:
            count = sum(bool(measured(self._measure, [each])) for each in activities)
            return value / count if value else None
        return value

    def _compare(
        self, sides: Sequence[Sequence[Activity]], matching: Sequence[Activity], result: Figures
    ) -> None:
        values = list(map(self._value, sides))
        result.versus = self._line(list(zip(map(_span, self._periods), values, strict=True))[1:])
        if len(values) == 2 and values[0] is not None and values[1] is not None:
            change = values[0] - values[1]
            result.difference = ("-" if change < 0 else "+") + self._written(abs(change))
        if self._measure in SUMS and self._greatest is None and not self._is_mean:
            either = [a for a in matching if any(p.start <= a.day <= p.end for p in self._periods)]
            result.together = self._written(self._value(either))

    def _group(self, chosen: Sequence[Activity], earliest: date, result: Figures) -> None:
        by, asked = self._question.group_by or "", self._periods[0]
        period = Period(start=max(asked.start, earliest), end=asked.end)
        groups: dict[str, list[Activity]] = {}
        if by in _PER:  # A week with no run counts too, once the records have begun.
            for day in range(period.start.toordinal(), period.end.toordinal() + 1):
                groups[self._calendar_name(date.fromordinal(day))] = []
        elif by == "day_of_week":
            groups = {self._say(day): [] for day in WEEKDAYS.values()}
        for activity in chosen:
            groups.setdefault(self._group_of(activity), []).append(activity)

        values = [(name, self._value(members)) for name, members in groups.items()]
        result.each = self._each(values)
        known = [(name, value) for name, value in values if value is not None]
        known.sort(key=lambda each: each[1], reverse=self._measure != "pace")
        if len(known) > 1:
            result.highest, result.lowest = self._line(known[:1]), self._line(known[-1:])
        total = self._value(chosen)
        if by in _PER and self._question.find in SUMS and total is not None:
            # A period seldom holds whole weeks, and a cut one would pull the average down.
            days = (period.end - period.start + timedelta(days=1)).days
            count = max(days / 7, 1) if by == "week" else len(groups)
            result.group_average = self._say(_PER[by]).format(self._written(total / count))
        shown = [(name, members) for name, members in groups.items() if members or by != "day"]
        result.groups = [self._row(*group) for group in shown[-_MOST_GROUPS:]]
        if len(shown) > _MOST_GROUPS:
            note = both("The table shows only the latest groups.", "表中只列出最近的分组。")
            result.notes.append(self._say(note))

    def _group_of(self, activity: Activity) -> str:
        match self._question.group_by:
            case "sport":
                is_merged = activity.is_run and self._question.sport == "all_sports"
                return self._say(NAMES["run" if is_merged else activity.sport])
            case "day_of_week":
                return self._say(list(WEEKDAYS.values())[activity.day.weekday()])
        return self._calendar_name(activity.day)

    def _calendar_name(self, day: date) -> str:
        by = self._question.group_by or ""
        first = str(first_day_of(by, day))
        if by == "week":
            return self._say(both(f"week of {first}", f"{first} 那周"))
        return first[: {"day": 10, "month": 7, "year": 4}[by]]

    def _described(self, activities: Sequence[Activity]) -> dict[str, Any]:
        """What a runner tells of any outing, and the asked measure."""
        on_wheels = all(each.sport == "ride" for each in activities)
        usual: list[Measure] = ["distance", "time", "speed" if on_wheels else "pace"]
        found: dict[str, Any] = {}
        for measure in [*usual, self._measure]:
            found |= self._amounts(measure, measured(measure, activities))
        return {k: v for k, v in found.items() if k != "minutes" or self._measure == "time"}

    def _row(self, name: str, activities: Sequence[Activity]) -> Row:
        """The totals; for a group of which one activity is picked, that activity."""
        found = self._described(activities) | {"count": len(activities)}
        if self._question.group_by and self._greatest is not None:
            found = self._described(self._ranked(activities)[:1])
        elif far := found.get("km") or found.get("miles"):
            found["average_km" if "km" in found else "average_miles"] = round(
                far / len(activities), 2
            )
        return Row(name=name, **found)

    def _activity_row(self, activity: Activity) -> Row:
        found = self._described([activity])
        for measure in _DETAILS:
            found |= self._amounts(measure, measured(measure, [activity]))
        name = f"{activity.day} {self._say(NAMES[activity.sport])}"
        return Row(name=name, **{k: v for k, v in found.items() if k not in ("count", "days")})

    def _unrecorded(self, chosen: Sequence[Activity]) -> str | None:
        count = sum(measured(self._measure, [each]) is None for each in chosen)
        text = both(
            f"{count} of the {len(chosen)} activities do not record this figure.",
            f"{len(chosen)} 次运动中有 {count} 次没有记录这项数据。",
        )
        return self._say(text) if count else None

    def _scope(self) -> str:
        """The question as it was understood, so that a reader can tell if that was wrong."""
        question = self._question
        parts = [self._say(NAMES[question.sport])]
        if question.find in NAMES:
            parts.append(self._say(NAMES[question.find]))
        elif self._is_mean or self._greatest is not None:
            parts.append(self._say(NAMES[question.statistic]))
        parts.append(_span(self._periods[0]))
        for name, (_, measure, scale, words) in _LIMITS.items():
            if (limit := getattr(question, name)) is not None:
                text = written(measure, limit * scale, question.in_miles)
                parts.append(self._say(words).format(text))
        parts += [self._say(NAMES[n]) for n in (*question.on_days, question.begun_in) if n]
        return self._say(both(", ", "，")).join(parts)

    def _each(self, values: Sequence[tuple[str, float | None]]) -> str | None:
        return self._line(values) if len(values) <= _MOST_IN_A_LINE else None

    def _line(self, values: Sequence[tuple[str, float | None]]) -> str:
        return ", ".join(f"{self._written(value)} ({name})" for name, value in values)

    def _amounts(self, measure: Measure, value: float | None) -> dict[str, Any]:
        return amounts(measure, value, self._question.in_miles)

    def _written(self, value: float | None) -> str:
        return written(self._measure, value, self._question.in_miles)

    def _say(self, words: Words) -> str:
        return localize(words, self._language)


def _span(period: Period) -> str:
    return str(period.start) if period.start == period.end else f"{period.start} – {period.end}"
