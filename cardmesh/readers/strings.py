"""Free text, which is read only where something shows where it starts and ends."""

import re
from collections.abc import Sequence
from typing import Any

from cardmesh.readers.amounts import UNITS
from cardmesh.readers.fields import Field
from cardmesh.readers.phrases import find_phrases
from cardmesh.schema.example import Example
from cardmesh.schema.walking import matches
from cardmesh.text.numbers import HAN_DIGITS
from cardmesh.text.spans import Found, any_of, fold

_QUOTED = (
    r'"[^"\n]{1,300}"|“[^”\n]{1,300}”|[「『《][^」』》\n]{1,300}[」』》]|`[^`\n]{1,300}`'
    r"|(?<![a-z0-9])'[^'\n]{1,300}'(?![a-z0-9])"
)
_BREAK = r"[,;?!。\n]|\.(?:\s|$)"
_STOP = rf"{_BREAK}|$"
_TOKEN = re.compile(r"[a-z']+|[0-9]+(?:[.,][0-9]+)*|[^\W_]")
_MAX_VALUE = 300
_MAX_SLOT_WORDS = 4
# A slot that holds one of these has caught a clause or a pronoun, and not a name for something.
_NOT_A_NAME = re.compile(
    r"\b(?:and|or|but|if|not|it|this|that|these|those|them|me|my|you|i|is|are|what|which|there"
    r"|here|something|anything|for|in|on|at|with|per|to)\b|[这那它我你吗呢的和]|什么|多少"
)


def find_labelled(field: Field, fields: Sequence[Field], text: str) -> list[Found[str]]:
    """The values that follow the field's name: `city: Paris`, `city=Paris`, `city "Paris"`."""
    folded = fold(text)
    labels = any_of(cue for other in fields for cue in other.cues)
    stop = _STOP.replace(",", "") if field.many else _STOP
    end = re.compile(rf"{stop}|(?:\sand)?\s?{labels}\s?[:=]")
    found = field.introduced(folded, find_quoted(text))
    quoted = {span.start for span in found}
    for label in re.finditer(any_of(field.cues) + r"\s?[:=]\s?", folded):
        start = label.end()
        if start not in quoted and (last := end.search(folded[start : start + _MAX_VALUE + 1])):
            found.append(Found(text[start : start + last.start()], start, start + last.start()))
    return [span for span in found if span.value.strip() and len(span.value) <= _MAX_VALUE]


def find_quoted(text: str) -> list[Found[str]]:
    """What stands between quotation marks."""
    return [
        Found(text[match.start() + 1 : match.end() - 1], *match.span())
        for match in re.finditer(_QUOTED, fold(text))
    ]


def find_patterned(field: Field, text: str) -> list[Found[str]]:
    """The words that fit the field's `pattern`, unless ordinary words fit it too."""
    pattern = field.item.get("pattern")
    if not pattern or any(matches(pattern, word) for word in ("the", "The", "please", "Please")):
        return []
    words = re.finditer(r"[A-Za-z0-9#@+](?:[\w@.+/:-]{0,100}[A-Za-z0-9])?", text, re.ASCII)
    return [Found(word[0], *word.span()) for word in words if matches(pattern, word[0])]


def find_like_examples(
    field: Field, text: str, examples: Sequence[Example], claimed: Sequence[Found[Any]]
) -> list[Found[str]]:
    """What stands between the same words as the field's value does in an example.

    A value that ends its example's clause must end a clause here too, or come before something in
    `claimed`.
    """
    folded = fold(text)
    edges = {span.start for span in claimed}
    found = []
    for example in examples:
        request, values = example.request, example.input
        value = values.get(field.name)
        places = find_phrases(request, [(value, value)]) if isinstance(value, str) else []
        if len(places) != 1:
            continue
        around = fold(request)
        before = _TOKEN.findall(re.split(_BREAK, around[: places[0].start])[-1])[-2:]
        after = _TOKEN.findall(re.split(_STOP, around[places[0].end :])[0])[:2]
        if len(before) + len(after) < 2:
            continue
        opening = re.compile(_context(before) + r"\s?" if before else rf"(?:^|{_BREAK})\s?")
        closing = re.compile(_context(after) if after else rf"(?:\splease)?(?:{_STOP})")
        for lead in opening.finditer(folded):
            start = lead.end()
            ends = range(start + 1, min(start + 60, len(text)) + 1)
            end = next(
                (e for e in ends if closing.match(folded, e) or (not after and e in edges)), start
            )
            slot = folded[start:end].strip()
            if _is_a_name(slot) and not any(start <= edge < end for edge in edges):
                found.append(Found(text[start:end].strip(), start, end))
    return found


def _context(tokens: Sequence[str]) -> str:
    """A pattern for an example's words, in which any number or spelling of a unit will do."""
    parts = []
    for token in tokens:
        unit = next((row for row in UNITS if token in row), [token])
        number = f"[0-9{HAN_DIGITS}十百千]"
        parts.append(rf"{number}{{1,12}}" if re.match(number, token) else any_of(unit))
    return r"\s?".join(parts)


def _is_a_name(slot: str) -> bool:
    return (
        bool(re.search(r"\w", slot))
        and len(slot.split()) <= _MAX_SLOT_WORDS
        and not re.search(_BREAK, slot)
        and not _NOT_A_NAME.search(slot)
    )


def split_items(text: str) -> list[str]:
    """The items of a list such as "a, b and c"."""
    items = re.split(r"[,，、;；]|\sand\s", text)
    return [item.strip() for item in items if item.strip()]


def trim(answer: str) -> str:
    """An answer without the quotation marks around it, or the full stop after it."""
    answer = answer.strip().rstrip("。!！").strip()
    if answer.count(".") == 1:  # "D.C." keeps its last.
        answer = answer.removesuffix(".")
    quoted = find_quoted(answer)
    return quoted[0].value if quoted and len(quoted[0].value) + 2 == len(answer) else answer
