"""Turning a model's text into Markdown: values in place of ids, and no markup of its own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cardmesh.errors import Invalid
from cardmesh.text.markdown import escape
from cardmesh.text.units import ratio, unit_of, unit_pattern

from ..facts.results import is_amount
from ..template.page import Page, has_unit, join, leaf_page
from .prompt import FactEntry

FACT_ID = re.compile(r"[{｛]+ *([fF]\d+) *[}｝]+")

_LINK_OR_HTML = re.compile(r"\]\(|\]\[|://|\bwww\.|</?[A-Za-z!][^<>]*>")
_STRAY_ID = re.compile(r"[{}｛｝]|(?<![A-Za-z0-9])[fs]\d+(?![A-Za-z0-9])")
_HEADING = re.compile(r"\s*#{1,6}\s")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s+")
_EMPHASIS = re.compile(r"\*\*|`")
_STOPS = tuple(".。!！?？")
_LEFT_EMPTY = re.compile(r"(?m)^(?:- *)?$\n(?=\n)|^- *$\n?|^ +|(?<=^- ) +| +$|\A\n+|\n+\Z")


class Refusal(Invalid):
    """A section that cannot stand. The message is for the model, and `fault` for the user."""

    def __init__(self, fault: str, message: str) -> None:
        super().__init__(message)
        self.fault = fault


def fill(draft: str, entries: Mapping[str, FactEntry], language: str) -> Page:
    """The draft as paragraphs and bullets, with a citation for each value put in."""
    if _LINK_OR_HTML.search(draft):
        raise Refusal("form", "write no links, images or HTML")
    if stray := _STRAY_ID.search(FACT_ID.sub(" ", draft)):
        raise Refusal("form", f'"{stray[0]}" is not the way to write an id; write it as {{f1}}')
    page, was_bullet = Page(), False
    for line in _EMPHASIS.sub("", draft).splitlines():
        if not line.strip() or _HEADING.match(line):
            continue
        bullet = _BULLET.match(line)
        filled = _fill_line(line[bullet.end() if bullet else 0 :].strip(), entries, language)
        page = join(
            "\n" if bullet and was_bullet else "\n\n", [page, "- " + filled if bullet else filled]
        )
        was_bullet = bool(bullet)
    return page


def without(page: Page, spans: Sequence[tuple[int, int]]) -> Page:
    """`page` less these spans, which are in order, and less the blanks that they leave."""
    page = _cut(page, [(start, end + page.text.startswith(" ", end)) for start, end in spans])
    return _cut(page, [blank.span() for blank in _LEFT_EMPTY.finditer(page.text)])


def _cut(page: Page, spans: Sequence[tuple[int, int]]) -> Page:
    text, cites = page.text, page.cites
    for start, end in reversed(spans):
        text, gone = text[:start] + text[end:], end - start
        cites = tuple(
            replace(cite, start=cite.start - gone, end=cite.end - gone)
            if cite.start >= end
            else cite
            for cite in cites
            if cite.end <= start or cite.start >= end
        )
    return Page(text, cites)


def _fill_line(line: str, entries: Mapping[str, FactEntry], language: str) -> Page:
    first, *rest = FACT_ID.split(line)
    page = Page(_escaped(first))
    for name, after in zip(rest[::2], rest[1::2], strict=True):
        entry = entries.get(name.lower())
        if entry is None:
            raise Refusal("form", f"there is no fact {{{name}}}; use only the ids in the table")
        fact, value = entry.leaf.fact, leaf_page(entry.leaf, language)
        if has_unit(fact):
            after = _less_unit(after, entry)
            if page.text.endswith(sign := escape(fact.unit)) and not sign.isalpha():
                page = Page(page.text.removesuffix(sign), page.cites)
        if is_amount(fact) and _says_twice(page.text, value.cites[0].end, value.text, after):
            raise Refusal("form", f"write {{{name}}} in place of its value, not beside it")
        if value.text.endswith(_STOPS) and after.startswith(_STOPS):
            after = after[1:]
        page = page + value + _escaped(after)
    return page


def _less_unit(after: str, entry: FactEntry) -> str:
    """The text after an id, less the unit that the model wrote although code adds it."""
    own = entry.leaf.fact.unit
    written = unit_pattern(frozenset({own})).match(after)
    if written is None:
        return (
            after.lstrip()[len(own) :]
            if not own.isascii() and after.lstrip().startswith(own)
            else after
        )
    if ratio(unit_of(own), unit_of(written[1])) != 1:
        raise Refusal("support", f"{{{entry.id}}} is in {own}, not {written[1]}; write no unit")
    return after[written.end() :]


def _says_twice(before: str, end: int, value: str, after: str) -> bool:
    number = re.escape(value[:end].replace(",", ""))
    unit = f"(?: ?{re.escape(value[end:].strip())})?"
    return bool(
        re.search(rf"(?<![\d.]){number}{unit}[ (（=]*$", before.replace(",", ""))
        or re.match(rf"[ (（=]*{number}(?!\.?\d)", re.sub(r"(?<=\d),(?=\d)", "", after))
    )


def _escaped(words: str) -> str:
    """As `escape`, but keeping the spaces that part the words from a value."""
    if not words.strip():
        return " " if words else ""
    return " " * words[0].isspace() + escape(words) + " " * words[-1].isspace()
