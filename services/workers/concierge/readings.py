"""Checking what a reading says of its chart, in Chinese, pinyin and English."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cardmesh import Context, Invalid, check
from cardmesh.readers import parse_number

from . import symbols
from .birth import Chart, year_pillar
from .pillars import FourPillars
from .symbols import ANIMALS, BRANCHES, ELEMENTS, STARS, STEMS, element_of, polarity_of, spelt
from .ziwei import ZiWeiChart

_FAULTS_TOLD = 5
_SENTENCE = r"[.!?;。\n]"
_ARTS = r"紫[微薇](?:斗数|命?盘)|zi\s?wei\s(?:dou\s?shu|chart|astrology)"
_COUNTS = r"four pillars|three pillars|five elements|ten gods?|seven killings|twelve palaces"
_LINK = r"(?:\W|is|of|the|your|an?|[为是的乃属坐落在于])*"
_POSITIONS = ("年柱|year pillar", "月柱|month pillar", "日柱|day pillar", "时柱|hour pillar")
_ELEMENT = "|".join(names[0] for names in ELEMENTS.values())


class _Mention(NamedTuple):
    symbol: str
    written: str
    start: int
    end: int


def check_pillars(chart: FourPillars, ctx: Context) -> None:
    """Raises Invalid if the reading invents or moves a pillar, or miscounts an element."""
    if chart.reading is not None:
        text = _plain(chart.reading)
        _refuse([*_pillar_faults(chart, text, _years(text, ctx)), *_wrong_figures(chart, text)])


def check_zi_wei(chart: ZiWeiChart, ctx: Context) -> None:
    """Raises Invalid if the reading invents a pillar, or moves a star."""
    if chart.reading is not None:
        text = _plain(chart.reading)
        _refuse([*_star_faults(chart, text, _years(text, ctx)), *_wrong_figures(chart, text)])


def _refuse(faults: list[str]) -> None:
    if faults:
        raise Invalid("; ".join(list(dict.fromkeys(faults))[:_FAULTS_TOLD]))


def _plain(text: str) -> str:
    """`text` without tone marks, emphasis or the name of the art, which holds a star's name."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    text = re.sub(r"[*_`]", "", "".join(letters)).replace("宮", "宫")
    return re.sub(_ARTS, " ", text, flags=re.I)


def _find(table: Mapping[str, Sequence[str]], text: str) -> list[_Mention]:
    found = []
    for symbol, names in table.items():
        spellings = "|".join(r"[\s-]?".join(name.split()) for name in (symbol, *names))
        for match in re.finditer(rf"(?<![a-z])(?:{spellings})(?![a-z])", text, re.I):
            if not match[0].islower():  # Without a capital, "sun" and "general" are only words.
                found.append(_Mention(symbol, match[0], *match.span()))
    return sorted(found, key=lambda mention: mention.start)


def _pillars_in(text: str) -> list[_Mention]:
    """Stem-branch pairs, also impossible ones. "Metal Horse" names one by element and animal."""
    table = {}
    for stem in STEMS:
        for number, branch in enumerate(BRANCHES):
            names = [spelt(stem + branch)]
            if number % 2 == STEMS.index(stem) % 2:
                names += [f"{ELEMENTS[element_of(stem)][0]} {name}" for name in ANIMALS[branch]]
            table[stem + branch] = names
    # The 己 of 自己未来 is no stem.
    return [m for m in _find(table, text) if not text.endswith("自", 0, m.start)]


def _follows(label: str, text: str, mention: _Mention) -> bool:
    before = re.split(r"[.!?;。\n]", text[: mention.start])[-1][-40:]
    return bool(re.search(rf"(?:{label}){_LINK}(?:yin |yang )?$", before, re.I))


def _years(text: str, ctx: Context) -> set[str]:
    """The pillars of this year, and of those that the reading or the request speaks of."""
    named = re.findall(r"(?<!\d)\d{4}(?!\d)", f"{text} {ctx.goal}")
    return {year_pillar(year) for year in (ctx.today.year, *map(int, named))}


def _pillar_faults(chart: FourPillars, text: str, years: set[str]) -> Iterator[str]:
    own = chart.four_pillars.split()
    mentions = _pillars_in(text)
    for mention in mentions:
        if mention.symbol not in (*own, *chart.luck_pillars, *years):
            yield f"the pillar {mention.written} is not in the chart, which is {chart.four_pillars}"
        for place, label in enumerate(_POSITIONS):
            after = re.match(rf"\)?\s?(?:{label})(?!{_LINK}[{STEMS}])", text[mention.end :], re.I)
            claimed = after or _follows(label, text, mention)
            if claimed and own[place : place + 1] != [mention.symbol]:
                yield f"{mention.written} is not the {label.partition('|')[2]}"

    master = own[2][0]
    right = {master, spelt(master), element_of(master), ELEMENTS[element_of(master)][0]}
    right.add(polarity_of(master))
    pinyin = "|".join(map(spelt, STEMS))
    word = rf"(?:[{STEMS}{''.join(ELEMENTS)}]|\b(?:Yin|Yang|{_ELEMENT}|{pinyin})\b)"
    name, label = rf"({word}(?:\s?{word})*)", "(?:日主|日元|日干|day master)"
    claims = re.findall(rf"{label}{_LINK}{name}", text, re.I)
    claims += re.findall(rf"{name}\s?{label}", text, re.I)
    for claim in claims:
        if {part.title() for part in re.findall(word, claim, re.I)} - right:
            yield f"the day master is {chart.day_master}, not {claim}"

    yield from _miscounts(chart, text)
    if not (mentions or claims):
        yield "the reading names nothing in the chart; name its day master or a pillar"


def _miscounts(chart: FourPillars, text: str) -> Iterator[str]:
    counts = map(int, re.findall(r"\d", chart.element_counts))
    number = r"(\d+|\b(?:one|two|three|four|five|six|seven|eight)|[一二两三四五六七八](?=[个重]))"
    for (element, (name, *_)), count in zip(ELEMENTS.items(), counts, strict=True):
        for match in re.finditer(rf"{number}[ 个重]?(?:{element}|{name}\b)", text, re.I):
            if parse_number(match[1]) != count:
                yield f"the chart has {count} {name}, not {match[0]}"


def _star_faults(chart: ZiWeiChart, text: str, years: set[str]) -> Iterator[str]:
    stems = {row.stem_branch[:2] for row in chart.palaces}
    for pillar in _pillars_in(text):
        if pillar.symbol not in stems | years:
            yield f"the pillar {pillar.written} is not in the chart"
    if not _find(STARS, text):
        yield "the reading names nothing in the chart; name the stars of a palace"

    table = _palace_names()
    for sentence in re.split(_SENTENCE, text):
        yield from _misplaced(chart, sentence, table)
        stars = _find(STARS, sentence)
        for change in _find(symbols.TRANSFORMATIONS, sentence):
            before = [star.symbol for star in stars if star.end <= change.start][-1:]
            if before and before != [chart.transformations[change.symbol]]:
                yield f"{change.written} belongs to {chart.transformations[change.symbol]}"


def _palace_names() -> dict[str, list[str]]:
    table = {"命宫": ["坐命", "守命", "入命"]}
    for symbol, names in {**symbols.PALACES, "身宫": ["Body"]}.items():
        for name in names:
            forms = [f"{name} palace", f"palace of {name}"] if name.isascii() else [name]
            table.setdefault(symbol, []).extend(forms)
    return table


def _misplaced(chart: ZiWeiChart, sentence: str, palaces: dict[str, list[str]]) -> Iterator[str]:
    """Every chart has every major star, so what a reading can get wrong is the palace."""
    named = _find(palaces, sentence)
    for star in _find(STARS, sentence):
        clause = sentence.count(",", 0, star.start)
        near = [each for each in named if sentence.count(",", 0, each.start) == clause] or named
        claimed = {chart.placements.get(each.symbol, each.symbol) for each in near}
        if claimed and (home := chart.placements[star.symbol]) not in claimed:
            yield (
                f"{star.written} is in {home} (the {symbols.PALACES[home][0]} palace),"
                f" not in {near[0].written}"
            )


def _wrong_figures(chart: Chart, text: str) -> Iterator[str]:
    data = chart.model_dump(mode="json", exclude={"help", "reading", "notes", "notice"})
    for finding in check(re.sub(_COUNTS, "chart", text, flags=re.I), data):
        if finding.contradicted and finding.kind in ("figure", "date"):
            yield f"{finding.text}: {finding.message}"
