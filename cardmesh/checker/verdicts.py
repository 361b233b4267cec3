"""Verdicts: whether a passage says yes where the data says no, or picks the wrong choice."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from cardmesh.checker.evidence import Evidence, Phrase, choices_of, describe
from cardmesh.checker.findings import Fault, Ruling, Support
from cardmesh.checker.reading import CLAUSE_END, Reading
from cardmesh.checker.words import Phrases, blank, label_terms, phrase, terms
from cardmesh.facts import Fact

_GOOD = r"pass(?:e[ds])?|approved|accepted|succe(?:ss(?:ful(?:ly)?)?|ed(?:ed|s)?)|qualifie[ds]|valid|eligible|met|meets?"
_BAD = (
    r"fail(?:ed|s|ure)?|rejected|denied|refused|unsuccessful|disqualified|invalid|ineligible|unmet"
)
_VERDICT = re.compile(
    rf"(?i)\b(?:(?P<good>{_GOOD})|{_BAD})\b"
    r"|(?P<han_good>通过(?![\u3400-\u9fff]{2,8}[，,]?(?:来|可|能|进行|实现))|合格|达标|成功|批准|符合)|失败|拒绝|驳回"
)
_NEGATION = re.compile(
    r"(?i)(?:\b(?:not|never|no|non|cannot|without)|n't|failed to)[ -](?:(?:yet|been|be|a|an|\w+ly) )*$"
    r"|(?:[不未没无非]|没有)(?:能|获|予|被|是)?$"
)
_ANSWER = re.compile(
    r"(?i)[\s:|?？]*(?:(?P<yes>yes\b|true\b|是(?!否)|[✓✔✅])|no\b|false\b|否|[✗✘❌])\s*(?:$|[|.,;。，；()])"
)
_LINK = re.compile(r"(?i)(?:[\s:|\"(]|[为是属于呈]|\b(?:is|was|are|were|of|rated|as|an?|the)\b)*")
_COPULA = re.compile(r"(?i)\b(?:is|are|was|were|has|have|been)\s(?:an?\s)?$")
_SUPPOSED = re.compile(
    r"(?i)\b(?:if|whether|unless|must|should|would|to|once|until)\b|是否|如果|若|能否|[需须]"
)


class _Verdict(NamedTuple):
    fact: Fact
    is_good: bool


class Verdicts:
    """The facts that are a yes or no, or one of several choices."""

    def __init__(self, evidence: Evidence) -> None:
        self._outcomes: list[_Verdict] = []
        self._by_label: dict[Phrase, list[Fact]] = defaultdict(list)
        self._choices: dict[Phrase, set[Phrase]] = defaultdict(set)
        for fact in evidence.facts:
            if not isinstance(fact.value, bool | str) and not fact.mark.values:
                continue
            if (is_good := _outcome(fact)) is not None:
                self._outcomes.append(_Verdict(fact, is_good))
            label = _label(fact)
            self._by_label[label].append(fact)
            if isinstance(fact.value, str) and phrase(fact.text) in evidence.strings:
                self._choices[label].add(phrase(fact.text))
            if fact.mark.values and len(self._by_label[label]) <= 2:
                others = choices_of(fact).values()
                self._choices[label].update(phrase(text) for texts in others for text in texts)
        self._labels = Phrases(self._by_label)
        self._all_choices = Phrases(choice for held in self._choices.values() for choice in held)

    def check(self, reading: Reading) -> Iterator[Ruling]:
        rulings = [*self._check_labelled(reading)]
        yield from rulings
        if self._outcomes and not reading.passage.is_title:
            quoted = [
                m[:2] for m in reading.mentions if not _is_verdict(reading.text[m.start : m.end])
            ]
            yield from self._check_outcomes(
                reading, blank(reading.text, [*quoted, *(r[:2] for r in rulings)])
            )

    def _check_labelled(self, reading: Reading) -> Iterator[Ruling]:
        """A value that follows its field's label, or stands in its column."""
        text = reading.text
        for cell in reading.passage.cells:
            label = phrase(cell.header)
            if label in self._by_label:
                yield from self._check_value(reading, label, cell.start, cell.start)
        for start, end, label in self._labels.find(text):
            if not any(
                m.start <= start and end <= m.end and m.key != label
                for m in reading.mentions
                if len(m.key) > len(label) + 1
            ):
                yield from self._check_value(reading, label, start, end)

    def _check_value(
        self, reading: Reading, label: Phrase, start: int, end: int
    ) -> Iterator[Ruling]:
        text = reading.text
        facts = _in_named_rows(self._by_label[label], reading, start)
        flags = [fact for fact in facts if isinstance(fact.value, bool)]
        if flags and (answer := _ANSWER.match(text, end)):
            yield _rule(
                start, answer.end(), [f for f in flags if f.value == bool(answer["yes"])], flags
            )
            return
        link = _LINK.match(text, end)
        at = link.end() if link else end
        said = next(self._all_choices.find(text[at : at + 200]), None)
        if said and said[0] == 0 and said[2] in self._choices[label]:
            agreeing = [fact for fact in facts if said[2] in _spellings(fact)]
            yield _rule(at, at + said[1], agreeing, facts)
        elif flags and start < end and not _is_verdict(text[start:end]):
            is_denied = bool(_NEGATION.search(text[max(0, start - 30) : start]))
            if is_denied or _COPULA.search(text[max(0, start - 12) : start]):
                yield _rule(start, end, [f for f in flags if f.value != is_denied], flags)

    def _check_outcomes(self, reading: Reading, text: str) -> Iterator[Ruling]:
        """Words such as `passed` and `未通过`, wherever they stand."""
        for word in _VERDICT.finditer(text):
            start = max(
                (cut.end() for cut in CLAUSE_END.finditer(text, 0, word.start())), default=0
            )
            cut = CLAUSE_END.search(text, word.end())
            lead, trail = (
                text[start : word.start()],
                text[word.end() : cut.start() if cut else None],
            )
            is_tally = any(
                start <= f.start < word.end() + 3 for f in reading.figures
            ) and re.search(r"(?i)\d\s?(?:[个项]|\w+ )?$|\bnone\b|\bno \w+ $", lead)
            if (
                _SUPPOSED.search(lead.replace("failed to", ""))
                or is_tally
                or re.match(r"率|数| rate| to |:\s?\d", trail)
            ):
                continue
            is_good = bool(word["good"] or word["han_good"]) != bool(_NEGATION.search(lead[-30:]))
            cell = reading.passage.cell_at(word.start())
            clause = reading.text[start : word.end() + len(trail)] + (
                f" | {cell.header}" if cell else ""
            )
            rows = {
                id(f)
                for f in _in_named_rows(
                    [v.fact for v in self._outcomes], reading, word.start(), word.end() + len(trail)
                )
            }
            verdicts = [verdict for verdict in self._outcomes if id(verdict.fact) in rows]
            said = terms(_VERDICT.sub(" ", clause))
            overlap = [
                len(said & terms(" | ".join([*v.fact.about, v.fact.label]))) for v in verdicts
            ]
            verdicts = [
                v for v, size in zip(verdicts, overlap, strict=True) if size == max(overlap)
            ]
            agreeing = [verdict.fact for verdict in verdicts if verdict.is_good == is_good]
            if (
                re.search(r"(?i)\b(?:all|every|both)\b(?<!not all)|全部|均|都", lead)
                and is_good
                and len(agreeing) < len(verdicts)
            ):
                agreeing, verdicts = [], [v for v in verdicts if not v.is_good]
            yield _rule(*word.span(), agreeing, [verdict.fact for verdict in verdicts])


def _rule(start: int, end: int, agreeing: list[Fact], facts: list[Fact]) -> Ruling:
    if agreeing:
        return start, end, Support(tuple(agreeing[:1]))
    return start, end, Fault("verdict", f"The data says otherwise: {describe(facts[0])}.")


def _in_named_rows(facts: list[Fact], reading: Reading, start: int, end: int = 0) -> list[Fact]:
    """Those of `facts` that are about the rows named nearest to a place; all, if none is named."""
    if len(facts) < 2:
        return facts
    clause = max((cut.end() for cut in CLAUSE_END.finditer(reading.text, 0, start)), default=0)
    scopes = [
        {m.key for m in reading.subjects if clause <= m.start < max(start, end)},
        {m.key for m in reading.subjects if m.start < start or reading.passage.cells},
        *({key for *_, key in reading.evidence.phrases.find(t)} for t in reading.passage.context),
    ]
    for names in filter(None, scopes):
        scores = [len(names.intersection(map(phrase, fact.about))) for fact in facts]
        best = max(scores)
        facts = [fact for fact, score in zip(facts, scores, strict=True) if score == best]
    return facts


def _label(fact: Fact) -> Phrase:
    key = phrase(fact.label)
    return key[1:] if key[:1] in (("is",), ("has",)) and label_terms(fact.label) else key


def _spellings(fact: Fact) -> set[Phrase]:
    own = fact.mark.values.get(
        str(fact.value).lower() if isinstance(fact.value, bool) else str(fact.value), ""
    )
    return {
        *map(
            phrase, [fact.text, str(fact.value), *([own] if isinstance(own, str) else own.values())]
        )
    }


def _is_verdict(text: str) -> bool:
    return len(phrase(text)) <= 4 and bool(_VERDICT.search(text))


def _outcome(fact: Fact) -> bool | None:
    """Whether `fact` tells of a pass or a failure; None if it is no such verdict."""
    for text in (fact.text, fact.value):
        if (
            isinstance(text, str)
            and len(text) < 24
            and (word := _VERDICT.search(text.replace("_", " ")))
        ):
            lead = word.string[: word.start()]
            if len(phrase(_NEGATION.sub("", lead) + word.string[word.end() :])) <= 2 * (
                not text.isascii()
            ):
                return bool(word["good"] or word["han_good"]) != bool(_NEGATION.search(lead))
    if isinstance(fact.value, bool):
        if word := _VERDICT.search(
            f"{fact.label} {fact.pointer.rpartition('/')[2].replace('_', ' ')}"
        ):
            return bool(word["good"] or word["han_good"]) == fact.value
        if fact.label.lower() == "ok":
            return fact.value
    return None
