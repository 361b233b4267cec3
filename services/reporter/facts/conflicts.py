"""Key figures on which results disagree. A false conflict costs a revision, so doubt means no."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from cardmesh import v1 as pb
from cardmesh.errors import clip
from cardmesh.schema import payloads
from cardmesh.schema.facts import Fact

from ..wording import say
from .outline import Node
from .results import Result, fact_message, is_amount

_MAX_COMPARISONS = 500_000
_MAX_CONFLICTS = 50
_MAX_WORD_LENGTH = 24
_IDENTIFYING = re.compile(
    r"(?:^|[/_ -])(?:name|title|label|id|code|subject|period|date|day|week|month|quarter|year)$"
    r"|名称|姓名|编号|日期|期间|年份|月份",
    re.IGNORECASE,
)
_DATE = re.compile(r"\d{4}-\d\d")


@dataclass(frozen=True)
class Conflict:
    sides: list[tuple[Result, Fact]]

    def subject(self, language: str) -> str:
        fact = self.sides[0][1]
        if not fact.about or fact.mark.sensitive:
            return fact.label
        about = say("comma", language).join(fact.about)
        return fact.label + say("brackets", language, about)

    def message(self, language: str) -> pb.Conflict:
        """The sentence may reach a planner's prompt, so it holds no sensitive value."""
        sides = [
            result.source
            if any(fact.mark.sensitive for _, fact in self.sides)
            else say("according to", language, f"{fact.text} {fact.unit}".strip(), result.source)
            for result, fact in self.sides
        ]
        listed = say("semicolon", language).join(sides)
        return pb.Conflict(
            facts=[fact_message(fact) for _, fact in self.sides],
            message=clip(say("conflict", language, self.subject(language), listed)),
        )


class _Subject:
    """What one task's result is about."""

    def __init__(self, result: Result) -> None:
        task = result.task
        self.result = result
        self.inputs: dict[str, Any] = {}
        for text in (task.plan.input_json, task.result.filled_json):
            with suppress(ValueError):
                self.inputs |= payloads.load_object(text)
        self.identity = dict(_identity(result.top)) if result.top else {}
        self.sources = dict(task.plan.input_from)
        self.skill = result.skill

    def is_that_of(self, other: "_Subject") -> bool:
        # To one skill, an input that only one task has is a difference too, such as a filter.
        if self.skill == other.skill and self.inputs != other.inputs:
            return False
        # A figure worked out from another task's is a new figure, whatever it is called.
        if self.sources != other.sources:
            return False
        return _agree(self.inputs, other.inputs) and _agree(self.identity, other.identity)


def conflicts_in(results: Sequence[Result]) -> list[Conflict]:
    claims: defaultdict[object, list[tuple[_Subject, Fact]]] = defaultdict(list)
    for result in results:
        subject = _Subject(result)
        facts = [leaf.fact for leaf in result.leaves() if _is_comparable(leaf)]
        counts = Counter(_topic(fact) for fact in facts)
        for fact in facts:
            if counts[_topic(fact)] == 1:  # Of several alike, none can be paired with another's.
                claims[_topic(fact)].append((subject, fact))
    conflicts: list[Conflict] = []
    allowance = _MAX_COMPARISONS
    for rivals in claims.values():
        while len(rivals) > 1 and allowance > 0 and len(conflicts) < _MAX_CONFLICTS:
            (subject, fact), *others = rivals
            allowance -= len(others)
            same, rivals = [(subject, fact)], []
            for other in others:
                (same if subject.is_that_of(other[0]) else rivals).append(other)
            if any(_differ(fact, other) for _, other in same):
                conflicts.append(Conflict([(side.result, value) for side, value in same]))
    return conflicts


def _topic(fact: Fact) -> object:
    return fact.label.casefold(), fact.unit, fact.about


def _is_comparable(leaf: Node) -> bool:
    """Two sentences may differ and mean the same, so only figures and short words count."""
    fact = leaf.fact
    is_short = (
        is_amount(fact)
        or fact.mark.values
        or len(fact.text.encode(errors="replace")) <= _MAX_WORD_LENGTH
    )
    return bool(fact.mark.key and fact.label and len(leaf.facts) == 1 and is_short)


def _identity(node: Node) -> Iterator[tuple[str, object]]:
    """The names, dates and periods of a result, outside its lists, by pointer and by label."""
    if node.kind == "object":
        for child in node.children:
            yield from _identity(child)
    elif node.kind == "leaf":
        fact = node.fact
        is_date = isinstance(fact.value, str) and _DATE.match(fact.value) and not fact.mark.key
        if len(node.facts) > 1 or is_date or _IDENTIFYING.search(fact.pointer):
            value = [end.value for end in node.facts]
            yield from ((fact.pointer, value), (node.label, value))


def _agree(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> bool:
    return all(theirs.get(name, value) == value for name, value in ours.items())


def _differ(one: Fact, other: Fact) -> bool:
    if not (is_amount(one) and is_amount(other)):
        return one.value != other.value and one.text.casefold() != other.text.casefold()
    first, second = Decimal(one.text), Decimal(other.text)
    gap = abs(first - second)
    return gap > max(_rounding(first), _rounding(second))


def _rounding(number: Decimal) -> Decimal:
    """How far a number may be from the one that it was rounded from."""
    half = Decimal("0.5")
    place = int(number.normalize().as_tuple().exponent)
    if place <= 0:
        return half.scaleb(place)
    # Trailing zeros may be rounding or chance, so they excuse only a slight gap.
    return max(half, min(half.scaleb(place), abs(number) / 200))
