"""Seeded corruptions and honest restatements of a correct report, and how the checker takes them.

python -m benchmarks.grounding.corruptions [SEED]

Figures are found here by a pattern of this file's own, so that one the checker overlooks is still
corrupted, and counts against it.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from cardmesh.checker import examine
from cardmesh.schema.facts import Fact
from cardmesh.text.language import language_of

_NUMBER = re.compile(
    r"(?<![A-Za-z\d.,/_-])(?<!\d:)(?P<sign>[-+−]?)(?P<digits>\d+(?:,\d{3})*(?:\.\d+)?)"
    r"(?![\d/]|[-:.]\d|\s?[年月日号]|(?:st|nd|rd|th)\b)"
)
_NOT_A_FIGURE = re.compile(r"(?m)^[\s#*]*\d+[.)、]|\]\([^)]*\)")
_OTHER_UNITS = {"en": ("kg", "km", "cm", "days", "%"), "zh": ("公斤", "公里", "厘米", "天", "%")}
_SAME_UNITS = ("kg 公斤 千克", "km 公里 千米", "cm 厘米", "days day d 天")
_OPPOSITES = (
    ("rose", "fell"),
    ("up", "down"),
    ("increased", "decreased"),
    ("higher", "lower"),
    ("more", "less"),
    ("增长", "下降"),
    ("增加", "减少"),
    ("增产", "减产"),
)
_NUMBER_WORDS = {
    "en": "two three four five six seven eight nine ten eleven twelve",
    "zh": "两 三 四 五 六 七 八 九 十 十一 十二",
}


class Variant(NamedTuple):
    kind: str
    text: str
    change: str


class _Figure(NamedTuple):
    start: int
    end: int
    sign: str
    digits: str
    unit: str
    """The unit of its fact, where the report writes that right after it."""

    @property
    def size(self) -> Decimal:
        return Decimal(self.digits.replace(",", ""))

    @property
    def decimals(self) -> int:
        return len(self.digits.partition(".")[2])


@dataclass
class Tally:
    """Counts by kind of variant, and the variants that the checker got wrong."""

    corrupted: Counter[str] = field(default_factory=Counter)
    restated: Counter[str] = field(default_factory=Counter)
    missed: list[Variant] = field(default_factory=list)
    flagged: list[Variant] = field(default_factory=list)

    @property
    def caught(self) -> float:
        return 1 - len(self.missed) / self.corrupted.total()

    @property
    def false_alarms(self) -> float:
        return len(self.flagged) / self.restated.total()

    def __str__(self) -> str:
        return "\n".join(
            [
                f"caught {self.caught:.1%} of {self.corrupted.total()}, "
                f"flagged {self.false_alarms:.1%} of {self.restated.total()}",
                *(f"  {each.kind}: {each.change}" for each in (*self.missed, *self.flagged)),
            ]
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(getattr(self, name) + getattr(other, name) for name in vars(self)))


def evaluate(
    report: str, facts: Sequence[Fact], *, seed: int = 0, given: str = "", most: int | None = None
) -> Tally:
    """Checks variants of a correct `report` that differ from it in one way each.

    With `most`, only that many of its figures are varied, drawn by the seed.
    Raises ValueError if the report itself has a finding: every variant would then look caught.
    """
    if findings := examine(report, facts, given=given).findings:
        raise ValueError(f"the report has findings before it is corrupted: {findings}")
    figures = list(_figures(report, facts))
    chance = random.Random(seed)
    if most is not None and len(figures) > most:
        figures = chance.sample(figures, most)
    tally = Tally()
    for variant in _corruptions(report, figures, chance):
        tally.corrupted[variant.kind] += 1
        if not examine(variant.text, facts, given=given).findings:
            tally.missed.append(variant)
    for variant in _restatements(report, figures):
        tally.restated[variant.kind] += 1
        if examine(variant.text, facts, given=given).findings:
            tally.flagged.append(variant)
    return tally


def _figures(report: str, facts: Sequence[Fact]) -> Iterator[_Figure]:
    """The numbers in the report that state a numeric fact, outside any string that it quotes."""
    skipped = [match.span() for match in _NOT_A_FIGURE.finditer(report)]
    for text in {text for f in facts for text in (f.value, f.label) if isinstance(text, str)}:
        if re.search(r"\d", text) and not _NUMBER.fullmatch(text):
            skipped += [match.span() for match in re.finditer(re.escape(text), report)]
    numbers = [
        f for f in facts if isinstance(f.value, int | float) and not isinstance(f.value, bool)
    ]
    for match in _NUMBER.finditer(report):
        if any(start <= match.start("digits") < end for start, end in skipped):
            continue
        figure = _Figure(*match.span(), match["sign"], match["digits"], "")
        units = [f.unit for f in numbers if abs(Decimal(str(f.value))) == figure.size]
        after = report[figure.end :].removeprefix(" ")
        if units:
            yield figure._replace(
                unit=max((u for u in units if after.startswith(u)), key=len, default="")
            )


def _edit(kind: str, report: str, *edits: tuple[int, int, str]) -> Variant:
    text, changes = report, []
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
        before = report[max(0, start - 30) : start].rpartition("\n")[2]
        changes.append(f"{before}[{report[start:end]} -> {new}]")
    return Variant(kind, text, " … ".join(reversed(changes)))


def _corruptions(report: str, figures: list[_Figure], chance: random.Random) -> Iterator[Variant]:
    for figure in figures:
        digits = (figure.start + len(figure.sign), figure.end)
        yield _edit("changed", report, (*digits, _changed(figure, chance)))
        if others := [other for other in figures if other.size != figure.size]:
            other = chance.choice(others)
            theirs = (other.start + len(other.sign), other.end, figure.digits)
            yield _edit("swapped", report, (*digits, other.digits), theirs)
        if figure.unit:
            same = next((s for s in _SAME_UNITS if figure.unit in s.split()), figure.unit)
            wrong = chance.choice([u for u in _OTHER_UNITS[language_of(report)] if u not in same])
            at = report.index(figure.unit, figure.end)
            yield _edit("unit", report, (at, at + len(figure.unit), wrong))
        if figure.size:
            yield _edit("sign", report, _reversal(report, figure))


def _changed(figure: _Figure, chance: random.Random) -> str:
    """The figure with one digit altered, or 5% to 50% off."""
    while True:
        if chance.random() < 0.5:
            at = chance.choice([i for i, c in enumerate(figure.digits) if c.isdigit()])
            new = figure.digits[:at] + chance.choice("123456789") + figure.digits[at + 1 :]
        else:
            factor = 1 + chance.choice((-1, 1)) * chance.uniform(0.05, 0.5)
            new = f"{float(figure.size) * factor:.{figure.decimals}f}"
        if Decimal(new.replace(",", "")) != figure.size:
            return new


def _reversal(report: str, figure: _Figure) -> tuple[int, int, str]:
    """Turns the word that gives the figure its direction, or else its sign."""
    for pair in _OPPOSITES if not figure.sign else ():
        for word, opposite in (pair, pair[::-1]):
            before = re.compile(rf"(?<![a-z])({word})(?: by|了)? ?[$£¥]?$").search(
                report, 0, figure.start
            )
            after = re.compile(rf" ?{re.escape(figure.unit)} ({word})\b").match(report, figure.end)
            if said := before or after:
                return *said.span(1), opposite
    return figure.start, figure.start + len(figure.sign), "" if figure.sign in ("-", "−") else "-"


def _restatements(report: str, figures: list[_Figure]) -> Iterator[Variant]:
    language = language_of(report)
    ways: dict[str, Callable[[_Figure, str], str | None]] = {
        "rounded": _rounded,
        "separators": _separated,
        "scaled": _scaled,
        "approximate": _approximate,
        "in words": _in_words,
    }
    for figure in figures:
        for kind, way in ways.items():
            is_priced = report[figure.start - 1 : figure.start] in "$£¥"
            if (new := way(figure, language)) and not (is_priced and new[0].isalpha()):
                yield _edit(kind, report, (figure.start + len(figure.sign), figure.end, new))


def _round(number: Decimal, exponent: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(exponent), ROUND_HALF_UP)


def _rounded(figure: _Figure, language: str) -> str | None:
    if figure.decimals and figure.size >= 3:
        return f"{_round(figure.size, 1 - figure.decimals):f}"
    return None


def _separated(figure: _Figure, language: str) -> str | None:
    if figure.size < 2200:  # Or it may be a year.
        return None
    return figure.digits.replace(",", "") if "," in figure.digits else f"{figure.size:,f}"


def _scaled(figure: _Figure, language: str) -> str | None:
    scales = {"en": ((6, " million"), (3, "k")), "zh": ((8, "亿"), (4, "万"))}[language]
    for power, word in scales:
        if figure.size >= max(10**power, 10_000):
            return f"{_round(figure.size.scaleb(-power), -1):f}{word}"
    return None


def _approximate(figure: _Figure, language: str) -> str | None:
    if figure.size < 100 or figure.sign or 1000 <= figure.size < 2200:
        return None
    hedge = {"en": "about ", "zh": "约"}[language]
    return f"{hedge}{_round(figure.size, figure.size.adjusted() - 1):,f}"


def _in_words(figure: _Figure, language: str) -> str | None:
    if figure.decimals or figure.sign or figure.unit == "%" or not 2 <= figure.size <= 12:
        return None
    return _NUMBER_WORDS[language].split()[int(figure.size) - 2]


def main() -> None:
    from .reports import REPORTS

    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    tally = sum((evaluate(text, facts, seed=seed) for text, facts in REPORTS.values()), Tally())
    print(tally)


if __name__ == "__main__":
    main()
