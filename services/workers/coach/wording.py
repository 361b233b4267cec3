"""Text in both of the team's languages."""

from typing import Literal, get_args

Words = dict[str, str]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


def both(english: str, chinese: str) -> Words:
    """What `Mark` and `localize` take."""
    return {"en": english, "zh": chinese}


WEEKDAYS: dict[str, Words] = {
    day: both(day.title(), f"周{chinese}")
    for day, chinese in zip(get_args(Weekday), "一二三四五六日", strict=True)
}
