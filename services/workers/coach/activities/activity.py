"""What reading a file gives."""

import math
from dataclasses import dataclass, field
from datetime import date, datetime

from ..wording import Words, both

MILE = 1609.344
_FASTEST = 12.5  # Metres a second, which is past any sprinter.


@dataclass(frozen=True)
class Run:
    start: datetime
    """In UTC, or naive if the file gave the runner's own clock."""
    metres: float
    seconds: float

    @property
    def day(self) -> date:
        """The runner's day. A time in UTC is put in this process's time zone."""
        return (self.start.astimezone() if self.start.tzinfo else self.start).date()


@dataclass
class ParsedFile:
    """One file. Each of its activities is in `runs`, in `others` or in a note."""

    name: str
    runs: list[Run] = field(default_factory=list)
    others: int = 0
    """How many activities were not runs."""
    notes: list[Words] = field(default_factory=list)
    unit_is_guessed: bool = False
    """Whether neither the file nor the user said if its distances are kilometres or miles."""
    unit_note: Words | None = None
    """The one of `notes` that tells of the guess."""

    def add(
        self, start: datetime | None, metres: float | None, seconds: float | None, where: str = ""
    ) -> None:
        """Keeps a run, or notes why it cannot be kept."""
        place = f"{self.name} ({where})" if where else self.name
        metres, seconds = metres or 0, seconds or 0
        if start is None or not (metres >= 1 and 1 <= seconds < math.inf):
            self.note(
                f"{place}: left out a run that lacks its date, distance or time.",
                f"{place}：有一次跑步缺少日期、距离或用时，未导入。",
            )
        elif metres / seconds > _FASTEST:
            self.note(
                f"{place}: left out {metres:.0f} m in {seconds:.0f} s, which nobody runs.",
                f"{place}：{seconds:.0f} 秒 {metres:.0f} 米不可能是跑步，未导入。",
            )
        else:
            self.runs.append(Run(start, metres, seconds))

    def note(self, english: str, chinese: str) -> None:
        self.notes.append(both(english, chinese))


class Unreadable(Exception):
    """A file is refused. `cause` names it, and says why and what to do."""

    def __init__(self, english: str, chinese: str) -> None:
        super().__init__(english)
        self.cause = both(english, chinese)
