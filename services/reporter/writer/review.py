"""Deciding whether one of the writer's sentences may be shown.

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
from cardmesh.checker.parse.prose import passages
from cardmesh.checker.parse.words import terms
from cardmesh.errors import Invalid, clip
from cardmesh.schema.facts import Fact
from cardmesh.text.markdown import inert
from cardmesh.text.numbers import find_numbers

from ..facts.results import SENTENCE_WORDS, Result, is_amount, is_wordy
from ..template.page import Cite, Page
from .filling import Filler, Span
from .placing import Place
from .sentences import Sentence
from .sheet import Sheet

_QUOTATION = re.compile(r'“[^”]*”|"[^"]*"|「[^」]*」|`[^`]*`')
_FRAME = re.compile(r"#.*|\|.*|.*[:：]\**|[\W_]*")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_DENIAL = re.compile(r"(?i)\b(?:no|not|never|cannot|avoid)\b|n['’]t\b|[不别勿没无未]")
_DATED = re.compile(r"\b\d{4}\b")
_RETOLD = 0.6
_QUOTED_WORDS = 3
_SMALL_COUNT = 12
_REASONS = 3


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
        self._cells = [fact for fact in facts if fact.text in self._cell_texts]
        self._facts = facts
        self._is_strict = request.style.strict
        self._filler = Filler(sheet, request.language, self._cell_texts, self._given_numbers)

    def review(self, sentence: Sentence, before: str) -> Reviewed:
        """`before` is the text above it, which tells what its figures are about."""
        if sentence.is_code:
            page = self._filler.code(inert(sentence.text))
            return Reviewed(sentence, page, [(0, len(page.text))], is_unchecked=True)
        try:
            page, known = self._filler.prose(sentence.text)
        except Invalid as error:
            return Reviewed(sentence, fault=f"{error}.")
        found = self._examine(page.text, before + sentence.lead)
        quotations = [*self._faithful_quotations(page.text)]
        findings = [
            each
            for each in found.findings
            if _counts(each, page, known) and not any(a <= each.start < b for a, b in quotations)
        ]
        findings = self._with_cells_placed(findings, page, before + sentence.lead)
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

    def _with_cells_placed(self, findings: list[Finding], page: Page, before: str) -> list[Finding]:
        """A cell is wrong only if the sentence asks for a better one, whatever the checker says."""
        cells = [cite for cite in page.cites if is_amount(cite.fact) and cite.is_the_value]
        sound = [c.fact for c in cells if not any(_overlap(each, c) for each in findings)]
        parsed = [*passages(before + page.text)] if cells else []
        for cell in cells:
            span = len(before) + cell.start, len(before) + cell.end
            passage = next(each for each in parsed if each.end > span[0])
            place = Place(passage, span, cell.fact, self._facts, sound)
            doubts = [f for f in findings if f.kind in ("subject", "date") and _overlap(f, cell)]
            if doubts and not place.asks_for_another():
                findings = [each for each in findings if each not in doubts]
            elif not doubts and place.has_another_subject():
                text, why = page.text[cell.start : cell.end], f"It is {describe(cell.fact)}."
                findings = [*findings, Finding(cell.start, cell.end, text, "subject", why, True)]
        return findings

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
            # A worker may have copied the cell into a text of its own.
            cells = self._cells if is_wordy(words, SENTENCE_WORDS) else []
            fact = next((cell for cell in cells if words[:-1] in cell.text), cite.fact)
            is_retold = re.search(r"\d", words) or 2 * len(words) > len(fact.text)
            is_quoted = any(start <= cite.start < end for start, end in quotations)
            if fact.text in self._cell_texts and is_retold and not is_quoted:
                row = fact.pointer.rpartition("/")[0]
                if not any(
                    other.fact.pointer.startswith(f"{row}/")
                    and other.fact is not fact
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
        and all(cite.is_the_value and len(cite.fact.text) < 60 for cite in over)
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
