"""Checking a model's reading against its chart, in Chinese, pinyin and English."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cardmesh import Context, Invalid, check
from cardmesh.readers import parse_number

from . import symbols
from .birth import Chart
from .pillars import FourPillars
from .symbols import ANIMALS, BRANCHES, ELEMENTS, STARS, STEMS, element_of, polarity_of, spelt
from .ziwei import ZiWeiChart

_MAX_LENGTH = 1500
_FAULTS_TOLD = 5
_SENTENCE = r"[.!?;。\n]"
_HAN = r"[\u4e00-\u9fff]"
_ARTS = r"紫[微薇](?:斗数|命?盘)|zi\s?wei\s(?:dou\s?shu|chart|astrology)"
_COUNTS = r"four pillars|three pillars|five elements|ten gods?|seven killings|twelve palaces"
_LINK = r"(?:\W|is|of|the|your|an?|[为是的乃属坐落在于])*"
_POSITIONS = ("年柱|year pillar", "月柱|month pillar", "日柱|day pillar", "时柱|hour pillar")
_ELEMENT = "|".join(names[0] for names in ELEMENTS.values())
_PLAIN_STARS = r"(?:The|This|That|These|Each|An?|Your|No|Major|Minor|Main)\b"
# Pinyin that is English too, and names that are everyday words unless they have a capital.
_EVERYDAY = {
    *("sun", "moon", "general", "fortunate", "judge", "sage", "rebel", "artist", "scholar"),
    *("advisor", "minister", "friend", "treasury", "dingyou"),
}


class _Mention(NamedTuple):
    symbol: str
    written: str
    start: int
    end: int


def check_pillars(chart: FourPillars, ctx: Context) -> None:
    """Raises Invalid if the reading names a pillar, star or figure that the chart lacks."""
    if chart.reading is not None:
        text = _plain(chart.reading)
        _refuse([*_pillar_faults(chart, text), *_general_faults(chart, text, ctx.language)])


def check_zi_wei(chart: ZiWeiChart, ctx: Context) -> None:
    """Raises Invalid if the reading invents a star or a figure, or moves a star."""
    if chart.reading is not None:
        text = _plain(chart.reading)
        _refuse([*_star_faults(chart, text), *_general_faults(chart, text, ctx.language)])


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
            if not (match[0].islower() and match[0].replace(" ", "") in _EVERYDAY):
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


def _pillar_faults(chart: FourPillars, text: str) -> Iterator[str]:
    own = chart.four_pillars.split()
    mentions = _pillars_in(text)
    for mention in mentions:
        if mention.symbol not in (*own, *chart.luck_pillars):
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
    stars = _find({**STARS, **symbols.SYMBOLIC_STARS, **symbols.TEN_GODS}, text)
    for star in stars:
        if star.symbol not in chart.ten_gods:
            yield f"the star {star.written} is not in the chart"
    yield from _unknown_stars(text, stars)
    if not (mentions or claims):
        yield "the reading names nothing in the chart; name its day master or a pillar"


def _miscounts(chart: FourPillars, text: str) -> Iterator[str]:
    counts = map(int, re.findall(r"\d", chart.element_counts))
    number = r"(\d+|\b(?:one|two|three|four|five|six|seven|eight)|[一二两三四五六七八](?=[个重]))"
    for (element, (name, *_)), count in zip(ELEMENTS.items(), counts, strict=True):
        for match in re.finditer(rf"{number}[ 个重]?(?:{element}|{name}\b)", text, re.I):
            if parse_number(match[1]) != count:
                yield f"the chart has {count} {name}, not {match[0]}"


def _star_faults(chart: ZiWeiChart, text: str) -> Iterator[str]:
    stems = {row.stem_branch[:2] for row in chart.palaces}
    for pillar in _pillars_in(text):
        if pillar.symbol not in stems:
            yield f"the pillar {pillar.written} is not in the chart"
    known = _find(STARS, text)
    others = [s for s in _find(symbols.SYMBOLIC_STARS, text) if s.symbol not in chart.placements]
    for star in others:
        yield f"the star {star.written} is not in the chart that you were given"
    yield from _unknown_stars(text, [*known, *others])
    if not known:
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


def _unknown_stars(text: str, known: Sequence[_Mention]) -> Iterator[str]:
    """Names that are presented as a star's, but are in no table."""
    pattern = (
        rf"[天地龙凤紫玉金]{_HAN}(?<![主辅吉煞财官印的之])星"
        rf"|(?!{_PLAIN_STARS})\b[A-Z][a-z]+ [Ss]tar\b"
        r"|\b(?:[Ss]tar (?=[A-Z])|Tian[ -]?)[A-Za-z]+"
    )
    for match in re.finditer(pattern, text):
        if not any(each.start < match.end() and match.start() < each.end for each in known):
            yield f"the star {match[0]} is not in the chart"


def _general_faults(chart: Chart, text: str, language: str) -> Iterator[str]:
    if len(text) > _MAX_LENGTH:
        yield f"the reading is longer than {_MAX_LENGTH} characters"
        return
    if (len(re.findall(_HAN, text)) > len(re.findall("[A-Za-z]{2,}", text))) != (language == "zh"):
        yield f"the reading must be in {'Chinese' if language == 'zh' else 'English'}"
    if sum(_plain(line) in text for line in chart.digest.splitlines()) > 2:
        yield "the reading repeats the chart; interpret it instead"
    if re.search(r"https?:|www\.|<\w|\]\(", text):
        yield "the reading must be plain text, with no links"
    for figure in sorted(set(re.findall(r"\d+", text)) - set(re.findall(r"\d+", chart.digest))):
        yield f"{figure} is not a figure of the chart"
    data = chart.model_dump(mode="json", exclude={"help", "reading", "notes"})
    for finding in check(re.sub(_COUNTS, "chart", text, flags=re.I), data):
        if finding.kind in ("figure", "date"):
            yield f"{finding.text} is not a figure of the chart"
