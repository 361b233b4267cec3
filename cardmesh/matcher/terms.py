"""Turns text into the weighted terms that the matcher compares."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import snowballstemmer

from cardmesh.matcher.vocabulary import ASKING_WORDS, COURTESIES, FUNCTION_WORDS

Vector = dict[str, float]

COMMON = 0.4
NUMBER = 0.3
GRAM = 0.4
PAIR = 0.5
HAN = 0.7

_COMMON_WORDS = FUNCTION_WORDS | ASKING_WORDS | COURTESIES
_HAN = r"\u3040-\u30ff\u3400-\u9fff"
_COMMON_HAN = sorted((w for w in _COMMON_WORDS if not w.isascii()), key=len, reverse=True)
_TOKEN = re.compile(rf"{'|'.join(_COMMON_HAN)}|[{_HAN}]|\d+(?:[.,:]\d+)*|[^\W\d_{_HAN}]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_IS_HAN = re.compile(f"[{_HAN}]")


class Token(NamedTuple):
    """A word, a number or a Chinese character."""

    text: str
    stem: str
    weight: float
    content: bool


def tokenize(text: str) -> list[Token]:
    text = _CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).casefold()
    return [_token(word) for word in _TOKEN.findall(text)]


@lru_cache(maxsize=20_000)
def _token(word: str) -> Token:
    if word[0].isdigit():
        return Token("0", "0", NUMBER, False)
    if word in _COMMON_WORDS:
        return Token(word, word, COMMON, False)
    if _IS_HAN.match(word):
        return Token(word, word, HAN, True)
    return Token(word, snowballstemmer.stemmer("english").stemWord(word), 1.0, True)


def terms(tokens: list[Token]) -> Vector:
    """Stems, pairs of neighbours and character n-grams, each weighed by how much it can say."""
    found: Vector = {}
    for token in tokens:
        found[token.stem] = token.weight
        if token.content and not _IS_HAN.match(token.text):
            padded = f"<{token.text}>"
            for size in (3, 4):
                for start in range(len(padded) - size + 1):
                    found["#" + padded[start : start + size]] = GRAM
    for first, second in pairwise(tokens):
        if first.weight == second.weight == HAN:
            weight = 1.0
        else:
            weight = PAIR * (first.weight + second.weight) / 2
        found[f"{first.stem} {second.stem}"] = weight
    return found
