"""Verdicts: whether a passage says yes where the data says no, or picks the wrong choice."""

import re
from collections import defaultdict
from collections.abc import Iterator

from cardmesh.checker.evidence.analysis import Analysis
from cardmesh.checker.evidence.index import Evidence
from cardmesh.checker.evidence.quantities import INDEX, Phrase, contradiction, path_of, row_of
from cardmesh.checker.findings import Ruling, Support, unknown_name
from cardmesh.checker.parse.words import Phrases, blank, phrase, terms
from cardmesh.checker.rules.claims import parent_terms
from cardmesh.checker.rules.grades import other_levels
from cardmesh.schema.facts import Fact

# 通过 also means "by means of".
_VERDICT = re.compile(
    r"(?i)(?P<good>\b(?:pass(?:e[ds])?|approved|accepted|succe(?:ss(?:ful(?:ly)?)?|ed(?:ed|s)?)"
    r"|qualifie[ds]|valid|eligible|met|meets?)\b"
    r"|通过(?!\w{2,8}[，,]?(?:来|可|能|进行|实现))|合格|达标|成功|批准|符合)"
    r"|\b(?:fail(?:ed|s|ure)?|rejected|denied|refused|unsuccessful|disqualified|invalid"
    r"|ineligible|unmet)\b|失败|拒绝|驳回"
)
_PLAIN_VERDICT = re.compile(r"(?i)pass|fail|approved|rejected|通过|合格")
_NEGATION = re.compile(
    r"(?i)(?:\b(?:not|never|no|non|cannot|without)|n't|failed to)[ -]"
    r"(?:(?:yet|been|be|an?|\w+ly) )*$|(?:[不未没无非]|没有)[能获予被是]?$"
)
_ANSWER = re.compile(
    r"(?i)[\s:|?？]*(?:(?P<yes>yes|true|是|[✓✔✅])|no|false|否|[✗✘❌])(?=\s*(?:$|[|.,;。，；()]))"
)
_LINK = re.compile(r"(?i)(?:[\s:|\"(]|[为是呈]|属于|\b(?:is|was|are|were|of|rated|as|an?|the)\b)*")
_COPULA = re.compile(r"(?i)\b(?:is|are|was|were|has|have|been)\s(?:an?\s)?$")
_STATE_LINK = re.compile(
    r"(?i)(?:\b(?:is|are|was|were|has|have)(?:n't)? (?:(?:not|been|still|now|\w+ly) )*"
    r"|[已为是]经?)$"
)
_SUPPOSED = re.compile(
    r"(?i)\b(?:if|whether|unless|must|should|would|(?<!failed )to|once|until)\b"
    r"|是否|如果|若|能否|要求|[需须]"
)
_TALLY = re.compile(r"(?i)\d\s?(?:[个项]|\w+ )?$|\bnone\b|\bnot all\b|\bno \w+ $")
_NOT_A_VERDICT = re.compile(r"率|数|后| rate| to |:\s?\d")
_OF_THE_RUN = re.compile(r"(?i)\b(?:task|step|worker|attempt)s?\b|任务|步骤")
_EVERY = re.compile(r"(?i)\b(?:all|every|both)\b|全部|均|都")
_WITH_EXCEPTIONS = re.compile(r"(?i)\b(?:except|all but|apart from)\b|除.{1,30}外")
_TOTAL = re.compile(
    r"(?i)total|sum|all|other|average|mean|none|n/a|unknown|[合总小]计|平均|其他|无"
)
_MAX_NAME = 6  # Words, or Chinese characters.


class Verdicts:
    """The facts that are a yes or no, or one of several choices."""

    def __init__(self, evidence: Evidence) -> None:
        self._outcomes: list[Fact] = []
        self._by_label: dict[Phrase, list[Fact]] = defaultdict(list)
        self._choices: dict[Phrase, set[Phrase]] = defaultdict(set)
        for fact in evidence.facts:
            if not isinstance(fact.value, bool | str) and not fact.mark.values:
                continue
            if _is_good(fact) is not None:
                self._outcomes.append(fact)
            label = phrase(fact.label)
            label = label[1:] if label[:1] in (("is",), ("has",)) else label
            self._by_label[label].append(fact)
            if isinstance(fact.value, str) and (own := phrase(fact.text)) in evidence.strings:
                self._choices[label].update({own}, other_levels(own))
            for value in fact.mark.values if len(self._by_label[label]) == 1 else ():
                self._choices[label] |= _spellings(fact, value)
        self._labels = Phrases(self._by_label)
        self._all_choices = Phrases(choice for held in self._choices.values() for choice in held)

    def check(self, analysis: Analysis) -> Iterator[Ruling]:
        if analysis.passage.is_title and analysis.passage.cells:
            return
        rulings = [*self._check_labelled(analysis)]
        rulings = rulings or [*_check_states(analysis)]
        yield from rulings
        if self._outcomes and not analysis.passage.is_title:
            quoted = [m[:2] for m in analysis.mentions if len(m.key) > 4]
            rest = blank(analysis.text, [*quoted, *(ruling[:2] for ruling in rulings)])
            for word in _VERDICT.finditer(rest):
                yield from self._check_outcome(analysis, word)

    def _check_labelled(self, analysis: Analysis) -> Iterator[Ruling]:
        """The values that stand next to their field's label, or in its column."""
        for cell in analysis.passage.cells:
            if (label := phrase(cell.header)) in self._by_label and label:
                yield from self._check_value(analysis, label, cell.start, cell.start)
        for start, end, label in self._labels.find(analysis.text):
            longer = (m for m in analysis.mentions if len(m.key) > len(label) + 1)
            # In "Failed on height | Passed", the next cell is another thing's.
            own = analysis.passage.cell_at(start)
            ends_a_cell = own and start > own.start and not analysis.text[end : own.end].strip()
            if not ends_a_cell and not any(m.start <= start and end <= m.end for m in longer):
                yield from self._check_value(analysis, label, start, end)

    def _check_value(
        self, analysis: Analysis, label: Phrase, start: int, end: int
    ) -> Iterator[Ruling]:
        text = analysis.text
        link = _LINK.match(text, end)
        at = link.end() if link else end
        facts = _in_named_rows(self._by_label[label], analysis, start, start)
        flags = [fact for fact in facts if isinstance(fact.value, bool)]
        before = text[max(0, start - 30) : start]
        if flags and (answer := _ANSWER.match(text, end)):
            agreeing = [fact for fact in flags if fact.value == bool(answer["yes"])]
            yield _rule(start, answer.end(), agreeing, flags)
        elif choice := self._choice_beside(text, label, start, at):
            left, right, said = choice
            is_denied = bool(_NEGATION.search(text[max(0, left - 30) : left]))
            own = (fact for fact in facts if (said in _spellings(fact)) != is_denied)
            # The row's own name is no verdict on it: `facts` may be of the row above.
            is_name = any(said in _spellings(f) for f in self._by_label[label]) and (
                said in analysis.evidence.captions
            )
            if not is_name:
                yield _rule(left, right, [*own], facts)
        elif flags and start < end and not _VERDICT.search(text[start:end]):
            is_denied = bool(_NEGATION.search(before))
            if is_denied or _COPULA.search(before):
                yield _rule(start, end, [fact for fact in flags if fact.value != is_denied], flags)
        elif not flags and (start == end or (start == 0 and text[end:at].strip() in (":", "|"))):
            yield from self._check_stranger(analysis, label, at)

    def _choice_beside(
        self, text: str, label: Phrase, start: int, at: int
    ) -> tuple[int, int, Phrase] | None:
        """The choice in "risk is low", or in "a low risk"."""
        for left, right, said in self._all_choices.find(text[at : at + 200]):
            if left == 0 and said in self._choices[label]:
                return at, at + right, said
            break
        offset = max(0, start - 20)
        for left, right, said in self._all_choices.find(text[offset:start]):
            is_grade = other_levels(said) and said in self._choices[label]
            if is_grade and text[offset + right : start] in ("", " ", "-"):
                return offset + left, offset + right, said
        return None

    def _check_stranger(self, analysis: Analysis, label: Phrase, at: int) -> Iterator[Ruling]:
        """A short value under a field's label that shares no word with anything in the data."""
        value = re.match(r"[^|.。]*", analysis.text[at:])
        said = value[0].rstrip() if value else ""
        words, choices = phrase(said), self._choices[label]
        if not choices or max(map(len, [words, *choices])) > _MAX_NAME or _TOTAL.search(said):
            return
        if said.isascii() != "".join(next(iter(choices))).isascii() or _VERDICT.search(said):
            return
        is_known = any(word in choice for choice in choices for word in words) and said.isascii()
        if words and not (
            is_known or analysis.within(at, at + len(said)) or re.search(r"\d", said)
        ):
            yield at, at + len(said), unknown_name(said)

    def _check_outcome(self, analysis: Analysis, word: re.Match[str]) -> Iterator[Ruling]:
        """A word such as `passed` or `未通过`, wherever it stands."""
        start, end = analysis.clause(*word.span())
        lead, trail = analysis.text[start : word.start()], analysis.text[word.end() : end]
        if _WITH_EXCEPTIONS.search(analysis.text):
            return
        if _SUPPOSED.search(lead) or _TALLY.search(lead) or _NOT_A_VERDICT.match(trail):
            return
        cell = analysis.passage.cell_at(word.start())
        said = terms(f"{lead} | {trail} | {cell.header if cell else ''}")
        facts = _in_named_rows(self._outcomes, analysis, word.start(), end)
        overlaps = [len(said & terms(" | ".join([*f.about, f.label]))) for f in facts]
        best = max(overlaps)
        facts = [fact for fact, overlap in zip(facts, overlaps, strict=True) if overlap == best]
        is_own_word = any(terms(word[0]) & terms(f"{f.label} | {f.text}") for f in facts)
        if not (is_own_word or _PLAIN_VERDICT.match(word[0]) or best):
            return
        if _OF_THE_RUN.search(analysis.text) and not best:
            return
        is_good = bool(word["good"]) != bool(_NEGATION.search(lead[-30:]))
        agreeing = [fact for fact in facts if _is_good(fact) == is_good]
        if _EVERY.search(lead) and is_good and len(agreeing) < len(facts):
            agreeing, facts = [], [fact for fact in facts if not _is_good(fact)]
        yield _rule(*word.span(), agreeing, facts)


def _check_states(analysis: Analysis) -> Iterator[Ruling]:
    """As in "order 7 has shipped", where only another row than the one named has that value."""
    strings = analysis.evidence.strings
    for value in analysis.mentions:
        start, _ = analysis.clause(value.start, value.end)
        lead, holders = analysis.text[start : value.start], strings.get(value.key, [])
        if not holders or not (link := _STATE_LINK.search(lead)) or _SUPPOSED.search(lead):
            continue
        names = [strings.get(name.key, []) for name in analysis.within(start, value.start)]
        rows = {row_of(named[0]): named[0] for named in names if len(named) == 1}
        if not rows and len(holders) == 1 and not INDEX.search(holders[0].pointer):
            rows = (
                {row_of(holders[0]): holders[0]} if terms(lead) & parent_terms(holders[0]) else {}
            )
        beside = analysis.evidence.strings_beside(*rows.values()) if len(rows) == 1 else ()
        for own in (fact for fact in beside if path_of(fact) == path_of(holders[0])):
            agrees = (own in holders) != bool(_NEGATION.search(link[0]))
            yield _rule(value.start, value.end, [own] * agrees, [own])


def _rule(start: int, end: int, agreeing: list[Fact], facts: list[Fact]) -> Ruling:
    if agreeing:
        return start, end, Support(tuple(agreeing[:1]))
    return start, end, contradiction(facts[0])


def _in_named_rows(facts: list[Fact], analysis: Analysis, start: int, end: int) -> list[Fact]:
    """Those of `facts` that are about the rows named nearest to a place; all, if none is named."""
    clause, _ = analysis.clause(start, start)
    cell = analysis.passage.cell_at(start)
    scopes = [
        {*analysis.names_in(cell.header)} if cell else set(),
        {m.key for m in analysis.subjects if clause <= m.start < end},
        {m.key for m in analysis.subjects if m.start < start or analysis.passage.cells},
        *map(set, map(analysis.names_in, analysis.passage.context)),
    ]
    for names in filter(None, scopes if len(facts) > 1 else ()):
        spell = analysis.evidence.phrase
        scores = [len(names.intersection(map(spell, fact.about))) for fact in facts]
        best = max(scores)
        facts = [fact for fact, score in zip(facts, scores, strict=True) if score == best]
    return facts


def _spellings(fact: Fact, choice: str | None = None) -> set[Phrase]:
    """The ways that one of a field's choices reads, in any language; by default, the fact's own."""
    own = str(fact.value).lower() if isinstance(fact.value, bool) else str(fact.value)
    shown = fact.mark.values.get(own if choice is None else choice, "")
    texts = [shown] if isinstance(shown, str) else [*shown.values()]
    return {*map(phrase, [*texts, *((own, fact.text) if choice is None else ())])} - {()}


def _is_good(fact: Fact) -> bool | None:
    """Whether `fact` tells of a pass or of a failure; None if it is no such verdict."""
    for text in (fact.text, fact.value):
        if not isinstance(text, str) or len(text) > 24:
            continue
        if word := _VERDICT.search(text := text.replace("_", " ")):
            lead = text[: word.start()]
            rest = phrase(_NEGATION.sub("", lead) + text[word.end() :])
            if len(rest) <= (0 if text.isascii() else 2):
                return bool(word["good"]) != bool(_NEGATION.search(lead))
    if isinstance(fact.value, bool):
        key = fact.pointer.rpartition("/")[2].replace("_", " ")
        if word := _VERDICT.search(f"{fact.label} | {key}"):
            return bool(word["good"]) == fact.value
        if key == "ok":
            return fact.value
    return None
