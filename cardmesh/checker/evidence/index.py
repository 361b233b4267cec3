"""The facts, indexed by what a text can say of them: numbers, dates, names and labels."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from statistics import fmean

from cardmesh.checker.evidence.quantities import (
    INDEX,
    NumericField,
    Phrase,
    Quantity,
    path_of,
    row_of,
)
from cardmesh.checker.evidence.shapes import as_rows, unpacked
from cardmesh.checker.parse.dates import When, dates_in, days_apart, year
from cardmesh.checker.parse.directions import leaning, names_a_change
from cardmesh.checker.parse.figures import Figure, figures_in
from cardmesh.checker.parse.labels import unit_in_label
from cardmesh.checker.parse.words import Phrases, blank, label_terms, normalize, phrase, terms
from cardmesh.schema.facts import Fact
from cardmesh.text.numbers import HAN_DIGITS
from cardmesh.text.units import CURRENCIES, NONE, Unit, unit_of

_MAX_CHOICES = 5
_MONTH = 365.25 / 12
_YEAR_LABEL = re.compile(r"\b(?:year|date|season|time|period|born|founded)\b|年[份度]?$|日期", re.I)
CURRENCY_KEY = re.compile(r"(?:currency(?:.?code)?|币种|货币)$", re.I)
_NUMERAL = re.compile(rf"[\d{HAN_DIGITS}十]|[a-z] [a-z]", re.I)


class Evidence:
    """Everything that one set of facts can vouch for."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        pairs = [(inner, fact) for fact in facts for inner in unpacked(fact)]
        self.facts = as_rows([inner for inner, _ in pairs])
        self.sources = {id(own): given for own, (_, given) in zip(self.facts, pairs, strict=True)}
        """By `id`, the given fact that each of `facts` came from."""
        self.own_units = frozenset(fact.unit for fact in self.facts if fact.unit)
        self.fields: dict[tuple[str, Unit, int, str], NumericField] = {}
        self.strings: dict[Phrase, list[Fact]] = defaultdict(list)
        """The facts that each phrase is the value of."""
        self.captions: dict[Phrase, Fact] = {}
        """Labels and row names, each with a fact that bears it."""
        self.dates: dict[When, list[Fact]] = defaultdict(list)
        self._row_dates: dict[tuple[str, str], list[When]] = defaultdict(list)
        self._row_strings: dict[tuple[str, str], list[Fact]] = defaultdict(list)
        self._dates_of: dict[int, list[When]] = {}
        self.phrase = cache(phrase)
        """`phrase` for the data's own strings, which may be more than its shared cache holds."""
        seen: set[str] = set()
        for fact in self.facts:
            self._add(fact)
            for caption in (fact.label, fact.unit, *fact.about):
                if caption not in seen:
                    seen.add(caption)
                    self._add_caption(caption, fact)
        self._add_aggregates()
        self._add_counts()
        self._add_spans()
        self.phrases = Phrases([*self.strings, *self.captions])
        self.by_term: dict[str, list[NumericField]] = defaultdict(list)
        self._by_unit: dict[Unit, list[Quantity]] = defaultdict(list)
        for (*_, kind), group in self.fields.items():
            self._by_unit[group.unit] += group.quantities
            for term in group.terms if kind in ("", "count") and group.quantities else ():
                self.by_term[term].append(group)
        for quantities in self._by_unit.values():
            quantities.sort(key=_size)

    @cached_property
    def plain_fields(self) -> list[NumericField]:
        """The fields that the data states itself: no sums, counts or figures within strings."""
        return [f for (*_, kind), f in self.fields.items() if not kind and f.quantities]

    @cached_property
    def counters(self) -> set[Phrase]:
        """The labels of the fields that only number their rows."""
        names = {name for fact in self.facts for name in fact.about}
        return {
            phrase(group.label)
            for group in self.plain_fields
            if len(group.quantities) > 1
            and all(f"{group.label} {each.fact.text}" in names for each in group.quantities)
        }

    def before(self, quantity: Quantity) -> list[Quantity]:
        """The value in the row before, if `quantity` is one of a dated series."""
        rows = quantity.field.quantities
        if not quantity.is_row or not self.dates_of(quantity.fact):
            return []
        at = rows.index(quantity)
        return rows[at - 1 : at] if at else []

    def sums_of(self, group: NumericField) -> list[Quantity]:
        sums = self.fields.get(
            (group.label, group.unit, len(group.quantities[0].fact.about), "sum")
        )
        return sums.quantities if sums else []

    @property
    def units(self) -> Iterable[Unit]:
        return self._by_unit.keys()

    def between(self, unit: Unit, low: float, high: float) -> list[Quantity]:
        """The quantities in `unit` whose size, sign apart, is from `low` to `high`."""
        held = self._by_unit[unit]
        return held[bisect_left(held, low, key=_size) : bisect_right(held, high, key=_size)]

    def dates_of(self, fact: Fact) -> list[When]:
        """The dates of the row that `fact` is in."""
        if id(fact) not in self._dates_of:
            named = [when for name in (*fact.about, fact.label) for when in _dates_named(name)]
            dates = dict.fromkeys([*self._row_dates.get(row_of(fact), ()), *named])
            self._dates_of[id(fact)] = list(dates)
        return self._dates_of[id(fact)]

    def period_around(self, dates: Sequence[When]) -> tuple[Fact, ...]:
        """The two ends of a period in the data that holds one of `dates`, if there is one."""
        for row, ends in self._row_dates.items():
            if len(ends) == 2 and any(map(When(min(ends).first, max(ends).last).holds, dates)):
                return tuple(fact for fact in self._row_strings[row] if _dates_named(fact.text))
        return ()

    def strings_beside(self, fact: Fact) -> Sequence[Fact]:
        return self._row_strings.get(row_of(fact), ())

    def row_names(self, fact: Fact) -> set[Phrase]:
        """The strings by which a text may pick out the row that `fact` is in."""
        beside = (other.text for other in self.strings_beside(fact))
        return {*map(self.phrase, (*fact.about[-2:], *beside))}

    def currencies_of(self, fact: Fact) -> list[Unit]:
        """What the nearest `currency` field says: that of the fact's row, else any in its task."""
        in_task = [f for f in self._currency_facts if f.task_id == fact.task_id]
        nearest = [f for f in in_task if row_of(f) == row_of(fact)] or in_task
        units = [unit_of(f.text or str(f.value)) for f in nearest]
        return units if all(unit.dimension in CURRENCIES for unit in units) else []

    @cached_property
    def _currency_facts(self) -> list[Fact]:
        return [fact for fact in self.facts if CURRENCY_KEY.search(fact.pointer)]

    def direction_of(self, quantity: Quantity) -> int:
        """1 for a rise, -1 for a fall or any negative number, and 0 where the data does not say."""
        if quantity.value <= 0:
            return -1 if quantity.value else 0
        if quantity.quote:
            return quantity.quote.sign or quantity.quote.direction
        for other in self.strings_beside(quantity.fact):
            if len(phrase(other.text)) <= 2 and (said := leaning(str(other.value))):
                is_about_it = re.search("direction|trend|方向|趋势", other.pointer + other.label)
                if is_about_it and names_a_change(quantity.field.label + " " + other.label):
                    return said
        return leaning(quantity.field.label) or int(names_a_change(quantity.field.label))

    @cached_property
    def vocabulary(self) -> dict[str, Fact]:
        """Every word in the data, with a fact that holds it."""
        words = {word: fact for key, fact in self.captions.items() for word in key}
        return words | {word: facts[0] for key, facts in self.strings.items() for word in key}

    @cached_property
    def name_ends(self) -> set[tuple[str, str]]:
        """The first and last characters of each Chinese place name that has three."""
        names = (key for key in self.strings if len(key) == 3 and key[-1] in "区省市县州镇部")
        return {(name[0], name[-1]) for name in names}

    @cached_property
    def running_text(self) -> str:
        """Every string and label, a line each, in which to look for a quotation."""
        return "".join(f" {' '.join(key)} \n" for key in (*self.strings, *self.captions))

    def _field(
        self, fact: Fact, unit: Unit, kind: str = "", label: str | None = None
    ) -> NumericField:
        label = fact.label if label is None else label
        key = (label, unit, len(fact.about), kind)
        if key not in self.fields:
            own = label_terms(label)
            if unit != NONE and unit_in_label(label) == unit:  # `distance km` is called `distance`.
                own = label_terms(label.rpartition(" ")[0]) if label[-1] != ")" else own
            self.fields[key] = NumericField(label, unit, own)
        return self.fields[key]

    def _add_quantity(
        self,
        value: float,
        group: NumericField,
        *facts: Fact,
        how: str = "",
        quote: Figure | None = None,
    ) -> None:
        if abs(value) < 1e200:  # Which NaN is not.
            group.quantities.append(Quantity(value, group, facts, how, quote))

    def _add(self, fact: Fact) -> None:
        value = fact.value
        if isinstance(value, str):
            self._row_strings[row_of(fact)].append(fact)
            for text in dict.fromkeys(filter(None, (fact.text, value))):
                self._add_string(text, fact)
        elif isinstance(value, int | float) and not isinstance(value, bool):
            if type(value) is int and 1000 <= value < 2200 and _YEAR_LABEL.search(fact.label):
                self.dates[year(value)].append(fact)
                self._row_dates[row_of(fact)].append(year(value))
                if not fact.unit:
                    return
            self._add_quantity(value, self._field(fact, _unit(fact)), fact)
        elif value is None:
            self._field(fact, _unit(fact)).blanks.append(fact)
        if fact.mark.values and not isinstance(value, str):
            self._add_string(fact.text, fact)

    def _add_string(self, text: str, fact: Fact) -> None:
        dates, figures, rest = _scan(text, self.own_units)
        for when in dates:
            self.dates[when].append(fact)
        # A month's name with no digit beside it may be part of a name, as in `Theresa May`.
        is_dated = dates and len(rest) <= 2 and re.search(r"[\d月]", text)
        if not rest or is_dated:
            self._row_dates[row_of(fact)] += dates
        # A word and a year may as well be a code, such as `A-1002`.
        if rest and (not is_dated or dates == [year(dates[0].first[0])]):
            self.strings[phrase(text)].append(fact)
        for figure in figures:
            value = figure.size * (figure.sign or 1)
            if not rest and len(figures) == 1:
                unit = figure.unit if figure.unit != NONE else unit_of(fact.unit)
                unit = unit._replace(per=unit.per or unit_of(fact.unit).per)
                self._add_quantity(value, self._field(fact, unit), fact)
            else:
                group = self._field(fact, figure.unit, "quoted")
                self._add_quantity(value, group, fact, quote=figure)

    def _add_caption(self, text: str, fact: Fact) -> None:
        dates, figures, rest = _scan(text, self.own_units)
        for when in dates:
            if when not in self.dates:
                self.dates[when].append(fact)
        if rest:
            self.captions[phrase(text)] = fact
        if text in (fact.label, fact.unit):
            for figure in figures:
                group = self._field(fact, figure.unit, "quoted")
                self._add_quantity(figure.size, group, fact, quote=figure)

    def _add_aggregates(self) -> None:
        """The sum and the mean of each column of each list."""
        for group in self.plain_fields:
            columns = defaultdict(list)
            for quantity in group.quantities if len(group.quantities) > 1 else ():
                fact = quantity.fact
                columns[fact.task_id, path_of(fact)].append(quantity)
            for column in columns.values():
                if len(column) > 1:
                    values = [quantity.value for quantity in column]
                    facts = [quantity.fact for quantity in column]
                    for how, value in (("sum", math.fsum(values)), ("mean", fmean(values))):
                        whole = self._field(facts[0], group.unit, how)
                        self._add_quantity(value, whole, *facts, how=how)

    def _add_counts(self) -> None:
        """The length of each list, and of its parts: the items that share a sign or a choice."""
        lists: dict[tuple[str, str], dict[str, Fact]] = defaultdict(dict)
        parts: dict[tuple[str, str, str], dict[object, list[Fact]]] = {}
        for fact in self.facts:
            for index in INDEX.finditer(fact.pointer):
                place = (fact.task_id, fact.pointer[: index.start()])
                lists[place].setdefault(index[0], fact)
                if fact.pointer.count("/", index.end()) == 1:
                    value = fact.value
                    kind = value if isinstance(value, str | bool | None) else value > 0
                    column = parts.setdefault((*place, fact.pointer[index.end() :]), {})
                    column.setdefault(kind, []).append(fact)
        for (_, pointer), items in lists.items():
            self._add_count(pointer, [*items.values()], "count")
        for (task_id, pointer, _), column in parts.items():
            if 1 < len(column) <= min(_MAX_CHOICES, max(2, len(lists[task_id, pointer]) - 1)):
                for facts in column.values():
                    self._add_count(pointer, facts, "tally")

    def _add_count(self, pointer: str, items: list[Fact], how: str) -> None:
        group = self._field(items[0], NONE, how, _list_label(pointer, items[0]))
        self._add_quantity(len(items), group, *items, how=how)

    def _add_spans(self) -> None:
        """The length of each period, with its last day and without."""
        for row, dates in self._row_dates.items():
            if len(dates) == 2 and (days := days_apart(*dates)):
                ends = [fact for fact in self._row_strings[row] if _dates_named(fact.text)]
                lengths = [(days, "days"), (days + 1, "days"), ((days + 1) / _MONTH, "months")]
                for length, unit in lengths if ends else ():
                    group = self._field(ends[0], unit_of(unit), "span", "")
                    self._add_quantity(length, group, *ends, how="span")


def _list_label(pointer: str, first: Fact) -> str:
    if first.pointer.count("/") == pointer.count("/") + 1:
        return first.label
    key = pointer.rpartition("/")[2]
    named = [name for name in first.about if terms(name) & terms(key)]
    return (named or first.about[:1] or [key])[0] if not key.isdigit() and key else ""


def _unit(fact: Fact) -> Unit:
    return unit_of(fact.unit) if fact.unit else unit_in_label(fact.label)


def _size(quantity: Quantity) -> float:
    return abs(quantity.value)


@lru_cache(maxsize=4096)
def _dates_named(name: str) -> list[When]:
    dates, _, rest = _scan(name, frozenset())
    return dates if len(rest) <= 2 else []


@lru_cache(maxsize=1024)
def _scan(text: str, own_units: frozenset[str]) -> tuple[list[When], list[Figure], Phrase]:
    """The dates and figures in a string, and the words that are neither."""
    text = normalize(text)
    if not _NUMERAL.search(text):
        return [], [], phrase(text)
    dates = dates_in(text)
    sure = blank(text, ((d.start, d.end) for d in dates if not d.is_bare))
    figures = figures_in(sure, own_units)
    spans: Iterator[Figure] = (f for f in figures if re.search(r"\d", text[f.start : f.end]))
    rest = phrase(blank(sure, ((f.start, f.end) for f in spans)))
    if rest:  # The digits in a code such as `A17` are no figure.
        figures = [f for f in figures if not re.match("[A-SU-Za-z]", text[f.start - 1 : f.start])]
    return [when for date in dates for when in date.candidates], figures, rest
