"""Deciding whether a model's text for one section may stand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from cardmesh.checker import Examination, Finding, examine
from cardmesh.errors import clip
from cardmesh.facts import Fact
from cardmesh.language import language_of

from .brief import MAX_SECTION_LENGTH, Brief, built_in
from .outline import Node
from .page import Cite, Page, is_amount
from .placement import check_currencies, check_words
from .prose import FACT_ID, Refusal, fill, without

_MAX_EVIDENCE = 3000
_MAX_FINDINGS = 3
_ECHO_LENGTH = 30
_MIN_SENTENCE = 10
_QUOTATION_LENGTH = 60
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+")
_SCAFFOLDING = re.compile(
    r"\bKEY\b|\(private\)|\} [^{}\n]* = |The request:|Facts for section|Already said:|Found then:"
    r"|Earlier request:|Your voice:|Write in (?:English|Chinese)|用中文写|answer was refused"
)
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_JOINT = re.compile(
    r"(?:[,;:](?!\d)|[，；：—]| [-–]+ |\s*\b(?:and|but|so(?! far)|yet|because|which|while|whereas"
    r"|(?:al)?though|therefore|hence|thus|then|meaning)\b|所以|因此|因为|但是?|而且|并且|建议|(?<!申)请)",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_INFERENCE = re.compile(r"\b(?:so(?! far)|therefore|hence|thus)\b|所以|因此|建议|(?<!申)请", re.I)
_LEAD_IN = re.compile(
    r"\W*(?:(?:and|but) )?(?:(?:in|on|at|over|during|for|from|of|across|among|since|between|as"
    r"|with|by|according|based|compared|looking|here)\b"
    r"|在|从|根据|按|关于|对于|至于|截至|与|过去|最近|[本上下这])",
    re.IGNORECASE,
)
# Words that frame a fact, and claim nothing by themselves.
_NEUTRAL = re.compile(
    r"\b(?:the|an?|its?|your?|their|this|that|these|is|are|was|were|has|have|had|and|but|while|of"
    r"|in|on|at|to|for|from|by|over|during|as|with|all|overall|total|average|so far|also|finally"
    r"|meanwhile|however|altogether|respectively|currently|here|last|past|next|recent|same|today"
    r"|(?:day|week|month|year|period|result)s?)\b"
    r"|总体|总的来说|来看|目前|其中|另外|此外|同时|过去|最近|期间|结果|如下|平均|[你您的在是为了本上下这个天周月年里内中]",
    re.IGNORECASE,
)
_LEAD_IN_WORDS = 3
"""How many words of its own a clause may have that leads to a fact, or holds only a name."""

Span = tuple[int, int]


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


def review(draft: object, key: str, brief: Brief) -> Passed:
    """The section `key` as the model drafted it, filled in and cited. Raises Refusal if not."""
    if not isinstance(draft, str) or not draft.strip():
        raise Refusal("form", "its text is missing")
    request = brief.request
    _check_wording(draft, request.goal, request.language or "en")
    notices = (_letters(fact.text) for fact in brief.notices)
    if any(len(notice) > _MIN_SENTENCE and notice in _letters(draft) for notice in notices):
        raise Refusal("form", "it repeats a notice; write about the facts that have ids")
    page = fill(draft, brief.entries, request.language)
    if len(_WORD.findall(FACT_ID.sub(" ", draft))) < sum(is_amount(c.fact) for c in page.cites):
        raise Refusal("form", "say in words what each figure is")

    check_words(page, brief.shown[key])
    facts = _evidence(key, brief)
    found = _examine(page, facts, request.goal)
    labels = _labels(brief)
    passed = _passed(page, found, labels)
    # Asked of the draft: a key figure that goes out with its sentence is stated by the template.
    _check_key_figures(passed, key, brief)
    if request.style.strict and passed.commentary:
        cuts = [cut for s in found.sentences if (cut := _cut(page, (s.start, s.end), passed))]
        page = without(page, cuts)
        passed = _passed(page, _examine(page, facts, request.goal), labels, len(cuts))
    _check_coverage(passed, key, brief)
    return passed


def _passed(page: Page, found: Examination, labels: re.Pattern[str], dropped: int = 0) -> Passed:
    traced = [
        Cite(citation.start, citation.end, fact, citation.derivation)
        for citation in found.citations
        if not any(_overlap(citation.start, citation.end, cite) for cite in page.cites)
        for fact in citation.facts
    ]
    stated = [*page.cites, *(cite for cite in traced if _gives_value(cite, page.text))]
    cited = Page(page.text, (*page.cites, *traced))
    commentary: list[Span] = []
    for sentence in found.sentences:
        span = sentence.start, sentence.end
        is_grounded = sentence.cited or _has_value(span, page)
        commentary += _loose_clauses(span, cited, labels) if is_grounded else [span]
    return Passed(cited, commentary, frozenset(id(cite.fact) for cite in stated), dropped)


def _check_wording(draft: str, goal: str, language: str) -> None:
    if len(draft) >= MAX_SECTION_LENGTH:
        raise Refusal("form", "it is too long; write a few sentences")
    words = FACT_ID.sub(" ", draft)
    said, rules = _letters(words), _letters(built_in("writer") + built_in("rules"))
    sentences = [_letters(sentence) for sentence in _SENTENCE_END.split(draft)]
    if (
        _SCAFFOLDING.search(draft)
        or (_letters(goal) and _letters(goal) in sentences)
        or any(said[at : at + _ECHO_LENGTH] in rules for at in range(len(said) - _ECHO_LENGTH + 1))
    ):
        raise Refusal("form", "it repeats the prompt; write the answer in sentences of your own")
    long = [sentence for sentence in sentences if len(sentence) > _MIN_SENTENCE]
    if len(set(long)) < len(long):
        raise Refusal("form", "it repeats itself; say each thing once")
    if _WORD.search(words) and language_of(words) != language:
        raise Refusal("language", f"write it in {'Chinese' if language == 'zh' else 'English'}")


def _check_key_figures(passed: Passed, key: str, brief: Brief) -> None:
    shown = brief.shown[key]
    if missing := [f"{{{e.id}}}" for e in shown if e.is_required and not passed.states(e.leaf)]:
        raise Refusal("coverage", f"it must state the key figures {', '.join(missing)}")


def _check_coverage(passed: Passed, key: str, brief: Brief) -> None:
    shown = brief.shown[key]
    leaves = (leaf for _, node in brief.sections[key].parts for leaf in node.leaves())
    if not any(passed.states(leaf) for leaf in leaves):
        raise Refusal("coverage", f"it states none of its facts; use ids such as {{{shown[0].id}}}")


def _evidence(key: str, brief: Brief) -> list[Fact]:
    """The facts that have ids and as many others as is cheap, the section's own coming first."""
    own = (leaf for _, node in brief.sections[key].parts for leaf in node.leaves())
    leaves = [*islice(own, _MAX_EVIDENCE), *(entry.leaf for entry in brief.entries.values())]
    facts = [*(fact for leaf in leaves for fact in leaf.facts), *brief.notices]
    return list({id(fact): fact for fact in facts}.values())


def _examine(page: Page, facts: Sequence[Fact], goal: str) -> Examination:
    found = examine(page.text, facts, given=goal)
    priced = check_currencies(page, facts)
    faults = [
        fault
        for fault in found.findings
        if not _is_in_a_value(fault, page) and not (fault.kind == "unit" and fault.start in priced)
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
    if any(c.fact.mark.sensitive and _overlap(fault.start, fault.end, c) for c in page.cites):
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


def _labels(brief: Brief) -> re.Pattern[str]:
    """Matches any word of what the facts are called."""
    captions = " ".join(entry.caption for entry in brief.entries.values())
    words = set(re.findall(r"[\u3400-\u9fff]+|[^\W\d_\u3400-\u9fff]+", captions))
    patterns = (rf"(?<![a-z]){w}(?![a-z])" for w in sorted(words, key=len, reverse=True))
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)


def _clauses(sentence: Span, page: Page) -> list[Span]:
    """Each clause has the joint that opens it. A value is never split."""
    starts = {joint.start() for joint in _JOINT.finditer(page.text, *sentence)}
    for aside in _ASIDE.finditer(page.text, *sentence):
        if not any(_overlap(*aside.span(), cite) for cite in page.cites):
            starts.update(aside.span())
    starts = {at for at in starts if not any(c.start < at < c.end for c in page.cites)}
    edges = [sentence[0]]
    for at in sorted(starts):
        before, after = page.text[edges[-1] : at], page.text[at : sentence[1]]
        if _letters(_JOINT.sub("", before)) and _letters(after):
            edges.append(at)
    return list(pairwise([*edges, sentence[1]]))


def _loose_clauses(sentence: Span, page: Page, labels: re.Pattern[str]) -> list[Span]:
    """The clauses of a sentence that state no fact, and are more than a label or a lead-in."""
    clauses = _clauses(sentence, page)
    loose: list[Span] = []
    for start, end in clauses if len(clauses) > 1 else ():
        cites = [cite for cite in page.cites if _overlap(start, end, cite)]
        text = "".join(
            " " if any(c.start <= at < c.end for c in cites) else page.text[at]
            for at in range(start, end)
        )
        words = _WORD.findall(_NEUTRAL.sub(" ", labels.sub(" ", text)))
        own = sum(1 if word.isascii() else 0.5 for word in words)
        names_what_follows = page.text[end : end + 1] in (":", "：") and (
            own <= 1 or labels.search(text)
        )
        leads = end < sentence[1] and (_LEAD_IN.match(text) or names_what_follows)
        frames = own <= (_LEAD_IN_WORDS if leads or cites else 0) and not _INFERENCE.search(text)
        if not (frames or _has_value((start, end), page)):
            joins_on = loose and loose[-1][1] == start
            loose.append((loose.pop()[0] if joins_on else start, end))
    return loose


def _cut(page: Page, sentence: Span, passed: Passed) -> Span | None:
    """A sentence loses its tail if all its commentary is there. Otherwise it would not read."""
    start, end = sentence
    loose = [span for span in passed.commentary if start <= span[0] < end]
    if not loose:
        return None
    head = page.text[start : loose[0][0]].rstrip()
    is_whole = len(re.findall("[(（]", head)) == len(re.findall("[)）]", head))
    if loose[0][1] == end and is_whole and _has_value((start, start + len(head)), passed.page):
        return start + len(head), start + len(page.text[start:end].rstrip(".!?。！？"))
    return sentence


def _has_value(span: Span, page: Page) -> bool:
    """Whether a figure or most of the words come from a fact. A name alone says nothing."""
    start, end = span
    inside = [cite for cite in page.cites if _overlap(start, end, cite)]
    length = sum(min(c.end, end) - max(c.start, start) for c in inside)
    return 2 * length > end - start or any(
        cite.fact.mark.key or not isinstance(cite.fact.value, str) for cite in inside
    )


def _gives_value(cite: Cite, text: str) -> bool:
    """Whether the words are the fact's value, and not a part of it or a sum that includes it."""
    if is_amount(cite.fact):
        return cite.derivation in ("", "rounded")
    return _letters(text[cite.start : cite.end]) == _letters(cite.fact.text)


def _overlap(start: int, end: int, cite: Cite) -> bool:
    return cite.start < end and start < cite.end


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()
