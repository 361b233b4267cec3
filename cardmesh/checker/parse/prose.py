"""Markdown taken apart into passages of plain text that remember where they came from."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from cardmesh.checker.parse.words import normalize
from cardmesh.text.dates import MONTH
from cardmesh.text.numbers import HAN_DIGITS

_LINE = re.compile(r"[^\r\n]+")
# A long line that stops in mid-sentence, before one that starts nothing new.
_WRAP = re.compile(
    r"(?m)^(?!#)([^|\r\n]{50,})(?<![.!?:。！？：\s])(\r?\n)"
    r"(?! *(?:[-*+•#>]|\d+[.)]\s|\d+、|[^\r\n]{0,40}[:：]\s|[^\r\n]*\||\r?$))"
)
_RULE = re.compile(r"\s*(?:```|~~~)\w*\s*|[-=*_\s]*")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_PREFIX = re.compile(
    r"(?P<indent>[\s>]*)"
    r"(?:(?P<heading>#{1,6})\s+)?"
    r"(?P<item>[-*+•]\s+)?"
    rf"(?P<number>(?:\*\*)?(?:\d{{1,3}}[.)]\s+|[\d{HAN_DIGITS}十]{{1,2}}、|[(（]\d\d?[)）]))?"
)
_MARKUP = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])|(?P<entity>&#?\w{1,8};)|(?P<space><br\s*/?>)"
    r"|\[\^\w+\]:?|\]\([^()\s]*\)|!?\[(?=[^\[\]]*\]\()|[*`]+|~~|(?<!\w)_+|(?<!_)_+(?!\w)"
)
_CELL_EDGE = re.compile(r"\\.|(\|)")
_SENTENCE_END = re.compile(r"[。！？]+[\"')]*\s*|[.!?][\"')]*\s+(?![a-z])")
_ABBREVIATION = re.compile(
    rf"\b(?:[A-Z]|vs|No|St|Mrs?|Ms|Dr|e\.g|i\.e|approx|(?=(?!May)[A-Z]..$|Sept$)(?i:{MONTH}))$"
)
_MAX_SENTENCE = 1000
_PRONOUN = re.compile(r"(?:Its?|Their|They|His|He|Her|She)\b|[其该它]")


class TableCell(NamedTuple):
    start: int
    end: int
    header: str


@dataclass(frozen=True)
class Passage:
    """A sentence, heading or table row."""

    text: str
    spans: list[tuple[int, int]]
    """Where each character of `text` lies in the Markdown."""
    start: int
    end: int
    context: tuple[str, ...] = ()
    """The list items and headings that it stands under, nearest first."""
    cells: tuple[TableCell, ...] = ()
    is_title: bool = False
    previous: str = ""
    """The sentence before it in its paragraph."""

    def place(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the plain text lies in the Markdown."""
        return self.spans[start][0], self.spans[end - 1][1]

    def cell_at(self, position: int) -> TableCell | None:
        return next((cell for cell in self.cells if cell.start <= position < cell.end), None)


def passages(markdown: str) -> Iterator[Passage]:
    """The passages of `markdown`, in order."""
    markdown = _WRAP.sub(_unwrapped, markdown)
    lines = list(_LINE.finditer(markdown))
    outline: list[tuple[int, str]] = []  # Headings have depths 1 to 6, and list items more.
    headers: list[str] | None = None
    for index, line in enumerate(lines):
        if _RULE.fullmatch(line[0]) or _TABLE_RULE.fullmatch(line[0]):
            continue
        context = tuple(text for _, text in reversed(outline))
        if index + 1 < len(lines) and _TABLE_RULE.fullmatch(lines[index + 1][0]):
            row = _row(markdown, line, [], context, is_title=True)
            headers = [row.text[cell.start : cell.end].strip() for cell in row.cells]
            yield row
            continue
        if headers is not None and "|" in line[0]:
            yield _row(markdown, line, headers, context, is_title=False)
            continue
        headers = None
        prefix = _PREFIX.match(line[0])
        assert prefix
        text, spans = _plain(markdown, line.start() + prefix.end(), line.end())
        is_item = bool(prefix["item"] or prefix["number"])
        is_bold = bool(re.fullmatch(r"\*\*[^*.。]+\*\*\s*", line[0]))
        depth = len(prefix["heading"] or "") or (8 + len(prefix["indent"]) if is_item else 7)
        outline = [entry for entry in outline if entry[0] < depth]
        context = tuple(text for _, text in reversed(outline))
        is_title = bool(prefix["heading"]) or is_bold
        yield from _sentences(
            text, spans, line.start() + prefix.end(), line.end(), context, is_title
        )
        if is_title or is_item or text.rstrip().endswith(":"):
            outline.append((depth, text))


def is_abbreviated(text: str, stop: int) -> bool:
    """Whether the full stop at this offset ends an abbreviation, and so maybe no sentence."""
    return bool(_ABBREVIATION.search(text, max(0, stop - 8), stop))


def _unwrapped(wrap: re.Match[str]) -> str:
    return wrap[1] + " " * len(wrap[2])  # Of the same length, so that offsets hold.


def _sentences(
    text: str,
    spans: list[tuple[int, int]],
    start: int,
    end: int,
    context: tuple[str, ...],
    is_title: bool,
) -> Iterator[Passage]:
    cuts = [
        stop.end()
        for stop in _SENTENCE_END.finditer(text)
        if not is_abbreviated(text, stop.start())
    ]
    previous = ""
    for left, right in pairwise(_bounded([0, *cuts, len(text)], text)):
        sentence = text[left:right].rstrip()
        if not sentence:
            continue
        # The first and last sentences take the line's emphasis marks with them.
        first = spans[left][0] if left else start
        last = spans[left + len(sentence) - 1][1] if right < len(text) else end
        above = (previous, *context) if previous and _PRONOUN.match(sentence) else context
        yield Passage(sentence, spans[left:right], first, last, above, (), is_title, previous)
        previous = sentence


def _bounded(cuts: list[int], text: str) -> Iterator[int]:
    """`cuts`, and more in an endless sentence: its cost grows with the square of its length."""
    for left, right in pairwise(cuts):
        yield left
        while right - left > _MAX_SENTENCE:
            gaps = [text.rfind(gap, left + 1, left + _MAX_SENTENCE) for gap in "；;， "]
            left = next((gap + 1 for gap in gaps if gap > 0), left + _MAX_SENTENCE)
            yield left
    yield cuts[-1]


def _row(
    markdown: str, line: re.Match[str], headers: list[str], context: tuple[str, ...], is_title: bool
) -> Passage:
    edges = [m.start() for m in _CELL_EDGE.finditer(markdown, *line.span()) if m[1]]
    bounds = list(pairwise([line.start() - 1, *edges, line.end()]))
    if line[0].lstrip().startswith("|"):
        del bounds[0]
    text, spans, cells = "", [], list[TableCell]()
    for column, (left, right) in enumerate(bounds):
        cell, cell_spans = _plain(markdown, left + 1, right)
        header = headers[column] if column < len(headers) else ""
        cells.append(TableCell(len(text), len(text) + len(cell), header))
        text += f"{cell}|"
        spans += [*cell_spans, (right, right)]
    return Passage(text, spans, *line.span(), context, tuple(cells), is_title)


def _plain(markdown: str, start: int, end: int) -> tuple[str, list[tuple[int, int]]]:
    pieces: list[str] = []
    spans: list[tuple[int, int]] = []
    for mark in _MARKUP.finditer(markdown, start, end):
        shown = mark["escaped"] or html.unescape(mark["entity"] or "") or (mark["space"] and " ")
        pieces += [markdown[start : mark.start()], shown or ""]
        spans += [(at, at + 1) for at in range(start, mark.start())]
        spans += [mark.span()] * len(shown or "")
        start = mark.end()
    spans += [(at, at + 1) for at in range(start, end)]
    return normalize("".join(pieces) + markdown[start:end]), spans
