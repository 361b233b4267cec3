"""Regions: which spellings mean the same one."""

import re
import unicodedata
from functools import cache
from pathlib import Path

import yaml
from babel import Locale

EVERYWHERE = ("all regions", "全部区域", "所有区域", "全国", "nationwide")

_SUFFIX = re.compile(r"(?<=..)(?:大区|地区|区域|区|省|市| region)$")
_HAN_SUFFIXES = ("区", "地区", "大区")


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


def is_place(name: str) -> bool:
    return _plain(name) in _gazetteer()
