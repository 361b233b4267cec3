"""Turns text into the weighted terms that the matcher compares."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import snowballstemmer  # type: ignore[import-untyped]

from cardmesh.matcher.vocabulary import COMMON_WORDS

Vector = dict[str, float]

HAN = r"\u3040-\u30ff\u3400-\u9fff"

# Against 1 for a word. A Chinese word is most often a pair of characters.
_SPELLING_WEIGHT = 0.25
_PHRASE_WEIGHT = 0.6
_CHARACTER_WEIGHT = 0.7
_LONGEST_WORD = 40

_COMMON_CHINESE = sorted((w for w in COMMON_WORDS if not w.isascii()), key=len, reverse=True)
_TOKEN = re.compile(
    rf"{'|'.join(_COMMON_CHINESE)}|[{HAN}]|\d+(?:[.,:]\d+)*|[^\W\d_{HAN}]{{1,{_LONGEST_WORD}}}"
)
_NAME = re.compile(r"(?<=\w )[A-Z][a-z]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")


class Kind(Enum):
    WORD = auto()
    CHARACTER = auto()
    COMMON = auto()


class Token(NamedTuple):
    kind: Kind
    text: str
    stem: str
    spelling: tuple[str, ...] = ()
    """Character n-grams, which let a misspelt or compound word match in part."""


def tokenize(text: str) -> list[Token]:
    """Words, Chinese characters and common words, in order. All numbers are one common word."""
    text = _CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).casefold()
    return [_token(word) for word in _TOKEN.findall(text)]


@lru_cache(maxsize=10_000)
def _token(word: str) -> Token:
    if word[0].isdigit():
        return Token(Kind.COMMON, word, "0")
    if word in COMMON_WORDS:
        return Token(Kind.COMMON, word, word)
    if re.match(f"[{HAN}]", word):
        return Token(Kind.CHARACTER, word, word)
    padded = f"<{word}>"
    grams = ("#" + padded[i : i + n] for n in (3, 4) for i in range(len(padded) - n + 1))
    # A stemmer keeps state, so threads cannot share one.
    return Token(Kind.WORD, word, snowballstemmer.stemmer("english").stemWord(word), tuple(grams))


def weigh(tokens: list[Token], common_weight: float) -> Vector:
    """Stems, spellings and pairs of neighbours, each weighed by how much it can say."""
    weights = {Kind.WORD: 1.0, Kind.CHARACTER: _CHARACTER_WEIGHT, Kind.COMMON: common_weight}
    terms: Vector = {}
    for token in tokens:
        terms[token.stem] = weights[token.kind]
        terms.update(dict.fromkeys(token.spelling, _SPELLING_WEIGHT))
    for first, second in pairwise(tokens):
        phrase = _PHRASE_WEIGHT * (weights[first.kind] + weights[second.kind]) / 2
        is_word = first.kind is second.kind is Kind.CHARACTER
        terms[f"{first.stem} {second.stem}"] = 1.0 if is_word else phrase
    return terms


def names(text: str) -> set[str]:
    """The stems of the words that are capitalised in mid-sentence."""
    return {token.stem for token in tokenize(" ".join(_NAME.findall(text)))}


def subjects(tokens: list[Token]) -> set[str]:
    """The terms that say what a text is about: its words, in either language."""
    found = {token.stem for token in tokens if token.kind is Kind.WORD}
    kinds = [Kind.COMMON, *(token.kind for token in tokens), Kind.COMMON]
    for place, token in enumerate(tokens):
        if token.kind is not Kind.CHARACTER:
            continue
        if kinds[place + 2] is Kind.CHARACTER:
            found.add(f"{token.stem} {tokens[place + 1].stem}")
        elif kinds[place] is not Kind.CHARACTER:
            found.add(token.stem)
    return found
