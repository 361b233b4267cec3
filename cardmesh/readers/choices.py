"""Choices and booleans, by their values, aliases and the words that refuse them."""

import json
import re
from collections.abc import Sequence
from typing import Any

from cardmesh.readers.fields import Field, spellings
from cardmesh.readers.phrases import find_phrases, only, split_negated
from cardmesh.schema.marks import Mark
from cardmesh.text.spans import RIGHT, Found

_YES = r"yes|yeah|yep|y|true|sure|ok|okay|correct|on|是的?|对的?|好的?|要|需要|有|可以|嗯"
_NO = r"no|nope|n|false|off|不是?|否|不要|不用了?|不需要|不对|没有?|无"
_YES_OR_NO = re.compile(rf"(?:(?P<no>{_NO})|{_YES})(?=\s?(?:$|[,.;!。\n])|\s(?:please|thanks))")
_EVERYTHING = re.compile(rf"\b(?:all|every(?:thing)?){RIGHT}|全部|所有|都|除")


def find_choices(field: Field, text: str) -> list[Found[Any]]:
    """Where a folded text names each of the field's choices."""
    marks = (field.mark, Mark.of(field.item))
    phrases = []
    for choice in [True, False] if field.kind == "boolean" else field.choices:
        key = choice if isinstance(choice, str) else json.dumps(choice)
        words = [key] if field.kind == "choice" else []
        for mark in marks:
            words += [*mark.aliases.get(key, ()), *spellings(mark.values.get(key))]
        plurals = [f"{word}s" for word in words if re.search(r"[a-z]{3}$", word)]
        phrases += [(word, choice) for word in words]
        if field.kind == "choice":
            phrases += [(word, choice) for word in plurals if word not in field.choices]
    found = find_phrases(text, phrases)
    # These are ordinary words too, and mean a choice only where one is expected.
    common = re.compile(r"[a-z0-9]|in|on|or|to|at|it|is|no|yes|us|me|[是否有无]")
    weak = [span for span in found if common.fullmatch(text, span.start, span.end)]
    if field.asked and len(text) <= 3 * len(weak) + 1:
        return found
    unexpected = {s.start for s in weak} - {s.start for s in field.introduced(text, weak)}
    return [span for span in found if span.start not in unexpected]


def read_choice(field: Field, text: str, found: Sequence[Found[Any]]) -> Any:
    """The choice or name that the text asks for, of those found. An array takes them all."""
    wanted, refused = split_negated(text, found)
    unwanted = [span.value for span in refused]
    if field.many and refused and not wanted and _EVERYTHING.search(text):
        return field.settle([c for c in field.choices or field.names if c not in unwanted])
    if field.many:
        return field.settle([span.value for span in wanted if span.value not in unwanted])
    return field.settle([span.value for span in wanted])


def read_boolean(field: Field, text: str, found: Sequence[Found[bool]]) -> bool | None:
    """True if the text names the field, and False if it refuses it. `found` are its aliases."""
    if field.asked and (answer := _YES_OR_NO.match(text)):
        return not answer["no"]
    name = re.sub(r"^(?:is|has|with|include|use|show) ", "", field.cues[0])
    covered = {place for span in found for place in range(span.start, span.end)}
    named = find_phrases(text, [(cue, True) for cue in (name, *field.cues)])
    spans = [*found, *(span for span in named if span.start not in covered)]
    wanted, refused = split_negated(text, sorted(spans, key=lambda span: span.start))
    said = [not span.value for span in refused]
    for span in wanted:
        link = re.compile(r"\s?(?:[:=?]|is\s)?\s?").match(text, span.end)
        answer = _YES_OR_NO.match(text, link.end()) if link else None
        said.append(span.value != bool(answer and answer["no"]))
    return only(said)
