"""What reading a file gives."""

import math
from dataclasses import dataclass, field
from datetime import date, datetime

from ..wording import Words, both
from .sports import RUNS, Sport

MILE = 1609.344
_FASTEST = 12.5  # Metres a second, which is past any sprinter.


@dataclass(frozen=True)
class Activity:
    """A figure that was not recorded is 0."""

    start: datetime
    """In UTC, or naive if it is on the runner's own clock."""
    metres: float
    seconds: float
    sport: Sport = "run"
    heart_rate: float = 0
    climb: float = 0
    calories: float = 0

    @property
    def day(self) -> date:
        return self.start.date()

    @property
    def is_run(self) -> bool:
        return self.sport in RUNS


@dataclass
class ParsedFile:
    """One file. Each of its activities is in `activities` or in a note."""

    name: str
    activities: list[Activity] = field(default_factory=list)
    notes: list[Words] = field(default_factory=list)
    unit_is_guessed: bool = False
    """Whether neither the file nor the user said if its distances are kilometres or miles."""
    unit_note: Words | None = None
    """The one of `notes` that tells of the guess."""
    unknown_sports: list[str] = field(default_factory=list)
    """The names of sports, in an unknown language, that only their speed could tell."""

    @property
    def runs(self) -> list[Activity]:
        return [activity for activity in self.activities if activity.is_run]

    def add(
        self,
        sport: Sport,
        start: datetime | None,
        metres: float | None,
        seconds: float | None,
        where: str = "",
        **details: float | None,
    ) -> None:
        """Keeps an activity, or notes why it cannot be kept. Only a run needs a distance."""
        place = f"{self.name} ({where})" if where else self.name
        metres, seconds, is_run = metres or 0, seconds or 0, sport in RUNS
        if start is None or not (int(is_run) <= metres < math.inf and 1 <= seconds < math.inf):
            english, chinese = ("a run", "跑步") if is_run else ("an activity", "运动")
            self.note(
                f"{place}: left out {english} that lacks its date, distance or time.",
                f"{place}：有一次{chinese}缺少日期、距离或用时，未导入。",
            )
        elif is_run and metres / seconds > _FASTEST:
            self.note(
                f"{place}: left out {metres:.0f} m in {seconds:.0f} s, which nobody runs.",
                f"{place}：{seconds:.0f} 秒 {metres:.0f} 米不可能是跑步，未导入。",
            )
        else:
            known = {key: each for key, each in details.items() if each and 0 < each < math.inf}
            self.activities.append(Activity(start, metres, seconds, sport, **known))

    def note(self, english: str, chinese: str) -> None:
        self.notes.append(both(english, chinese))

    def note_no_sport(self) -> None:
        self.note(
            f"{self.name} names no sport, so only what has a runner's pace counts as a run.",
            f"{self.name} 没有注明运动类型，只有配速像跑步的记录才算作跑步。",
        )


class Unreadable(Exception):
    """A file is refused. `cause` names it, and says why and what to do."""

    def __init__(self, english: str, chinese: str) -> None:
        super().__init__(english)
        self.cause = both(english, chinese)
