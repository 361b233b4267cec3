"""Numbers as people write them: "1,200.5", "2.5k", "twenty-one", "3万", "两百五十"."""

import re
import unicodedata
from decimal import Decimal

from cardmesh.readers.spans import LEFT, RIGHT, Found, fold, scan

Number = int | float

_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen"
    "|fifteen|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split("|"))} | {
    word: 10 * value for value, word in enumerate(_TENS.split("|"), 2)
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "k": 10**3}
_HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {
    "〇": 0,
    "两": 2,
}
_HAN_SCALES = {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}

_BELOW_100 = rf"(?:(?:{_TENS})(?:[\s-](?:{_SMALL}))?|{_SMALL})(?![a-z])"
_SCALE = r"(?:hundred|thousand|million|billion)(?![a-z])"
_ENGLISH = (
    rf"(?:{_BELOW_100}|a(?=\s{_SCALE}))(?:\s{_SCALE}(?:\s(?:and\s)?{_BELOW_100})?){{0,6}}"
    rf"(?:\spoint(?:\s(?:{_SMALL})(?![a-z])){{1,6}}|\sand\sa\shalf(?:\s{_SCALE})?)?"
)
# The 千 of 千克 and 千米 belongs to the unit.
_HAN_SCALE = r"(?:[十百万亿]|千(?![克米卡瓦焦]))"
_HAN = (
    rf"[零〇一二两三四五六七八九十](?:[零〇一二三四五六七八九]|两(?=[百千万])|{_HAN_SCALE}){{0,20}}"
    r"(?:点[零〇一二三四五六七八九]{1,6}[万亿]?)?"
)
_DIGITS = (
    r"(?<![a-z0-9_])(?<![0-9]\.)(?<![a-z]-)(?P<sign>(?<![a-z0-9%])-|负)?"
    r"(?P<digits>(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}(?![0-9])|[0-9]{1,18})(?:\.[0-9]{1,18})?"
    r"|(?<![^\s(=:])\.[0-9]{1,18})(?![0-9]|\.[0-9])"
    r"(?P<fraction>\s?[¼½¾]|\sand\sa\shalf|\s[1-9]/[2348](?![0-9/]))?"
    rf"(?P<scale>k(?![a-z])|\s{_SCALE}|\s?{_HAN_SCALE}{{1,2}}(?:[1-9][千百]?(?![0-9]))?)?"
)

COUNT = rf"(?:[0-9]{{1,4}}|{_ENGLISH}|[一二两三四五六七八九十][零一二三四五六七八九十百]{{0,5}})"
"""A pattern for a small whole number."""


def find_numbers(text: str) -> list[Found[Number]]:
    """Every number in `text`, in order. Digits that end a word ("B12", "ISO-9001") are none."""
    found = scan(
        fold(text),
        [
            (_DIGITS, _from_digits),
            (rf"{LEFT}{_ENGLISH}{RIGHT}", lambda match: _from_english(match[0])),
            (rf"负?{_HAN}", lambda match: _from_han(match[0])),
        ],
    )
    return [
        Found(_plain(span.value), span.start, span.end) for span in found if span.value is not None
    ]


def parse_number(text: str) -> Number:
    """The number that the whole of `text` spells. Raises ValueError if it spells none."""
    text = text.strip()
    found = find_numbers(text)
    if len(found) != 1 or found[0].end - found[0].start != len(text):
        raise ValueError(f"{text!r} is not a number")
    return found[0].value


def _plain(value: Decimal) -> Number:
    return int(value) if value == int(value) else float(value)


def _from_digits(match: re.Match[str]) -> Decimal:
    value = Decimal(match["digits"].replace(",", ""))
    value += _from_fraction(match["fraction"].strip()) if match["fraction"] else 0
    scale = (match["scale"] or "").strip()
    if scale in _SCALES:
        value *= _SCALES[scale]
    elif scale:
        scale, digit, lower = re.split(r"([1-9]|$)", scale, maxsplit=1)
        size = 1
        for character in scale:
            size *= _HAN_SCALES[character]
        value = value * size + int(digit or 0) * _HAN_SCALES.get(lower, size // 10)
    return -value if match["sign"] else value


def _from_fraction(text: str) -> Decimal:
    above, slash, below = text.partition("/")
    if slash:
        return Decimal(above) / Decimal(below)
    return Decimal("0.5" if text.endswith("half") else unicodedata.numeric(text))


def _from_english(text: str) -> Decimal:
    whole, half, scale = " ".join(text.split()).partition("and a half")
    if half:
        return (_from_english(whole) + _from_fraction(half)) * _SCALES.get(scale.strip(), 1)
    whole, _, decimals = text.partition("point")
    total = group = 0
    for word in re.findall(r"[a-z]+", whole):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _WORDS.get(word, 0)
    fraction = "".join(str(_WORDS[w]) for w in decimals.split())
    return Decimal(f"{total + group}.{fraction or 0}")


def _from_han(text: str) -> Decimal:
    if text.startswith("负"):
        return -_from_han(text[1:])
    whole, _, decimals = text.partition("点")
    if decimals:
        fraction = "".join(str(_HAN_DIGITS[c]) for c in decimals if c in _HAN_DIGITS)
        return (_from_han(whole) + Decimal(f"0.{fraction}")) * _HAN_SCALES.get(decimals[-1], 1)
    if len(whole) > 2 and all(character in _HAN_DIGITS for character in whole):
        return Decimal("".join(str(_HAN_DIGITS[character]) for character in whole))
    if re.search("[一二两三四五六七八九]{2}", whole):
        raise ValueError("三四 is a rough figure: three or four")
    total = group = digit = 0
    for character in whole:
        if character in _HAN_DIGITS:
            digit = _HAN_DIGITS[character]
        elif character == "亿":
            total, group, digit = (total + group + digit) * 10**8, 0, 0
        elif character == "万":
            total, group, digit = total + (group + digit) * 10**4, 0, 0
        else:
            group, digit = group + (digit or 1) * _HAN_SCALES[character], 0
    if len(whole) > 2 and whole[-2] in _HAN_SCALES:  # 两百五 is 250.
        digit *= _HAN_SCALES[whole[-2]] // 10
    return Decimal(total + group + digit)
