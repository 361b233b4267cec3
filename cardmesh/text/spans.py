"""Finding things in a text while keeping track of where they stand."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

# `\b` will not do: to it, a Chinese character and a digit beside it are one word.
LEFT = r"(?<![a-z0-9à-ɏа-я])"
RIGHT = r"(?![a-z0-9à-ɏа-я])"
BLANK = "\0"

_LOOKALIKES = {"’": "'", "‘": "'", "−": "-", "–": "-", "—": "-", "〜": "~", "○": "〇", BLANK: " "}


@dataclass(frozen=True)
class Found(Generic[T_co]):
    """A value, and the slice of the text that gives it."""

    value: T_co
    start: int
    end: int


def narrow(text: str) -> str:
    """`text` with full-width and typographic forms made plain. No character moves."""
    return text.replace(BLANK, " ") if text.isascii() else "".join(map(_narrow_character, text))


def fold(text: str) -> str:
    """`text` narrowed and in lower case. No character moves."""
    # In lower case İ would be two characters, and Σ would depend on its place in the word.
    return narrow(text).replace("İ", "I").lower().replace("ς", "σ")


@lru_cache(maxsize=4096)
def _narrow_character(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character)
    # "²" and "①" are not digits of the number beside them.
    if len(plain) != 1 or unicodedata.category(character) == "No":
        return character
    return _LOOKALIKES.get(plain, plain)


def blank(text: str, spans: Iterable[Found[Any]]) -> str:
    """`text` with the spans struck out, so that no other reader takes them."""
    characters = list(text)
    for span in spans:
        characters[span.start : span.end] = BLANK * (span.end - span.start)
    return "".join(characters)


def scan(
    text: str, rules: Iterable[tuple[str, Callable[[re.Match[str]], T | None]]]
) -> list[Found[T | None]]:
    """What the rules find, in the order of the text. An earlier rule has first claim.

    A match that makes no sense, such as 30 February, keeps its span and has the value None.
    """
    found: list[Found[T | None]] = []
    for pattern, read in rules:
        claimed = []
        for match in re.finditer(pattern, text):
            try:
                value = read(match)
            except (ValueError, OverflowError):
                value = None
            claimed.append(Found(value, *match.span()))
        if claimed:
            text = blank(text, claimed)
            found += claimed
    return sorted(found, key=lambda span: span.start)


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words in a folded text, longest first."""
    patterns = []
    for word in sorted({fold(word).strip() for word in words} - {""}, key=lambda w: (-len(w), w)):
        before = "(?<![a-z])" if word[0].isascii() and word[0].isalpha() else ""
        after = "(?![a-z])" if word[-1].isascii() and word[-1].isalpha() else ""
        patterns.append(before + r"[\s_-]?".join(map(re.escape, word.split())) + after)
    return f"(?:{'|'.join(patterns) or '(?!)'})"


def follows(pattern: str | re.Pattern[str], text: str, span: Found[Any]) -> bool:
    """Whether the text just before `span` matches `pattern`, which ends in `$`."""
    return bool(re.compile(pattern).search(text, max(span.start - 48, 0), span.start))
