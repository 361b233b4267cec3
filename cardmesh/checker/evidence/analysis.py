"""One passage analysed against the evidence: what it mentions, and what each figure is said of."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from cardmesh.checker.evidence.columns import Expected
from cardmesh.checker.evidence.index import Evidence
from cardmesh.checker.evidence.quantities import NumericField, Phrase, Quantity
from cardmesh.checker.parse.dates import DateMention, When, dates_in
from cardmesh.checker.parse.figures import Figure, figures_in
from cardmesh.checker.parse.labels import unit_in_label
from cardmesh.checker.parse.prose import Passage
from cardmesh.checker.parse.words import Phrases, blank, phrase, terms
from cardmesh.text.units import NONE

LONG_SERIES = 30
CLAUSE_END = re.compile(r"[,;，；。、|]|\b(?:and|but|while|whereas|with|before|after|then)\b")

_NUMBERS_A_ROW = re.compile(r"(?i)\b(?:item|question|step|row|entry|line|number) $")
_CODE = re.compile(
    r"https?://\S+|(?<![A-Za-z\d])(?!(?:USD|GBP|EUR|CNY|RMB|[Tx])\d)[A-Za-z]+-?\d[A-Za-z\d]*"
)


class Mention(NamedTuple):
    start: int
    end: int
    key: Phrase


class Analysis:
    """The names, dates and figures of a passage. No character belongs to two of them."""

    def __init__(
        self, passage: Passage, evidence: Evidence, asked: Phrases, expected: Expected
    ) -> None:
        self.expected = expected
        self.passage = passage
        self.evidence = evidence
        self.text = text = passage.text
        dates = dates_in(text)
        sure = [date for date in dates if not date.is_bare]
        undated = blank(text, (date[:2] for date in sure))
        numbers = figures_in(undated, evidence.own_units)
        wholes = [*(date[:2] for date in sure), *((f.start, f.end) for f in numbers)]
        self.mentions = [
            Mention(*found)
            for found in evidence.phrases.find(text)
            if not self._cuts(found[0], found[1], wholes)
        ]
        text = blank(text, (m[:2] for m in self.mentions if self._holds_numbers(m, wholes)))
        self.echoes = [Mention(*found) for found in asked.find(text)]
        """Names with digits in them that only the request holds."""
        text = blank(text, (echo[:2] for echo in self.echoes))
        dates = dates if text == self.text else dates_in(text)
        self.dates = [date for date in dates if not self._is_figure(date, numbers)]
        text = blank(text, (date[:2] for date in self.dates))
        self.codes = [code.span() for code in _CODE.finditer(text) if not _is_worded(code[0])]
        text = blank(text, self.codes)
        self.figures = [*numbers] if text == undated else figures_in(text, evidence.own_units)
        for index, figure in enumerate(self.figures):
            cell = passage.cell_at(figure.start)
            if cell and figure.unit == NONE:
                in_header = unit_in_label(cell.header) if cell.header.endswith(")") else NONE
                self.figures[index] = replace(figure, unit=in_header)
        self.subjects = sorted([*self.mentions, *self._numbered_rows()])
        """The mentions, and the figures that name a row, as `3` does under the header `Week`."""

    def lead(self, figure: Figure) -> str:
        """The words that introduce `figure`: those of its clause since the figure before it."""
        start = max((f.end for f in self.figures if f.end <= figure.start), default=0)
        if cell := self.passage.cell_at(figure.start):
            first = self.passage.cells[0]
            stub = "" if cell is first else self.text[first.start : first.end]
            own = self.text[max(start, cell.start) : figure.start]
            return f"{stub} | {cell.header} | {own}" if start <= cell.start else own
        gap = self.text[start : figure.start]
        # A label may have an "and" or a comma of its own.
        masked = blank(
            gap, ((m.start - start, m.end - start) for m in self.within(start, figure.start))
        )
        cuts = [0, *(cut.end() for cut in CLAUSE_END.finditer(masked))]
        return gap[cuts[-1] :]

    def trail(self, figure: Figure) -> str:
        """The rest of `figure`'s clause, unless that introduces another figure."""
        end = min((f.start for f in self.figures if f.start >= figure.end), default=None)
        gap = self.text[figure.end : end]
        cut = CLAUSE_END.search(gap)
        return gap[: cut.start()] if cut else gap if end is None else figure.noun

    def clause(self, start: int, end: int) -> tuple[int, int]:
        """The clause that holds a span."""
        cuts = self._clause_ends
        left = max((cut.end() for cut in cuts if cut.end() <= start), default=0)
        return left, min(
            (cut.start() for cut in cuts if cut.start() >= end), default=len(self.text)
        )

    @cached_property
    def _clause_ends(self) -> list[re.Match[str]]:
        whole = [*(d[:2] for d in self.dates), *((f.start, f.end) for f in self.figures)]
        return [*CLAUSE_END.finditer(blank(self.text, whole))]

    def names_in(self, text: str) -> list[Phrase]:
        return [key for *_, key in self.evidence.phrases.find(text)]

    @staticmethod
    def period(first: DateMention, last: DateMention) -> When:
        """From one date to another, where either may lend its year to the other."""
        start, end = first.candidates[0].first, last.candidates[0].last
        return When((start[0] or end[0], *start[1:]), (end[0] or start[0], *end[1:]))

    def during(self, rows: Iterable[Quantity], periods: Sequence[When]) -> list[Quantity]:
        dates_of = self.evidence.dates_of
        return [q for q in rows if any(p.holds(when) for when in dates_of(q.fact) for p in periods)]

    def column_meant(self, clause: str) -> NumericField | None:
        """The one column that `clause` names. A lone long series needs no naming."""
        columns = [field for field in self.evidence.plain_fields if len(field.quantities) > 1]
        if len(columns) > 1 or (columns and len(columns[0].quantities) <= LONG_SERIES):
            columns = [field for field in columns if field.terms and field.terms <= terms(clause)]
        return columns[0] if len(columns) == 1 else None

    def within(self, start: int, end: int) -> list[Mention]:
        return [m for m in self.mentions if start <= m.start and m.end <= end]

    def above(self, figure: Figure) -> list[str]:
        """The header, list items and headings that `figure` stands under, nearest first."""
        cell = self.passage.cell_at(figure.start)
        return [*([cell.header] if cell else []), *self.passage.context]

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(" | ".join([self.text, *(cell.header for cell in self.passage.cells)]))

    @cached_property
    def pointers(self) -> tuple[set[Phrase], list[When]]:
        """The names and dates in the passage, in the sentence before it, and in what is above."""
        passage = self.passage
        around = [passage.previous, *(cell.header for cell in passage.cells), *passage.context]
        names = {key for text in around for key in self.names_in(text)}
        dates = [*self.dates, *(date for text in around for date in dates_in(text))]
        return names | {m.key for m in self.subjects}, [w for d in dates for w in d.candidates]

    @cached_property
    def ranges(self) -> list[tuple[DateMention, DateMention]]:
        """The pairs of dates that are the two ends of a period."""
        return [
            (first, last)
            for first, last in pairwise(self.dates)
            if re.fullmatch(
                r",?\s?(?:[-–—~至到]|to|and|through|until)\s?(?:the |early |late |mid-)*",
                self.text[first.end : last.start],
            )
        ]

    def _cuts(self, start: int, end: int, wholes: list[tuple[int, int]]) -> bool:
        """Whether a span is only a part of a figure or date, as `1,2` is of `1,200`."""
        return any(
            (left < start < right or left < end < right)
            and re.search(
                r"\d", self.text[max(left, start) : min(right, end)] + self.text[end:right]
            )
            for left, right in wholes
        ) or any(left < start and end <= right for left, right in wholes)

    def _holds_numbers(self, mention: Mention, wholes: list[tuple[int, int]]) -> bool:
        return any(left < mention.end and mention.start < right for left, right in wholes)

    def _is_figure(self, date: DateMention, numbers: list[Figure]) -> bool:
        """Whether four digits are a quantity and not a year."""
        if not date.is_bare:
            return False
        figure = next((f for f in numbers if f.start <= date.start < f.end), None)
        if figure and (figure.start, figure.end) != (date.start, date.end):
            return True
        if any(date.candidates[0].holds(when) for when in self.evidence.dates):
            return False
        return not re.search(r"(?i)\b(?:in|since|year|until)\s$", self.text[: date.start])

    def _numbered_rows(self) -> Iterator[Mention]:
        for figure in self.figures:
            cell = self.passage.cell_at(figure.start)
            number = phrase(self.text[figure.start : figure.end])
            keys = [(*phrase(cell.header), *number)] if cell else []
            if figure.is_rank:  # 第3周
                keys += [(*number[1:], *tail, *number[:1]) for tail in ((), ("次",))]
            if figure.is_rank or _NUMBERS_A_ROW.search(self.text, 0, figure.start):
                keys += [(*label, *number[:1]) for label in self.evidence.counters]
            for key in keys:
                if key in self.evidence.captions:
                    yield Mention(figure.start, figure.end, key)


def _is_worded(code: str) -> bool:
    """Whether letters and digits are a word and a figure, as in `top-3` and `mid-2022`."""
    return bool(re.match(r"[a-z]{2,}-\d|[Tt]op", code))
