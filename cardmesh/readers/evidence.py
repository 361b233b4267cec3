"""Whether a text really gives a value, so that one invented by a model can be refused."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any

from cardmesh.readers.amounts import find_amounts
from cardmesh.readers.choices import find_choices
from cardmesh.readers.fields import Field
from cardmesh.readers.ids import is_count
from cardmesh.readers.inputs import read_input
from cardmesh.readers.moments import find_moments
from cardmesh.readers.names import find_names
from cardmesh.readers.phrases import find_phrases, pack, squeeze
from cardmesh.readers.quantities import with_scales
from cardmesh.schema.walking import Schema, definitions, properties
from cardmesh.text.dates import find_dates, find_written
from cardmesh.text.spans import blank, fold
from cardmesh.text.times import find_times

# Words for a stretch of time that readers cannot turn into days, though a model may.
_VAGUE_PERIOD = re.compile(
    r"\b(?:recent|late(?:ly|st)|days|week|month|quarter|year|season|spring|summer|autumn|fall"
    r"|winter|holiday|christmas|easter)|最近|近期|近来|[周月季年春夏秋冬节]|假期"
)


def mentions(
    field_schema: Schema, value: Any, text: str, *, today: date, names: Sequence[str] = ()
) -> bool:
    """Whether `text` gives `value` for a field with this schema.

    - Numbers, dates, times, names and free text must be in the text, in some spelling. The digits
      of a date or of a known name are not numbers, and part of a known name is not a name. A
      count ("2 copies") is not an id.
    - Choices and booleans always pass, since a model may infer them from words that no alias
      lists. So do None, the field's default, and a field that takes the request.
    - A period must be one in the text, to within a day at each end. If the text has only a vague
      one ("last summer", 最近), any passes.
    - An array or object passes if all in it does.

    `$ref`s are followed only within `field_schema`, so pass it resolved, with the `$defs`.
    """
    return _gives(field_schema, field_schema, value, squeeze(text), today, names)


def unquoted(schema: Schema, name: str, value: Any, text: str, *, today: date) -> list[str]:
    """What is wrong with a model's value for a verbatim field, if `text` does not give it."""
    field = properties(schema)[name]
    if Field.of(name, field, schema, ()).kind in ("choice", "boolean"):
        given = value in (field.get("default"), read_input(schema, text, today=today).get(name))
    else:
        given = mentions({**field, **definitions(schema)}, value, text, today=today)
    problem = f"{name}: it must be in the user's own words, and is not; copy it, or leave it out"
    return [] if given else [problem]


def _gives(
    schema: Schema, root: Schema, value: Any, text: str, today: date, names: Sequence[str]
) -> bool:
    field = Field.of("", schema, root, names)
    if value is None or value == field.schema.get("default"):
        return True
    if field.kind in ("request", "choice", "boolean"):
        return True
    items = value if isinstance(value, list) else [value]
    if field.kind in ("date", "time", "date-time", "date-range"):
        said = find_moments(field.kind, blank(fold(text), find_names(text, names)), today)
        given = [span.value for span in said if span.value]
        if field.kind == "date-range" and not given:
            return bool(_VAGUE_PERIOD.search(fold(text)))
        return all(any(_same(field.kind, item, each) for each in given) for item in items)
    numbers = _numbers(field, text, today) if any(_is_number(item) for item in items) else []
    for item in items:
        if _is_number(item):
            if item not in numbers:
                return False
            numbers.remove(item)  # Three answers of 0 do not give nine.
        elif isinstance(item, str):
            if not _has_words(item, text, names) and not _has_moment(item, text, today):
                return False
        elif isinstance(item, Mapping):
            inner = properties(field.item, root)
            if not all(_gives(inner.get(k, {}), root, v, text, today, ()) for k, v in item.items()):
                return False
        elif isinstance(item, list) and not _gives({}, root, item, text, today, names):
            return False
    return True


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _numbers(field: Field, original: str, today: date) -> list[Any]:
    text = blank(fold(original), find_names(original, field.names))
    text = blank(text, find_dates(text, today=today))
    text = blank(text, find_times(text))
    if field.many:
        text = re.sub(r"(?<=[0-9]),(?=[0-9])", "、", text)
    # Here the field has no name, but its title is made from it.
    named = replace(field, name=str(field.schema.get("title", "")))
    numbers = find_amounts(with_scales([named], text, original))
    if named.is_id:
        numbers = [span for span in numbers if not is_count(text, span)]
    return [span.value for span in (*numbers, *find_choices(field, text))]


def _has_words(value: str, text: str, names: Sequence[str]) -> bool:
    key = pack(value)
    found = find_phrases(text, [(name, pack(name)) for name in (*names, value)])
    if any(span.value == key for span in found):
        return True
    return value not in names and bool(
        find_phrases(text, [(value + ending, key) for ending in ("s", "es")])
    )


def _has_moment(value: str, text: str, today: date) -> bool:
    """Whether free text is a date or a time that `text` spells another way."""
    days = [span.value for span in find_written(text, today=today) if span.value]
    times = [span.value for span in find_moments("time", fold(text), today) if span.value]
    return any(value == f"{day.year}-{day.month:02}-{day.day:02}" for day in days) or any(
        _same("time", value, each) for each in times
    )


def _same(kind: str, value: Any, given: Any) -> bool:
    try:
        if kind == "date-range":
            gaps = (
                date.fromisoformat(value[end]) - date.fromisoformat(given[end]) for end in given
            )
            return all(abs(gap.days) <= 1 for gap in gaps)
        if kind == "date":
            return date.fromisoformat(value) == date.fromisoformat(given)
        if kind == "time":
            return time.fromisoformat(value).replace(tzinfo=None) == time.fromisoformat(given)
        ours, theirs = (datetime.fromisoformat(each) for each in (value, given))
        return ours.replace(tzinfo=None) == theirs.replace(tzinfo=None)
    except (KeyError, TypeError, ValueError):
        return False
