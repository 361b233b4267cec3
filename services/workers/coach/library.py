"""The passages that the health and knowledge agents answer from, and the search among them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from math import log
from pathlib import Path

import snowballstemmer  # type: ignore[import-untyped]
import yaml

from cardmesh import localize

from .results import Care, Exercise

_KNOWLEDGE = Path(__file__).parent / "knowledge"
_MOST_FOUND = 3
_HAN = "\u3400-\u9fff"
# Words that any question to a running coach may hold, so they say nothing of its subject.
_FILLER = """a about after am an and any are as at be been but by can could day days did do does
    document documents during for from get has have how hurt hurts i if in is it its last look me
    much my next no not notes of on or pain please run runner running s say says should so tell than
    that the there this to too train training was week what when where which while who why will
    with would you your"""
_HAN_FILLER = re.compile(
    "什么|怎么样?|如何|应该|可以|跑步|训练|资料|文档|一下|[的了吗呢我你是和在有请]"
)


@dataclass(frozen=True)
class Passage:
    id: str
    title: str
    text: str
    built_in: bool = False
    cues: tuple[str, ...] = ()
    """Phrases that call up a built-in passage. `a + b` needs both, anywhere in the question."""
    exercises: tuple[Exercise, ...] = ()
    care: Care = "none"


@cache
def built_in_passages(name: str, language: str) -> tuple[Passage, ...]:
    """The built-in passages on `health` or `training`."""
    entries = yaml.safe_load((_KNOWLEDGE / f"{name}.yaml").read_text("utf-8"))
    return tuple(
        Passage(
            id=f"{name}/{key}",
            title=localize(entry["title"], language),
            text=localize(entry["text"], language),
            built_in=True,
            cues=tuple(entry["cues"]),
            exercises=tuple(Exercise(name=n, dose=d) for n, d in _exercises(entry, language)),
            care=entry.get("care", "none"),
        )
        for key, entry in entries.items()
    )


def search(question: str, passages: Sequence[Passage]) -> list[Passage]:
    """The few passages that are about the question, the user's own first. Often there are none."""
    own = _by_wording(question, [passage for passage in passages if not passage.built_in])
    return own[:_MOST_FOUND] + _by_cues(question, passages)[:_MOST_FOUND]


def _exercises(entry: dict[str, dict[str, dict[str, str]]], language: str) -> list[tuple[str, str]]:
    listed = entry.get("exercises", {})
    return list((listed.get(language) or listed.get("en", {})).items())


def _by_cues(question: str, passages: Sequence[Passage]) -> list[Passage]:
    said = f" {' '.join(_stems(question))} "
    hits = [
        (passage, set(_stems(cue)))
        for passage in passages
        for cue in passage.cues
        if all(f" {' '.join(_stems(part))} " in said for part in cue.split("+"))
    ]
    # "Outer knee" is the better reading of the word that "knee" alone also matched.
    best = [(p, words) for p, words in hits if not any(words < others for _, others in hits)]
    return list({p.id: p for p, _ in sorted(best, key=lambda hit: -len(hit[1]))}.values())


def _by_wording(question: str, passages: Sequence[Passage]) -> list[Passage]:
    """Ranks by the rarity of the shared terms. One shared term is enough only if it is telling.

    Importing scikit-learn for this would take the worker to twice its memory target.
    """
    wanted = _terms(question)
    shared = [wanted & _terms(f"{passage.title}\n{passage.text}") for passage in passages]
    spread = Counter(term for terms in shared for term in terms)
    scored = [
        (sum(log(1 + len(passages) / spread[term]) for term in terms), passage)
        for passage, terms in zip(passages, shared, strict=True)
        if terms and (len(terms) > 1 or len(wanted) <= 3 or terms & _terms(passage.title))
    ]
    scored.sort(key=lambda pair: -pair[0])
    return [passage for score, passage in scored if score >= scored[0][0] / 2]


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    """Stems of words, and pairs of Chinese characters, which stand in for Chinese words."""
    words = set(_stems(re.sub(rf"[{_HAN}\d]", " ", text))) - set(_stems(_FILLER))
    return frozenset(words | set(_pairs(text)))


def _pairs(text: str) -> Iterator[str]:
    for run in re.findall(f"[{_HAN}]+", _HAN_FILLER.sub(" ", text)):
        yield from map("".join, pairwise(run))


def _stems(text: str) -> list[str]:
    words = re.findall(rf"[{_HAN}]|[^\W_{_HAN}]+", unicodedata.normalize("NFKC", text).casefold())
    return [_stem(word) for word in words]


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    # A stemmer has state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
