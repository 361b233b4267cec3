"""Reading birth data from the user's words where no model has, and asking for what is missing."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import date
from typing import Any, TypeVar

from cardmesh import Ask, Context
from cardmesh.readers import find_times, find_written

from .alerts import help_for
from .birth import UNKNOWN, Birth, NoSuchDay, solar_day
from .symbols import BRANCHES
from .wording import pick

B = TypeVar("B", bound=Birth)
Values = dict[str, Any]
"""By input field. None stands for a value that was spoken of, but not clearly."""

_PERSONAL = ("birth_date", "calendar", "leap_month", "birth_time", "gender", "surname")
_TRADITIONAL = str.maketrans("農陰陽曆歷閏臘時點號換後", "农阴阳历历闰腊时点号换后")

_CHANGES = r"(?:changes?|changing|starts?|starting|begins?|boundary)(?:\s(?:at|is|on))?\s(?:the\s)?"
_SETTINGS = (
    ("day_changes_at", "23:00", rf"day\s{_CHANGES}(?:23(?::00)?|11\s?pm)"),
    ("day_changes_at", "00:00", rf"day\s{_CHANGES}(?:midnight|0?0:00)"),
    ("day_changes_at", "23:00", r"(?:(?:23|晚上11)\s?(?:点|时|:00)|子初)\s?换日"),
    ("day_changes_at", "00:00", r"(?:(?:0?0|24|零)\s?(?:点|时|:00)|子正|午夜)\s?换日"),
    ("year_starts_at", "li_chun", rf"year\s{_CHANGES}li\s?chun|立春(?:换年|分年|为界)"),
    ("year_starts_at", "new_year", rf"year\s{_CHANGES}(?:lunar\s)?new\syear|(?:春节|初一)换年"),
    ("split_leap_month", False, r"(?:don't|not)\ssplit\sthe\sleap\smonth|闰月不(?:拆分|分|调整)"),
)
_CALENDARS = {
    "lunar": r"[农阴旧]历|lunar(?!\snew\syear)|chinese\scalendar",
    "solar": r"[公阳新西国]历|solar(?!\s(?:time|term))|gregorian|western\scalendar",
}
_LUNAR_SPELLING = r"[初廿卅腊正冬闰]|月[一二三四五六七八九十]+$|lunar"
_LEAP = r"闰(?!年)|leap(?!\s(?:year|day))|intercalary"
_DENIED = r"(?:不是|非|not\s(?:an?\s|the\s|in\sthe\s)?|non-)"
_GENDERS = {
    "male": r"(?<![a-z])male(?![a-z])|{}(?:man|boy|guy|m){}|乾造|(?<![子儿])男(?![女朋友方同神人])",
    "female": r"female|{}(?:woman|girl|lady|f){}|坤造|(?<![子儿男处])女(?![朋友方同神人儿婿])",
}
# "A man" is a gender in "I'm a man" and in "1990-05-17, man", but not in "will I meet a man".
_OWN = r"(?:(?:^|[,;:/\n]|\.\s)\s*(?:a\s)?|\b(?:i'm|i\sam|for)\sa\s|(?<=[0-9m])\s)"
_ALONE = r"(?![a-z.']\w|[a-z])"
_DUNNO = (
    r"(?:unknown|not\s(?:sure|known)|unsure|no\sidea|forg[eo]t|(?:don't|dont|do\snot|can't|cannot)"
    r"\s(?:know|remember|recall)|不知道?|不清楚|不记得|记不[清得]|不确定|不详|未知|忘了)"
)
_HOUR = r"(?:time|hour|时间|时辰|几点|钟点)"
_NO_HOUR = (
    rf"{_DUNNO}[^,.;。]{{0,20}}{_HOUR}|{_HOUR}[^,.;。]{{0,12}}{_DUNNO}"
    rf"|(?:no|without)\s(?:\w+\s){{0,2}}{_HOUR}|没有(?:出生)?{_HOUR}|^(?:i\s|我)?{_DUNNO}\W*$"
)
_NTH = r"(?:st|nd|rd|th)"
_IN_WORDS = (
    rf"(?P<d>\d\d?){_NTH}\sday\sof\s(?:the\s)?(?:leap\s|lunar\s)*(?P<m>\d\d?){_NTH}\s"
    r"(?:leap\s|lunar\s)*month(?:,|\sof|\sin)?\s(?P<y>\d{4})"
)
_SOMEONE_ELSE = (
    r"\bmy\s(wife|husband|partner|(?:girl|boy)?friend|son|daughter|child|baby|mother|mum|mom"
    r"|father|dad|sister|brother|colleague)(?!\s(?:says|said|told|thinks|remembers))"
    r"|((?:someone|somebody)\selse|another\sperson)"
    r"|(?:[给帮为替换排算]成?|改成|看看?)我?的?(老婆|老公|妻子|丈夫|[男女]?朋友|儿子|女儿|孩子|妈|爸"
    r"|母亲|父亲|同事|别人|一?个人)"
)
_ONESELF = (
    r"\b(?:do\s(?:mine|me)|mine\sinstead|for\smyself|my\sown\schart)\b|我自己的|[换改]成?我的"
)


def read_birth(given: Values, earlier: Values, ctx: Context, *, exact: bool) -> Values:
    """The birth data in the request, the task's input, the answers and the conversation.

    Raises one Ask for all that is missing. An `exact` chart needs the hour and the gender.
    """
    said = _standard(given, ctx.today)
    if is_read_by_model(given, ctx):
        earlier = {}
    else:
        said = _read(ctx.goal, ctx.today) | said
    known, person = earlier.get("birth_date"), _person(ctx.goal, "")

    # One person's hour or gender must never join another's date.
    if said.get("birth_date", known) != known or ("birth_date" not in said and person):
        earlier = _impersonal(earlier)
    values = _updated(earlier, said)
    for _, answer in ctx.answers:
        found, before, person = _read(answer, ctx.today), person, _person(answer, person)
        day = values.get("birth_date")
        if person != before or (found.get("birth_date", day) != day and _has_a_real_day(values)):
            values = _impersonal(values)
        elif day and found.get("birth_date") and not _has_a_real_day(values):
            values.pop("leap_month", None)  # It belonged to the date that this one corrects.
        values = _updated(values, found)
    return _complete(values, ctx, exact)


def is_read_by_model(given: Values, ctx: Context) -> bool:
    """Whether a model has read the conversation for this input, so that code must add nothing."""
    return ctx.model is not None and bool(given.get("birth_date"))


def settled(birth: B, ctx: Context, *, exact: bool) -> B:
    """`birth`, ready to cast. Raises Ask if it cannot be cast.

    The values that came with the task have outranked `read_birth`, or passed it by. They may be
    written in any way, such as "17 May 1990", and the user's last answer may have corrected them.
    """
    values = _standard(birth.model_dump(exclude_unset=True), ctx.today)
    for _, answer in ctx.answers[-1:]:
        values = _updated(values, _known(_read(answer, ctx.today)))
    return type(birth).model_validate(_complete(values, ctx, exact))


def _complete(values: Values, ctx: Context, exact: bool) -> Values:
    if question := _question(values, ctx.language, exact):
        text, field = question
        raise Ask("\n\n".join([*help_for(ctx), text]), field=field)
    return _known(values)


def _known(values: Values) -> Values:
    return {name: value for name, value in values.items() if value is not None}


def _standard(given: Values, today: date) -> Values:
    """`given` with its date and time in the charts' own spelling, or left out if unreadable."""
    said: Values = {}
    for name, value in given.items():
        if name in ("birth_date", "birth_time"):
            found = _read(str(value), today)
            said |= found if found.get(name) else {}
        elif value is not None:
            said[name] = value
    return said


def _person(text: str, so_far: str) -> str:
    """Whose chart is meant after `text`. Empty for the user's own."""
    if named := re.search(_SOMEONE_ELSE, text.lower()):
        return "".join(named.groups(""))
    return "" if re.search(_ONESELF, text.lower()) else so_far


def _impersonal(values: Values) -> Values:
    return {name: value for name, value in values.items() if name not in _PERSONAL}


def _updated(values: Values, said: Values) -> Values:
    if said.get("calendar") == "solar":
        said = {"leap_month": False} | said
    values = values | said
    return values | {"calendar": "lunar"} if values.get("leap_month") else values


def _has_a_real_day(values: Values) -> bool:
    """If not, the next date is a correction, and not another person's."""
    return bool(values.get("birth_date")) and not _refusal(values, "en")


def _refusal(values: Mapping[str, Any], language: str) -> str:
    """Why the calendar has no such birth date, if it has none."""
    calendar, leap = values.get("calendar", "solar"), values.get("leap_month", False)
    try:
        solar_day(values["birth_date"], calendar, leap, language)
    except NoSuchDay as refusal:
        return str(refusal)
    return ""


def _read(text: str, today: date) -> Values:
    text = unicodedata.normalize("NFKC", text).lower().translate(_TRADITIONAL).replace("’", "'")
    text = text.strip()
    values: Values = {}
    for name, value, pattern in _SETTINGS:
        text, count = re.subn(pattern, " ", text)
        if count:
            values[name] = value
    genders = [g for g, words in _GENDERS.items() if re.search(words.format(_OWN, _ALONE), text)]
    if genders:
        values["gender"] = genders[0] if len(genders) == 1 else None
    text = re.sub(_IN_WORDS, _as_numbers, text)
    days = find_written(text, today=today)
    values |= _read_date(text, days)
    for day in reversed(days):
        text = f"{text[: day.start]} {text[day.end :].removeprefix('t')}"
    return values | _read_time(text)


def _as_numbers(match: re.Match[str]) -> str:
    return f"{'leap ' * ('leap' in match[0])}lunar {match['y']}-{match['m']}-{match['d']}"


def _read_date(text: str, days: list[Any]) -> Values:
    whole = [day for day in days if day.value and day.value.year]
    if days and len({day.value for day in whole}) != 1:
        return {"birth_date": None}
    values: Values = {}
    if whole:
        day = whole[0]
        values["birth_date"] = "{:04}-{:02}-{:02}".format(*day.value)
        if re.search(_LUNAR_SPELLING, text[day.start : day.end]):
            values["calendar"] = "lunar"
        if len(days) > len(whole):
            # In "1990年5月17日（农历四月廿三）", the calendar named is the other date's.
            start = max((other.end for other in days if other.end <= day.start), default=0)
            text = text[start : day.end]
    named = [name for name, words in _CALENDARS.items() if _affirms(words, text)]
    if len(named) == 1:
        values["calendar"] = named[0]
    elif named and whole:
        return {"birth_date": None}
    if re.search(_LEAP, text):
        values["leap_month"] = _affirms(_LEAP, text)
    return values


def _affirms(words: str, text: str) -> bool:
    return bool(re.search(words, re.sub(f"{_DENIED}(?:{words})", " ", text)))


def _read_time(text: str) -> Values:
    clocks, hours = set(), set()
    for found in find_times(text):
        written = text[found.start : found.end]
        if written == "子时":  # It straddles midnight, so by itself it does not settle the day.
            half = {"早": "早子时", "晚": "晚子时", "夜": "晚子时"}
            hours.add(half.get(text[: found.start][-1:]))
        elif written[0] in BRANCHES and written[1:] == "时":
            hours.add(written)
        else:
            clocks.add(found.value and f"{found.value:%H:%M}")
    if times := clocks or hours:
        return {"birth_time": times.pop() if len(times) == 1 else None}
    return {"birth_time": UNKNOWN} if re.search(_NO_HOUR, text) else {}


def _question(values: Mapping[str, Any], language: str, exact: bool) -> tuple[str, str] | None:
    """The text that asks for all that is missing, and the first field that it asks for."""
    reasons: list[str] = []
    wanted: dict[str, str] = {}

    def say(en: str, zh: str) -> str:
        return pick(language, en, zh)

    day, clock = values.get("birth_date"), values.get("birth_time")
    if day and (refusal := _refusal(values, language)):
        day = None
        reasons.append(refusal)
    elif not day and "birth_date" in values:
        reasons.append(
            say(
                "I need one date in one calendar, written year first with all four digits.",
                "请只写一个日期、一种历法，并写全四位年份。",
            )
        )
    if not day:
        wanted["birth_date"] = say(
            "the date of birth (year, month and day; say “lunar” if it is a lunar date)",
            "出生日期（年月日，农历请注明）",
        )
    if exact and clock == UNKNOWN:
        clock = None
        reasons.append(
            say(
                "A Zi Wei chart cannot be cast without the hour, though a BaZi chart can.",
                "紫微斗数没有时辰无法排盘（八字可以不用时辰）。",
            )
        )
    elif not clock and "birth_time" in values:
        reasons.append(
            say("That time can be read in more than one way.", "这个时间有不止一种理解。")
        )
    if not clock:
        wanted["birth_time"] = say(
            f"the time of birth (on the 24-hour clock{'' if exact else ', or “time unknown”'})",
            f"出生时间（24 小时制{'' if exact else '，不知道可以说“时辰不详”'}）",
        )
    if not values.get("gender") and (exact or not day):
        wanted["gender"] = say(
            f"the gender (male or female{'' if exact else '; optional'})",
            f"性别（男或女{'' if exact else '，可不填'}）",
        )
    if wanted:
        *most, last = wanted.values()
        listed = say(", ", "、").join(most) + say(" and ", "和") * bool(most) + last
        request = say(
            f"To cast the chart, please tell me {listed}.", f"请告诉我{listed}，才能排盘。"
        )
        return say(" ", "").join([*reasons, request]), next(iter(wanted))
    return None
