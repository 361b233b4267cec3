"""Which words of a request meant nothing to a skill, when code alone read it.

A word was used if the input would have been read otherwise without it. It is harmless if it is
grammar or courtesy, or if the skill describes itself with it. Any other may carry a condition.

A value (a number, a date, a known name, a choice), a denial or a relation such as "more than" is
judged more strictly: that the skill's examples hold "March" does not excuse one that was not read.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import Any

from cardmesh.matcher.parts import clauses
from cardmesh.matcher.terms import HAN, Kind, tokenize
from cardmesh.matcher.vocabulary import COMMANDS, COMMON_WORDS, MANNER_WORDS, RELATIONS
from cardmesh.readers.choices import find_choices
from cardmesh.readers.fields import Field
from cardmesh.readers.names import find_names
from cardmesh.readers.phrases import pack, with_denial
from cardmesh.text.dates import find_dates
from cardmesh.text.periods import find_ranges
from cardmesh.text.spans import BLANK, Found, blank, fold
from cardmesh.text.times import find_times

_WORD = re.compile(rf"[{HAN}]|(?:[0-9][.,](?=[0-9])|[^\W_{HAN}])+")
_CHINESE = re.compile(f"[{HAN}]+")
_MOMENTS = {"date", "date-time", "date-range", "time"}
_MAX_REREAD = 50_000
"""Once this many characters have been read again, a doubtful word counts as unread."""


class Phrasing:
    """The words in which a skill speaks of itself: its description, examples and labels."""

    def __init__(self, sentences: Iterable[str], labels: Iterable[str]) -> None:
        self._sentences = "\n".join(map(pack, sentences := list(sentences)))
        self._texts = [fold(text) for text in (*sentences, *labels)]

    @cached_property
    def _stems(self) -> set[str]:
        stems = {token.stem for text in self._texts for token in tokenize(text)}
        return stems | {word for text in self._texts for word in _WORD.findall(text)}

    @cached_property
    def _packed(self) -> str:
        return "\n".join(map(pack, self._texts))

    def has_phrase(self, phrase: str) -> bool:
        return pack(phrase) in self._sentences

    def lacks(self, text: str) -> Iterator[Found[str]]:
        """The words of a folded text that are neither the skill's nor anyone's."""
        verbs = set(map(_opening_word, clauses(text))) & COMMANDS
        for word in _WORD.finditer(_CHINESE.sub(lambda run: " " * len(run[0]), text)):
            tokens = tokenize(word[0])
            known = all(_is_filler(t.text) or t.stem in self._stems for t in tokens)
            if any(map(str.isdigit, word[0])):  # "VO2max" is a word, and "10" is not.
                known = word[0] in self._stems and not word[0][0].isdigit()
            if not known and word[0] not in verbs:
                yield Found(word[0], *word.span())
        for run in _CHINESE.finditer(text):
            yield from self._lacks_in_chinese(run[0], run.start())

    def _lacks_in_chinese(self, run: str, offset: int) -> Iterator[Found[str]]:
        """Chinese has no spaces, so a character is known by the pair that it is in."""
        known, place = set[int](), 0
        for token in tokenize(run):
            if token.kind is Kind.COMMON or token.text in MANNER_WORDS | COMMANDS:
                known.update(range(place, place + len(token.text)))
            place += len(token.text)
        for place, pair in enumerate(map("".join, pairwise(run))):
            if pair in self._packed or pair in COMMANDS or _is_filler(pair):
                known |= {place, place + 1}
        for place, character in enumerate(run):
            alone = {place - 1, place + 1} & set(range(len(run))) <= known
            if place not in known and not (alone and character in self._stems):
                yield Found(character, offset + place, offset + place + 1)


def _is_filler(word: str) -> bool:
    return word in COMMON_WORDS or word in MANNER_WORDS


def _opening_word(clause: str) -> str:
    """The first that is not grammar. There "open" is an order, and elsewhere it may be a state."""
    return next((token.text for token in tokenize(clause) if token.kind is not Kind.COMMON), "")


def unread(
    text: str,
    fields: Sequence[Field],
    read: Callable[[str], dict[str, Any]],
    phrasing: Phrasing,
    *,
    today: date,
    settled: Collection[str] = (),
) -> list[Found[bool]]:
    """The parts of `text` that `read` made nothing of. A part is true unless it is a plain word.

    The fields in `settled` got their values some other way, so what is said of them is not missed.
    """
    folded, values = fold(text), read(text)
    reread = 0

    def is_used(spans: Sequence[Found[Any]]) -> bool:
        nonlocal reread
        if not values or (reread := reread + len(text)) > _MAX_REREAD:
            return False
        without = read(blank(text, spans).replace(BLANK, "¤"))
        return any(without.get(name) != value for name, value in values.items())

    found: list[Found[bool]] = []
    rest = folded
    for alike, takers in _values(folded, fields, today):
        whole = [with_denial(folded, span) for span in alike]
        rest = blank(rest, whole)
        names = {field.name for field in takers}
        phrase = folded[whole[0].start : whole[0].end]
        if names & set(settled) or is_used(alike):
            continue
        # "Oslo, not Bergen" leaves nothing out, and nor does a period that no field could take
        # but that is part of what the skill does, such as planning "next week".
        if whole[0] != alike[0] and names & values.keys():
            continue
        if not phrasing.has_phrase(phrase) or names - values.keys():
            found += [Found(True, span.start, span.end) for span in whole]

    words = [Found(word[0], *word.span()) for word in _WORD.finditer(folded)]
    for word, following in pairwise([*words, *words[-1:]]):
        if rest[word.start] == BLANK:
            continue
        denied = with_denial(rest, word)
        if denied.start < word.start:
            operator, clause = Found(True, denied.start, word.start), denied
        elif word.value in RELATIONS:
            operator, clause = (
                Found(True, word.start, word.end),
                Found("", word.start, following.end),
            )
        else:
            continue
        if not phrasing.has_phrase(folded[clause.start : clause.end]) and not is_used([operator]):
            found.append(Found(True, clause.start, clause.end))

    strangers = list(phrasing.lacks(rest))
    for spelling in dict.fromkeys(word.value for word in strangers):
        same = [word for word in strangers if word.value == spelling]
        if not is_used(same):
            is_number = spelling[0].isdigit()
            if not (is_number and _is_spoken_for(same[0], folded, fields, phrasing, settled)):
                found += [Found(is_number, word.start, word.end) for word in same]
    return sorted(found, key=lambda span: span.start)


def _values(
    text: str, fields: Sequence[Field], today: date
) -> Iterator[tuple[list[Found[Any]], list[Field]]]:
    """The places of each name, choice and moment in a folded text, and the fields that take it."""
    for field in fields:
        spans: list[Found[Any]] = find_names(text, field.names)
        spans += find_choices(field, text) if field.kind == "choice" else []
        for value in dict.fromkeys(span.value for span in spans):
            yield [span for span in spans if span.value == value], [field]
        text = blank(text, spans)
    dated = [field for field in fields if field.kind in _MOMENTS]
    moments: list[Found[Any]] = [*find_ranges(text, today=today)]
    moments += find_dates(blank(text, moments), today=today)
    moments += find_times(blank(text, moments))
    for span in moments:
        ends = {getattr(span.value, "start", span.value), getattr(span.value, "end", span.value)}
        # A skill that takes no date speaks of today anyway.
        if dated or ends != {today}:
            yield [span], dated


def _is_spoken_for(
    number: Found[str],
    text: str,
    fields: Sequence[Field],
    phrasing: Phrasing,
    settled: Collection[str],
) -> bool:
    """Whether a number is a settled field's, or stands in a phrase of a skill that takes none."""
    if takers := {field.name for field in fields if field.kind == "number"}:
        return bool(takers & set(settled))
    before, after = _WORD.findall(text[: number.start])[-1:], _WORD.findall(text[number.end :])[:1]
    return phrasing.has_phrase("".join([*before, number.value, *after]))
