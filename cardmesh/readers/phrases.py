"""Finding given phrases in a request, and the words that refuse them."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from cardmesh.text.spans import LEFT, Found, fold, follows

T = TypeVar("T")

_NEGATION = re.compile(
    rf"(?:{LEFT}(?:not|no|non|never|without|except|excluding|exclude|skip|omit|neither|nor|dont"
    r"|[a-z]{2,6}n't|other than|rather than|instead of|apart from|leave out|all but|everything but)"
    r"(?:\s(?:want|need|include|use|show|add|make|for|in|by|an?|the|any)){0,3}[\s-]"
    r"|(?:不(?:要|是|用|含|包括|包含|需要|需|必|想要)?|除了|除去|排除|去掉|无需|没有"
    r"|(?<![分特区类性级识个告])别|非|无)[看用按做查加带]?\s?)$"
)
_DENIED_AFTER = ("除外", "以外", "之外", "不要了")
_AND = re.compile(r"\s?(?:and|n?or|、|/|和|与|及|或|或者)\s?(?:the\s)?")


def squeeze(text: str) -> str:
    """`text` with each run of white space as one space or one line break."""
    return re.sub(r"\s+", lambda run: "\n" if "\n" in run[0] else " ", text.strip())


def find_phrases(text: str, phrases: Iterable[tuple[str, T]]) -> list[Found[T]]:
    """Where each phrase stands as whole words, whatever its case, width, spaces and hyphens.

    Of two that overlap the longer wins. Two that are spelt alike are both returned.
    """
    text = fold(text)
    places = [place for place, character in enumerate(text) if not _is_gap(character)]
    packed = "".join(text[place] for place in places)
    found: list[Found[T]] = []
    for key, value in dict.fromkeys((pack(phrase), value) for phrase, value in phrases):
        at = packed.find(key) if key else -1
        while at >= 0:
            start, end = places[at], places[at + len(key) - 1] + 1
            if _is_edge(text, start) and _is_edge(text, end):
                found.append(Found(value, start, end))
            at = packed.find(key, at + 1)
    owners: dict[int, tuple[int, int]] = {}
    kept = []
    for span in sorted(found, key=lambda span: span.start - span.end):
        extent = (span.start, span.end)
        if all(owners.get(place, extent) == extent for place in range(*extent)):
            owners.update(dict.fromkeys(range(*extent), extent))
            kept.append(span)
    return sorted(kept, key=lambda span: span.start)


def pack(text: str) -> str:
    """The form in which two spellings of one name are equal."""
    return "".join(character for character in fold(text) if not _is_gap(character))


def _is_gap(character: str) -> bool:
    return character.isspace() or character in "-_"


def _is_edge(text: str, at: int) -> bool:
    """Whether a word may begin or end here: not inside "ab", "20", "2.5" or "I'm"."""
    if at in (0, len(text)):
        return True
    if re.search(r"[0-9]\.[0-9]", text[max(at - 2, 0) : at + 1] + " " + text[at - 1 : at + 2]):
        return False
    if re.fullmatch(r"[a-z]'[a-z]", text[max(at - 2, 0) : at + 1]):
        return False
    return not re.fullmatch(r"[a-z0-9à-ɏа-я]{2}", text[at - 1 : at + 1])


def split_negated(text: str, spans: Sequence[Found[T]]) -> tuple[list[Found[T]], list[Found[T]]]:
    """The spans that a folded text asks for, and those that it refuses ("not A or B", "不要A")."""
    wanted: list[Found[T]] = []
    refused: list[Found[T]] = []
    for span in spans:
        carried = refused and _AND.fullmatch(text, refused[-1].end, span.start)
        after = text.startswith(_DENIED_AFTER, span.end)
        (refused if carried or after or follows(_NEGATION, text, span) else wanted).append(span)
    return wanted, refused


def with_denial(text: str, span: Found[T]) -> Found[T]:
    """`span` together with any words that deny it in a folded text."""
    before = _NEGATION.search(text, max(span.start - 48, 0), span.start)
    after = next((word for word in _DENIED_AFTER if text.startswith(word, span.end)), "")
    return Found(span.value, before.start() if before else span.start, span.end + len(after))


def only(values: Iterable[T]) -> T | None:
    """The one value that all of these are; None if they differ or there are none."""
    listed = list(values)
    return listed[0] if listed and all(value == listed[0] for value in listed) else None
