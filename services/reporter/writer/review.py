"""Filling in one of the writer's sentences, and deciding whether it may be shown.

A sentence is never edited. It stands whole, or has a fault for the model to mend.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from cardmesh import v1 as pb
from cardmesh.checker import Examination, Examiner, Finding
from cardmesh.checker.evidence.quantities import describe
from cardmesh.checker.parse.directions import direction_at
from cardmesh.checker.parse.words import terms
from cardmesh.errors import Invalid, clip
from cardmesh.schema.facts import Fact
from cardmesh.text.markdown import inert
from cardmesh.text.numbers import find_numbers

from ..facts.results import Result, is_amount, is_wordy
from ..template.page import Cite, Page, leaf_page, quoted, value_page
from .formulas import work_out
from .placing import asks_for_another
from .sentences import Sentence
from .sheet import Sheet

_BRACES = re.compile(r"`[^`]*`|\{\{?\s*=?\s*(?P<inside>[^{}\n]*?)\s*\}\}?")
_COPIED_CELL = re.compile(r"(?<![{\w])(A\d+) [^{}=\n]{1,200} = ")
_KNOWN = re.compile(r"(?i)known\s*[:：]\s*")
_NOTICE = re.compile(r"(?i)notice\s*[:：]?\s*(\d{1,4})")
_MEANT_FOR_CODE = re.compile(
    r"[\w .]+(?:[:：].*)?|.*\b[A-Z]{1,2}\d+\b.*|\w+\(.*\).*|[\d .()]+[*/+].*\d\)?"
)
_QUOTATION = re.compile(r'“[^”]*”|"[^"]*"|「[^」]*」|`[^`]*`')
_FRAME = re.compile(r"#.*|\|.*|.*[:：]\**|[\W_]*")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_DENIAL = re.compile(r"(?i)\b(?:no|not|never|cannot|avoid)\b|n['’]t\b|[不别勿没无未]")
_DATED = re.compile(r"\b\d{4}\b")
_RETOLD = 0.6
_QUOTED_WORDS = 3
_SMALL_COUNT = 12
_REASONS = 3

Span = tuple[int, int]


@dataclass
class Reviewed:
    sentence: Sentence
    page: Page = field(default_factory=Page)
    commentary: list[Span] = field(default_factory=list)
    fault: str = ""
    """Why it may not be shown, for the model."""
    is_unchecked: bool = False
    """It states nothing from the data, and is no heading, lead-in or (if strict) retelling."""
    amounts: set[Span] = field(default_factory=set)
    """Where code put in a number."""


class Reviewer:
    def __init__(self, request: pb.ComposeRequest, results: Sequence[Result], sheet: Sheet) -> None:
        facts = [fact for result in results for fact in result.facts()]
        earlier = [text for turn in request.history for text in (turn.goal, turn.reply)]
        given = "\n".join(
            [*earlier, request.goal, request.today, *(r.shown_input for r in results)]
        )
        self._examiner = Examiner(facts, given)
        self._given_numbers = {found.value for found in find_numbers(given)}
        self._is_private = any(fact.mark.sensitive for fact in facts)
        self._cell_texts = {text for result in results for text in result.cell_texts}
        self._facts = facts
        self._language = request.language
        self._is_strict = request.style.strict
        self._sheet = sheet

    def review(self, sentence: Sentence, before: str) -> Reviewed:
        """`before` is the text above it, which tells what its figures are about."""
        if sentence.is_code:
            page = Page(inert(sentence.text))
            return Reviewed(sentence, page, [(0, len(page.text))], is_unchecked=True)
        try:
            page, known = self._fill(sentence.text)
        except Invalid as error:
            return Reviewed(sentence, fault=f"{error}.")
        found = self._examine(page.text, before + sentence.lead)
        quotations = [*self._faithful_quotations(page.text)]
        findings = [
            each
            for each in found.findings
            if _counts(each, page, known) and not any(a <= each.start < b for a, b in quotations)
        ]
        findings = self._without_guesses(findings, page, before + sentence.lead)
        cited = _with_citations(page, found, known)
        doubts = [each for each in findings if not self._is_harmless(each, cited)]
        faults = [self._reason(each, page) for each in doubts if each.is_fault or self._is_strict]
        faults += self._unquoted(cited)
        if known and self._is_strict:
            faults.append("It has a figure that is not from the data.")
        is_cited = any(each.cited for each in found.sentences) or any(
            is_amount(cite.fact) or cite in page.cites for cite in cited.cites
        )
        if is_cited or _FRAME.fullmatch(page.text):
            commentary, is_unchecked = (
                sorted([*known, *((f.start, f.end) for f in findings)]),
                False,
            )
        else:
            commentary = [(0, len(page.text))]
            is_unchecked = not (self._is_strict and self._retells(page.text))
        amounts = {(cite.start, cite.end) for cite in page.cites if is_amount(cite.fact)}
        fault = " ".join(faults[:_REASONS])
        return Reviewed(sentence, cited, commentary, fault, is_unchecked, amounts)

    @cached_property
    def _workers_sentences(self) -> list[str]:
        texts = {fact.value for fact in self._facts if isinstance(fact.value, str)}
        return [own for text in texts - self._cell_texts for own in _SENTENCE_END.split(text)]

    def _faithful_quotations(self, text: str) -> Iterator[Span]:
        """Where it quotes several words of a worker's text, which the rest need not bear out."""
        for quotation in _QUOTATION.finditer(text):
            words = quotation[0][1:-1].rstrip(".,。，")
            if is_wordy(words, _QUOTED_WORDS) and any(words in s for s in self._workers_sentences):
                yield quotation.span()

    def _retells(self, text: str) -> bool:
        """Whether it is a sentence of a worker's text in nearly the same words."""
        said, is_denial = terms(text), bool(_DENIAL.search(text))
        return any(
            len(said & terms(own)) > _RETOLD * len(said) and bool(_DENIAL.search(own)) == is_denial
            for own in self._workers_sentences
        )

    def _fill(self, text: str) -> tuple[Page, list[Span]]:
        """The text with values in place of cells and formulas, and where its known figures are."""
        if any(cell in self._sheet.cells for cell in _COPIED_CELL.findall(text)):
            raise Invalid("It copies a line of the data; say it in words, with the cell in braces")
        text, page, known, at = inert(text), Page(), [], 0
        for braces in _BRACES.finditer(text):
            if not (inside := braces["inside"]):
                continue
            value: Page | str
            start = len(page.text) + braces.start() - at
            if marked := _KNOWN.match(inside):
                value = inside[marked.end() :]
                known.append((start, start + len(value)))
            elif placed := _NOTICE.fullmatch(inside):
                if not 0 < int(placed[1]) <= len(self._sheet.notices):
                    raise Invalid(f"There is no notice {placed[1]}")
                value = value_page(self._sheet.notices[int(placed[1]) - 1])
            elif leaf := self._sheet.cells.get(inside):
                years = self._sheet.may_hold_years(inside)
                value = leaf_page(leaf, self._language, unit=False, years=years)
                if text[0] == "|" and is_amount(leaf.fact):
                    value = _padded(value, self._sheet.decimals(inside))
                is_quoted = text[0] == "|" or text[: braces.start()].endswith(tuple('“"「'))
                value = (
                    quoted(value) if leaf.fact.text in self._cell_texts and not is_quoted else value
                )
            elif inside.replace(".", "").isdigit():
                value = inside  # It is checked as if it had no braces.
            elif _MEANT_FOR_CODE.fullmatch(inside):
                value = work_out(inside, self._sheet)
                known += [] if value.cites else [(start, start + len(value.text))]
            else:
                continue
            page, at = page + text[at : braces.start()] + value, braces.end()
            at += page.text.endswith((".", "。")) and text.startswith((".", "。"), at)
            at += page.text.endswith("。") and text.startswith(" ", at)
        page += text[at:]
        if inert(page.text) != page.text:
            raise Invalid("Write no HTML and no image")
        return page, known

    def _examine(self, text: str, before: str) -> Examination:
        """Its offsets count from the start of `text`."""
        found = Examination([], [], [])
        if text.startswith("|") and not before.removesuffix("\n").endswith("|"):
            text += "\n|---|"  # A table's first row is its header, though no rule follows it yet.
        for part in self._examiner.examine(before + text, since=len(before)):
            for name in ("findings", "citations", "sentences"):
                own = (each for each in getattr(part, name) if each.end > len(before))
                getattr(found, name).extend(_shifted(each, -len(before)) for each in own)
        return found

    def _without_guesses(self, findings: list[Finding], page: Page, before: str) -> list[Finding]:
        """Less those that doubt a cell's row, date or label with no better cell to offer."""
        cells = [cite for cite in page.cites if is_amount(cite.fact) and not cite.derivation]
        given = (cite for cite in page.cites if cite.derivation in ("", "rounded"))
        sound = [c.fact for c in given if not any(_overlap(each, c) for each in findings)]

        def is_right(cell: Cite) -> bool:
            span = len(before) + cell.start, len(before) + cell.end
            return not asks_for_another(before + page.text, span, cell.fact, self._facts, sound)

        return [
            each
            for each in findings
            if each.kind not in ("subject", "date")
            or not any(_overlap(each, cell) and is_right(cell) for cell in cells)
        ]

    def _is_harmless(self, finding: Finding, page: Page) -> bool:
        """A figure that the data is silent on, but the user gave or that only counts the points."""
        in_words = not re.search(r"\d", finding.text)
        is_silent = finding.kind == "figure" and not finding.contradicted
        # A user's wrong figure may be quoted beside the right one.
        is_corrected = not in_words and any(
            is_amount(cite.fact) and describe(cite.fact) in finding.message for cite in page.cites
        )
        # "Your three days" is not wrong because some other thing in the data also numbers three.
        if not (is_silent or is_corrected or (finding.kind == "unit" and in_words)):
            return False
        numbers = [found.value for found in find_numbers(finding.text)]
        return bool(numbers) and all(
            number in self._given_numbers or (in_words and number <= _SMALL_COUNT)
            for number in numbers
        )

    def _reason(self, finding: Finding, page: Page) -> str:
        """The checker's messages quote the data, which may be private."""
        if not self._is_private:
            return f'"{clip(finding.text, 60)}": {finding.message}'
        if any(cite.fact.mark.sensitive and _overlap(finding, cite) for cite in page.cites):
            return f"A private value is given the wrong {finding.kind}."
        return f'The data does not bear out the {finding.kind} of "{clip(finding.text, 60)}".'

    def _unquoted(self, page: Page) -> Iterator[str]:
        """A sentence in a table's cell may be anyone's, so it must not pass for our own."""
        quotations = [each.span() for each in _QUOTATION.finditer(page.text)]
        for cite in () if page.text.startswith("|") else page.cites:
            words = page.text[cite.start : cite.end]
            is_retold = re.search(r"\d", words) or 2 * len(words) > len(cite.fact.text)
            is_quoted = any(start <= cite.start < end for start, end in quotations)
            if cite.fact.text in self._cell_texts and is_retold and not is_quoted:
                row = cite.fact.pointer.rpartition("/")[0]
                if not any(
                    other.fact.pointer.startswith(f"{row}/")
                    and other.fact is not cite.fact
                    and not is_amount(other.fact)
                    for other in page.cites
                ):
                    yield "It gives the text of a table's cell as your own; quote it, or leave it."
                    return


def _counts(finding: Finding, page: Page, known: Sequence[Span]) -> bool:
    """A value that code put in is right, though the words round a plain cell may misplace it."""
    if any(start < finding.end and finding.start < end for start, end in known):
        return finding.contradicted and finding.kind == "figure"
    over = [cite for cite in page.cites if _overlap(finding, cite)]
    if finding.kind == "unit" and over and not any(_says_its_unit(cite.fact) for cite in over):
        return False  # The writer may know it from the rest of the data, or from the request.
    if finding.kind == "direction" and finding.contradicted:
        return _may_go_the_wrong_way(finding, page, over)
    return not over or (
        finding.contradicted
        and finding.kind != "figure"
        and all(not cite.derivation and len(cite.fact.text) < 60 for cite in over)
    )


def _may_go_the_wrong_way(finding: Finding, page: Page, over: Sequence[Cite]) -> bool:
    # The writer may ask for a loss's size, as long as it does not call that a rise.
    is_size = over and all(cite.derivation for cite in over)
    if is_size and not direction_at(page.text[: finding.start], page.text[finding.end :]):
        return False
    # Only between two dates does a formula have a direction that the writer could mistake.
    if len(over) > 1 and not any(_DATED.search(" ".join(c.fact.about)) for c in over):
        return False
    return all(len(cite.fact.text) < 60 for cite in over)


def _padded(number: Page, places: int) -> Page:
    """With zeros added, so that the decimal points of a table's column line up."""
    whole, _, fraction = number.text.partition(".")
    text = f"{whole}.{fraction:0<{places}}" if places else number.text
    return Page(text, tuple(replace(cite, end=len(text)) for cite in number.cites))


def _says_its_unit(fact: Fact) -> bool:
    """A whole number with none is taken for a count."""
    return bool(fact.unit) or not isinstance(fact.value, float)


def _with_citations(page: Page, found: Examination, known: Sequence[Span]) -> Page:
    taken = [*known, *((cite.start, cite.end) for cite in page.cites)]
    traced = (
        Cite(each.start, each.end, fact, each.derivation)
        for each in found.citations
        if not any(start < each.end and each.start < end for start, end in taken)
        for fact in each.facts
    )
    return Page(page.text, (*page.cites, *traced))


def _overlap(finding: Finding, cite: Cite) -> bool:
    return cite.start < finding.end and finding.start < cite.end


def _shifted(span: Any, by: int) -> Any:
    return replace(span, start=max(0, span.start + by), end=span.end + by)
