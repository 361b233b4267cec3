"""Markdown that remembers where its values came from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal

from cardmesh import v1 as pb
from cardmesh.schema.facts import Fact
from cardmesh.text.markdown import escape, inert

from ..facts.outline import Node
from ..facts.results import encodable, is_amount
from ..wording import say

_MAX_TEXT = 20_000
_MAX_DECIMALS = 6
_NOT_AN_AMOUNT = re.compile(
    r"(?:^|[/_ -])(?:id|year|code|number|no|port|zip|phone|seed)s?(?:/\d+)?$|年份|年度|号$|代码$",
    re.IGNORECASE,
)
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(?::00|(:\d\d))?(Z|[+-]\d\d:\d\d)?")
_FENCE = re.compile(r"(?m)^ *```")
_PLURAL = re.compile(
    r"(?P<stem>[a-z]{3,}?)(?P<ending>(?<!calor)ies|(?:(?<=[cs]h)|(?<=x)|(?<=ss))es|(?<![su])s)\b"
)
_CLOSE_UNITS = ("%", "‰", "°", "/", "×")
_CURRENCY_SIGNS = ("$", "¥", "￥", "€", "£")


@dataclass(frozen=True)
class Cite:
    start: int
    end: int
    fact: Fact
    derivation: str = ""

    @property
    def is_the_value(self) -> bool:
        """Whether the text gives the fact itself, and nothing worked out from it."""
        return self.derivation in ("", "rounded")


@dataclass(frozen=True)
class Page:
    """Some Markdown and its citations. A plain string added to one is taken as Markdown."""

    text: str = ""
    cites: tuple[Cite, ...] = ()

    def __add__(self, other: "Page | str") -> "Page":
        return join("", [self, other])

    def __radd__(self, other: str) -> "Page":
        return join("", [other, self])

    def __bool__(self) -> bool:
        return bool(self.text)

    def report(self, maker: pb.Maker.ValueType = pb.MAKER_TEMPLATE) -> pb.Report:
        """The page as a section's content, ending so that the next section can follow it."""
        text = encodable(self.text)
        report = pb.Report(markdown=f"{text}\n\n", maker=maker)
        for cite in sorted(self.cites, key=lambda cite: cite.start):
            report.citations.add(
                start=cite.start,
                end=cite.end,
                text=text[cite.start : cite.end],
                task_id=cite.fact.task_id,
                pointer=encodable(cite.fact.pointer),
                derivation=cite.derivation,
            )
        return report


def join(separator: str, parts: Iterable[Page | str]) -> Page:
    """The parts that are not empty, end to end."""
    texts: list[str] = []
    cites: list[Cite] = []
    at = 0
    for part in filter(None, parts):
        if isinstance(part, Page):
            cites += [replace(c, start=c.start + at, end=c.end + at) for c in part.cites]
        texts.append(part if isinstance(part, str) else part.text)
        at += len(texts[-1]) + len(separator)
    return Page(separator.join(texts), tuple(cites))


def leaf_page(
    leaf: Node, language: str, *, unit: bool = True, exact: bool = False, years: bool = True
) -> Page:
    """A leaf's value, or a period as one range."""
    ends = leaf.facts[:1] if leaf.fact.value == leaf.facts[-1].value else leaf.facts
    return join(
        say("to", language), [value_page(end, unit=unit, exact=exact, years=years) for end in ends]
    )


def value_page(
    fact: Fact, *, unit: bool = True, exact: bool = False, years: bool = True, newline: str = " "
) -> Page:
    """A fact's value as people read it, with its citation.

    With `years`, a number that may be a year gets no thousands separator.
    """
    text, derivation = fact.text, ""
    if is_amount(fact):
        text, derivation = _amount(fact, exact, years)
    elif stamp := _TIMESTAMP.fullmatch(text):
        zone = f" UTC{stamp[4].strip('Z')}" if stamp[4] else ""
        text = f"{stamp[1]} {stamp[2]}{stamp[3] or ''}{zone}"
    elif len(text) > _MAX_TEXT and not fact.mark.notice:
        text, derivation = f"{text[:_MAX_TEXT]}…", "excerpt"
    text = newline.join(filter(None, map(escape, text.splitlines())))
    page = Page(text, (Cite(0, len(text), fact, derivation),) if text else ())
    if not unit or not has_unit(fact):
        return page
    if fact.unit in _CURRENCY_SIGNS and text[:1].isdigit():
        return escape(fact.unit) + page
    name = unit_after(fact)
    return page + ("" if name.startswith(_CLOSE_UNITS) else " ") + escape(name)


def prose_page(fact: Fact, indent: str = "") -> Page:
    """A worker's own Markdown, with its citation."""
    is_whole = len(fact.text) <= _MAX_TEXT
    text = inert(fact.text.strip() if is_whole else f"{fact.text[:_MAX_TEXT]}…")
    if len(_FENCE.findall(text)) % 2:  # An open block of code would swallow the rest.
        text += "\n```"
    text = text.replace("\n", f"\n{indent}")
    return Page(text, (Cite(0, len(text), fact, "" if is_whole else "excerpt"),))


def quoted(page: Page) -> Page:
    return "“" + page + "”"


def unit_after(fact: Fact) -> str:
    """Singular for one, as in "1 day". Symbols such as ms and lbs stay as they are."""
    unit = fact.unit
    if fact.text not in ("1", "-1") or not (plural := _PLURAL.match(unit)):
        return unit
    return plural["stem"] + ("y" if plural["ending"] == "ies" else "") + unit[plural.end() :]


def has_unit(fact: Fact) -> bool:
    """Whether a unit belongs after the value: a word such as "unknown" takes none."""
    return bool(fact.unit) and fact.text[-1:].isdigit()


def may_be_a_year(fact: Fact) -> bool:
    return fact.unit in ("", "年") and bool(re.fullmatch(r"(?:19|20)\d\d", fact.text))


def _amount(fact: Fact, exact: bool, years: bool) -> tuple[str, str]:
    number, derivation = Decimal(fact.text), ""
    if isinstance(fact.value, float) and not exact:
        places = max(2, 3 - number.adjusted())
        if len(fact.text.partition(".")[2]) > max(places, _MAX_DECIMALS):
            number, derivation = round(number, places), "rounded"
    is_label = not fact.unit and _NOT_AN_AMOUNT.search(fact.pointer)
    is_grouped = not is_label and not (years and may_be_a_year(fact))
    return f"{number:,f}" if is_grouped else f"{number:f}", derivation
