"""What each stretch of a request stands for: a value or column of the data, a period, or a cue."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from cardmesh.readers import find_numbers, find_periods

from .ledger import Ledger
from .places import EVERYWHERE, is_place, spellings
from .results import Subject
from .roles import FIGURE, without_id

WORDS: dict[str, Any] = yaml.safe_load(Path(__file__).with_name("words.yaml").read_text("utf-8"))

_FILLER = [word.replace("_", " ") for word in WORDS["filler"].split()]
_LETTER = r"[^\W\u3040-\u30ff\u3400-\u9fff]"
"""A letter of a script that puts spaces between words."""
_PLACES_IN_A_COLUMN = 300
_UNITS = {"天": "day", "周": "week", "月": "month", "季度": "quarter", "年": "year"}
_UNIT = "(?P<unit>day|week|month|quarter|year)"
_SHIFTS = [
    (rf"(?i)\b{_UNIT} (?:before|earlier)\b", -1),
    (rf"(?i)\b{_UNIT} (?:after|later)\b", 1),
    (f"(?<![之以目提])前一个?(?P<unit>{'|'.join(_UNITS)})", -1),
    (f"(?<![最之以])后一个?(?P<unit>{'|'.join(_UNITS)})", 1),
]
_SHIFTS_IN_A_FOLLOW_UP = [(rf"(?i)\bprevious {_UNIT}\b", -1), (rf"(?i)\bnext {_UNIT}\b", 1)]


class Mention(NamedTuple):
    kind: str
    """A cue of words.yaml, or shift, period, everywhere, column, value, number or unknown."""
    value: Any
    start: int
    end: int


def find_mentions(text: str, ledger: Ledger, today: date, *, continues: bool) -> list[Mention]:
    """All of `text` but its filler, in order. The longest reading of a stretch wins."""
    found = [
        Mention("shift", (_UNITS.get(m["unit"], m["unit"].lower()), later), *m.span())
        for pattern, later in _SHIFTS + _SHIFTS_IN_A_FOLLOW_UP * continues
        for m in re.finditer(pattern, text)
    ]
    found += [Mention("period", p.value, p.start, p.end) for p in find_periods(text, today=today)]
    found += _find(text, "everywhere", dict.fromkeys(EVERYWHERE))
    for cue, words in WORDS["cues"].items():
        found += _find(text, cue, dict.fromkeys(words))
    columns = list(_find(text, "column", _column_names(ledger)))
    found += columns + list(_values(text, ledger, columns))
    found += _find(text, "filler", dict.fromkeys(_FILLER))
    found += [Mention("number", n.value, n.start, n.end) for n in find_numbers(text)]

    # Elsewhere "March" and "Jan" may be a verb and a person, so they need a lead to be months.
    for word in re.finditer(r"(?i)\b(?:[jfmasond][a-z]{2}|march|sept)\b", text):
        for month in find_periods("in " + text[word.start() : word.end() + 5], today=today):
            if (month.start, month.end) == (3, 3 + len(word[0])):
                found.append(Mention("period", month.value, *word.span()))

    kept, rest = [], list(text)
    for mention in sorted(found, key=lambda each: each.start - each.end):
        if "\0" not in rest[mention.start : mention.end]:
            rest[mention.start : mention.end] = "\0" * (mention.end - mention.start)
            kept.append(mention)
    # A sign such as > or % says something too.
    for run in re.finditer(r"[\w<>=%+]+(?: [\w<>=%+]+)*", "".join(rest)):
        if is_place(run[0]):  # The query then says which places the data does have.
            kept.append(Mention("value", (ledger.roles.taken.get("region"), run[0]), *run.span()))
        else:
            kept.append(Mention("unknown", None, *run.span()))
    return sorted((each for each in kept if each.kind != "filler"), key=lambda each: each.start)


def without_cues(text: str, *cues: str) -> list[str]:
    """The stretches of `text` between the words of these cues."""
    words = sorted((word for cue in cues for word in WORDS["cues"][cue]), key=len, reverse=True)
    parts = re.split("|".join(map(_pattern, words)), text, flags=re.IGNORECASE)
    return [part.strip() for part in parts if re.search(r"\w", part)]


def speaks_of(text: str, subject: Subject) -> bool:
    cues = WORDS["cues"]
    words = cues["stock"] if subject == "stock" else cues["sell"] + WORDS["columns"]["amount"]
    return any(_find(text, subject, dict.fromkeys(words)))


def _column_names(ledger: Ledger) -> dict[str, str]:
    """The name that a query gives a column, by each word for it."""
    names = {word: name for name, words in WORDS["columns"].items() for word in words}
    roles = {header: role for role, header in ledger.roles.taken.items()}
    for header in ledger.scan.kinds:
        role = roles.get(header)
        name = "day" if role == "date" else header
        name = role if role in ("quantity", FIGURE[ledger.subject]) else name
        for word in filter(None, [header, without_id(header)]):
            names.setdefault(word.casefold(), name)
    return names


def _values(text: str, ledger: Ledger, columns: Iterable[Mention]) -> Iterator[Mention]:
    labelled = {mention.end for mention in columns}
    for column in ledger.texts():
        values = ledger.values(column)
        names = {value: value for value in values}
        if len(values) <= _PLACES_IN_A_COLUMN:
            names = {name: value for value in values for name in spellings(value)} | names
        for mention in _find(text, "value", names):
            said = text[mention.start : mention.end]
            # "A", "12" and "us" are names only after their column's, as in "shop 12", or as "US".
            is_weak = re.fullmatch(r"[a-zA-Z]|[\d.,]+", said) or (
                said.lower() in _FILLER and not said.isupper()
            )
            if not is_weak or len(text[: mention.start].rstrip(" :#")) in labelled:
                yield mention._replace(value=(column.title, mention.value))


def _find(text: str, kind: str, meanings: dict[str, Any]) -> Iterator[Mention]:
    folded = text.casefold()
    for phrase, meaning in meanings.items():
        if phrase.casefold()[:-2] in folded and re.search(r"\w", phrase):
            for match in re.finditer(_pattern(phrase), text, re.IGNORECASE):
                yield Mention(kind, meaning, *match.span())


def _pattern(phrase: str) -> str:
    """Matches `phrase` as whole words, in the singular or the plural."""
    pattern = re.escape(phrase)
    if ending := re.search(r"(?i)(?<=[a-z]{2})(?:(?<![aeou])y|(?<!s)s|(?<=[a-z]))$", phrase):
        forms = {"y": "(?:y|ies)", "s": "s?", "": "(?:e?s)?"}
        pattern = re.escape(phrase[: ending.start()]) + forms[ending[0].lower()]
    before = f"(?<!{_LETTER})" if re.match(_LETTER, phrase) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, phrase[-1]) else ""
    return before + pattern + after
