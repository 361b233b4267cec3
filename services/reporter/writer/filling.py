"""Putting values in the places of the writer's braces."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from cardmesh.errors import Invalid
from cardmesh.text.markdown import inert
from cardmesh.text.numbers import find_numbers

from ..facts.outline import Node
from ..facts.results import is_amount
from ..template.page import Cite, Page, leaf_page, quoted, value_page
from .formulas import work_out
from .sheet import Sheet

_CELL = r"\b[A-Z]{1,2}\d+\b"
_BRACES = re.compile(r"(?P<code>`[^`]*`)|\{\{?\s*=?\s*(?P<inside>[^{}\n]*?)\s*\}\}?")
_BRACES_IN_CODE = re.compile(rf"\{{([^{{}}\n]*{_CELL}[^{{}}\n]*)\}}")
_STAYS_IN_CODE = re.compile(r"[^`~<\r\n]+")
_UNCLOSED = re.compile(rf"\{{{_CELL}(?![^{{}}]*\}})")
_COPIED_CELL = re.compile(r"(?<![{\w])(A\d+) [^{}=\n]{1,200} = ")
_KNOWN = re.compile(r"(?i)known\s*[:：]\s*")
_NOTICE = re.compile(r"(?i)notice\s*[:：]?\s*(\d{1,4})")
_MEANT_FOR_CODE = re.compile(rf"[\w .]+(?:[:：].*)?|.*{_CELL}.*|\w+\(.*\).*|[\d .()]+[*/+].*\d\)?")

Span = tuple[int, int]


class Filler:
    def __init__(
        self, sheet: Sheet, language: str, cell_texts: Collection[str], given: Collection[float]
    ) -> None:
        """`given` are the numbers in the conversation and in the tasks' inputs."""
        self._sheet = sheet
        self._language = language
        self._cell_texts = cell_texts
        self._given = given

    def prose(self, text: str) -> tuple[Page, list[Span]]:
        """The text with its values, and where the writer's own figures are. Raises Invalid."""
        if any(cell in self._sheet.cells for cell in _COPIED_CELL.findall(text)):
            raise Invalid("It copies a line of the data; say it in words, with the cell in braces")
        if _UNCLOSED.search(text):
            raise Invalid("A brace is not closed")
        text, page, known, at = inert(text), Page(), [], 0
        for braces in _BRACES.finditer(text):
            page += text[at : braces.start()]
            value, is_own = self._value(braces)
            if is_own:
                known.append((len(page.text), len(page.text) + len(value.text)))
            page, at = page + value, braces.end()
            _check_scale(value, text[at:])
            at += page.text.endswith((".", "。")) and text.startswith((".", "。"), at)
            at += page.text.endswith("。") and text.startswith(" ", at)
        page += text[at:]
        if inert(page.text) != page.text:
            raise Invalid("Write no HTML and no image")
        return page, known

    def code(self, text: str) -> Page:
        """Numbers go in bare, as lines to paste need them. Other braces are the code's own."""
        page, at = Page(), 0
        for braces in _BRACES_IN_CODE.finditer(text):
            with suppress(Invalid):
                leaf = self._sheet.cells.get(braces[1])
                if leaf and _STAYS_IN_CODE.fullmatch(leaf.fact.text):
                    value = Page(leaf.fact.text, (Cite(0, len(leaf.fact.text), leaf.fact),))
                else:
                    value = work_out(braces[1], self._sheet).page
                    value = _rewritten(value, value.text.replace(",", ""))
                page, at = page + text[at : braces.start()] + value, braces.end()
        return page + text[at:]

    def _value(self, braces: re.Match[str]) -> tuple[Page, bool]:
        """What stands for the braces, and whether it is the writer's own."""
        inside = braces["inside"] or ""
        if braces["code"]:
            return self.code(braces["code"]), False
        if marked := _KNOWN.match(inside):
            return Page(inside[marked.end() :]), True
        if placed := _NOTICE.fullmatch(inside):
            if not 0 < int(placed[1]) <= len(self._sheet.notices):
                raise Invalid(f"There is no notice {placed[1]}")
            return value_page(self._sheet.notices[int(placed[1]) - 1]), False
        if leaf := self._sheet.cells.get(inside):
            return self._cell(inside, leaf, braces.string[: braces.start()]), False
        if inside.replace(".", "").isdigit():
            return Page(inside), False  # It is checked as if it had no braces.
        if _MEANT_FOR_CODE.fullmatch(inside):
            page, added = work_out(inside, self._sheet)
            return page, not page.cites or any(number not in self._given for number in added)
        return Page(braces[0]), False

    def _cell(self, name: str, leaf: Node, before: str) -> Page:
        value = leaf_page(leaf, self._language, unit=False, years=self._sheet.may_hold_years(name))
        if before.startswith("|"):
            return _padded(value, self._sheet.decimals(name)) if is_amount(leaf.fact) else value
        is_quoted = before.endswith(tuple('“"「'))
        return quoted(value) if leaf.fact.text in self._cell_texts and not is_quoted else value


def _check_scale(value: Page, after: str) -> None:
    """A word such as "million" would multiply a number that code put in whole."""
    for cite in value.cites[:1]:
        if is_amount(cite.fact) and cite.is_the_value:
            one = next(iter(find_numbers(f"1{after[:20]}")), None)
            word = after[: one.end - 1].strip().lower() if one and one.value >= 1000 else ""
            if word not in f"{cite.fact.label} {cite.fact.unit}".lower():
                raise Invalid(f'Code puts in the whole number, so divide it to write "{word}"')


def _padded(number: Page, places: int) -> Page:
    """With zeros added, so that the decimal points of a table's column line up."""
    whole, _, fraction = number.text.partition(".")
    return _rewritten(number, f"{whole}.{fraction:0<{places}}" if places else number.text)


def _rewritten(number: Page, text: str) -> Page:
    return Page(text, tuple(replace(cite, end=len(text)) for cite in number.cites))
