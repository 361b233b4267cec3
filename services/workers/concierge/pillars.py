"""The BaZi chart: four pillars, and what follows from them."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel

from cardmesh import Mark

from .birth import UNKNOWN, Birth, Chart, heading, lunar_at, moment_of, standing_notes
from .symbols import (
    ANIMALS,
    BRANCHES,
    ELEMENTS,
    TEN_GODS,
    element_of,
    glossed,
    named,
    polarity_of,
)
from .wording import both, pick

POSITIONS = {
    "year": both("Year", "年柱"),
    "month": both("Month", "月柱"),
    "day": both("Day", "日柱"),
    "hour": both("Hour", "时柱"),
}
_ZODIAC = "鼠牛虎兔龙蛇马羊猴鸡狗猪"
_LUCK_CYCLES = 8


class Pillar(BaseModel):
    position: Annotated[str, Mark(both("Pillar", "柱"), values=POSITIONS)]
    stem_branch: Annotated[str, Mark(both("Stem and branch", "干支"))]
    elements: Annotated[str, Mark(both("Elements", "五行"))]
    ten_god: Annotated[str, Mark(both("Ten god", "十神"))]


class FourPillars(Chart):
    four_pillars: Annotated[str, Mark(both("Pillars", "八字"), key=True)]
    day_master: Annotated[str, Mark(both("Day master", "日主"), key=True)]
    zodiac: Annotated[str, Mark(both("Zodiac animal", "生肖"))]
    element_counts: Annotated[str, Mark(both("Five elements", "五行个数"))]
    luck_cycles: Annotated[str | None, Mark(both("Luck cycles", "大运"))]
    pillars: Annotated[list[Pillar], Mark(both("The pillars", "四柱"))]
    luck_pillars: Annotated[list[str], Mark(hidden=True)]
    ten_gods: Annotated[list[str], Mark(hidden=True)]


def cast_pillars(birth: Birth, language: str) -> tuple[FourPillars, dict[str, Any]]:
    """The chart as it is reported, and in full. With no hour it has three pillars."""
    moment = moment_of(birth)
    eight = _eight_characters(moment.middle, birth)
    parts = {"year": "Year", "month": "Month", "day": "Day", "hour": "Time"}
    if birth.birth_time == UNKNOWN:
        del parts["hour"]
    full = {position: _pillar(eight, part) for position, part in parts.items()}
    luck = _luck(eight, birth)

    def say(en: str, zh: str) -> str:
        return pick(language, en, zh)

    master, animal = eight.getDayGan(), eight.getYearZhi()
    element, comma = element_of(master), say(", ", "、")
    counts = count_elements(full)
    rows = [
        Pillar(
            position=position,
            stem_branch=glossed(pillar["stem_branch"], language),
            elements=comma.join(named(each, ELEMENTS, language) for each in pillar["elements"]),
            ten_god=say("Day master", "日主")
            if position == "day"
            else named(pillar["ten_god"], TEN_GODS, language),
        )
        for position, pillar in full.items()
    ]
    gods = {
        god for pillar in full.values() for god in (pillar["ten_god"], *pillar["hidden_ten_gods"])
    }
    chart = FourPillars(
        **heading(birth, language),
        four_pillars=" ".join(pillar["stem_branch"] for pillar in full.values()),
        day_master=say(
            f"{glossed(master, language)} ({polarity_of(master)} {ELEMENTS[element][0]})",
            master + element,
        ),
        zodiac=say(ANIMALS[animal][0], _ZODIAC[BRANCHES.index(animal)]),
        element_counts=comma.join(f"{named(e, ELEMENTS, language)} {counts[e]}" for e in ELEMENTS),
        luck_cycles=comma.join(say(f"{p} from {y}", f"{p}（{y}年起）") for p, y in luck.items())
        or None,
        pillars=rows,
        luck_pillars=list(luck),
        ten_gods=sorted(gods & set(TEN_GODS)),
        notes=[*_doubts(birth, language), *standing_notes(birth, language)],
        digest="",
    )
    chart.digest = _digest(chart, language)
    return chart, {"pillars": full, "luck_cycles": luck}


def count_elements(pillars: dict[str, Any]) -> dict[str, int]:
    """How many of the stems and branches are of each element."""
    every = "".join(pillar["elements"] for pillar in pillars.values())
    return {element: every.count(element) for element in ELEMENTS}


def _eight_characters(moment: datetime, birth: Birth) -> Any:
    eight = lunar_at(moment).getEightChar()
    eight.setSect(1 if birth.day_changes_at == "23:00" else 2)
    return eight


def _pillar(eight: Any, part: str) -> dict[str, Any]:
    getters = {
        "stem_branch": "",
        "elements": "WuXing",
        "ten_god": "ShiShenGan",
        "hidden_stems": "HideGan",
        "hidden_ten_gods": "ShiShenZhi",
        "na_yin": "NaYin",
        "life_stage": "DiShi",
    }
    return {name: getattr(eight, f"get{part}{getter}")() for name, getter in getters.items()}


def _luck(eight: Any, birth: Birth) -> dict[str, int]:
    """Each ten-year pillar and its first year. They run by gender, from a time set by the hour."""
    if birth.gender is None or birth.birth_time == UNKNOWN:
        return {}
    _childhood, *cycles = eight.getYun(int(birth.gender == "male")).getDaYun(_LUCK_CYCLES + 1)
    return {cycle.getGanZhi(): cycle.getStartYear() for cycle in cycles}


def _doubts(birth: Birth, language: str) -> list[str]:
    notes = []
    if birth.birth_time == UNKNOWN:
        notes.append(
            pick(
                language,
                "The hour is unknown, so there is no hour pillar and there are no luck cycles.",
                "时辰不详，因此不排时柱和大运。",
            )
        )
    moment = moment_of(birth)
    ends = [_eight_characters(end, birth) for end in (moment.first, moment.last)]
    before, after = (f"{end.getYear()} {end.getMonth()}" for end in ends)
    if before != after:
        at = lunar_at(moment.last).getPrevJie().getSolar().toYmdHms()[11:16]
        notes.append(
            pick(
                language,
                f"A solar term begins at {at} that day, so the exact time matters: the year and"
                f" month pillars are {before} before it, and {after} after it.",
                f"当天 {at} 交节，年柱和月柱取决于确切时间：此前为 {before}，此后为 {after}。",
            )
        )
    return notes


def _digest(chart: FourPillars, language: str) -> str:
    lines = [
        f"{POSITIONS[row.position].get(language, row.position)}: {row.stem_branch}"
        f" ({row.elements}; {row.ten_god})"
        for row in chart.pillars
    ]
    lines.append(pick(language, "Day master: ", "日主: ") + chart.day_master)
    lines.append(pick(language, "Five elements: ", "五行: ") + chart.element_counts)
    if chart.luck_cycles:
        lines.append(pick(language, "Luck cycles: ", "大运: ") + chart.luck_cycles)
    return "\n".join(lines)
