"""Which number in a text belongs to which field."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from cardmesh.readers.amounts import ANY_UNIT, BEFORE_UNIT, UNITS, compounds, find_amounts
from cardmesh.readers.fields import Field, spellings
from cardmesh.readers.ids import evident_ids, is_count, named_ids
from cardmesh.readers.phrases import split_negated
from cardmesh.text.numbers import Number, find_numbers
from cardmesh.text.spans import Found, any_of, fold, follows, narrow

_NAME_END = r"(?![是为要到成约算共])[\u3400-\u9fff]$"
_COUNTED = re.compile(r"\s?(?!(?:of|for|in|and|please)\b|[的吧呢])[a-z\u3400-\u9fff]")
_BETWEEN_ITEMS = re.compile(r"\s?[,;、/]?\s?(?:and\s|和)?")


def read_numbers(fields: Sequence[Field], text: str, free: str) -> dict[str, Any]:
    """The numeric fields that a folded text settles.

    Any number in `text` can be tied to a field by a word. Only one that is also in `free` can go
    to a field for being the only number there is.
    """
    values: dict[str, Any] = {}
    numbers = find_amounts(text)
    pairs = list(compounds(text, numbers))
    arrays = [field for field in fields if field.many]
    for field in arrays:
        if run := _read_list(
            field, free, alone=field.asked or (len(arrays) == 1 and not field.is_id)
        ):
            values[field.name] = [span.value for span in run]
            numbers = [span for span in numbers if not run[0].start <= span.start < run[-1].end]

    scalars = [field for field in fields if not field.many]
    numbers, _ = split_negated(text, [span for span in numbers if _stands_alone(text, span)])
    named = {field: _named(field, text, numbers) for field in scalars}
    taken = {span for spans in named.values() for span in spans}
    rest = [span for span in numbers if span not in taken]
    tied = {field: named[field] or _measured(field, text, rest) for field in scalars}
    claims = Counter(span for spans in tied.values() for span in spans)
    # Half of "2 kg 500 g" is a wrong amount, unless another field takes the rest.
    torn = {span for pair in pairs if not all(each in claims for each in pair) for span in pair}
    for field, spans in tied.items():
        if torn.isdisjoint(spans) and (field.asked or all(claims[span] == 1 for span in spans)):
            values[field.name] = field.settle([span.value for span in spans])

    lone = [field for field in scalars if field.asked] or scalars
    if len(lone) == 1 and not tied[field := lone[0]]:
        spare = [span for span in numbers if span not in claims and span not in torn]
        spare = [span for span in spare if _is_plain(field, text, span)]
        if not field.asked:
            spare = [span for span in spare if free[span.start] == text[span.start]]
        values[field.name] = field.settle([span.value for span in spare])
    return values


def with_scales(fields: Sequence[Field], folded: str, original: str) -> str:
    """`folded` with the capitals of "2.5M" and "3B" put back, unless they may be no scale."""
    if any(field.is_id or "m" in _units(field) for field in fields):
        return folded
    return re.sub("(?<=[0-9])[mb](?![a-z])", lambda m: narrow(original[m.start()]), folded)


def has_other_unit(field: Field, text: str) -> bool:
    """Whether the field is a number with a unit, and `text` has a number in some other unit."""
    text = fold(text)
    return field.kind == "number" and any(
        _in_another_unit(field, text, span) for span in find_numbers(text)
    )


def _units(field: Field) -> list[str]:
    """The spellings of the field's unit: its mark's, or one in its name (`weight_kg`)."""
    said = [fold(unit) for unit in spellings(field.mark.unit)]
    words = said or (field.name_words[:1] if "per" in field.name_words else field.name_words[-1:])
    if not said and re.fullmatch("min|.", " ".join(field.name_words)):
        return []
    return said + [unit for row in UNITS if set(row) & set(words) for unit in row]


def _named(field: Field, text: str, numbers: Sequence[Found[Number]]) -> list[Found[Number]]:
    """The numbers that follow one of the field's cues, and are in no other unit."""
    if field.is_id:
        return named_ids(field, text, _without_unit(text, numbers))
    units = _units(field)
    stem = " ".join(word for word in field.name_words if word not in (*units, "n", "k"))
    # In "200 grams, 3 times" the word before 3 is the unit of 200.
    after_unit = re.compile(r"[0-9]\s?" + any_of(units) + r"[\sa-z]{0,8}$")
    return [
        span
        for span in field.introduced(text, numbers, stem)
        if not _in_another_unit(field, text, span) and not follows(after_unit, text, span)
    ]


def _measured(field: Field, text: str, numbers: Sequence[Found[Number]]) -> list[Found[Number]]:
    """The numbers that the field's unit or name follows ("3 copies"); for an id, evident ids."""
    if field.is_id:
        return evident_ids(text, _without_unit(text, numbers))
    nouns = [*field.cues, *field.name_words[-1:]]
    nouns += [noun.removesuffix("s") for noun in nouns if len(noun) > 3]
    for words in (_units(field), nouns):
        pattern = re.compile(BEFORE_UNIT + any_of(words))
        found = [span for span in numbers if pattern.match(text, span.end)]
        if found := [span for span in found if not _in_another_unit(field, text, span)]:
            return found
    return []


def _without_unit(text: str, numbers: Sequence[Found[Number]]) -> list[Found[Number]]:
    return [span for span in numbers if not re.compile(ANY_UNIT).match(text, span.end)]


def _in_another_unit(field: Field, text: str, span: Found[Number]) -> bool:
    unit = re.compile(ANY_UNIT).match(text, span.end)
    if not unit or not _units(field):
        return False
    own = re.compile(BEFORE_UNIT + any_of(_units(field))).match(text, span.end)
    return not own or own.end() < unit.end()


def _is_plain(field: Field, text: str, span: Found[Number]) -> bool:
    """Whether a number that no word ties to the field could be its value all the same."""
    if field.is_id and (not field.asked or is_count(text, span)):
        return False
    if field.asked:
        said = text[span.start : span.end]
        # "One moment" and 等一下 give no number, so these count only as the whole answer.
        is_grammar = said in ("one", "一") and len(text) > len(said) + 2
        return not is_grammar and not _in_another_unit(field, text, span)
    if re.compile(ANY_UNIT + "|[a-z]").match(text, span.end) or follows("第$", text, span):
        return False
    if _units(field) and _COUNTED.match(text, span.end):  # "3 eggs" is no weight.
        return False
    # "Which one", 一下 and 十分 count nothing.
    said = text[span.start : span.end]
    if said in ("one", "一"):
        return False
    if text.startswith(tuple("个份条次名位张页"), span.end):
        return True
    # Digits that hang on a Chinese word may end a name that the worker does not know.
    return (said.isascii() or len(said) > 1) and not follows(_NAME_END, text, span)


def _stands_alone(text: str, span: Found[Number]) -> bool:
    """False for either part of "1,5", "1/2" or "3-5"."""
    link = r"(?:[,/:~到至-]|\s(?:to|or|-)\s)"
    return not (
        follows(rf"[0-9]{link}$", text, span) or re.compile(rf"{link}[0-9]").match(text, span.end)
    )


def _read_list(field: Field, text: str, *, alone: bool) -> list[Found[Number]]:
    runs: list[list[Found[Number]]] = []
    # In a list, "100,200" is two numbers.
    for span in find_numbers(re.sub(r"(?<=[0-9]),(?=[0-9])", "、", text)):
        if runs and _BETWEEN_ITEMS.fullmatch(text, runs[-1][-1].end, span.start):
            runs[-1].append(span)
        else:
            runs.append([span])
    things = [" ".join(field.name_words[:-1]) + "s", "ids", "编号"] if field.is_id else []
    cued = set(field.introduced(text, [run[0] for run in runs], *things))
    lists = [run for run in runs if len(run) > 1]
    chosen = [run for run in runs if run[0] in cued and (len(run) > 1 or not lists)]
    if not chosen and alone:
        chosen = lists or (runs if field.asked else [])
    return chosen[0] if len(chosen) == 1 else []
