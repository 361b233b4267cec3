"""Times of day: "3pm", "15:30", "half past 3 in the afternoon", "下午三点半", "午时".

"8:30" and "8点" are on the 24-hour clock. "8 o'clock" and "八点" could be morning or evening, so
they are neither. A two-hour 时辰 is read as its middle: 子时 is 00:00 and 午时 is 12:00.
"""

import re
from datetime import time

from cardmesh.text.numbers import COUNT, HAN_DIGITS, parse_number
from cardmesh.text.spans import LEFT, RIGHT, Found, fold, scan

_BRANCHES = "子丑寅卯辰巳午未申酉戌亥"
_MORNING = ("凌晨", "清晨", "早晨", "早上", "上午", "今早", "明早", "早", "am", "morning")
_NIGHT = ("晚上", "夜里", "夜间", "深夜", "半夜", "午夜", "今晚", "明晚", "昨晚", "晚", "night")
HAN_PART = "|".join(p for p in (*_MORNING, *_NIGHT, "中午", "下午", "傍晚") if not p.isascii())
_PART = r"(?:[ap]\.?m(?![a-z])\.?|(?:in\sthe|at|this)\s(?:morning|afternoon|evening|night))"
_HAN_COUNT = rf"(?:[0-9]{{1,2}}|[{HAN_DIGITS}十]{{1,3}})"
_PAST = {"half past": 30, "quarter past": 15, "quarter to": -15}
_TIMESTAMP_END = (
    rf"(?:(?<=[0-9])t|\bat )?(?P<before>{HAN_PART})? ?(?<![0-9])(?P<h>[0-9]{{1,2}})[:时点]"
    r"(?P<m>[0-9]{1,2})分?(?::?(?P<s>[0-9]{1,2})秒?(?:[.,](?P<fraction>[0-9]+))?)?"
    rf" ?(?P<after>{_PART}|{HAN_PART})? ?(?:z|utc|gmt)? ?(?:[-+][0-9]{{2}}(?::?[0-9]{{2}})?)?$"
)


def find_times(text: str) -> list[Found[time | None]]:
    """Every time of day in `text`. The value is None if it is ambiguous or impossible."""
    return scan(
        fold(text),
        [
            (
                rf"{LEFT}(?<![0-9][-:])[0-9]{{1,2}}\s?(?:or|to|-)\s?[0-9]{{1,2}}\s?{_PART}",
                lambda _: None,
            ),
            (
                rf"{LEFT}(?:(?P<past>{'|'.join(_PAST)})\s)?(?P<h>{COUNT})"
                rf"(?:[:.](?P<m>[0-9]{{2}})(?::(?P<s>[0-9]{{2}}))?|(?<=[a-z])\s(?P<words>{COUNT}))?"
                rf"(?:\so'?clock)?\s?(?P<part>{_PART})",
                _english,
            ),
            (
                rf"(?:(?P<part>{HAN_PART})\s?)?(?<![0-9:])(?P<h>[0-9]{{1,2}}):(?P<m>[0-9]{{2}})"
                r"(?::(?P<s>[0-9]{2}))?(?![0-9]|\s?(?:/|per\s|min))",
                lambda m: _clock(int(m["h"]), int(m["m"]), m["part"], int(m["s"] or 0)),
            ),
            (rf"(?P<part>{HAN_PART})\s?{_han_clock('')}", _han),
            # With no part of the day, 一点 is "a little" and 三点五 is 3.5.
            (_han_clock(r"(?!一点(?![半钟整])|.{1,3}点[一二三四五六七八九](?![十刻分]))"), _han),
            (rf"{LEFT}{COUNT}\so'?clock", lambda _: None),
            (rf"{LEFT}(?:noon|midday){RIGHT}|正午", lambda _: time(12)),
            (rf"{LEFT}midnight{RIGHT}|午夜", lambda _: time(0)),
            (
                rf"(?<![上中下孩儿日])([{_BRANCHES}])时(?![间候期])",
                lambda match: time(2 * _BRANCHES.index(match[1])),
            ),
        ],
    )


def split_timestamp(text: str) -> tuple[str, time]:
    """A folded timestamp's day, still as text, and its time without a zone; 00:00 if it has none.

    Raises ValueError if the time is impossible.
    """
    if not (match := re.search(_TIMESTAMP_END, text)):
        return text, time()
    # Software writes 上午12:30 for 12:30 am, though a person who says it means noon.
    part = (match["before"] or match["after"] or "").replace("上午", "am")
    clock = _clock(int(match["h"]), int(match["m"]), part, int(match["s"] or 0))
    microsecond = int((match["fraction"] or "").ljust(6, "0")[:6])
    return text[: match.start()], clock.replace(microsecond=microsecond)


def hour_of(hour: int, part: str | None) -> int:
    """An hour on the 24-hour clock, given any part of the day, such as "p.m." or 下午."""
    part = part and part.replace(".", "").split()[-1]
    if not part or hour > 12 or (part in ("上午", "早上") and hour == 12):
        return hour
    if part in _MORNING or (part in _NIGHT and hour % 12 < 5):
        return hour % 12
    return hour if part == "中午" and hour >= 10 else hour % 12 + 12


def _han_clock(guard: str) -> str:
    return (
        rf"(?<![0-9第{HAN_DIGITS}十]){guard}(?P<h>{_HAN_COUNT})\s?[点时]钟?"
        rf"(?P<m>半|[一三]刻|差?\s?{_HAN_COUNT}(?![0-9])[分刻]?|整)?"
    )


def _english(match: re.Match[str]) -> time:
    part = match["part"].replace(".", "").split()[-1]
    minute = int(match["m"] or parse_number(match["words"] or "0"))
    hour = int(parse_number(match["h"]))
    if part == "am" and hour > 12:
        raise ValueError("no such hour")
    clock = _clock(hour, minute, part, int(match["s"] or 0))
    minutes = clock.hour * 60 + clock.minute + _PAST.get(match["past"], 0)
    return time(minutes // 60 % 24, minutes % 60, clock.second)


def _han(match: re.Match[str]) -> time | None:
    hour, part = int(parse_number(match["h"])), match.groupdict().get("part")
    if not part and not match["h"].isascii() and 1 <= hour <= 12:
        return None
    said = match["m"] or "整"
    minute = {"整": 0, "半": 30, "一刻": 15, "三刻": 45}.get(said)
    return _clock(hour, int(parse_number(said.rstrip("分"))) if minute is None else minute, part)


def _clock(hour: int, minute: int, part: str | None, second: int = 0) -> time:
    return time(hour_of(hour, part), minute, second)
