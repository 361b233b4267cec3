"""Regions: which spellings mean the same one, and which ones a request speaks of."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from pathlib import Path

import yaml
from babel import Locale

from cardmesh.readers import read_input

EVERYWHERE = ("all regions", "全部区域", "所有区域", "全国", "nationwide")

_SUFFIX = re.compile(r"(?<=..)(?:大区|地区|区域|区|省|市| region)$")
_ALL = re.compile(r"(?i)\b(?:all|every(?:thing)?)\b|全部|所有|(?<![成首])都|除")
_HAN_SUFFIXES = ("区", "地区", "大区")

# Where a request puts a place, for places that no list has.
_NAME = r"[A-Z][a-z]+(?: [A-Z][a-z]+)*"
_SLOTS = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?:in|for|from|across) (?:the )?({_NAME})",
        rf"({_NAME})['’]s (?:weekly )?(?:sales|stock|inventory|revenue)",
        rf"(?<=[a-z] )({_NAME}) (?:weekly )?(?:sales|stock|inventory|revenue)",
        r"\b(?:in|for) the ([\w-]+) (?:region|area|market|territory)\b",
        r"(?:^|[把看下析总询出对在于，,\s])((?:(?![把看下析总询出对在于的])[一-鿿]){2,4}?)(?:大区|地区|区域|区(?!间)|省|市场)",
    )
]
_NO_PLACE = re.compile(
    r"(?i)\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|\w+day|christmas|power|powerpoint"
    r"|excel|english|chinese|sales|weekly|last|this|all|each|every|whole|entire)\b"
    r"|[各每全按分整这那哪个为作当]|所有|不同|销售|库存"
)


def _plain(name: str) -> str:
    folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return _SUFFIX.sub("", folded)


@cache
def _gazetteer() -> dict[str, tuple[str, ...]]:
    """All the names of each well-known place, by the plain form of any of them."""
    listed = yaml.safe_load(Path(__file__).with_name("places.yaml").read_text("utf-8"))
    english, chinese = Locale("en").territories, Locale("zh").territories
    countries = [
        (name, chinese.get(code, name), *listed["countries"].get(code, ()))
        for code, name in english.items()
        if code not in ("001", "ZZ")  # The world, and the unknown region.
    ]
    places = [*countries, *map(tuple, listed["places"]), EVERYWHERE]
    return {_plain(name): place for place in places for name in place}


def identity(name: str) -> str:
    """The same for every spelling of one region: 华东, 华东区 and East China."""
    return _plain(_gazetteer().get(_plain(name), [name])[0])


def is_everywhere(name: str) -> bool:
    return identity(name) == EVERYWHERE[0] or _plain(name) in ("all", "全部", "所有")


def spellings(name: str) -> list[str]:
    """The ways in which a request may write a region of the data, its own first."""
    names = [name, *_gazetteer().get(_plain(name), [_plain(name)])]
    suffixed = [n + suffix for n in names[1:] if not n.isascii() for suffix in _HAN_SUFFIXES]
    return list(dict.fromkeys(names + suffixed))


def regions_in(text: str, regions: Sequence[str]) -> list[str]:
    """Those of `regions` that `text` asks for: "France and Spain", or "without the UK"."""
    # With "all" in the text, the reader takes refusals alone to mean all the others.
    return _read(f"all\n{text}", {region: spellings(region) for region in regions})


def says_everywhere(text: str) -> bool:
    return any(phrase in text.casefold() for phrase in EVERYWHERE)


def unlisted_places_in(text: str, regions: Sequence[str]) -> list[str]:
    """The well-known places in `text` that are not among `regions`."""
    own = {identity(region) for region in regions} | {EVERYWHERE[0]}
    names = [name for place in _gazetteer().values() for name in place]
    names += [name for region in regions for name in spellings(region)]
    text = _ALL.sub(" ", text)  # Or "all but one" would name every place on earth.
    return [name for name in _read(text, dict.fromkeys(names, ())) if identity(name) not in own]


def likely_places(text: str) -> list[str]:
    """The words of `text` that stand where a place would: "sales in Atlantis", 把江南区的."""
    found = (match[1] for slot in _SLOTS for match in slot.finditer(text))
    return [name for name in found if not _NO_PLACE.search(name)]


def _read(text: str, aliases: Mapping[str, Sequence[str]]) -> list[str]:
    if not aliases:
        return []
    field = {"type": "array", "items": {"enum": list(aliases)}, "x-cardmesh": {"aliases": aliases}}
    schema = {"type": "object", "properties": {"places": field}}
    text = re.sub(r"\bUS\b", "USA", text)  # Readers ignore case, and "us" is no country.
    return list(read_input(schema, text, today=date.today()).get("places", ()))
