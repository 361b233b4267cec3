"""Numbers, distances and durations as exports write them. Anything else raises ValueError."""

import re

from .activity import MILE

METRES_IN = {
    **dict.fromkeys(["m", "metres", "meters", "米"], 1.0),
    **dict.fromkeys(["km", "公里", "千米"], 1000.0),
    **dict.fromkeys(["mi", "mile", "miles", "英里"], MILE),
}
CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_AMOUNT = re.compile(r"(\d[\d.,' ]*?(?:[eE][+-]?\d\d?)?)\s*([^\W\d]*)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")
_FEWEST_METRES = 100


def number(text: str, *, whole: bool = False) -> float:
    """With either decimal mark. In a `whole` quantity, such as metres, 8,830 is thousands."""
    digits = re.sub(r"[ ']", "", text)
    if whole and _THOUSANDS.fullmatch(digits):
        return float(re.sub(r"[.,]", "", digits))
    if not re.fullmatch(r"[\d.,]{0,24}\d([eE][+-]?\d\d?)?", digits):
        raise ValueError(repr(text[:40]))
    return float(re.sub(r"[.,](?=.*[.,])", "", digits).replace(",", "."))


def metres(text: str, unit: float, *, in_laps: bool = False) -> float:
    """Garmin writes what is done `in_laps`, on a track or in a pool, in metres: "8,830"."""
    amount = _AMOUNT.fullmatch(text)
    if not amount or (amount[2] and amount[2].lower() not in METRES_IN):
        raise ValueError(repr(text[:40]))
    stated = METRES_IN.get(amount[2].lower())
    value = number(amount[1], whole=(stated or (1 if in_laps else unit)) == 1)
    return value * (stated or (1 if in_laps and value >= _FEWEST_METRES else unit))


def seconds(text: str, unit: str = "") -> float:
    if clock := CLOCK.fullmatch(text):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + number(clock[3])
    return 60 * number(text) if is_minutes(unit) else number(text, whole=True)


def is_minutes(unit: str) -> bool:
    return bool(re.fullmatch(r"min(s|ut\w*)?|分钟?", unit.lower()))
