"""Deciding whether a model's text for one section may stand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from cardmesh.checker import Examination, Finding, examine
from cardmesh.errors import clip
from cardmesh.schema.facts import Fact
from cardmesh.text.language import language_of

from ..facts.outline import Node
from ..facts.results import is_amount
from ..template.page import Cite, Page
from .commentary import WORD, Span, commentary_in, cut_of, letters, overlaps
from .placement import check_currencies, check_words
from .prompt import MAX_SECTION_LENGTH, WriterPrompt, built_in
from .prose import FACT_ID, Refusal, fill, without

_MAX_EVIDENCE = 3000
_MAX_FINDINGS = 3
_ECHO_LENGTH = 30
_MIN_SENTENCE = 10
_QUOTATION_LENGTH = 60
_SCAFFOLDING = re.compile(
    r"\bKEY\b|\(private\)|\} [^{}\n]* = |The request:|Facts for section|Already said:|Found then:"
    r"|Earlier request:|Your voice:|Write in (?:English|Chinese)|用中文写|answer was refused"
)
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")


class Unsupported(Refusal):
    """Some sentences say what the facts do not."""

    def __init__(self, message: str, sentences: int) -> None:
        super().__init__("support", message)
        self.sentences = sentences


@dataclass(frozen=True)
class Passed:
    page: Page
    commentary: list[Span]
    stated: frozenset[int]
    """The identities of the facts whose values the text gives."""
    dropped: int
    """How many sentences were cut or left out because nothing could check them."""

    def states(self, leaf: Node) -> bool:
        return all(id(fact) in self.stated for fact in leaf.facts)


def review(draft: object, key: str, prompt: WriterPrompt) -> Passed:
    """The section `key` as the model drafted it, filled in and cited. Raises Refusal if not."""
    if not isinstance(draft, str) or not draft.strip():
        raise Refusal("form", "its text is missing")
    request = prompt.request
    _check_wording(draft, request.goal, request.language or "en")
    notices = (letters(fact.text) for fact in prompt.notices)
    if any(len(notice) > _MIN_SENTENCE and notice in letters(draft) for notice in notices):
        raise Refusal("form", "it repeats a notice; write about the facts that have ids")
    page = fill(draft, prompt.entries, request.language)
    if len(WORD.findall(FACT_ID.sub(" ", draft))) < sum(is_amount(c.fact) for c in page.cites):
        raise Refusal("form", "say in words what each figure is")

    check_words(page, prompt.shown[key])
    facts = _evidence(key, prompt)
    found = _examine(page, facts, request.goal)
    passed = _passed(page, found, prompt)
    # Asked of the draft: a key figure that goes out with its sentence is stated by the template.
    _check_key_figures(passed, key, prompt)
    if request.style.strict and passed.commentary:
        cuts = [cut for s in found.sentences if (cut := cut_of(s, passed.page, passed.commentary))]
        page = without(page, cuts)
        passed = _passed(page, _examine(page, facts, request.goal), prompt, len(cuts))
    _check_coverage(passed, key, prompt)
    return passed


def _passed(page: Page, found: Examination, prompt: WriterPrompt, dropped: int = 0) -> Passed:
    traced = [
        Cite(citation.start, citation.end, fact, citation.derivation)
        for citation in found.citations
        if not any(overlaps(citation.start, citation.end, cite) for cite in page.cites)
        for fact in citation.facts
    ]
    stated = [*page.cites, *(cite for cite in traced if _gives_value(cite, page.text))]
    cited = Page(page.text, (*page.cites, *traced))
    commentary = commentary_in(page, cited, found.sentences, prompt)
    return Passed(cited, commentary, frozenset(id(cite.fact) for cite in stated), dropped)


def _check_wording(draft: str, goal: str, language: str) -> None:
    if len(draft) >= MAX_SECTION_LENGTH:
        raise Refusal("form", "it is too long; write a few sentences")
    words = FACT_ID.sub(" ", draft)
    said, rules = letters(words), letters(built_in("writer") + built_in("rules"))
    sentences = [letters(sentence) for sentence in _SENTENCE_END.split(draft)]
    if (
        _SCAFFOLDING.search(draft)
        or (letters(goal) and letters(goal) in sentences)
        or any(said[at : at + _ECHO_LENGTH] in rules for at in range(len(said) - _ECHO_LENGTH + 1))
    ):
        raise Refusal("form", "it repeats the prompt; write the answer in sentences of your own")
    long = [sentence for sentence in sentences if len(sentence) > _MIN_SENTENCE]
    if len(set(long)) < len(long):
        raise Refusal("form", "it repeats itself; say each thing once")
    if WORD.search(words) and language_of(words) != language:
        raise Refusal("language", f"write it in {'Chinese' if language == 'zh' else 'English'}")


def _check_key_figures(passed: Passed, key: str, prompt: WriterPrompt) -> None:
    shown = prompt.shown[key]
    if missing := [f"{{{e.id}}}" for e in shown if e.is_required and not passed.states(e.leaf)]:
        raise Refusal("coverage", f"it must state the key figures {', '.join(missing)}")


def _check_coverage(passed: Passed, key: str, prompt: WriterPrompt) -> None:
    shown = prompt.shown[key]
    leaves = (leaf for _, node in prompt.sections[key].parts for leaf in node.leaves())
    if not any(passed.states(leaf) for leaf in leaves):
        remedy = "give no advice or opinion, and use" if passed.dropped else "use"
        example = f"{{{shown[0].id}}}"
        raise Refusal("coverage", f"it states none of its facts; {remedy} ids such as {example}")


def _evidence(key: str, prompt: WriterPrompt) -> list[Fact]:
    """The facts that have ids and as many others as is cheap, the section's own coming first."""
    own = (leaf for _, node in prompt.sections[key].parts for leaf in node.leaves())
    leaves = [*islice(own, _MAX_EVIDENCE), *(entry.leaf for entry in prompt.entries.values())]
    facts = [*(fact for leaf in leaves for fact in leaf.facts), *prompt.notices]
    return list({id(fact): fact for fact in facts}.values())


def _examine(page: Page, facts: Sequence[Fact], goal: str) -> Examination:
    found = examine(page.text, facts, given=goal)
    priced = check_currencies(page, facts)
    faults = [
        fault
        for fault in found.findings
        if fault.kind != "hearsay"  # That is commentary, for `strict` to decide on.
        and not _is_in_a_value(fault, page)
        and not (fault.kind == "unit" and fault.start in priced)
    ]
    if not faults:
        return found
    # The checker's messages quote the data, and this one goes back to the model.
    is_private = any(fact.mark.sensitive for fact in facts)
    reasons = [
        _discreet(fault, page) if is_private else f'"{clip(fault.text, 60)}": {fault.message}'
        for fault in faults[:_MAX_FINDINGS]
    ]
    wrong = [s for s in found.sentences if any(s.start <= f.start < s.end for f in faults)]
    raise Unsupported(" ".join(reasons), len(wrong))


def _discreet(fault: Finding, page: Page) -> str:
    if any(c.fact.mark.sensitive and overlaps(fault.start, fault.end, c) for c in page.cites):
        return f"A private fact is given the wrong {fault.kind}."
    return f'The facts do not bear out the {fault.kind} of "{clip(fault.text, 60)}".'


def _is_in_a_value(fault: Finding, page: Page) -> bool:
    """A value that code put in is not invented. The words around a short one may misplace it."""
    return any(
        cite.start <= fault.start
        and fault.end <= cite.end
        and not is_amount(cite.fact)
        and (fault.kind in ("figure", "date", "name") or len(cite.fact.text) > _QUOTATION_LENGTH)
        for cite in page.cites
    )


def _gives_value(cite: Cite, text: str) -> bool:
    """Whether the words are the fact's value, and not a part of it or a sum that includes it."""
    if is_amount(cite.fact):
        return cite.derivation in ("", "rounded")
    return letters(text[cite.start : cite.end]) == letters(cite.fact.text)
