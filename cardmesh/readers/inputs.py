"""Filling a whole input. Readers take turns, and each strikes out the text that it used."""

from collections.abc import Mapping, Sequence
from datetime import date
from types import MappingProxyType
from typing import Any

from cardmesh.readers import moments, strings
from cardmesh.readers.choices import find_choices, read_boolean, read_choice
from cardmesh.readers.fields import Field
from cardmesh.readers.names import find_names
from cardmesh.readers.phrases import only, split_negated, squeeze
from cardmesh.readers.quantities import read_numbers, with_scales
from cardmesh.schema.example import Example
from cardmesh.schema.walking import Schema, properties
from cardmesh.text.dates import find_dates
from cardmesh.text.periods import find_ranges
from cardmesh.text.spans import Found, blank, fold
from cardmesh.text.times import find_times

Names = Mapping[str, Sequence[str]]

_NO_NAMES: Names = MappingProxyType({})


def read_input(
    schema: Schema,
    text: str,
    *,
    today: date,
    names: Names = _NO_NAMES,
    examples: Sequence[Example] = (),
) -> dict[str, Any]:
    """JSON values for the top-level fields of `schema` that `text` settles, each within its limits.

    `names` gives, by field, the names that the worker knows. Free text is read from between the
    same words as in one of the `examples`.

    Two different values for one field settle nothing, unless one follows the field's name, label
    or words. Of two periods, one that has begun wins over one still to come.
    """
    fields = _fields(schema, names, asked=None)
    values = {field.name: text for field in fields if field.kind == "request"}
    return _allowed(fields, values | _read(fields, squeeze(text), today, examples))


def read_answer(
    schema: Schema, field: str, text: str, *, today: date, names: Names = _NO_NAMES
) -> dict[str, Any]:
    """As `read_input`, for a text that answers a question about `field`: a bare value counts.

    For free text the answer itself is the value, even if it is no known name, so that the worker
    can say which names are near. An answer never replaces another field's copy of the request.
    """
    fields = _fields(schema, names, asked=field)
    values = _read(fields, squeeze(text), today, ())
    asked = next((each for each in fields if each.asked), None)
    if asked and asked.kind == "request":
        values[field] = text.strip()
    elif asked and asked.kind in ("string", "name") and field not in values:
        answer = strings.trim(text)
        # The answer is used up: the 66 of "Route 66" is not for another field.
        values = {field: strings.split_items(answer) if asked.many else answer}
    return _allowed(fields, values)


def _fields(schema: Schema, names: Names, asked: str | None) -> list[Field]:
    return [
        Field.of(name, field, schema, names.get(name, ()), asked=name == asked)
        for name, field in properties(schema).items()
    ]


def _allowed(fields: Sequence[Field], values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        field.name: value
        for field in fields
        if (value := values.get(field.name)) is not None and field.allows(value)
    }


def _read(
    fields: Sequence[Field], original: str, today: date, examples: Sequence[Example]
) -> dict[str, Any]:
    """A value for each field that the text speaks of; None where it does so unclearly."""
    folded = fold(original)
    values, used = _read_names(fields, original)
    free_text = [f for f in fields if f.kind in ("string", "name") and f.name not in values]
    for field in free_text:
        if found := _find_string(field, fields, original, alone=len(free_text) == 1):
            items = [strings.split_items(s.value) if field.many else [s.value] for s in found]
            values[field.name] = field.settle([item.strip() for part in items for item in part])
            used += found
    # The patterns for dates and numbers are slow to compile, and many skills take only names.
    wants_examples = examples and any(field.name not in values for field in free_text)
    if not wants_examples and all(f.kind in ("request", "name", "string", "other") for f in fields):
        return values
    text = blank(folded, used)

    periods = find_ranges(text, today=today)
    days = find_dates(text, today=today)
    instants: list[Found[Any]] = [*days, *find_times(blank(text, days))]
    chosen, words = _read_choices(fields, text, [*periods, *instants])
    values |= moments.read_moments(fields, text, today)

    claimed = [*used, *periods, *instants, *words]
    for field in free_text:
        if field.name not in values and (
            found := strings.find_like_examples(field, original, examples, claimed)
        ):
            values[field.name] = field.settle([span.value for span in found])
            words += found

    text = blank(text, [*instants, *words])
    free = blank(text, periods)
    # With no field for the period, the 30 of "last 30 days" can still go to a field in days.
    numeric = [field for field in fields if field.kind == "number"]
    if any(f.kind == "date-range" for f in fields) and not any(f.asked for f in numeric):
        text = free
    if numeric:
        values |= read_numbers(numeric, with_scales(numeric, text, original), free)
    return values | chosen


def _read_names(fields: Sequence[Field], text: str) -> tuple[dict[str, Any], list[Found[Any]]]:
    found = {field: find_names(text, field.names) for field in fields if field.kind == "name"}
    return _share_out(found, fold(text)), [span for spans in found.values() for span in spans]


def _read_choices(
    fields: Sequence[Field], text: str, moments: Sequence[Found[Any]]
) -> tuple[dict[str, Any], list[Found[Any]]]:
    # The "week" of "last week" is no choice, though the whole of "last week" may be one.
    around = {place: span for span in moments for place in range(span.start, span.end)}

    def is_own(span: Found[Any]) -> bool:
        moment = around.get(span.start)
        if moment is None or span.end - span.start >= moment.end - moment.start:
            return True
        # The calendar's name may stand inside a date: 1990年农历闰五月初五.
        return any(word in text[span.start : span.end] for word in "历闰初廿腊正冬")

    found = {
        field: [span for span in find_choices(field, text) if is_own(span)]
        for field in fields
        if field.kind in ("choice", "boolean", "number")
    }
    values = _share_out({f: spans for f, spans in found.items() if f.kind == "choice"}, text)
    for field, spans in found.items():
        if field.kind == "boolean" and not field.many:
            values[field.name] = read_boolean(field, text, spans)
        elif field.kind == "number" and spans:
            said = [span.value for span in split_negated(text, spans)[0]]
            values[field.name] = said if field.many else only(said)
    return values, [span for spans in found.values() for span in spans]


def _share_out(found: Mapping[Field, list[Found[Any]]], text: str) -> dict[str, Any]:
    """Each field's value, where fields may know the same words ("from A to B")."""
    cued = {field: field.introduced(text, spans) for field, spans in found.items()}
    values = {}
    for field, spans in found.items():
        if not spans:
            continue
        rivals = [other for other in found if other is not field]
        lost = {span.start for other in rivals for span in cued[other]}
        if not field.asked:
            size = {span.start: span.end for span in spans}
            lost |= {
                span.start
                for other in rivals
                for span in found[other]
                if span.end >= size.get(span.start, 0) and (other.asked or not cued[other])
            }
        own = {span.start for span in cued[field]}
        spans = [span for span in spans if span.start in own or span.start not in lost]
        value = read_choice(field, text, spans)
        if value is None and not field.many and _is_labelled(text, cued[field]):
            value = read_choice(field, text, cued[field])
        values[field.name] = value
    return values


def _is_labelled(text: str, cued: Sequence[Found[Any]]) -> bool:
    """Whether a cue picks one of several values. In "colour red and blue" it does not."""
    joins = (" and ", " or ", " vs", ",", "、", "和", "与", "或", "跟", "还是")
    return bool(cued) and not text.startswith(joins, cued[-1].end)


def _find_string(
    field: Field, fields: Sequence[Field], text: str, *, alone: bool
) -> list[Found[str]]:
    return (
        strings.find_labelled(field, fields, text)
        or strings.find_patterned(field, text)
        or (strings.find_quoted(text) if alone else [])
    )
