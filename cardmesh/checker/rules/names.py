"""Tracing the names and dates of a passage."""

import re
from collections.abc import Iterator
from functools import cached_property

from cardmesh.checker.evidence.analysis import Analysis
from cardmesh.checker.evidence.index import Evidence
from cardmesh.checker.evidence.quantities import describe
from cardmesh.checker.findings import Fault, Ruling, Support, unknown_name
from cardmesh.checker.parse.dates import DateMention, dates_in, falls_on, weekday_beside
from cardmesh.checker.parse.figures import Figure, figures_in
from cardmesh.checker.parse.words import (
    HAN,
    Phrases,
    blank,
    normalize,
    phrase,
    stem,
    terms,
    tokens,
    unaccented,
)
from cardmesh.text.dates import WEEKDAY

_WORD = re.compile(rf"[^\W\d_{HAN}]+")
_OPENING = re.compile(r"(?:^|[:|(\"'.!?—–]|\s-)\s*$")
# Any word has a capital at the start of a sentence. This is one that may go with the next capital.
_STARTS_A_NAME = re.compile(
    r"(?!(?:The|An?|Th[eo]se|This|That|In|On|At|For|From|By|To|Of|With\w*|As|And|But|Or|So|If|Yet"
    r"|Only|Both|All|Each|Every|Most|Some|No|Its|His|Her|Our|Your|Their|After|Before|Since|Until"
    r"|Across|Among|Around|Between|Over\w*|Under|Through\w*|Despite|Unlike|Like|Wh\w+|Although"
    r"|Though|Because|Then|Here|Now|Today|Also|Last|Next|\w+(?:ly|ing|ed)) )[A-Z][a-z]+ [A-Z][a-z]"
)
_LEAD_IN = re.compile(r"[^:|]{1,40}:")
_ORDINARY = re.compile(
    rf"I|(?i:{WEEKDAY}|[a-z]+days)|[A-Z]{{1,3}}s?"
    r"|JSON|HTML|PPTX|XLSX|Excel|PowerPoint|Markdown|Celsius|Fahrenheit"
    r"|English|French|Dutch|Greek|Swiss|[A-Z][a-z]+(?:ish|ese)"
)
_HAN_NAME = re.compile(
    rf"《([^《》]{{1,40}})》|((?:(?![的了在于是和与及为从到对向由该本各全个这那每城上超省市县])[{HAN}]){{2}}"
    r"(?:省(?![时力钱份略去])|市(?![场值面])|县|公司|大学|集团|研究所|科院|医院|银行))"
)
_DENIAL = re.compile(r" (?:not|no|never|t|[不未没无非勿])$")
_NUMBERED_NAME = re.compile(rf"(?:[{HAN}]{{2}}|[A-Z][A-Za-z]*[ -]?|[a-z]+)\d+[A-Za-z\d号]*")


class Request:
    """What a report may repeat from the user's request."""

    def __init__(self, text: str) -> None:
        self.text = normalize(text)
        self.words = frozenset(phrase(text))
        mentions = dates_in(self.text)
        self.dates = [when for date in mentions for when in date.candidates]
        self._undated = blank(self.text, (date[:2] for date in mentions if not date.is_bare))

    @cached_property
    def figures(self) -> list[Figure]:
        return figures_in(self._undated)

    def names(self, evidence: Evidence) -> Phrases:
        """Its names with digits in them, which are not to be read as figures."""
        measures = [(f.start, f.end) for f in self.figures if f.unit.dimension]
        text = blank(self._undated, measures)
        labels = {word for key in evidence.captions for word in key}
        found = (phrase(name[0]) for name in _NUMBERED_NAME.finditer(text))
        # A label and a number, or a verb and a number, is a claim and not a name.
        return Phrases(
            key
            for key in found
            if not labels.issuperset(key[:-1]) and key[-2] not in "是为达有了约到"
        )


def check_dates(analysis: Analysis, request: Request) -> Iterator[Ruling]:
    for date in analysis.dates:
        yield date.start, date.end, _trace_date(date, analysis, request)


def _trace_date(date: DateMention, analysis: Analysis, request: Request) -> Fault | Support:
    known, written = analysis.evidence.dates, analysis.text[date.start : date.end]
    weekday = weekday_beside(analysis.text, date)
    held = [when for when in date.candidates if when in known]
    held = held or [other for when in date.candidates for other in known if when.holds(other)]
    is_day = date.candidates[0].first == date.candidates[0].last
    if held and is_day and weekday is not None and not any(falls_on(w, weekday) for w in held):
        return Fault("date", f"{written} falls on another day of the week.")
    if held:
        return Support(tuple(known[held[0]][:1]))
    if any(when.holds(asked) for when in date.candidates for asked in request.dates):
        return Support((), "request")
    if ends := analysis.evidence.period_around(date.candidates):
        return Support(ends, "span")
    start, end = analysis.clause(date.start, date.end)
    said, dated = terms(analysis.text[start:end]), {id(f): f for fs in known.values() for f in fs}
    named = [
        f for f in dated.values() if len(f.text) < 30 and said >= terms(f.label) != frozenset()
    ]
    if len(named) == 1:
        return Fault("date", f"The data has another date: {describe(named[0])}.")
    return Fault("date", f"The data has no date {written}.", contradicted=False)


def check_names(analysis: Analysis, request: Request) -> Iterator[Ruling]:
    evidence, text = analysis.evidence, analysis.text
    for mention in analysis.mentions:
        if facts := evidence.strings.get(mention.key):
            if len(mention.key) > 1 or len(mention.key[0]) > 2 or text[mention.start].isupper():
                yield mention.start, mention.end, Support(tuple(facts[:1]))
        elif re.search(r"\d", text[mention.start : mention.end]):
            yield mention.start, mention.end, Support((evidence.captions[mention.key],), "label")
    for echo in analysis.echoes:
        yield echo.start, echo.end, Support((), "request")
    taken = [*analysis.mentions, *analysis.echoes]
    spans = [*(name[:2] for name in taken), *(date[:2] for date in analysis.dates)]
    rest = blank(text, [*spans, *((figure.start, figure.end) for figure in analysis.figures)])
    for start, end in _near_misses(rest, evidence, request):
        yield start, end, unknown_name(text[start:end])
    for start, end in [*analysis.codes, *_proper_names(blank(rest, analysis.codes), analysis)]:
        yield start, end, _trace_name(text[start:end], evidence, request)


def _near_misses(text: str, evidence: Evidence, request: Request) -> Iterator[tuple[int, int]]:
    """Chinese words that are a name in the data but for their middle character."""
    for name in re.finditer(rf"(?=([{HAN}]{{3}}))", text):
        is_near = (name[1][0], name[1][-1]) in evidence.name_ends and name[1] not in request.text
        if is_near and not quotation(phrase(name[1]), evidence):
            yield name.span(1)


def _proper_names(text: str, analysis: Analysis) -> Iterator[tuple[int, int]]:
    for name in _HAN_NAME.finditer(text):
        yield name.span(1 if name[1] else 2)
    if analysis.passage.is_title:  # Every word of a title may have a capital.
        return
    lead_in = _LEAD_IN.match(text)
    run: list[re.Match[str]] = []
    for word in _WORD.finditer(text, lead_in.end() if lead_in else 0):
        if not word[0][0].isupper() or _ORDINARY.fullmatch(word[0]):
            continue
        is_opening = _OPENING.search(text[max(0, word.start() - 4) : word.start()])
        if is_opening and not _STARTS_A_NAME.match(text, word.start()):
            continue
        if run and text[run[-1].end() : word.start()] != " ":
            yield run[0].start(), run[-1].end()
            run = []
        run.append(word)
    if run:
        yield run[0].start(), run[-1].end()


def _trace_name(name: str, evidence: Evidence, request: Request) -> Fault | Support:
    key = phrase(name)
    if not name.isascii() or re.search(r"\d", name):
        for part in (key, key[:2]) if re.match(f"[{HAN}]", name) else (key,):
            if support := quotation(part, evidence):
                return support
            if f" {' '.join(part)} " in f" {' '.join(phrase(request.text))} ":
                return Support((), "request")
        if re.search(rf"[\d{HAN}]", name):
            return unknown_name(name)
    sources = [
        _source(word.text, evidence) for word in tokens(name) if word.text not in request.words
    ]
    if None in sources:
        return unknown_name(name)
    facts = tuple(
        {id(f): f for f in (evidence.vocabulary[word] for word in sources if word)}.values()
    )
    return Support(facts, "" if facts else "request")


def _source(word: str, evidence: Evidence) -> str | None:
    """The word in the data that `word` is a form of, as `Indian` is of `India`."""
    if unaccented(word) in evidence.vocabulary:
        return word
    root = re.sub(r"(?<=....)(?:ian|an|n|i|ic|ism)$", "", stem(word))
    if len(root) < 4:
        return next((known for known in evidence.vocabulary if stem(known) == root), None)
    return next(
        (k for k in evidence.vocabulary if k.startswith(root) and len(k) <= len(root) + 3), None
    )


def quotation(key: tuple[str, ...], evidence: Evidence) -> Support | None:
    """The string in the data that holds these words in this order, and does not deny them."""
    text = evidence.running_text
    at = text.find(f" {' '.join(key)} ")
    if at < 0 or _DENIAL.search(text[max(0, at - 8) : at]):
        return None
    line = text[text.rfind("\n", 0, at) + 1 : text.index("\n", at)]
    words = tuple(line[1:-1].split(" "))
    if facts := evidence.strings.get(words):
        return Support(tuple(facts[:1]))
    return Support((evidence.captions[words],), "label") if words in evidence.captions else None
