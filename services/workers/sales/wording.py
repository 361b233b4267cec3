"""The team's sentences and figures, in the language of the request."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path

import yaml

from cardmesh import Period, localize

from .grains import Grain, name_of

_LISTED = 40


@cache
def _phrases() -> dict[str, dict[str, str]]:
    text = Path(__file__).with_name("phrases.yaml").read_text("utf-8")
    return dict(yaml.safe_load(text))


@dataclass(frozen=True)
class Wording:
    language: str
    grain: Grain = "week"
    subject: str = "sales"
    """With the grain, what phrases about a series speak of: "sales", or a measure's title."""

    def about(self, grain: Grain, subject: str) -> "Wording":
        return replace(self, grain=grain, subject=subject)

    def __call__(self, phrase: str, /, **values: object) -> str:
        """A phrase of phrases.yaml, filled in. Numbers get thousands separators."""
        shown = {k: number(v) if isinstance(v, int | float) else v for k, v in values.items()}
        terms = {
            "unit": self.unit(self.grain),
            "Unit": self._plain(self.grain),
            "adjective": self._plain(f"{self.grain}_adjective"),
            "Measure": self.measure(self.subject),
            "measure": self.measure(self.subject, inside=True),
        }
        return self._plain(phrase).format(**terms | shown)

    def _plain(self, phrase: str) -> str:
        return localize(_phrases()[phrase], self.language)

    def unit(self, grain: Grain) -> str:
        return self._plain(grain).lower()

    def measure(self, subject: str, *, inside: bool = False) -> str:
        """A measure's name, at the start of a sentence or `inside` one."""
        if subject not in ("sales", "stock"):
            return subject
        return self._plain(subject).lower() if inside else self._plain(subject)

    def when(self, start: date, *, brief: bool = False) -> str:
        """A slot in a sentence: "in the week of 2026-03-02", or "in 2026-03" for a month."""
        if self.grain in ("day", "week"):
            return self(f"in_{self.grain}", day=self.day(start) if brief else str(start))
        return self("in_slot", name=name_of(start, self.grain))

    def range(self, period: Period) -> str:
        return self("range", start=period.start, end=period.end)

    def figure(self, value: float) -> str:
        return number(value) if abs(value) >= 1 else f"{round(value, 4):g}"

    def names(self, names: Sequence[object], limit: int = _LISTED) -> str:
        listed = self("comma").join(map(str, names[:limit]))
        return listed if len(names) <= limit else self("more", names=listed, n=len(names) - limit)

    def sentences(self, *parts: str) -> str:
        return ("" if self.language == "zh" else " ").join(parts)

    def day(self, day: date) -> str:
        return f"{day.month}月{day.day}日" if self.language == "zh" else f"{day.day} {day:%b}"

    def tick(self, day: date) -> str:
        """A day as short as a chart's axis needs it."""
        return f"{day.month}/{day.day}" if self.language == "zh" else self.day(day)

    def rounded(self, value: float) -> str:
        """A figure as a headline gives it: 1.25M, or 125.0万."""
        steps = [(1e8, "亿"), (1e4, "万")] if self.language == "zh" else [(1e9, "B"), (1e6, "M")]
        for size, suffix in steps:
            if abs(value) >= max(size, 1e5):
                return f"{value / size:,.{1 if suffix == '万' else 2}f}{suffix}"
        return whole(value)


def number(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00")


def whole(value: float) -> str:
    """A figure without the decimals that only small ones need."""
    return number(round(value) if abs(value) >= 100 else value)
