"""Numbers that name a thing, as opposed to those that count things."""

import re
from collections.abc import Sequence

from cardmesh.readers.fields import Field, words_of
from cardmesh.text.numbers import Number
from cardmesh.text.spans import Found, any_of, follows

_SIGN = r"(?:(?<![a-z_])(?:id|no\.|number)|#|编号|号码|单号)\s?(?:is|[:=#]|是|为)?\s?"
_LONG = re.compile(r"[0-9]{5,}")
_LINKING = (
    r"(?:is|was|has|does|as|in|on|at|to|for|from|by|with|and|or|please|still|status|details"
    r"|costs?|ships)\b"
)
_COUNTED = re.compile(rf"\s?(?:[个本份件条张只台套位名次箱包瓶册]|x\b|(?!{_LINKING})[a-z]+s\b)")
_OBJECT = re.compile(rf"\s(?!{_LINKING})[a-z]")
_BEFORE_VERB = r"(?:^|[,.;!?]|\b(?:to|please|i|we|you|i'll))\s?"
_ID_LIKE = re.compile(r"[0-9]{5}|#\w|[A-Za-z]-?[0-9]{2}|(?i:(?<![a-z])id(?![a-z]))|编号|单号")


def is_reference(name: str) -> bool:
    """Whether a field holds one thing's id, as `order_id` does. A bare `id` says not of what."""
    words = words_of(name)
    return len(words) > 1 and words[-1] == "id"


def may_hold_an_id(text: str) -> bool:
    """Such as 20417 or AB-12, which only the worker can tell for sure."""
    return bool(_ID_LIKE.search(text))


def is_count(text: str, span: Found[Number]) -> bool:
    """Whether what stands beside a number, in a folded text, makes it an amount."""
    return bool(_COUNTED.match(text, span.end)) or follows(r"[$¥€£]\s?$", text, span)


def named_ids(field: Field, text: str, numbers: Sequence[Found[Number]]) -> list[Found[Number]]:
    """The numbers that are said to be this field's: "book 2", "book #2", "book_id: 2"."""
    thing = any_of([" ".join(field.name_words[:-1]), *field.cues])

    def is_named(span: Found[Number]) -> bool:
        if follows(rf"{thing}[\s_]?(?:{_SIGN}|[:=]\s?)$", text, span):
            return True
        if is_count(text, span):
            return False
        if follows(rf"{any_of(field.cues)}\s?(?:is|是|为)?\s?$", text, span):
            return True
        # In "please order 1 lamp", the thing's name is a verb.
        is_verb = follows(rf"{_BEFORE_VERB}{thing}\s$", text, span)
        return follows(rf"{thing}\s?$", text, span) and not (
            is_verb and _OBJECT.match(text, span.end) and not _is_long(text, span)
        )

    return [span for span in numbers if is_named(span)]


def evident_ids(text: str, numbers: Sequence[Found[Number]]) -> list[Found[Number]]:
    """The numbers that are ids, though the text does not say of what: "#2", "2号", "40213"."""
    signed = [
        span
        for span in numbers
        if follows(f"{_SIGN}$", text, span) or text.startswith("号", span.end)
    ]
    return signed or [span for span in numbers if _is_long(text, span) and not is_count(text, span)]


def _is_long(text: str, span: Found[Number]) -> bool:
    return bool(_LONG.fullmatch(text, span.start, span.end))
